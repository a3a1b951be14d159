"""The lessons on hit rates: HR and ARHR under leave-one-out, and cHR and rHR."""

from collections.abc import Iterator

import pandas as pd

from lmf.explain.formulas import equation, fraction, total
from lmf.metrics.ratings import hit_rate_by_rating, preference_ranks
from lmf.metrics.registry import METRICS
from lmf.teaching.examples import figures_of, formulas_of, judge_letters, judge_one
from lmf.teaching.fields import Field, marks, order, pattern, values_of
from lmf.teaching.lessons.lesson import Challenge, Example, Figures, Lesson, Worked
from lmf.teaching.lessons.lists import STARS
from lmf.teaching.lessons.reordering import ROUNDING, Shifts, swaps

OWN_RATINGS = {"A": 5, "B": 4, "C": 3}
OTHER_ITEMS = "STUVWXY"
PLACES = range(1, len(OTHER_ITEMS) + 2)


def _leave_one_out(example: Example) -> Worked:
    left, places, k = example["left"], [int(place) for place in example["positions"]], example["k"]
    top_k = judge_letters(
        [
            OTHER_ITEMS[: p - 1] + item + OTHER_ITEMS[p - 1 :]
            for item, p in zip(left, places, strict=True)
        ],
        [{item: OWN_RATINGS[item]} for item in left],
        [{other: r for other, r in OWN_RATINGS.items() if other != item} for item in left],
        k=k,
    )
    figures, hit = figures_of(top_k, LEAVE_ONE_OUT.metrics), top_k.is_hit
    divisors = {"arhr": top_k.hit_position, "arhr_preference": preference_ranks(top_k)}
    steps = {"hr": f"{METRICS['hr'].formula} = {fraction(hit.sum(), len(left))}"}
    for key, ranks in divisors.items():
        terms = (
            fraction(1, f"{r:g}") if found else "0" for r, found in zip(ranks, hit, strict=True)
        )
        steps[key] = rf"{fraction(1, len(left))} \left({total(terms)}\right)"
    users = pd.DataFrame({"item": list(left), "position": places, "hit": hit})
    users["user"] = [f"User {number}" for number in range(1, len(left) + 1)]
    formulas = [equation(key, k, steps[key], figures[key]) for key in steps]
    return Worked(formulas, figures, {"users": users})


def _leave_one_out_challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    k, rate = start["k"], METRICS["hr"].format(was["hr"])

    def with_hits(item: str, position: int) -> list[Example]:
        places = "".join(p if int(p) > k else str(position) for p in start["positions"])
        return [{"left": item * len(places), "positions": places}]

    def lead(now: Figures) -> float:
        """ARHR minus Preference ARHR, or 0 if HR has changed."""
        return ((now["arhr"] or 0) - (now["arhr_preference"] or 0)) * (now["hr"] == was["hr"])

    explanation = (
        "ARHR rewards a hit near the top of the list. Preference ARHR rewards a hit that the user "
        "rated highly. HR depends on neither."
    )
    task = f"Make ARHR {{}} than Preference ARHR, while HR stays at {rate}."
    yield Challenge(
        task.format("lower"), explanation, lambda _, now: lead(now) < -ROUNDING, with_hits("A", k)
    )
    yield Challenge(
        task.format("higher"), explanation, lambda _, now: lead(now) > ROUNDING, with_hits("C", 1)
    )
    yield Challenge(
        "Make HR, ARHR and Preference ARHR all reach their maximum.",
        explanation,
        lambda _, now: now["arhr"] == now["arhr_preference"] == 1,
        [{"left": "AAAA", "positions": "1111"}],
    )


def _ratings(example: Example) -> Worked:
    rated, threshold = values_of(example["ratings"]), example["threshold"]
    as_misses = example["low"] == "misses"
    top_k = judge_one(
        example["list"], rated, k=example["k"], threshold=threshold, low_rated_as_misses=as_misses
    )
    figures = figures_of(top_k, RATINGS.metrics)
    rates = hit_rate_by_rating(top_k)
    items = pd.DataFrame({"item": list(rated), "rating": list(rated.values()), "hit": top_k.is_hit})
    items["counts"] = items["rating"] >= threshold
    remark = f"Nothing is rated {threshold} or more, so cHR is undefined. It is not 0."
    return Worked(
        formulas_of(top_k, RATINGS.metrics),
        figures,
        {"items": items, "rates": rates},
        remark if figures["chr"] is None else "",
    )


def _ratings_challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    shift = Shifts(was, swaps(start["list"], values_of(start["ratings"])))
    replaced = (
        "You replaced a hit that the user {} with one that the user {}. cHR tells them apart, and "
        "a plain hit rate does not."
    )
    better, worse = replaced.format("disliked", "liked"), replaced.format("liked", "disliked")
    yield shift.up("chr", "Raise cHR without changing the overall rHR.", better, same="rhr")
    yield shift.down("chr", "Lower cHR without changing the overall rHR.", worse, same="rhr")
    only_liked = "Only the items that are rated at or above the threshold can be hits for cHR."
    yield shift.up("chr", "Raise cHR.", only_liked)
    yield shift.down("chr", "Lower cHR.", only_liked)


LEAVE_ONE_OUT: Lesson = Lesson(
    address="hr",
    title="HR, ARHR",
    question="How do HR and ARHR count a hit?",
    idea="Four users each gave item A a rating of 5, B a 4 and C a 3. **Leave-one-out** holds out "
    "one item of each user. **HR** (hit rate) is the share of users whose top K contains that "
    "item. **ARHR** (average reciprocal hit rank) counts a hit as 1 divided by its **position in "
    "the list**. "
    "**Preference ARHR** counts it as 1 divided by its **rank among the user's own ratings**.",
    misleads="HR treats position 1 and position K alike, and it rises with the number of held-out "
    "items. Both definitions are called ARHR in the literature, so check which one a text uses.",
    metrics=("hr", "arhr", "arhr_preference"),
    fields={
        "left": pattern("ABCA", "[ABC]{4}"),
        "positions": pattern("1117", f"[1-{PLACES[-1]}]{{4}}"),
        "k": Field(5, PLACES),
    },
    work=_leave_one_out,
    challenges=_leave_one_out_challenges,
    holds={"k": "K"},
)
RATINGS: Lesson = Lesson(
    address="chr",
    title="cHR, rHR",
    question="How do cHR and rHR use the user's ratings?",
    idea="A held-out item may be one that the user tried and rated low. **cHR** (cumulative hit "
    "rate) counts only the items that are rated at or above a threshold. **rHR** (rating hit rate) "
    "gives a hit rate for each rating. It shows whether a model finds the items that people like, "
    "or only the items that they try.",
    misleads="A higher threshold can raise cHR with no change to the list, because it also removes "
    "misses. If few items have a rating, its rHR is mostly noise, so check the counts.",
    metrics=("chr", "rhr"),
    fields={
        "list": order("ABCDEFGH"),
        "ratings": marks("A5B2D4E3G3H1", "ABCDEFGH", STARS),
        "k": Field(5, range(1, 9)),
        "threshold": Field(3, STARS),
        "low": Field("ignored", ("ignored", "misses")),
    },
    work=_ratings,
    challenges=_ratings_challenges,
    holds={"ratings": "the ratings", "threshold": "the threshold", "k": "K"},
    modes=("low",),
)
