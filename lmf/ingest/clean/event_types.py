"""Event types and their weights."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.errors import InputError
from lmf.ingest.table import Cells, distinct, listed

MOST_TYPES = 100
PURCHASE, RETURN = 5.0, -5.0
# The first pattern that fits decides, so remove_from_cart is not a cart event.
USUAL_WEIGHTS = (
    (r"return|refund|cancel|반품|취소|환불", RETURN),
    (r"remove|delete|dislike|unlike|skip|impression|\bun(fav|follow|save|subscribe)", 0.0),
    (r"\b(thumbs? ?|vote ?)?down(vote|\b)|\bhid(e|den)\b|\bnot? |negative|\bhate|싫어요", 0.0),
    (r"purchase|buy|bought|order|transaction|\bpaid|구매|결제", PURCHASE),
    (r"cart|basket|checkout|장바구니", 3.0),
    (r"wish|\bfav|\blike|bookmark|\bsave|share|찜", 2.0),
    (r"view|click|\bpv\b|\bplay|watch|listen|\bread|visit|detail|조회|클릭", 1.0),
    (r"^(thumbs? ?|vote ?)?up(vote|$)|positive|좋아요", 1.0),
)


@dataclass(frozen=True, eq=False)
class EventTypes:
    weight: NDArray[np.float64]
    """One for each row."""
    types: list[dict[str, Any]]
    """Each type's name, rows and weight, the commonest first."""
    is_sale: NDArray[np.bool_]
    """For each row, whether money changed hands: a purchase or a return."""


def usual_weight(event: str) -> float | None:
    plain = event.lower().replace("_", " ")
    return next((weight for pattern, weight in USUAL_WEIGHTS if re.search(pattern, plain)), None)


def read_events(cells: Cells, name: str, given: Mapping[str, float] | None) -> EventTypes:
    codes, spellings = distinct(cells)
    folded = pc.utf8_lower(spellings).dictionary_encode()
    if len(folded.dictionary) > MOST_TYPES:
        raise InputError(
            f"The column {name} has {len(folded.dictionary):,} different values, which is too "
            f"many for event types: the limit is {MOST_TYPES}. Choose another event column, or "
            "none."
        )
    codes, types = folded.indices.to_numpy()[codes], folded.dictionary.to_pylist()
    chosen = {event.strip().lower(): float(weight) for event, weight in (given or {}).items()}
    usual = [usual_weight(event) for event in types]
    weights = [
        chosen.get(event, 1.0 if weight is None else weight)
        for event, weight in zip(types, usual, strict=True)
    ]
    counts = np.bincount(codes, minlength=len(types)).tolist()
    found = [
        {"event": event, "rows": count, "weight": weight}
        for event, count, weight in zip(types, counts, weights, strict=True)
        if event and count
    ]
    found.sort(key=lambda entry: (-entry["rows"], entry["event"]))
    is_sale = np.array([weight in (PURCHASE, RETURN) for weight in usual])[codes]
    return EventTypes(np.array(weights)[codes], found, is_sale)


def check_weights(given: Mapping[str, float] | None, types: list[dict[str, Any]]) -> None:
    """A misspelt event would otherwise change nothing, silently."""
    known = [entry["event"] for entry in types]
    for event in given or {}:
        if not known:
            raise InputError("Event weights need an event column, and this data has none.")
        if event.strip().lower() not in known:
            raise InputError(f"There is no event {event}. The events are {listed(known)}.")
