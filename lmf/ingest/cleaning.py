"""Filters the parsed rows for the event log, and merges them into pairs."""

from dataclasses import replace
from typing import cast

import numpy as np
from numpy.typing import NDArray

from lmf.data.calendar import DAY, midnight
from lmf.data.events import Ledger, MergeRules, Reason, Rows, ValueKind, Values
from lmf.data.merging import active_enough, latest_ratings, lowest_ratings, positive_pairs
from lmf.errors import InputError, Message
from lmf.ingest.assembly import Part
from lmf.ingest.clean.event_types import PURCHASE, check_weights
from lmf.ingest.clean.funnel import Funnel
from lmf.ingest.clean.numbers import read_numbers
from lmf.ingest.clean.outliers import find_guests, usual_period
from lmf.ingest.clean.zones import zone_advice
from lmf.ingest.detect.status import cancelled_rows
from lmf.ingest.names import WEAK_DOUBT, Meaning, meaning
from lmf.ingest.notices import Notice, notice
from lmf.ingest.options import NO_COLUMN, AmbiguousInput, ReadOptions
from lmf.ingest.parsing import Parsed
from lmf.ingest.table import is_among, listed, shorten

MOST_UNDATED = 0.05


def find_rules(parsed: Parsed, options: ReadOptions) -> MergeRules:
    """The merge rules come from the training file, and also apply to a test file."""
    values, name = parsed.rows.value, parsed.columns["value"]
    kind: ValueKind = "none"
    if values is not None and name is not None:
        kind = cast(ValueKind, options.value_kind) or _guess_kind(values, meaning(name))
    minimums = (options.min_rating, options.min_per_user, options.min_per_item)
    return MergeRules(kind, options.low_ratings, options.half_life, *minimums, options.max_per_user)


def check_options_apply(parsed: Parsed, options: ReadOptions) -> None:
    check_weights(options.event_weights, parsed.events)
    if options.currency and "currency" not in parsed.chosen:
        sentence = "A currency needs a column of money. Choose a price or a revenue column."
        raise InputError(Message(sentence, "--price, --revenue"))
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
    if len(parsed.rows):
        _drop_guests(parsed, find_guests(parsed.users, parsed.rows, options))
        _drop_undated(parsed, options)
    dated = _within_dates(parsed.rows, options, parsed.funnel)
    rows, uncut = _rows_and_pairs(parsed, dated, rules, options, parsed.rows)
    _require_positive_money(parsed, rows)
    sampled = _sampled_users(uncut, options, parsed.funnel)
    if sampled is not uncut:
        rows = rows.take(np.isin(rows.user, sampled.user))
    pairs = active_enough(sampled, rules, parsed.funnel)
    return Part(parsed, rows, pairs, _anonymous_rows(parsed, rules, options, uncut)), uncut


def _anonymous_rows(
    parsed: Parsed, rules: MergeRules, options: ReadOptions, uncut: Rows
) -> Rows | None:
    """They pass the same filters as the others. The funnel has counted them as dropped already."""
    rows = parsed.anonymous
    if not len(rows) or not len(uncut):
        return None
    unrecorded = replace(parsed, funnel=Funnel(parsed.table, {}), notices=[])
    if rows.weight is not None:
        rows = rows.take(rows.weight != 0)
    if rows.time is not None and parsed.rows.time is not None:
        stray = _is_stray(np.concatenate([rows.time, parsed.rows.time]), options)[: len(rows)]
        rows = rows.take(~stray & ~np.isnan(rows.time))
    rows = _valued(unrecorded, _within_dates(rows, options, unrecorded.funnel), rules, options)
    if name := parsed.columns["status"]:
        rows = rows.take(~cancelled_rows(parsed.table, name)[rows.source] | (rows.worth() < 0))
    if options.sample_users and rows.basket is not None:
        # A sample of the users keeps the same share of these baskets.
        share = options.sample_users / uncut.counts()["users"]
        baskets = np.random.default_rng(options.sample_seed or 0).permutation(
            np.unique(rows.basket)
        )
        rows = rows.take(np.isin(rows.basket, baskets[: round(share * len(baskets))]))
    return rows.take(np.lexsort((rows.source, rows.item))) if len(rows) else None


def held_out_part(parsed: Parsed, train: Parsed, rules: MergeRules, options: ReadOptions) -> Part:
    _drop_guests(parsed, train.chosen["guests"])
    unfaded = replace(rules, half_life=None)
    return Part(parsed, *_rows_and_pairs(parsed, parsed.rows, unfaded, options, train.rows))


def _drop_guests(parsed: Parsed, guests: list[str]) -> None:
    parsed.chosen["guests"] = guests
    if guests:
        rows = is_among(parsed.users.texts, guests)[parsed.rows.user]
        if parsed.rows.basket is not None and parsed.columns["basket"] != parsed.columns["user"]:
            own = parsed.rows.take(rows & (parsed.rows.basket >= 0))
            both = parsed.anonymous.followed_by(own)
            parsed.anonymous = replace(both, user=np.full_like(both.user, -1))
        parsed.drop(rows, Reason.GUEST, "guests", names=listed(guests), flag="--guest none")


def _drop_undated(parsed: Parsed, options: ReadOptions) -> None:
    """A row with no true time has no place in a split in time: it might be from the future."""
    time, name = parsed.rows.time, str(parsed.columns["time"])
    if time is None:
        return
    stray, unread = _is_stray(time, options), np.isnan(time)

    def first(among: NDArray[np.bool_]) -> tuple[str, str]:
        row = int(parsed.rows.source[among].min())
        return parsed.table.where(row), parsed.table.cell(name, row) or "nothing"

    if options.time is None and (lost := (stray | unread).sum()) > max(MOST_UNDATED * len(time), 2):
        place, cell = first(stray | unread)
        question = (
            f"In the column {name}, {lost:,} of {len(time):,} rows have no usable time: {place} "
            f"has {cell}.{zone_advice(cell)} To drop those rows, choose that column as the time. "
            "To keep them and use no times, choose none."
        )
        raise AmbiguousInput(question, "time", [name, NO_COLUMN])
    if unread.any():
        parsed.drop(unread, Reason.NO_TIME, "no_time", cell=first(unread)[1], flag="--time none")
    if (stray := stray[~unread]).any():
        flag = "--since, --until"
        parsed.drop(stray, Reason.STRAY_TIME, "stray_time", cell=first(stray)[1], flag=flag)


def _is_stray(time: Values, options: ReadOptions) -> NDArray[np.bool_]:
    start, end = usual_period(time)
    # A date range that the user gave is trusted.
    return (time < (-np.inf if options.since else start)) | (
        time >= (np.inf if options.until else end)
    )


def _require_positive_money(parsed: Parsed, rows: Rows) -> None:
    if rows.spend is None or rows.spend.sum() > 0:
        return
    role = "price" if parsed.columns["price"] else "revenue"
    if parsed.events and not any(one["money"] and one["weight"] > 0 for one in parsed.events):
        names = listed([one["event"] for one in parsed.events])
        sentence = (
            f"None of the events ({names}) is known to be a sale, so no row has any money. Give "
            f"the sales a weight of {PURCHASE:g} or more."
        )
        raise InputError(Message(sentence, "--event-weight"))
    sentence = (
        f"The money from the column {parsed.columns[role]} adds up to {rows.spend.sum():,.2f}. "
        "Sales must be positive and refunds negative. Correct the column, or choose another."
    )
    raise InputError(Message(sentence, f"--{role}"))


def _valued(parsed: Parsed, rows: Rows, rules: MergeRules, options: ReadOptions) -> Rows:
    """With their money, and with no blank value."""
    if (value := rows.value) is not None and (blank := np.isnan(value)).any():
        if rows.weight is not None and rules.kind != "rating":
            # A view has no quantity, and still happened once.
            rows = replace(rows, value=np.where(blank, 1.0, value))
        elif rules.kind == "rating" and rules.low_ratings == "seen":
            rows = replace(rows, value=np.where(blank, 0.0, value))
        else:
            rows = rows.without(blank, Reason.NO_VALUE, parsed.funnel)
    rows = replace(rows, spend=_read_spend(parsed, rows, rules.kind, options.decimal))
    if rows.spend is not None and rules.kind != "rating":
        rows = _with_refunds_negative(rows, (rows.spend < 0) & (rows.worth() > 0))
    return rows


def _rows_and_pairs(
    parsed: Parsed, rows: Rows, rules: MergeRules, options: ReadOptions, scale_from: Rows
) -> tuple[Rows, Rows]:
    rows = _valued(parsed, rows, rules, options)
    if rules.kind == "rating" and rows.value is not None:
        parsed.notices += _low_rating_notices(rows, scale_from, rules.low_ratings)
    else:
        negative = [c < 0 for c in (rows.value, rows.weight) if c is not None]
        if returns := int(np.logical_or.reduce(negative).sum()):
            parsed.notices.append(notice("returns", count=returns))
    return rows, positive_pairs(rows, rules, parsed.funnel, scale_from)


def _with_refunds_negative(rows: Rows, is_refund: NDArray[np.bool_]) -> Rows:
    """For the refunds that nothing but their money marks."""
    if not is_refund.any():
        return rows
    weight = np.ones(len(rows)) if rows.weight is None else rows.weight
    return replace(rows, weight=np.where(is_refund, -weight, weight))


def _low_rating_notices(rows: Rows, scale_from: Rows, low_ratings: str | None) -> list[Notice]:
    if rows.value is None or not (rows.value <= 0).any():
        return []
    latest = latest_ratings(rows, Ledger()).value
    low = 0 if latest is None else int((latest <= 0).sum())
    lowest, lowest_positive = lowest_ratings(scale_from)
    if not low:
        return []
    if low_ratings == "seen":
        return [notice("low_seen", count=low, r=lowest_positive)]
    if low_ratings == "shift":
        return [notice("low_shifted", lowest=lowest)]
    if lowest < 0:
        return [notice("negative_dropped", count=low, lowest=lowest, flag="--low-ratings shift")]
    return [notice("zeros_dropped", count=low, flag="--low-ratings seen")]


def _within_dates(rows: Rows, options: ReadOptions, funnel: Funnel) -> Rows:
    if rows.time is None or not (options.since or options.until):
        return rows
    start = midnight(options.since) if options.since else -np.inf
    end = midnight(options.until) + DAY if options.until else np.inf
    return rows.without(~((rows.time >= start) & (rows.time < end)), Reason.OUTSIDE_DATES, funnel)


def _sampled_users(pairs: Rows, options: ReadOptions, funnel: Funnel) -> Rows:
    if options.sample_users is None:
        return pairs
    users = np.flatnonzero(np.bincount(pairs.user))
    chosen = np.random.default_rng(options.sample_seed or 0).permutation(users)
    left_out = ~np.isin(pairs.user, chosen[: options.sample_users])
    return pairs.without(left_out, Reason.NOT_SAMPLED, funnel)


def _guess_kind(values: Values, named: Meaning) -> ValueKind:
    """Whether values are ratings, counts or amounts."""
    levels, counts = np.unique(values[np.isfinite(values)], return_counts=True)
    whole = bool((levels % 1 == 0).all())
    if named.role == "rating" and (
        named.doubt < WEAK_DOUBT or np.abs(levels).max(initial=0) <= 100
    ):
        return "rating"
    if named.role in ("count", "amount"):
        return "count" if named.role == "count" else "amount"
    levels, counts = levels[levels != 0], counts[levels != 0]
    if len(levels) < 2 or np.abs(levels).max() > 10:
        return "count" if whole else "amount"
    # Among counts, 1 is the most common value. Ratings peak in the middle or at the top.
    if whole and counts[levels == 1].sum() > max(counts[levels != 1].max(), 0.4 * counts.sum()):
        return "count"
    is_scale = bool((levels * 2 % 1 == 0).all()) or levels.min() < -0.5 * levels.max()
    return "rating" if is_scale else "amount"


def _read_spend(parsed: Parsed, rows: Rows, kind: ValueKind, decimal: str | None) -> Values | None:
    role = "price" if parsed.columns["price"] else "revenue"
    name, table = parsed.columns[role], parsed.table
    if name is None or not len(rows):
        return None
    is_sale = np.ones(len(rows), bool) if parsed.is_sale is None else parsed.is_sale[rows.source]

    numbers = read_numbers(table, name, decimal)
    money, blank = numbers.values[rows.source], numbers.blank[rows.source]
    unread = is_sale & np.isnan(money)
    wrong = (unread if unread[is_sale].all() else unread & ~blank) & (rows.user >= 0)
    if wrong.any():
        row = int(rows.source[wrong].min())
        sentence = (
            f"The {role} on {table.where(row)} is {shorten(table.cell(name, row)) or 'blank'}, "
            f"which is not a number. Correct the column {name}, or choose another."
        )
        raise InputError(Message(sentence, f"--{role}"))
    if unread.any():
        first = table.where(int(rows.source[unread].min()))
        parsed.notices.append(
            notice("blank_money", role=role, count=int(unread.sum()), place=first)
        )

    money = np.where(is_sale & ~unread, money, 0.0)
    if kind == "rating":
        return money
    if role == "price" and rows.value is not None:
        money *= np.abs(rows.value)
    # A return is negative if its quantity, event or money is. Two minus signs do not cancel.
    return np.where(rows.worth() < 0, -np.abs(money), money)
