"""The Learn page's examples and their arithmetic, all through the product's own metrics."""

from lmf.teaching.lessons import (
    backtest,
    factors,
    fitting,
    hits,
    lists,
    objective,
    pitfalls,
    reactions,
    start,
    variety,
)

GROUPS = {
    "Start here": (start.LESSON,),
    "The model": (factors.LESSON, objective.LESSON, fitting.LESSON),
    "Metrics": (
        lists.PRECISION,
        lists.NDCG,
        lists.MAP,
        hits.LEAVE_ONE_OUT,
        hits.RATINGS,
        lists.MPR,
        variety.LESSON,
        reactions.LESSON,
    ),
    "Evaluation": (backtest.LESSON, pitfalls.LESSON),
}
LESSONS = {lesson.address: lesson for group in GROUPS.values() for lesson in group}
