"""Parsed rows become pairs: one for each user and item, with r above 0."""

from dataclasses import dataclass, replace
from typing import cast

import numpy as np

from lmf.data.interactions import ValueKind
from lmf.errors import InputError, Message
from lmf.ingest.clean import filters, strength
from lmf.ingest.clean.event_types import check_weights
from lmf.ingest.clean.rows import Rows
from lmf.ingest.names import meaning
from lmf.ingest.options import ReadOptions
from lmf.ingest.parsing import Parsed


@dataclass(frozen=True)
class Scale:
    """What the training rows say about the values. Test rows are read by it too."""

    kind: ValueKind
    lowest: float = 1.0
    lowest_positive: float = 1.0


def find_scale(parsed: Parsed, options: ReadOptions) -> Scale:
    values, name = parsed.rows.value, parsed.columns["value"]
    if values is None or name is None:
        return Scale("none")
    kind = cast(ValueKind, options.value_kind) or strength.guess_kind(values, meaning(name))
    positive = values[values > 0]
    lowest = float(np.fmin.reduce(values, initial=np.inf))
    return Scale(kind, lowest, float(positive.min()) if len(positive) else 1.0)


def check_options_apply(parsed: Parsed, scale: Scale, options: ReadOptions) -> None:
    check_weights(options.event_weights, parsed.events)
    for given, needed, what in (
        (options.half_life, "time", "A half-life"),
        (options.since or options.until, "time", "A date range"),
        (options.min_rating, "value", "A minimum rating"),
    ):
        if given is not None and parsed.columns[needed] is None:
            raise InputError(f"{what} needs a {needed} column, and this data has none.")


def training_pairs(parsed: Parsed, scale: Scale, options: ReadOptions) -> tuple[Rows, Rows]:
    """The pairs that pass every filter, and those there were before users or items were cut."""
    rows = filters.within_dates(parsed.rows, options, parsed.funnel)
    uncut = positive_pairs(parsed, rows, scale, options)
    pairs = filters.sampled_users(uncut, options, parsed.funnel)
    return filters.active_enough(pairs, options, parsed.funnel), uncut


def positive_pairs(parsed: Parsed, rows: Rows, scale: Scale, options: ReadOptions) -> Rows:
    funnel = parsed.funnel
    if (value := rows.value) is not None and (blank := np.isnan(value)).any():
        if rows.weight is not None and scale.kind != "rating":
            # A view has no quantity, and still happened once.
            rows = replace(rows, value=np.where(blank, 1.0, value))
        elif scale.kind == "rating" and options.low_ratings == "seen":
            rows = replace(rows, value=np.where(blank, 0.0, value))
        else:
            rows = rows.without(blank, "no value", funnel)
    if not len(rows):
        return rows
    if scale.kind == "rating" and rows.value is not None:
        pairs = strength.latest_ratings(rows, funnel)
        parsed.notices += _low_rating_notices(pairs, scale, options)
        lowest = (scale.lowest, scale.lowest_positive)
        pairs = strength.rating_strength(pairs, options.low_ratings, lowest)
        fade = strength.fading(pairs.time, options.half_life)
        if fade is not None and pairs.weight is not None:
            pairs = replace(pairs, weight=pairs.weight * fade)
    else:
        negative = [c < 0 for c in (rows.value, rows.weight) if c is not None]
        if returns := int(np.logical_or.reduce(negative).sum()):
            parsed.notices.append(
                f"Negative rows, such as returns, net off against the same pair: {returns:,}."
            )
        pairs = strength.net_totals(rows, options.half_life, funnel)
    assert pairs.weight is not None
    pairs = pairs.without(pairs.weight <= 0, strength.NOT_POSITIVE, funnel)
    return filters.rated_enough(pairs, options, funnel)


def _low_rating_notices(pairs: Rows, scale: Scale, options: ReadOptions) -> list[str]:
    low = 0 if pairs.value is None else int((pairs.value <= 0).sum())
    if not low:
        return []
    what = f"Ratings of 0{' or less' if scale.lowest < 0 else ''} ({low:,})"
    if options.low_ratings == "seen":
        return [f"{what} are kept as seen but unrated, with r = {scale.lowest_positive:g}."]
    if options.low_ratings == "shift":
        return [f"The scale is shifted so that a rating of {scale.lowest:g} has r = 1."]
    if scale.lowest < 0:
        return [
            Message(
                f"The scale goes down to {scale.lowest:g}. {what} are dropped as dislikes; "
                "to keep them, shift the scale.",
                "--low-ratings shift",
            )
        ]
    return [
        Message(
            f"{what} are dropped. If 0 means seen but unrated, keep them.", "--low-ratings seen"
        )
    ]
