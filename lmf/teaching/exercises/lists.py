"""Exercises on one user's list."""

from collections.abc import Iterable, Mapping
from math import log, log2
from random import Random
from string import ascii_uppercase
from typing import Any

from lmf.teaching.exercises.exercise import Exercise, Question, added, listed, rounded

NOT_HELD_OUT = "–"


def _ranking(
    rng: Random, size: int, label: str, marks: Mapping[int, object]
) -> dict[str, Iterable[Any]]:
    """`marks` is by position."""
    positions = range(1, size + 1)
    return {
        "Position": positions,
        "Item": rng.sample(ascii_uppercase[:size], size),
        label: [marks.get(position, NOT_HELD_OUT) for position in positions],
    }


def _positions(rng: Random, size: int, count: int) -> list[int]:
    return sorted(rng.sample(range(1, size + 1), count))


def precision(rng: Random) -> Exercise:
    k, held = rng.randint(3, 8), _positions(rng, 10, rng.randint(3, 7))
    hits, count = sum(position <= k for position in held), len(held)
    found = f"The top {k} holds {hits} of the {count} held-out items."
    return Exercise(
        f"A model ranks ten items for one user, and the top {k} are recommended.",
        _ranking(rng, 10, "Held out", dict.fromkeys(held, "✓")),
        [
            Question(
                "precision",
                f"What is Precision@{k}?",
                hits / k,
                f"{found} Precision = {hits}/{k}",
                {
                    "You divided by the number of held-out items, which gives recall. Precision "
                    "divides by K.": hits / count,
                    "You divided by all ten items. Precision divides by K.": hits / 10,
                },
            ),
            Question(
                "recall",
                f"What is Recall@{k}?",
                hits / count,
                f"{found} Recall = {hits}/{count}",
                {
                    "You divided by K, which gives precision. Recall divides by the number of "
                    "relevant (held-out) items.": hits / k,
                    "You counted held-out items below the top K as hits.": 1,
                },
            ),
        ],
    )


def _dcg(gains: Mapping[int, int]) -> float:
    return sum(gain / log2(position + 1) for position, gain in gains.items())


def _dcg_terms(gains: Mapping[int, int]) -> str:
    return added(f"{gain}/log₂ {position + 1}" for position, gain in gains.items())


def ndcg(rng: Random) -> Exercise:
    k = rng.randint(3, 4)
    rated = {position: rng.randint(1, 5) for position in _positions(rng, 7, k + 1)}
    hits = {position: rating for position, rating in rated.items() if position <= k}
    best, hits_sorted = (
        dict(enumerate(sorted(gains.values(), reverse=True), 1)) for gains in (rated, hits)
    )
    ideal = {position: best[position] for position in range(1, k + 1)}
    dcg, idcg = _dcg(hits), _dcg(ideal)
    only_hits = "Your ideal list holds only the hits. It must use the best of all held-out items."
    return Exercise(
        f"A model ranks seven items for one user, and the top {k} are recommended. The rated items "
        "are held out. Use linear gain, in which an item's gain is its rating.",
        _ranking(rng, 7, "Rating", rated),
        [
            Question(
                "dcg",
                f"What is DCG@{k}?",
                dcg,
                f"DCG = {_dcg_terms(hits)}",
                {
                    "You used the natural logarithm. The discount uses log₂.": dcg / log(2),
                    "You included items below the top K.": _dcg(rated),
                    "You divided by the position. Divide by log₂(position + 1).": (
                        sum(gain / position for position, gain in hits.items())
                    ),
                    "You gave each hit a gain of 1. A linear gain is the rating.": (
                        _dcg(dict.fromkeys(hits, 1))
                    ),
                },
            ),
            Question(
                "idcg",
                f"What is IDCG@{k}?",
                idcg,
                f"The {k} highest ratings are {listed(ideal.values())}. IDCG = {_dcg_terms(ideal)}",
                {
                    only_hits: _dcg(hits_sorted),
                    "Your ideal list is too long. It has at most K items.": _dcg(best),
                },
            ),
            Question(
                "ndcg",
                f"What is NDCG@{k}?",
                dcg / idcg,
                f"NDCG = DCG / IDCG = {rounded(dcg)} / {rounded(idcg)}",
                {
                    only_hits: dcg / (_dcg(hits_sorted) or 1),
                    "You divided IDCG by DCG. NDCG is DCG divided by IDCG.": idcg / (dcg or 1),
                },
            ),
        ],
    )


def map_mrr_auc(rng: Random) -> Exercise:
    size, k = 9, rng.randint(5, 7)
    held = _positions(rng, size, rng.randint(3, 4))
    hits, others = [p for p in held if p <= k], [p for p in range(1, size + 1) if p not in held]
    precisions = sum(count / position for count, position in enumerate(hits, 1))
    terms = added(f"{count}/{position}" for count, position in enumerate(hits, 1))
    below = [sum(other > position for other in others) for position in held]
    pairs = len(held) * len(others)
    return Exercise(
        f"A model ranks nine items for one user, and the top {k} are recommended.",
        _ranking(rng, size, "Held out", dict.fromkeys(held, "✓")),
        [
            Question(
                "map",
                f"What is the average precision at {k}? With one user, this is MAP@{k}.",
                precisions / len(held),
                f"{len(held)} hits are possible. Average precision = ({terms}) / {len(held)}",
                {
                    "You divided by the number of hits. Divide by the number of hits that are "
                    "possible.": precisions / (len(hits) or 1),
                    "You divided by K. This user has fewer held-out items than K, so divide by "
                    "their number.": precisions / k,
                },
            ),
            Question(
                "mrr",
                f"What is the reciprocal rank? With one user, this is MRR@{k}.",
                1 / held[0] if hits else 0,
                f"The first hit is at position {held[0]}. Reciprocal rank = 1/{held[0]}",
                {
                    "You added up all the hits, which gives ARHR. MRR uses only the first.": (
                        sum(1 / position for position in hits)
                    )
                },
            ),
            Question(
                "auc",
                "What is the AUC?",
                sum(below) / pairs,
                f"Count the other items below each held-out item. AUC = ({added(below)}) / "
                f"({len(held)} × {len(others)})",
                {
                    "You counted the pairs in the wrong order. AUC is the share in which the "
                    "held-out item ranks higher.": 1 - sum(below) / pairs,
                },
            ),
        ],
    )


def rated_hits(rng: Random) -> Exercise:
    k, threshold = rng.randint(4, 6), rng.randint(3, 4)
    rated = {position: rng.randint(1, 5) for position in _positions(rng, 10, 8)}
    rated[rng.choice(list(rated))] = asked = rng.randint(threshold, 5)

    def counts(lowest: int, highest: int = 5) -> tuple[int, int]:
        """The hits and the held-out items with such a rating."""
        positions = [p for p, rating in rated.items() if lowest <= rating <= highest]
        return sum(position <= k for position in positions), len(positions)

    hits, liked = counts(threshold)
    above_hits, above = counts(threshold + 1)
    own_hits, own = counts(asked, asked)
    return Exercise(
        f"A model ranks ten items for one user, and the top {k} are recommended. The rated items "
        "are held out.",
        _ranking(rng, 10, "Rating", rated),
        [
            Question(
                "chr",
                f"What is cHR@{k} with a threshold of {threshold}?",
                hits / liked,
                f"{liked} held-out items are rated {threshold} or more, and the top {k} holds "
                f"{hits} of them. cHR = {hits}/{liked}",
                {
                    "You divided by all held-out items. Divide only by those that reach the "
                    "threshold.": hits / len(rated),
                    "You counted hits that are rated below the threshold.": counts(1)[0] / liked,
                    "You left out the items that are rated exactly at the threshold. They count "
                    "too.": above_hits / (above or 1),
                },
            ),
            Question(
                "rhr",
                f"What is rHR@{k} for the rating {asked}?",
                own_hits / own,
                f"The top {k} holds {own_hits} of the {own} held-out items with that rating. "
                f"rHR = {own_hits}/{own}",
                {"You divided by K. Divide by the held-out items with this rating.": own_hits / k},
            ),
        ],
    )


def mpr(rng: Random) -> Exercise:
    size = rng.choice([6, 9, 11])
    plays = {position: rng.randint(1, 9) for position in _positions(rng, size, 3)}
    percentile = {position: 100 * (position - 1) / (size - 1) for position in plays}
    asked, total = list(plays)[1], sum(plays.values())
    mean = sum(r * percentile[position] for position, r in plays.items()) / total
    terms = added(f"{r} × {rounded(percentile[position])}" for position, r in plays.items())
    upside_down = "You gave the top a percentile of 100. The top is 0, and the bottom is 100."
    return Exercise(
        f"A model ranks {size} items for one user. The items with plays are held out. Percentiles "
        "run from 0 at the top to 100 at the bottom.",
        _ranking(rng, size, "Plays r", plays),
        [
            Question(
                "percentile",
                f"What is the percentile of the item at position {asked}?",
                percentile[asked],
                f"Percentile = 100 × ({asked} − 1) / ({size} − 1)",
                {
                    "You divided the position by the number of items. Subtract 1 from both, so "
                    "that the top gets 0.": 100 * asked / size,
                    upside_down: 100 - percentile[asked],
                },
                is_percentile=True,
            ),
            Question(
                "mpr",
                "What is the MPR, from 0 to 100?",
                mean,
                f"MPR = ({terms}) / {total}",
                {
                    "You took the plain mean. Weight each percentile by its plays r.": (
                        sum(percentile.values()) / 3
                    ),
                    "You divided by the number of items. Divide by the sum of r.": mean * total / 3,
                    upside_down: 100 - mean,
                },
                is_percentile=True,
            ),
        ],
    )
