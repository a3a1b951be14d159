"""A table as a CSV that is safe to open in a spreadsheet."""

import codecs
import re

import pandas as pd

from lmf.data.csv_text import csv_bytes

# A plain number, such as the id -1004863, is not a formula.
_FORMULA_START = re.compile(r"(?![+-][0-9]+(\.[0-9]+)?\Z)(\s*[=+\-@＝＋－＠]|[\t\r])")


def for_spreadsheet(table: pd.DataFrame) -> bytes:
    """Text that would become a formula gets a leading apostrophe. Numbers stay numbers."""
    safe = table.apply(lambda column: _escaped(column) if column.dtype.kind in "OU" else column)
    header = _escaped(pd.Series(table.columns.astype(str))).tolist()
    # Excel recognises UTF-8 only if the file starts with a byte-order mark.
    return codecs.BOM_UTF8 + csv_bytes(safe.set_axis(header, axis="columns"))


def _escaped(texts: pd.Series) -> pd.Series:
    cells = texts.tolist()
    formulas = {cell for cell in set(cells) if isinstance(cell, str) and _FORMULA_START.match(cell)}
    if not formulas:
        return texts
    escaped = [f"'{cell}" if cell in formulas else cell for cell in cells]
    return pd.Series(escaped, texts.index, dtype=object)
