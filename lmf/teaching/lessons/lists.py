"""The lessons on one user's list: precision and recall, NDCG, MAP with MRR and AUC, and MPR."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from lmf.explain.formulas import fraction, total
from lmf.metrics import accuracy, breakdowns
from lmf.metrics.scoring import GAINS, Scoring
from lmf.metrics.whole_ranking import percentiles
from lmf.teaching.examples import figures_of, formulas_of, judge_one
from lmf.teaching.fields import Field, marks, order, values_of
from lmf.teaching.lessons.lesson import Challenge, Example, Figures, Lesson, Worked
from lmf.teaching.lessons.reordering import Shifts, best_first, swaps

STARS, PLAYS = (1, 2, 3, 4, 5), (1, 10, 100)
NOTHING_HELD_OUT = "No item is held out, so there is nothing to find. Such a user is skipped."


def _precision(example: Example) -> Worked:
    top_k = judge_one(example["list"], values_of(example["liked"]), k=example["k"])
    keys = PRECISION.metrics
    figures = figures_of(top_k, keys)
    cuts = [replace(top_k, scoring=Scoring(k)) for k in PRECISION.fields["k"].options]
    by_k = pd.DataFrame([{"k": cut.k, **figures_of(cut, keys)} for cut in cuts])
    remark = "" if example["liked"] else NOTHING_HELD_OUT
    return Worked(formulas_of(top_k, keys), figures, {"by_k": by_k}, remark)


def _precision_challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    liked = values_of(start["liked"])
    edits = [{"list": best_first(start["list"], liked), "k": k} for k in (len(liked) or 1, 1, 8)]
    yield Challenge(
        "Reach a recall of 1 with a precision of at least 0.8.",
        "A change of K can only trade precision for recall. A better order raises both.",
        lambda _, now: now["recall"] == 1 and (now["precision"] or 0) >= 0.8,
        edits,
    )
    yield Challenge(
        "Reach a precision of 1 with a recall below 1.",
        "A short list can hold only hits and still miss items that the user liked.",
        lambda _, now: now["precision"] == 1 and now["recall"] != 1,
        edits,
    )
    explanation = "A longer list that finds no more hits keeps its recall, and loses precision."
    task = "Lower precision without changing recall."
    yield Shifts(was, edits).down("precision", task, explanation, same="recall")


def _ndcg(example: Example) -> Worked:
    keys, rated = ("dcg", "idcg", "ndcg", "precision"), values_of(example["ratings"])
    top_k = judge_one(example["list"], rated, k=example["k"], gain=example["gain"])
    figures = figures_of(top_k, keys)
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
    return Worked(formulas_of(top_k, keys), figures, {"places": places}, remark)


def _ndcg_challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    rated = values_of(start["ratings"])

    def hit_positions(example: Example) -> list[bool]:
        return [item in rated for item in example["list"][: example["k"]]]

    def why(example: Example) -> str:
        if hit_positions(example) == hit_positions(start):
            return (
                "The hits are at the same positions as before, but their gains have changed. "
                "NDCG is highest when the items with the largest gains come first."
            )
        return (
            "The number of hits is the same, but their positions have changed. "
            "The discount takes less from a gain that is near the top."
        )

    shift = Shifts(was, swaps(start["list"], rated))
    yield shift.up("ndcg", "Raise NDCG without changing precision.", why, same="precision")
    yield shift.down("ndcg", "Lower NDCG without changing precision.", why, same="precision")
    yield shift.up("ndcg", "Raise NDCG.", "Each new hit adds its discounted gain to DCG.")
    yield shift.down("ndcg", "Lower NDCG.", "An item below the top K adds nothing to DCG.")


def _map(example: Example) -> Worked:
    letters, liked = example["list"], values_of(example["liked"])
    top_k = judge_one(letters, liked, k=example["k"])
    places = pd.DataFrame({"item": list(letters), "position": range(1, len(letters) + 1)})
    places["liked"] = [item in liked for item in letters]
    places["hits"] = places["liked"].cumsum()
    pairs = places[places["liked"]].merge(
        places[~places["liked"]], "cross", suffixes=("", "_other")
    )
    pairs["right"] = pairs["position"] < pairs["position_other"]
    remark = "" if liked else NOTHING_HELD_OUT
    if len(liked) == len(letters):
        remark = "Every item is held out, so there are no pairs to compare and AUC is undefined."
    tables = {"places": places[: example["k"]], "pairs": pairs[["item", "item_other", "right"]]}
    return Worked(formulas_of(top_k, MAP.metrics), figures_of(top_k, MAP.metrics), tables, remark)


def _map_challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    shift = Shifts(was, swaps(start["list"], values_of(start["liked"])))
    first_only = "MRR depends only on the first hit. MAP depends on every hit in the top K."
    below_k = "MAP and MRR ignore the order below the top K. AUC uses the whole ranking."
    yield shift.up("map", "Raise MAP without changing MRR.", first_only, same="mrr")
    yield shift.up("auc", "Raise AUC without changing MAP.", below_k, same="map")
    yield shift.down("map", "Lower MAP without changing MRR.", first_only, same="mrr")
    yield shift.up("mrr", "Change the position of the first hit so that MRR rises.", first_only)
    yield shift.down("mrr", "Change the position of the first hit so that MRR falls.", first_only)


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
    formulas = [*formulas_of(top_k, ["mpr", "recall"]), chance]
    return Worked(formulas, figures, {"places": places}, "" if played else NOTHING_HELD_OUT)


def _mpr_challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    played, k = values_of(start["r"]), start["k"]
    ideal = best_first(start["list"], played)
    yield Challenge(
        "Find a list that has no hit, and whose MPR is still below 50.",
        "Recall treats all positions below the top K alike. MPR uses the whole ranking.",
        lambda _, now: now["recall"] == 0 and (now["mpr"] or 0) < 50,
        [{"list": ideal[-k:] + ideal[:-k]}],
    )
    explanation = (
        "Recall only counts the hits. MPR depends on the exact position of each held-out item."
    )
    shift = Shifts(was, swaps(start["list"], played))
    yield shift.down("mpr", "Lower MPR without changing recall.", explanation, same="recall")
    yield shift.up("mpr", "Raise MPR without changing recall.", explanation, same="recall")


PRECISION: Lesson = Lesson(
    address="precision",
    title="Precision, recall",
    question="Why does precision fall as recall rises?",
    idea="Some items that a user liked are **held out**: they are hidden from the model. A "
    "held-out item in the top K is a **hit**. **Precision** divides the hits by K. **Recall** "
    "divides them by the number of held-out items. A longer list never has fewer hits, but it "
    "includes items with lower scores.",
    misleads="Both metrics ignore the order within the top K. An item that the user never saw "
    "counts as wrong. At K = 10, a user with two held-out items cannot have a precision above 0.2.",
    metrics=("precision", "recall"),
    fields={
        "list": order("ABCDEFGH"),
        "liked": marks("ABCF", "ABCDEFGH"),
        "k": Field(5, range(1, 9)),
    },
    work=_precision,
    challenges=_precision_challenges,
    holds={"liked": "the liked items"},
)
NDCG: Lesson = Lesson(
    address="ndcg",
    title="NDCG",
    question="Why does NDCG change when precision does not?",
    idea="The rated items are held out, and those in the top K are hits. Each hit has a **gain**, "
    "which is multiplied by a **discount** of 1 / log₂(position + 1). **DCG** (discounted "
    "cumulative gain) is the sum of these products. **IDCG** is the same sum for the ideal list, "
    "and **NDCG** (normalised DCG) is DCG divided by IDCG. The gain is 1 (binary), the rating "
    "(linear) or "
    r"$2^\text{rating} - 1$ (exponential).",
    misleads="Libraries use different gains and different lengths for the ideal list, so their "
    "NDCGs cannot be compared. A user with one held-out item can reach 1 purely by chance.",
    metrics=("ndcg", "dcg", "idcg"),
    fields={
        "list": order("ABCDEF"),
        "ratings": marks("B2C1D3", "ABCDEF", STARS),
        "k": Field(3, range(1, 7)),
        "gain": Field("binary", GAINS),
    },
    work=_ndcg,
    challenges=_ndcg_challenges,
    holds={"ratings": "the ratings", "k": "K"},
    modes=("gain",),
)
MAP: Lesson = Lesson(
    address="map",
    title="MAP, MRR, AUC",
    question="Which positions do MAP, MRR and AUC look at?",
    idea="**MRR** (mean reciprocal rank) is 1 divided by the position of the first hit. **MAP** "
    "(mean average precision) adds up the precision at each hit, and divides by the number of hits "
    "that are possible: K or the number of held-out items, whichever is smaller. **AUC** (area "
    "under the ROC curve) compares each held-out item with each other item. It is the share of "
    "these pairs in which the held-out item ranks higher. Each metric is then "
    "averaged over the users.",
    misleads="AUC weighs all positions alike. Among 10,000 items, a held-out item at position 100 "
    "gives an AUC of 0.99, though no user would see it. Some libraries divide MAP by all held-out "
    "items, which gives a lower figure when there are more than K of them.",
    metrics=("map", "mrr", "auc"),
    fields={
        "list": order("ABCDEFGH"),
        "liked": marks("BEG", "ABCDEFGH"),
        "k": Field(5, range(1, 9)),
    },
    work=_map,
    challenges=_map_challenges,
    holds={"liked": "the liked items", "k": "K"},
)
MPR: Lesson = Lesson(
    address="mpr",
    title="MPR",
    question="Why is an MPR of 50 no better than chance?",
    idea="Each held-out item gets a **percentile** in the whole ranking: 0 at the top and 100 at "
    "the bottom. **MPR** (mean percentile rank) is the mean of these, weighted by r, the number of "
    "plays. So **lower is better**. In a random order every position is equally likely, and the "
    "mean percentile is 50.",
    misleads="Users see only the top of a ranking. Among 10,000 items, a rise from position 5,000 "
    "to 500 improves MPR by 45 points, and a rise from 100 to first improves it by only 1. A few "
    "items with a very large r can decide the whole figure.",
    metrics=("mpr",),
    fields={
        "list": order("ABCDEFGHI"),
        "r": marks("A100", "ABCDEFGHI", PLAYS),
        "k": Field(3, range(1, 10)),
    },
    work=_mpr,
    challenges=_mpr_challenges,
    holds={"r": "the plays", "k": "K"},
)
