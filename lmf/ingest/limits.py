"""The largest input that is read. Each check runs before the memory is spent."""

from lmf.errors import InputError
from lmf.runtime.memory import free_memory

MAX_BYTES = 2 * 10**9
MAX_ROWS = 30_000_000
MAX_COLUMNS = 50_000
MAX_SHEET_CELLS = 50_000_000
# Title rows, a header and closing blank lines do not count against the rows.
SPARE_LINES = 100

# The most that reading holds at once, with ids, a value and a time.
BYTES_PER_ROW = 100
STATEMENT = f"Up to {MAX_BYTES // 10**9} GB unpacked and {MAX_ROWS // 10**6} million rows."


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
            f"The sheet spans {rows:,} rows and {columns:,} columns, past the limit of "
            f"{MAX_SHEET_CELLS:,} cells. Clear stray cells far from the table, or save it as CSV."
        )
