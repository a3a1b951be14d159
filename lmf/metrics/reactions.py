"""How lists react when their users do something new: churn and responsiveness."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from lmf.metrics.judged import Judged
from lmf.metrics.tally import Tally, Undefined
from lmf.ranking.rankings import NO_ITEM

RESPONSE_WINDOW = 10
NOT_MEASURED = "not measured"


@dataclass(frozen=True, eq=False)
class Reactions:
    """Deep lists from the protocol in lmf.study.protocol, so that K can change with no refit."""

    churn_rows: NDArray[np.int32]
    """The sampled users, as rows of the audience."""
    before: NDArray[np.int32]
    after: NDArray[np.int32]
    """Their lists before and after one held-out event, which both lists leave out."""
    reseeded: NDArray[np.int32]
    """The whole fit repeated with another seed: their lists, in the data's item codes."""
    response_rows: NDArray[np.int32]
    interest_lists: NDArray[np.int32]
    """Users × (1 + events) × depth: lists with only the new interest's unfed items left in."""
    response_ms: NDArray[np.float64]
    """Times to fold one user in and rank again."""


def _reactions(judged: Judged) -> Reactions:
    if judged.reactions is None:
        raise Undefined(NOT_MEASURED if judged.rankings.candidates.any() else "needs a model")
    return judged.reactions


def _newcomers(before: NDArray[np.int32], after: NDArray[np.int32], k: int) -> NDArray[np.int64]:
    """For each row, how many of the top K are new."""
    counts = [
        len(set(new[:k]) - set(old[:k]) - {NO_ITEM})
        for old, new in zip(before.tolist(), after.tolist(), strict=True)
    ]
    return np.array(counts, np.int64)


def _sample_mean(judged: Judged, rows: NDArray[np.int32], values: NDArray[np.generic]) -> Tally:
    numerator, denominator = np.zeros((2, len(judged.fold.audience)))
    numerator[rows], denominator[rows] = values, 1
    return Tally(numerator, denominator)


def churn(judged: Judged) -> Tally:
    """|after ∖ before| / K, for one new event."""
    seen = _reactions(judged)
    replaced = _newcomers(seen.before, seen.after, judged.k)
    return _sample_mean(judged, seen.churn_rows, replaced / judged.k)


def lists_changed(judged: Judged) -> Tally:
    """The share of events that bring any new item into the list."""
    tally = churn(judged)
    return Tally.mean(tally.numerator > 0, tally.counted)


def seed_churn(judged: Judged) -> Tally:
    """The share of a list replaced by retraining on the same data with another seed."""
    seen = _reactions(judged)
    replaced = _newcomers(judged.top[seen.churn_rows], seen.reseeded, judged.k)
    return _sample_mean(judged, seen.churn_rows, replaced / judged.k)


def events_to_respond(judged: Judged) -> NDArray[np.float64]:
    """For each sampled user, the first event after which their top K gained. Infinite if none."""
    lists = _reactions(judged).interest_lists
    needed = np.full(len(lists), np.inf)
    for event in range(lists.shape[1] - 1, 0, -1):
        needed[_newcomers(lists[:, 0], lists[:, event], judged.k) > 0] = event
    return needed


def responsiveness(judged: Judged) -> Tally:
    rows = _reactions(judged).response_rows
    if not len(rows):
        raise Undefined("no new interest to feed")
    return _sample_mean(judged, rows, events_to_respond(judged) <= RESPONSE_WINDOW)


def response_curve(judged: Judged) -> list[float]:
    """The share of users who have reacted after 1, 2, … events."""
    needed = events_to_respond(judged)
    events = _reactions(judged).interest_lists.shape[1] if len(needed) else 0
    return [float((needed <= event).mean()) for event in range(1, events)]


def reaction_details(judged: Judged) -> dict[str, float | None]:
    """The figures that go with churn and responsiveness."""
    needed, times = events_to_respond(judged), _reactions(judged).response_ms
    typical = np.quantile(needed, 0.5, method="inverted_cdf") if len(needed) else np.inf
    return {
        "churn_changed": lists_changed(judged).value,
        "churn_reseeded": seed_churn(judged).value,
        "response_events": float(typical) if np.isfinite(typical) else None,
        "response_ms": float(np.median(times)) if len(times) else None,
    }
