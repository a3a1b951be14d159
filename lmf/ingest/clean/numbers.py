"""Numbers as people write them: decimal commas, thousands marks and currency signs."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.ingest.clean.cells import CURRENCY, MARKS, MISSING
from lmf.ingest.options import AmbiguousInput
from lmf.ingest.table import Table, as_text, distinct, is_among, is_text, matches

LARGEST = 1e30
MARK = {"point": r"\.", "comma": ","}
OTHER = {"point": "comma", "comma": "point"}


@dataclass(frozen=True, eq=False)
class Numbers:
    values: NDArray[np.float64]
    """NaN where the cell is blank or is no number."""
    blank: NDArray[np.bool_]
    decimal: str | None


def read_numbers(table: Table, name: str, decimal: str | None) -> Numbers:
    cells = table[name]
    if pa.types.is_decimal(cells.type):  # Arrow's direct cast does not give the nearest float.
        cells = cells.cast(pa.string()).cast(pa.float64())
    if pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type):
        values = cells.cast(pa.float64(), safe=False).to_numpy()
        return Numbers(np.where(np.abs(values) < LARGEST, values, np.nan), np.isnan(values), None)
    codes, texts = distinct(cells)
    blank = is_among(pc.utf8_lower(texts), MISSING)
    texts = _plain(texts)
    decimal = decimal or _decimal_mark(texts, codes, table, name)
    return Numbers(_parse(texts, decimal or "point")[codes], blank[codes], decimal)


def parse_numbers(texts: pa.Array) -> NDArray[np.float64]:
    """A quick reading for guesses, which never asks."""
    texts = _plain(texts)
    commas, points = (_only_fits(texts, mark).sum() for mark in ("comma", "point"))
    likelier = "comma" if commas > points else "point"
    values = _parse(texts, likelier)
    return np.where(np.isnan(values), _parse(texts, OTHER[likelier]), values)


def _plain(texts: pa.Array) -> pa.Array:
    if matches(texts, r"^[-\d.,]*$").all() and not matches(texts, r"\d-$").any():
        return texts
    texts = pc.replace_substring(pc.utf8_normalize(texts, "NFKC"), "−", "-")
    for pattern, plain in (
        (r"^[+']", ""),
        (rf"^([-(]?) ?(?:{CURRENCY}) ?", r"\1"),
        (rf" ?(?:{CURRENCY}|%)([-)]?)$", r"\1"),
        (r"[ '’](\d{3})\b", r"\1"),
        (r"^\(([\d.,]+)\)$", r"-\1"),
        (r"^([\d.,]+)-$", r"-\1"),
    ):
        texts = pc.replace_substring_regex(texts, pattern, plain)
    return texts


def _fits(texts: pa.Array, decimal: str) -> NDArray[np.bool_]:
    mark, group = MARK[decimal], MARK[OTHER[decimal]]
    whole = rf"(\d+|[1-9]\d{{0,2}}({group}\d\d\d?)*{group}\d{{3}})"
    return matches(texts, rf"^-?({whole}({mark}\d*)?|{mark}\d+)([eE][-+]?\d{{1,3}})?$")


def _only_fits(texts: pa.Array, decimal: str) -> NDArray[np.bool_]:
    return _fits(texts, decimal) & ~_fits(texts, OTHER[decimal])


def _parse(texts: pa.Array, decimal: str) -> NDArray[np.float64]:
    fitting = _fits(texts, decimal)
    plain = pc.replace_substring(texts.filter(fitting), "," if decimal == "point" else ".", "")
    values = np.full(len(texts), np.nan)
    values[fitting] = pc.replace_substring(plain, ",", ".").cast(pa.float64()).to_numpy()
    if not fitting.all():
        mark = pc.index_in(pc.utf8_lower(texts.filter(~fitting)), pa.array(list(MARKS)))
        values[~fitting] = np.array([*MARKS.values(), np.nan])[mark.fill_null(-1).to_numpy()]
    return np.where(np.abs(values) < LARGEST, values, np.nan)


def _decimal_mark(texts: pa.Array, codes: NDArray[np.int32], table: Table, name: str) -> str | None:
    def example(among: NDArray[np.bool_]) -> str:
        return table.example(name, among[codes])

    sure = {mark: _only_fits(texts, mark) for mark in MARK}
    if sure["point"].any() and sure["comma"].any():
        raise AmbiguousInput(
            f"The column {name} has two decimal marks: {example(sure['point'])}, "
            f"and {example(sure['comma'])}.",
            "decimal",
            list(MARK),
        )
    for mark, evidence in sure.items():
        if evidence.any():
            return mark
    unsure = _fits(texts, "point") & matches(texts, "[.,]")
    if not unsure.any():
        return None
    settled = _settle(texts, unsure, table)
    if settled is None:
        raise AmbiguousInput(
            f"In {example(unsure)}, the mark may separate decimals or thousands. Which decimal "
            "mark does the file use?",
            "decimal",
            list(MARK),
        )
    return settled


def _settle(texts: pa.Array, unsure: NDArray[np.bool_], table: Table) -> str | None:
    """Every mark in the column is followed by three digits, as in 1.234."""
    used = [mark for mark in MARK if matches(texts.filter(unsure), MARK[mark]).any()]
    if len(used) > 1:
        return None
    mark = used[0]
    if matches(texts, r"^-?\d{4,}$").any():
        return mark
    has_bare = matches(texts, r"^-?[1-9]\d{0,2}$").any()
    # A program that writes 1.2 as 1.200 would also write 5 as 5.000.
    if has_bare and matches(texts.filter(unsure), "0$").any():
        return OTHER[mark]
    delimiter = table.chosen.get("delimiter", "comma")
    if delimiter == "comma":
        return "point"
    heads = [as_text(cells.slice(0, 1000)) for cells in table.columns[:30] if is_text(cells)]
    seen = [m for m in MARK if any(_only_fits(_plain(head), m).any() for head in heads)]
    if len(seen) == 1:
        return seen[0]
    return "point" if mark == "point" and not has_bare and delimiter != "semicolon" else None
