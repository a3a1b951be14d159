"""Every CSV that leaves the lab reads back cell for cell, whatever its text."""

import csv
import io
from pathlib import Path

import pandas as pd
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

import lmf
from lmf.data.csv_text import csv_bytes
from lmf.handover.exports import write_lists
from lmf.metrics.scoring import Scoring
from lmf.report.spreadsheet import for_spreadsheet
from lmf.report.tables import per_user_csv
from lmf.study.comparison import Comparison
from tests.ingest.files import pairs
from tests.tables import interactions, planted_rows

TEXT = st.text("a1 \r\n\t,;\"'\\=+-@＝é한\0\x0b\x1c\x85\u2028\ufeff", max_size=6)
ROWS = st.lists(st.tuples(TEXT, TEXT, st.integers(-5, 5)), max_size=5)


def lists_csv(table):
    write_lists(table, "lists.csv", file := io.BytesIO())
    return file.getvalue()


EXPORTS = {
    "lists": (lists_csv, "utf-8"),
    "split": (csv_bytes, "utf-8"),
    "spreadsheet": (for_spreadsheet, "utf-8-sig"),
}


def is_formula(cell):
    if cell[1:].isascii() and cell[1:].isdigit() and cell[0] in "+-":
        return False
    return cell.lstrip()[:1] in tuple("=+-@＝") or cell[:1] in ("\t", "\r")


@pytest.mark.parametrize("export", EXPORTS)
@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(ROWS, TEXT, st.sampled_from(["str", "object", "category"]))
@example([("a\r=1+1", "b", 1)], "title", "category")
@example([("a", "b", -1)], "a\r=1+1", "str")
def test_an_export_reads_back_cell_for_cell(export, rows, name, kind):
    write, encoding = EXPORTS[export]
    table = pd.DataFrame(rows, columns=["user", name, "rank"])
    table = table.astype({"user": kind, name: kind, "rank": int})
    found = list(csv.reader(io.StringIO(write(table).decode(encoding), newline="")))

    def expected(cell):
        defused = export == "spreadsheet" and isinstance(cell, str) and is_formula(cell)
        return "'" * defused + str(cell)

    assert found == [list(map(expected, row)) for row in [table.columns, *rows]]


def test_the_lab_reads_its_own_export():
    table = pd.DataFrame({"user": ["a\r=1+1", "b"], "item": ["x", "y\rz"], "plays": [2, 3]})
    assert pairs(csv_bytes(table)) == {("a\r=1+1", "x"): 2, ("b", "y\rz"): 3}


def test_a_plain_number_is_not_a_formula():
    ids = ["-1004863", "+4.5", "-1+1", "-1\n", "-A1", "=1"]
    _, *rows = csv.reader(io.StringIO(for_spreadsheet(pd.DataFrame({"id": ids})).decode()))
    assert [row[0] for row in rows] == ["-1004863", "+4.5", "'-1+1", "'-1\n", "'-A1", "'=1"]


@pytest.mark.parametrize("prefix", ["-", "@", "'@"])
@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
def test_downloaded_lists_import_with_their_own_ids(prefix):
    parts = lmf.split(interactions([(prefix + u, prefix + i, 1) for u, i, *_ in planted_rows()]))
    lists = parts.to_frame("test")[["user", "item"]].drop_duplicates("user").assign(rank=1)
    downloaded = pd.read_csv(io.BytesIO(for_spreadsheet(lists)), dtype=str)
    found = lmf.compare({"Theirs": downloaded}, parts, k=1, stage="test", metrics=["hr"])
    assert found.table.loc["Theirs", "hr"] == 1


def test_no_export_writes_csv_in_a_way_of_its_own():
    sources = Path(lmf.__file__).parent.rglob("*.py")
    assert [path.name for path in sources if ".to_csv(" in path.read_text()] == ["csv_text.py"]


def test_per_user_values_and_their_weights_give_the_pooled_figure(study):
    comparison = Comparison(study, study.floors()[:1], "test", Scoring())
    table = pd.read_csv(io.BytesIO(per_user_csv(comparison)))
    for key in ("chr", "rhr"):
        pooled = (table[key] * table[f"{key}_weight"]).sum() / table[f"{key}_weight"].sum()
        assert pooled == pytest.approx(comparison.measured(comparison.runs[0], key).value)
