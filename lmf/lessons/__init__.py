"""The Learn page's examples and their arithmetic, all through the product's own metrics."""

from lmf.lessons import factors, hits, lists, pitfalls, reactions, variety

_IN_ORDER = (
    lists.PRECISION,
    lists.NDCG,
    hits.LEAVE_ONE_OUT,
    hits.RATINGS,
    lists.MPR,
    variety.LESSON,
    reactions.LESSON,
    factors.LESSON,
    pitfalls.LESSON,
)
LESSONS = {lesson.address: lesson for lesson in _IN_ORDER}
