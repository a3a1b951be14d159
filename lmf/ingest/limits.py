"""The largest input that is read. Each check runs before the memory is spent."""

from lmf.errors import InputError
from lmf.runtime.memory import free_memory

MAX_BYTES = 2 * 10**9
MAX_ROWS = 30_000_000
MAX_COLUMNS = 50_000
MAX_SHEET_CELLS = 50_000_000
# A row may have more cells than a table has columns where it lists one user's items.
MAX_ROW_BYTES, MAX_ROW_CELLS = 10**7, 1_000_000
# Title rows, a header and closing blank lines do not count against the rows.
SPARE_LINES = 100

# The most that reading holds at once, with ids, a value and a time.
BYTES_PER_ROW = 100
STATEMENT = f"The limits are {MAX_BYTES // 10**9} GB unpacked and {MAX_ROWS // 10**6} million rows."


def check_bytes(size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            f"The file holds more than the limit of {MAX_BYTES / 1e9:g} GB unpacked. "
            "Export fewer columns or a shorter period."
        )


def check_memory(size: int) -> None:
    if size > (free := free_memory()):
        raise InputError(
            f"Reading this needs about {size / 1e9:,.1f} GB of memory, and {free / 1e9:,.1f} GB is "
            "free. Export fewer users or a shorter period."
        )


def check_rows(count: int, spare: int = 0) -> None:
    if count > MAX_ROWS + spare:
        raise InputError(
            f"The file has more than the limit of {MAX_ROWS:,} rows. "
            "Export fewer users or a shorter period."
        )


def check_columns(count: int) -> None:
    if count > MAX_COLUMNS:
        raise InputError(
            f"The table has {count:,} columns, and the limit is {MAX_COLUMNS:,}. "
            "Save it with one row for each user and item."
        )


def check_sheet(rows: int, columns: int) -> None:
    if rows * columns > MAX_SHEET_CELLS:
        raise InputError(
            f"The sheet spans {rows:,} rows and {columns:,} columns, which is over the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Clear any cells far outside the table, or save the sheet "
            "as CSV."
        )


def check_row_bytes(size: int, line: int) -> None:
    if size > MAX_ROW_BYTES:
        raise InputError(
            f"The row on line {line:,} is longer than the limit of {MAX_ROW_BYTES // 10**6} MB. "
            "Check that the file has a line break after each row, and that its quotation marks "
            "are closed."
        )


def check_row_cells(count: int, line: int) -> None:
    if count > MAX_ROW_CELLS:
        raise InputError(
            f"Line {line:,} has {count:,} cells, and the limit is {MAX_ROW_CELLS:,}. "
            "Check that the file has a line break after each row."
        )


def check_filling(absent: int, cells: int, most: int | None = None) -> None:
    """A small file can expand to a huge table, if its rows leave out nearly all the columns."""
    if absent > (most or MAX_SHEET_CELLS) and absent > 0.9 * cells:
        raise InputError(
            f"The rows leave out nearly all of the table's columns, so more than "
            f"{most or MAX_SHEET_CELLS:,} empty cells would have to be added. "
            "Save it with one row for each user and item."
        )
