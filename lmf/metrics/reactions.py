"""How lists react when their users do something new: churn and responsiveness."""

import numpy as np
from numpy.typing import NDArray

from lmf.metrics.pooling import tally_over
from lmf.metrics.tally import Tally, Undefined
from lmf.metrics.top_k import TopK
from lmf.ranking.rankings import NO_ITEM
from lmf.ranking.reactions import RESEEDING, Reactions

RESPONSE_WINDOW = 10
NOT_MEASURED = "not measured"
HOME_ONLY = "needs lists that are made from a user's history"


def _reactions(top_k: TopK, key: str | None = None) -> Reactions:
    if top_k.fold.has_cases:
        raise Undefined(HOME_ONLY)
    top_k.require_own_order()
    if top_k.reactions is None:
        raise Undefined(NOT_MEASURED if top_k.rankings.candidates.any() else "needs a model")
    if top_k.reactions.skipped == key:
        raise Undefined(NOT_MEASURED)
    return top_k.reactions


def _count_new_items(
    before: NDArray[np.int32], after: NDArray[np.int32], k: int
) -> NDArray[np.int64]:
    """For each row, how many of the top K are new."""
    counts = [
        len(set(new[:k]) - set(old[:k]) - {NO_ITEM})
        for old, new in zip(before.tolist(), after.tolist(), strict=True)
    ]
    return np.array(counts, np.int64)


def _sample_mean(top_k: TopK, rows: NDArray[np.int32], values: NDArray[np.generic]) -> Tally:
    numerator, denominator = np.zeros((2, len(top_k.fold.audience)))
    numerator[rows], denominator[rows] = values, 1
    return Tally(numerator, denominator)


def churn(top_k: TopK) -> Tally:
    """|after ∖ before| / K, for one new event."""
    seen = _reactions(top_k, "churn")
    replaced = _count_new_items(seen.before, seen.after, top_k.k)
    return _sample_mean(top_k, seen.churn_rows, replaced / top_k.k)


def lists_changed(top_k: TopK) -> Tally:
    """The share of events that bring any new item into the list."""
    tally = churn(top_k)
    return Tally.mean(tally.numerator > 0, tally.counted)


def seed_churn(top_k: TopK) -> Tally:
    """The share of a list replaced by retraining on the same data with another seed."""
    seen = _reactions(top_k)
    replaced = _count_new_items(top_k.top[seen.churn_rows], seen.reseeded, top_k.k)
    return _sample_mean(top_k, seen.churn_rows, replaced / top_k.k)


def events_to_respond(top_k: TopK) -> NDArray[np.float64]:
    """For each sampled user, the events until the interest enters the top K. Infinite if never."""
    lists = _reactions(top_k).interest_lists
    needed = np.full(len(lists), np.inf)
    for event in range(lists.shape[1] - 1, 0, -1):
        needed[_count_new_items(lists[:, 0], lists[:, event], top_k.k) > 0] = event
    return needed


def responsiveness(top_k: TopK) -> Tally:
    rows = _reactions(top_k, "responsiveness").response_rows
    if not len(rows):
        raise Undefined("no user could be given a new interest")
    return _sample_mean(top_k, rows, events_to_respond(top_k) <= RESPONSE_WINDOW)


def response_curve(*windows: TopK) -> list[float]:
    """The share of users who have reacted after 1, 2, … events."""
    needed = np.concatenate([events_to_respond(top_k) for top_k in windows])
    events = max(_reactions(one).interest_lists.shape[1] for one in windows) if len(needed) else 0
    return [float((needed <= event).mean()) for event in range(1, events)]


def reaction_details(*windows: TopK) -> dict[str, float | None]:
    """The extra figures that are shown beside churn and responsiveness."""
    needed = np.concatenate([events_to_respond(top_k) for top_k in windows])
    times = np.concatenate([_reactions(top_k).response_ms for top_k in windows])
    typical = np.quantile(needed, 0.5, method="inverted_cdf") if len(needed) else np.inf
    has_churn = all(_reactions(top_k).skipped != "churn" for top_k in windows)
    has_reseeding = has_churn and all(_reactions(one).skipped != RESEEDING for one in windows)
    return {
        "churn_changed": tally_over(windows, lists_changed).value if has_churn else None,
        "churn_reseeded": tally_over(windows, seed_churn).value if has_reseeding else None,
        "response_events": float(typical) if np.isfinite(typical) else None,
        "response_ms": float(np.median(times)) if len(times) else None,
    }
