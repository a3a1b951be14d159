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
