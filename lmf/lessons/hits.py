"""The lessons on hit rates: HR and ARHR under leave-one-out, and cHR and rHR."""

import pandas as pd

from lmf.explain.formulas import equation, fraction, total
from lmf.lessons.examples import figures_of, formulas_of, judge_letters, judge_one
from lmf.lessons.lesson import (
    Example,
    Field,
    Lesson,
    Worked,
    marks,
    order,
    pattern,
    values_of,
)
from lmf.lessons.lists import STARS
from lmf.metrics.ratings import hit_rate_by_rating, preference_ranks
from lmf.metrics.registry import METRICS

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
    below = (figures["arhr"] or 0) < (figures["arhr_preference"] or 0) - 1e-9
    solved = not LEAVE_ONE_OUT.strayed(example) and figures["hr"] == 0.75 and below
    formulas = [equation(key, k, steps[key], figures[key]) for key in steps]
    return Worked(formulas, figures, solved, {"users": users})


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
    start = RATINGS.opening
    was = figures_of(judge_one(start["list"], values_of(start["ratings"]), k=start["k"]), ["rhr"])
    solved = not RATINGS.strayed(example) and figures["chr"] == 1 and figures["rhr"] == was["rhr"]
    remark = f"Nothing is rated {threshold} or more, so cHR is undefined, which is not 0."
    return Worked(
        formulas_of(top_k, RATINGS.metrics),
        figures,
        solved,
        {"items": items, "rates": rates},
        remark if figures["chr"] is None else "",
    )


LEAVE_ONE_OUT: Lesson = Lesson(
    "hr",
    "HR, ARHR",
    "Is every hit worth the same?",
    "Four users each rated A 5, B 4 and C 3. **Leave-one-out** hides one item of each, and HR "
    "counts the users who get it back. ARHR has two readings: a hit is worth 1 over its "
    "**position in the list**, or, as Preference ARHR, 1 over its "
    "**rank among the user's ratings**.",
    "Keep K at 5 and HR at 75%. Bring ARHR below Preference ARHR.",
    "One reading rewards standing high, and the other being a favourite. HR sees neither.",
    "HR treats first place and Kth place alike, and it rises with the number of items held out. "
    "Two texts can both report ARHR and mean different things, so ask which.",
    ("hr", "arhr", "arhr_preference"),
    {
        "left": pattern("ABCA", "[ABC]{4}"),
        "positions": pattern("1117", f"[1-{PLACES[-1]}]{{4}}"),
        "k": Field(5, PLACES),
    },
    _leave_one_out,
    holds={"k": "K"},
)
RATINGS: Lesson = Lesson(
    "chr",
    "cHR, rHR",
    "Does a hit count if the user disliked it?",
    "A held-out item may be one that the user tried and rated low. **cHR** counts only the items "
    "rated at or above a threshold. **rHR** gives a hit rate for each rating, and so shows whether "
    "a model finds what people love or only what they try.",
    "Keep the ratings, the threshold and K. Raise cHR to 100% without changing the overall rHR.",
    "You swapped a disliked hit for a liked one. A plain hit rate cannot tell them apart.",
    "Raising the threshold can raise cHR with no change to the list, since it drops misses too. "
    "A rating that few items have gives an rHR that is mostly noise: read the counts.",
    ("chr", "rhr"),
    {
        "list": order("ABCDEFGH"),
        "ratings": marks("A5B2D4E3G3H1", "ABCDEFGH", STARS),
        "k": Field(5, range(1, 9)),
        "threshold": Field(3, STARS),
        "low": Field("ignored", ("ignored", "misses")),
    },
    _ratings,
    holds={"ratings": "the ratings", "threshold": "the threshold", "k": "K"},
)
