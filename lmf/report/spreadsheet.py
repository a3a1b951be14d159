"""A table as a CSV that is safe to open in a spreadsheet."""

import codecs

import pandas as pd

from lmf.data.csv_text import csv_bytes

_FORMULA_START = r"^(?=\s*[=+\-@＝＋－＠]|[\t\r])"


def for_spreadsheet(table: pd.DataFrame) -> bytes:
    """Text that would become a formula gets a leading apostrophe. Numbers stay numbers."""

    def escaped(texts: pd.Series) -> pd.Series:
        return texts.astype(object).replace(_FORMULA_START, "'", regex=True)

    safe = table.apply(
        lambda column: column if pd.api.types.is_numeric_dtype(column) else escaped(column)
    )
    header = escaped(pd.Series(table.columns.astype(str))).tolist()
    # Excel recognises UTF-8 only if the file starts with a byte-order mark.
    return codecs.BOM_UTF8 + csv_bytes(safe.set_axis(header, axis="columns"))
