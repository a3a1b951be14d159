"""How every table is written as CSV, so that it reads back cell for cell."""

import csv
import io
from typing import BinaryIO

import pandas as pd


def write_csv(table: pd.DataFrame, file: BinaryIO) -> None:
    # Python before 3.13 leaves a lone carriage return unquoted, and readers end the row there.
    texts = [table.columns.to_series(), *(cells for _, cells in table.items())]
    has_return = any(
        cells.astype(str).str.contains("\r", regex=False).any()
        for cells in texts
        if cells.dtype.kind in "OU"
    )
    if has_return:
        table.to_csv(file, index=False, quoting=csv.QUOTE_NONNUMERIC)
    else:
        table.to_csv(file, index=False)


def csv_bytes(table: pd.DataFrame) -> bytes:
    write_csv(table, file := io.BytesIO())
    return file.getvalue()


def without_apostrophes(ids: pd.Index, known: pd.Index) -> pd.Index:
    """A download puts one before an id that a spreadsheet would run. This finds the id again."""
    marked = ids.str.startswith("'", na=False)
    if not marked.any():
        return ids
    bare = ids.str.removeprefix("'")
    return ids.where(ids.isin(known) | ~bare.isin(known), bare)
