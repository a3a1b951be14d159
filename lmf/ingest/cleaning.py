"""Filters the parsed rows for the event log, and merges them into pairs."""

from dataclasses import replace
from typing import cast

import numpy as np

from lmf.data.events import Ledger, MergeRules, Rows, ValueKind
from lmf.data.merging import active_enough, latest_ratings, lowest_ratings, positive_pairs
from lmf.errors import InputError, Message
from lmf.ingest.assembly import Part
from lmf.ingest.clean import filters
from lmf.ingest.clean.event_types import check_weights
from lmf.ingest.detect.value_kind import guess_kind
from lmf.ingest.money import read_spend
from lmf.ingest.names import meaning
from lmf.ingest.options import ReadOptions
from lmf.ingest.parsing import Parsed


def find_rules(parsed: Parsed, options: ReadOptions) -> MergeRules:
    """The merge rules come from the training file, and also apply to a test file."""
    values, name = parsed.rows.value, parsed.columns["value"]
    kind: ValueKind = "none"
    if values is not None and name is not None:
        kind = cast(ValueKind, options.value_kind) or guess_kind(values, meaning(name))
    minimums = (options.min_rating, options.min_per_user, options.min_per_item)
    return MergeRules(kind, options.low_ratings, options.half_life, *minimums, options.max_per_user)


def check_options_apply(parsed: Parsed, options: ReadOptions) -> None:
    check_weights(options.event_weights, parsed.events)
    for given, needed, what in (
        (options.half_life, "time", "A half-life"),
        (options.since or options.until, "time", "A date range"),
        (options.min_rating, "value", "A minimum rating"),
    ):
        if given is not None and parsed.columns[needed] is None:
            raise InputError(
                f"{what} needs a {needed} column, and this data has none. Choose a {needed} "
                "column, or remove the option."
            )


def training_part(parsed: Parsed, rules: MergeRules, options: ReadOptions) -> tuple[Part, Rows]:
    """The data that passes every filter, and the pairs before users or items were removed."""
    dated = filters.within_dates(parsed.rows, options, parsed.funnel)
    rows, uncut = _rows_and_pairs(parsed, dated, rules, options, parsed.rows)
    sampled = filters.sampled_users(uncut, options, parsed.funnel)
    if sampled is not uncut:
        rows = rows.take(np.isin(rows.user, sampled.user))
    return Part(parsed, rows, active_enough(sampled, rules, parsed.funnel)), uncut


def held_out_part(parsed: Parsed, train: Parsed, rules: MergeRules, options: ReadOptions) -> Part:
    unfaded = replace(rules, half_life=None)
    return Part(parsed, *_rows_and_pairs(parsed, parsed.rows, unfaded, options, train.rows), True)


def _rows_and_pairs(
    parsed: Parsed, rows: Rows, rules: MergeRules, options: ReadOptions, scale_from: Rows
) -> tuple[Rows, Rows]:
    if (value := rows.value) is not None and (blank := np.isnan(value)).any():
        if rows.weight is not None and rules.kind != "rating":
            # A view has no quantity, and still happened once.
            rows = replace(rows, value=np.where(blank, 1.0, value))
        elif rules.kind == "rating" and rules.low_ratings == "seen":
            rows = replace(rows, value=np.where(blank, 0.0, value))
        else:
            rows = rows.without(blank, "no value", parsed.funnel)
    if rules.kind == "rating" and rows.value is not None:
        parsed.notices += _low_rating_notices(rows, scale_from, rules.low_ratings)
    else:
        negative = [c < 0 for c in (rows.value, rows.weight) if c is not None]
        if returns := int(np.logical_or.reduce(negative).sum()):
            parsed.notices.append(
                "Negative rows, such as returns, are subtracted from the other rows of the same "
                f"user and item: {returns:,}."
            )
    rows = replace(rows, spend=read_spend(parsed, rows, rules.kind, options.decimal))
    return rows, positive_pairs(rows, rules, parsed.funnel, scale_from)


def _low_rating_notices(rows: Rows, scale_from: Rows, low_ratings: str | None) -> list[str]:
    if rows.value is None or not (rows.value <= 0).any():
        return []
    latest = latest_ratings(rows, Ledger()).value
    low = 0 if latest is None else int((latest <= 0).sum())
    lowest, lowest_positive = lowest_ratings(scale_from)
    if not low:
        return []
    what = f"Ratings of 0{' or less' if lowest < 0 else ''} ({low:,})"
    if low_ratings == "seen":
        return [f"{what} are kept as seen but unrated, with r = {lowest_positive:g}."]
    if low_ratings == "shift":
        return [f"The scale is shifted so that a rating of {lowest:g} has r = 1."]
    if lowest < 0:
        return [
            Message(
                f"The rating scale goes down to {lowest:g}. {what} are dropped as dislikes. To "
                "keep them, shift the scale.",
                "--low-ratings shift",
            )
        ]
    return [
        Message(
            f"{what} are dropped. If 0 means that the user saw the item but did not rate it, keep "
            "them as seen.",
            "--low-ratings seen",
        )
    ]
