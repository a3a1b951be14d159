"""Times as seconds since 1970. A time that names no zone is taken as UTC."""

import contextlib
import warnings
from dataclasses import dataclass
from datetime import tzinfo

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray
from pandas.tseries.api import guess_datetime_format

from lmf.data.calendar import DAY
from lmf.ingest.clean.cells import is_date
from lmf.ingest.clean.numbers import parse_numbers
from lmf.ingest.clean.zones import ZONED, zone_named
from lmf.ingest.options import AmbiguousInput
from lmf.ingest.table import Cells, Table, distinct, is_text, matches

EXCEL_1970 = 25_569
EARLIEST, LATEST = -5e9, 9e9
SHORT_DATE = r"^(?P<first>\d\d?)[-/.](?P<second>\d\d?)[-/.](?P<year>\d{4}|\d\d)\b"
MOST_FORMATS = 8
DIGITS_OF_DATES = {
    "%y%m%d": (100_101, 500_000),
    "%Y%m%d": (1950e4, 2100e4),
    "%Y%m%d%H%M": (1950e8, 2100e8),
    "%Y%m%d%H%M%S": (1950e10, 2100e10),
}
EPOCH_UNITS = ("seconds", "milliseconds", "microseconds", "nanoseconds")
# A number above one of these is in the next unit.
UNIT_LIMITS = (1e11, 1e14, 1e17)
REWRITES = (
    (r"^(\d{4})(?:[/.]|년) ?(\d\d?)(?:[/.]|월) ?(\d\d?)[.일]?", r"\1-\2-\3"),
    (r"오전 (.*)$", r"\1 AM"),
    (r"오후 (.*)$", r"\1 PM"),
    (r" ?(\([^)]*\)|\[[^\]]*\])", ""),  # A weekday, or the name of a zone after its offset.
    (r"([-+]\d\d:?\d\d) [A-Z]{3,5}$", r"\1"),
    (r" ?(UTC|GMT)$", ""),
)


@dataclass(frozen=True, eq=False)
class Times:
    seconds: NDArray[np.float64]
    """NaN where the cell is blank or is no time."""
    form: str
    date_order: str | None = None


def read_times(table: Table, name: str, date_order: str | None) -> Times:
    cells = table[name]
    times = _read_uniform(cells)
    if times is None:
        codes, texts = distinct(cells)
        numbers = parse_numbers(texts)
        if 2 * np.isfinite(numbers)[codes].sum() > matches(texts, ".")[codes].sum():
            times = from_numbers(numbers[codes])
        else:
            date_order = _date_order(texts, codes, table, name, date_order)
            times = Times(_parse_dates(texts, date_order)[codes], "dates", date_order)
    return Times(_within_range(times.seconds), times.form, times.date_order)


def read_clock(cells: Cells) -> NDArray[np.float64]:
    """Seconds since midnight, from a column of its own beside the date."""
    codes, texts = distinct(cells)
    dated = pc.replace_substring_regex(texts, r"^(.+)$", r"1970-01-01 \1")
    return np.nan_to_num(_parse_dates(dated, None))[codes]


def _read_uniform(cells: Cells) -> Times | None:
    """Typed columns, and text that is all numbers or all ISO, convert in one step."""
    if pa.types.is_timestamp(cells.type) or pa.types.is_date(cells.type):
        return Times(_seconds(cells), "dates")
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        return from_numbers(cells.cast(pa.float64(), safe=False).to_numpy())
    if not is_text(cells):
        return None
    for kind in (pa.float64(), pa.timestamp("us"), pa.timestamp("us", "UTC")):
        with contextlib.suppress(pa.ArrowInvalid):
            # A failing cast is slow, so the first rows are tried alone.
            cells.slice(0, 100).cast(kind)
            return _read_uniform(cells.cast(kind))
    return None


def _seconds(cells: Cells) -> NDArray[np.float64]:
    micros = cells.cast(pa.timestamp("us"), safe=False).cast(pa.int64())
    return micros.cast(pa.float64(), safe=False).to_numpy() / 1e6


def from_numbers(numbers: NDArray[np.float64]) -> Times:
    sample = numbers[:: max(len(numbers) // 10_000, 1)]
    sample = sample[np.isfinite(sample) & (sample > 0)]
    if not len(sample):
        return Times(numbers, "numbers")
    low, usual, high = np.quantile(sample, [0.02, 0.5, 0.98])
    for layout, (least, most) in DIGITS_OF_DATES.items():
        if low >= least and high < most:
            codes, values = pd.factorize(numbers, use_na_sentinel=False)
            seconds = _to_seconds(pd.Series([f"{value:.0f}" for value in values]), layout)[codes]
            if np.isfinite(seconds).mean() > 0.9 * np.isfinite(numbers).mean():
                return Times(seconds, "dates")
    if low >= 20_000 and high < 80_000:
        return Times(np.round((np.clip(numbers, -1e9, 1e9) - EXCEL_1970) * DAY), "Excel dates")
    if usual <= 1e8:
        return Times(numbers, "numbers")
    # Logs that were joined may differ in their unit, so each number is judged alone.
    first, last = np.searchsorted(UNIT_LIMITS, [np.nanmin(numbers), np.nanmax(numbers)])
    if first == last:
        return Times(numbers / 1000.0**first, f"epoch {EPOCH_UNITS[first]}")
    units = np.searchsorted(UNIT_LIMITS, numbers)
    used = np.flatnonzero(np.bincount(units[numbers > 1e8]))
    form = "epoch " + " and ".join(EPOCH_UNITS[unit] for unit in used)
    return Times(numbers / np.array([1, 1e3, 1e6, 1e9])[units], form)


def _date_order(
    texts: pa.Array, codes: NDArray[np.int32], table: Table, name: str, given: str | None
) -> str | None:
    parts = pc.extract_regex(texts, SHORT_DATE)
    if parts.null_count == len(parts):
        return None
    if given:
        return given
    first, second, year = (
        pc.struct_field(parts, part).cast(pa.int32()).fill_null(0).to_numpy()
        for part in ("first", "second", "year")
    )

    def example(among: NDArray[np.bool_]) -> str:
        return table.example(name, among[codes])

    # Years vary less than days do. Read year last, 25.01.01 to 25.01.31 would span 30 years.
    if second.max() <= 12 and year.max() <= 31 and len(set(first)) < len(set(year)):
        question = f"The date {example(first > 0)} may have the year or the day first."
        raise AmbiguousInput(question, "date_order", ["year-first", "day-first", "month-first"])
    day_first, month_first = (first > 12) & (second <= 12), (second > 12) & (first <= 12)
    if day_first.any() != month_first.any():
        return "day-first" if day_first.any() else "month-first"
    if (first == second).all():
        return "day-first"
    question = (
        f"The column {name} has dates in both orders: {example(day_first)}, "
        f"and {example(month_first)}."
        if day_first.any()
        else f"The date {example(first != second)} may have the day or the month first."
    )
    raise AmbiguousInput(question, "date_order", ["day-first", "month-first"])


def _parse_dates(texts: pa.Array, date_order: str | None) -> NDArray[np.float64]:
    if date_order:
        ordered = {"day-first": r"\3-\2-\1", "month-first": r"\3-\1-\2"}.get(date_order)
        texts = pc.replace_substring_regex(
            texts, SHORT_DATE + r"(?:,|\.\B)?", ordered or r"\1-\2-\3"
        )
        texts = pc.replace_substring_regex(texts, r"^([0-6]\d-)", r"20\1")
        texts = pc.replace_substring_regex(texts, r"^([7-9]\d-)", r"19\1")
    for pattern, plain in REWRITES:
        texts = pc.replace_substring_regex(texts, pattern, plain)
    zones = pc.struct_field(pc.extract_regex(texts, ZONED), "zone").fill_null("")
    seconds = _parse_formats(pc.replace_substring_regex(texts, ZONED, r"\1"))
    names = pc.unique(zones).to_pylist()
    for name in filter(None, names):
        rows = pc.equal(zones, name).to_numpy(zero_copy_only=False)
        seconds[rows] = _from_local(seconds[rows], zone_named(name, names))
    return seconds


def _from_local(seconds: NDArray[np.float64], zone: tzinfo | None) -> NDArray[np.float64]:
    if zone is None:
        return np.full(len(seconds), np.nan)
    local = pd.to_datetime(_within_range(seconds), unit="s")
    moments = local.tz_localize(zone, ambiguous=True, nonexistent="shift_forward")
    return _seconds(pa.chunked_array([pa.array(moments)]))


def _within_range(seconds: NDArray[np.float64]) -> NDArray[np.float64]:
    return np.where((seconds > EARLIEST) & (seconds < LATEST), seconds, np.nan)


def _parse_formats(texts: pa.Array) -> NDArray[np.float64]:
    series = pd.Series(texts, dtype="str")
    series = series.where(matches(texts, r"\d"), "")
    seconds = _to_seconds(series, "ISO8601")
    untried = np.isnan(seconds) & (series != "").to_numpy()
    for _ in range(MOST_FORMATS):
        left = series[untried]
        sample = next((text for text in left[:1000] if is_date(text)), None)
        if sample is None:
            break
        with warnings.catch_warnings(action="ignore"):
            layout = guess_datetime_format(sample[:60])
            # The guess may mend an impossible date by swapping its day and month.
            if layout is None or not layout.startswith("%Y-%d"):
                dates = left if layout else left[left.map(_has_month_name_or_clock).astype(bool)]
                seconds[dates.index] = _to_seconds(dates, layout or "mixed")
        untried &= np.isnan(seconds) & (series != sample).to_numpy() & (layout is not None)
    return seconds


def _has_month_name_or_clock(text: str) -> bool:
    return is_date(text) and any(map(str.isalpha, text))


def _to_seconds(texts: pd.Series, layout: str) -> NDArray[np.float64]:
    moments = pd.to_datetime(texts, format=layout, errors="coerce", utc=True, cache=False)
    return _seconds(pa.chunked_array([pa.array(moments)])).copy()
