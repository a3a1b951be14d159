"""The lessons on one user's list: precision and recall, NDCG, and MPR."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lmf.explain.formulas import fraction, total
from lmf.lessons.examples import figures_of, formulas_of, judge_one
from lmf.lessons.lesson import Example, Field, Lesson, Worked, marks, order, values_of
from lmf.metrics import accuracy, breakdowns
from lmf.metrics.scoring import GAINS, Scoring
from lmf.metrics.whole_ranking import percentiles

STARS, PLAYS = (1, 2, 3, 4, 5), (1, 10, 100)
NOTHING_HELD_OUT = "With nothing held out there is nothing to find, so this user is skipped."


def _precision(example: Example) -> Worked:
    top_k = judge_one(example["list"], values_of(example["liked"]), k=example["k"])
    keys = PRECISION.metrics
    figures = figures_of(top_k, keys)
    cuts = [replace(top_k, scoring=Scoring(k)) for k in PRECISION.fields["k"].options]
    by_k = pd.DataFrame([{"k": cut.k, **figures_of(cut, keys)} for cut in cuts])
    reached = figures["recall"] == 1 and (figures["precision"] or 0) >= 0.8
    solved = reached and not PRECISION.strayed(example)
    remark = "" if example["liked"] else NOTHING_HELD_OUT
    return Worked(formulas_of(top_k, keys), figures, solved, {"by_k": by_k}, remark)


def _ndcg(example: Example) -> Worked:
    keys, rated = ("dcg", "idcg", "ndcg", "precision"), values_of(example["ratings"])
    top_k = judge_one(example["list"], rated, k=example["k"], gain=example["gain"])
    figures = figures_of(top_k, keys)
    start = NDCG.opening
    opening = judge_one(
        start["list"], values_of(start["ratings"]), k=start["k"], gain=example["gain"]
    )
    was = figures_of(opening, keys)
    solved = (
        not NDCG.strayed(example)
        and figures["precision"] == was["precision"]
        and (figures["ndcg"] or 0) > (was["ndcg"] or 0)
    )
    gains = breakdowns.gain_by_position(top_k, 0)
    ideal = sorted(zip(accuracy.ideal_position(top_k), rated, strict=True))
    lists = {"dcg": list(example["list"]), "idcg": [item for _, item in ideal]}
    places = pd.concat(
        pd.DataFrame(
            {"metric": key, "position": gains["position"], "gain": gains[f"{key}_gain"]}
        ).join(pd.Series(items, name="item", dtype="str"))
        for key, items in lists.items()
    ).fillna({"item": "–"})
    places["discount"] = accuracy.discount(places["position"].to_numpy())
    places["worth"] = places["gain"] * places["discount"]
    remark = "" if rated else NOTHING_HELD_OUT
    return Worked(formulas_of(top_k, keys), figures, solved, {"places": places}, remark)


def _mpr(example: Example) -> Worked:
    letters, played = example["list"], values_of(example["r"])
    top_k = judge_one(letters, played, k=example["k"])
    figures = figures_of(top_k, ("mpr", "recall"))
    everything = judge_one(letters, dict.fromkeys(letters, 1))
    steps = np.sort(percentiles(everything))
    mean = fraction(total(f"{step:g}" for step in steps), len(steps))
    chance = rf"\text{{By chance}} = {mean} = {steps.mean():.1f}"
    places = pd.DataFrame({"item": list(letters), "percentile": steps})
    places["r"] = [played.get(letter, 0) for letter in letters]
    solved = not MPR.strayed(example) and figures["recall"] == 0 and (figures["mpr"] or 0) < 50
    formulas = [*formulas_of(top_k, ["mpr", "recall"]), chance]
    return Worked(formulas, figures, solved, {"places": places}, "" if played else NOTHING_HELD_OUT)


PRECISION: Lesson = Lesson(
    "precision",
    "Precision",
    "Why does precision fall as recall rises?",
    "Some items that a user liked are **held out**: hidden from the model. One that turns up in "
    "the top K is a **hit**. Precision divides the hits by K, and recall by the items held out. "
    "A longer list can only find more, but it reaches down to weaker guesses.",
    "Keep the liked items as they are. Reach a recall of 1 with a precision of at least 0.8.",
    "K only trades one for the other. It takes a better order to raise both.",
    "Both ignore the order within the top K. An item that the user never saw counts as wrong, "
    "and a user with two held-out items can never pass 0.2 in precision at K = 10.",
    ("precision", "recall"),
    {"list": order("ABCDEFGH"), "liked": marks("ABCF", "ABCDEFGH"), "k": Field(5, range(1, 9))},
    _precision,
    holds={"liked": "the liked items"},
)
NDCG: Lesson = Lesson(
    "ndcg",
    "NDCG",
    "Why does NDCG move when precision does not?",
    "Each hit has a **gain**, which is multiplied by a **discount** of 1 / log₂(position + 1). "
    "DCG adds them up. IDCG is the same sum for the best list there could be, and NDCG is their "
    "ratio. A gain is 1 (binary), the rating (linear) or 2^rating − 1 (exponential).",
    "Keep K and the ratings as they are. Raise NDCG without changing precision.",
    "The hits are as many as before, but higher up, where the discount takes less.",
    "Libraries differ on the gain and on the ideal list's length, so their NDCGs cannot be "
    "compared. A user with one held-out item reaches 1 with a single lucky hit.",
    ("ndcg", "dcg", "idcg"),
    {
        "list": order("ABCDEF"),
        "ratings": marks("B2C1D3", "ABCDEF", STARS),
        "k": Field(3, range(1, 7)),
        "gain": Field("binary", GAINS),
    },
    _ndcg,
    holds={"ratings": "the ratings", "k": "K"},
)
MPR: Lesson = Lesson(
    "mpr",
    "MPR",
    "Why is an MPR of 50 no better than chance?",
    "Each held-out item gets a **percentile** in the whole ranking: 0 at the top, 100 at the "
    "bottom. MPR is their mean, weighted by r, how much the user did with each, so **lower is "
    "better**. A shuffle makes every place equally likely, and the places average 50.",
    "Keep K at 3. Find a list with no hit whose MPR still beats chance.",
    "Recall treats fourth place and last place alike. MPR sees below the top K.",
    "Nobody scrolls that far. Among 10,000 items, a rise from place 5,000 to 500 gains 45 points, "
    "and one from 100 to first gains 1. A few items with a huge r can decide the whole figure.",
    ("mpr",),
    {
        "list": order("ABCDEFGHI"),
        "r": marks("A100", "ABCDEFGHI", PLAYS),
        "k": Field(3, range(1, 10)),
    },
    _mpr,
    holds={"k": "K"},
)
