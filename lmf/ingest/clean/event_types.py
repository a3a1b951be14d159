"""Event types and their weights."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.errors import InputError
from lmf.ingest.notices import Notice, notice
from lmf.ingest.table import Cells, distinct, listed

MOST_TYPES = 100
PURCHASE, RETURN = 5.0, -5.0
# The first pattern that fits decides, so remove_from_cart is not a cart event.
USUAL_WEIGHTS = (
    (r"return|refund|cancel|반품|취소|환불", RETURN),
    (r"remove|delete|dislike|unlike|skip|impression|\bun(fav|follow|save|subscribe)", 0.0),
    (r"\b(thumbs? ?|vote ?)?down(vote|\b)|\bhid(e|den)\b|\bnot? |negative|\bhate|싫어요", 0.0),
    (r"\bfail|declin|^void", 0.0),
    (r"^(payment|sale|sold|charge|판매)s?$", PURCHASE),
    (r"purchase|buy|bought|order|transaction|\bpaid|구매|결제", PURCHASE),
    (r"cart|basket|checkout|장바구니", 3.0),
    (r"wish|\bfav|\blike|bookmark|\bsave|share|찜", 2.0),
    (r"view|click|\bpv\b|\bplay|watch|listen|\bread|visit|detail|조회|클릭", 1.0),
    (r"^(thumbs? ?|vote ?)?up(vote|$)|positive|좋아요", 1.0),
)

# The whole name of a row that takes back another, and the status of an order that did not stand.
REVERSAL = r"(?i)^(refund|return|credit[ _]?(note|memo)|반품|환불)s?$"
CANCELLED = (
    r"(?i)^((wc|order|payment|fully)[-_ ]?)?(cancel+(ed|ation)?|void(ed)?|refunded|returned|failed"
    r"|declined|storniert|annulée?|(cancel|anul)ad[oa]|(주문|결제)? ?(취소|환불|반품) ?(완료)?)"
    r"([-_ ]by[-_ ].*)?$"
)


@dataclass(frozen=True, eq=False)
class EventTypes:
    weight: NDArray[np.float64]
    """One for each row."""
    types: list[dict[str, Any]]
    """Each type's name, rows, weight and whether it is money, the commonest first."""
    is_sale: NDArray[np.bool_]
    """For each row, whether money changed hands: a purchase or a return."""
    notices: list[Notice]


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
    types = [event or "(blank)" for event in types]
    chosen = {event.strip().lower(): float(weight) for event, weight in (given or {}).items()}
    usual = _usual_weights(types, is_status(name))
    sales = _sales(usual, chosen)
    weights = {event: 1.0 if usual[event] is None else usual[event] for event in types}
    unknown = [event for event in types if usual[event] is None]
    if RETURN in usual.values():
        weights |= {event: PURCHASE for event in unknown if event in sales}
    weights |= chosen
    counts = dict(zip(types, np.bincount(codes, minlength=len(types)).tolist(), strict=True))
    # A refund takes back one purchase, whatever a purchase weighs.
    taken = weights[max(sales, key=counts.__getitem__)] if sales else PURCHASE
    weights |= {e: -abs(taken or PURCHASE) for e in types if usual[e] == RETURN and e not in chosen}
    is_money = {e: e in sales or (weights[e] < 0 and usual[e] in (None, RETURN)) for e in types}
    found = [
        {"event": event, "rows": counts[event], "weight": weights[event], "money": is_money[event]}
        for event in sorted(types, key=lambda event: (-counts[event], event))
        if counts[event]
    ]
    guessed = [f"{event} ({weights[event]:g})" for event in unknown if event not in chosen]
    notices = [notice("unknown_events", names=listed(guessed), flag="--event-weight")]
    return EventTypes(
        np.array([weights[event] for event in types])[codes],
        found,
        np.array([is_money[event] for event in types])[codes],
        notices if guessed and len(types) > 1 else [],
    )


def is_status(name: str) -> bool:
    return bool(re.search(r"(?i)status|state$|statut|estado|상태", name))


def _usual_weights(types: list[str], of_status: bool) -> dict[str, Any]:
    """A status describes the order itself, so a cancelled one takes nothing back from others."""
    if of_status and any(re.search(CANCELLED, event) for event in types):
        return {event: 0.0 if re.search(CANCELLED, event) else PURCHASE for event in types}
    return {event: usual_weight(event) for event in types}


def _sales(usual: Mapping[str, float | None], chosen: Mapping[str, float]) -> list[str]:
    """The types in which something is bought."""
    named = [event for event, weight in usual.items() if weight == PURCHASE]
    unknown = [event for event, weight in usual.items() if weight is None]
    # Beside a purchase, a cart is no sale however much it weighs.
    raised = [event for event in (unknown if named else usual) if chosen.get(event, 0) >= PURCHASE]
    if named or raised:
        return named + raised
    has_browsing = any(weight is not None and weight > 0 for weight in usual.values())
    unknown = [event for event in unknown if chosen.get(event, 1) > 0]
    return [] if has_browsing and len(unknown) > 1 else unknown


def check_weights(given: Mapping[str, float] | None, types: list[dict[str, Any]]) -> None:
    """A misspelt event would otherwise change nothing, silently."""
    known = [entry["event"] for entry in types]
    for event in given or {}:
        if not known:
            raise InputError("Event weights need an event column, and this data has none.")
        if event.strip().lower() not in known:
            raise InputError(f"There is no event {event}. The events are {listed(known)}.")
