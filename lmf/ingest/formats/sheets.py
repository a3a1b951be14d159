"""Excel and OpenDocument workbooks."""

import io
import re
import zipfile
from collections.abc import Iterator
from dataclasses import replace
from typing import IO

from python_calamine import CalamineError, CalamineSheet, CalamineWorkbook, SheetVisibleEnum

from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.detect.header import Record, find_shape
from lmf.ingest.formats.archives import DAMAGE, choose_member
from lmf.ingest.formats.parts import joined
from lmf.ingest.formats.records import tabulate
from lmf.ingest.notices import notice
from lmf.ingest.options import ALL_MEMBERS, ReadOptions
from lmf.ingest.table import NoRows, Table, cell_text
from lmf.runtime.control import progress

LAST_CELL = re.compile(rb'<dimension ref="[A-Z]+\d+:([A-Z]{1,3})(\d{1,9})"')
FILLED_CELL = re.compile(rb'<c r="([A-Z]{1,3})(\d{1,9})"[^>/]*><(?:v>|f|is>)')


def read_workbook(
    content: bytes,
    asked: str | None,
    options: ReadOptions,
    part: tuple[str, list[str]] | None = None,
) -> Table:
    """For one of several files, `part` is its name and the columns of the files before it."""
    progress("Opening the workbook")
    try:
        _check_spans(content)
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        names = book.sheet_names
        is_absent = str(asked).casefold() not in map(str.casefold, names)
        sheets = {
            about.name: book.get_sheet_by_name(about.name)
            for about in book.sheets_metadata
            if is_absent and about.visible == SheetVisibleEnum.Visible
        }
        likely = [name for name, sheet in sheets.items() if min(sheet.height, sheet.width) > 1]
        if asked == ALL_MEMBERS and likely:
            table = joined({name: _read_sheet(sheets[name], options) for name in likely}, "sheet")
            name = ALL_MEMBERS
        elif part and asked and (name := _stand_in([sheets[n] for n in likely], part[1], options)):
            told = notice("other_sheet", name=part[0], asked=asked, sheet=name)
            table = replace(_read_sheet(sheets[name], options), notices=[told])
        else:
            name = choose_member(names, likely, asked, "sheet")
            table = _read_sheet(sheets.get(name) or book.get_sheet_by_name(name), options)
    except (CalamineError, *DAMAGE) as error:
        raise InputError(
            f"The workbook cannot be opened: it is damaged or protected ({error}). Save it again "
            "without a password, or as CSV."
        ) from error
    members = [*names, *[ALL_MEMBERS] * (len(names) > 1)]
    chosen = {key: value for key, value in table.chosen.items() if key != "files"}
    return replace(table, chosen=chosen | {"member": name, "members": members})


def _read_sheet(sheet: CalamineSheet, options: ReadOptions) -> Table:
    if not sheet.height:
        raise NoRows(f"The sheet {sheet.name} is empty.")
    shape = find_shape(_records(sheet), options)
    chosen = {**shape.chosen, "format": "Excel"}
    return replace(tabulate(_records(sheet), shape), place="row", chosen=chosen)


def _stand_in(sheets: list[CalamineSheet], columns: list[str], options: ReadOptions) -> str:
    """For a sheet that another workbook has: the only one here, or the one with its columns."""
    if len(sheets) > 1:
        sheets = [s for s in sheets if set(find_shape(_records(s), options).names) == set(columns)]
    return sheets[0].name if len(sheets) == 1 else ""


def _records(sheet: CalamineSheet) -> Iterator[Record]:
    for line, row in enumerate(sheet.iter_rows(), 1):
        yield line, [cell_text(cell) for cell in row]
        if line % 20_000 == 0:
            progress("Reading rows", min(line / sheet.total_height, 1.0))


def _check_spans(content: bytes) -> None:
    """A sheet is loaded as a full grid, so one far-off value could take all the memory."""
    if not content.startswith(b"PK"):
        return
    with zipfile.ZipFile(io.BytesIO(content)) as archive:
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as part:
                    last = LAST_CELL.search(part.read(4096))
                    if last and int(last[2]) * _number(last[1]) > limits.MAX_SHEET_CELLS:
                        part.seek(0)
                        limits.check_sheet(*_filled_span(part) or (int(last[2]), _number(last[1])))


def _filled_span(part: IO[bytes]) -> tuple[int, int] | None:
    """The stated span includes cells that have only a colour, and those are not loaded."""
    rows, columns, text = 0, 0, b""
    while block := part.read(2**22):
        progress("Opening the workbook")
        text = text[-200:] + block
        if cells := FILLED_CELL.findall(text):
            rows = max(rows, *(int(row) for _, row in cells))
            columns = max(columns, *map(_number, {letters for letters, _ in cells}))
    return (rows, columns) if rows else None


def _number(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(letters[::-1]))
