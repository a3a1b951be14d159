"""Input whose cost could be out of all proportion to its size."""

import io
import json

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lmf.data.split import divide
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.formats import json_tables
from lmf.ingest.formats.containers import open_table
from lmf.ingest.options import ReadOptions
from lmf.ingest.summary import dropped_rows
from lmf.runtime.control import Control, Stopped
from tests.ingest.files import pairs, reading, source, text


def json_lines(rows):
    return "\n".join(map(json.dumps, rows))


def parquet(columns, **options):
    pq.write_table(pa.table(columns), file := io.BytesIO(), store_schema=False, **options)
    return file.getvalue()


@pytest.mark.parametrize(
    "content",
    ["ab," * 20_000, "user,item\n" + "1,2\n" * 300 + "ab," * 20_000, '"a\nb",' * 10_000],
    ids=["the only line", "a later line", "over many lines"],
)
def test_an_endless_row_is_refused(content, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 30_000)
    with pytest.raises(InputError, match=r"row on line (1|302) is longer than the limit"):
        pairs(content)


def test_a_list_may_be_longer_than_a_table_is_wide_but_not_endless(monkeypatch):
    monkeypatch.setattr(limits, "MAX_COLUMNS", 5)
    content = "u1 " + " ".join(f"i{n}" for n in range(20)) + "\nu2 i1 i2\nu3 i3 i4 i5\n"
    assert len(pairs(content)) == 25
    monkeypatch.setattr(limits, "MAX_ROW_CELLS", 20)
    with pytest.raises(InputError, match="Line 1 has 21 cells"):
        pairs(content)


def test_a_long_cell_is_read():
    assert pairs(f"user,item,note\na,x,{'n' * 200_000}\nb,y\n") == {("a", "x"): 1, ("b", "y"): 1}


@pytest.mark.parametrize(
    "content",
    [
        "user,item," + ",".join(f"c{n}" for n in range(100)) + "\n" + "1,2\n" * 100,
        json_lines({"user": n, f"k{n}": 1} for n in range(100)),
        json_lines({"user": n, "items": [1, 2], f"k{n}": 1} for n in range(100)),
        json.dumps([{"user": 1, "items": [{"item": n, f"k{n}": 1} for n in range(100)]}]),
    ],
    ids=["short rows", "wide", "lists", "within one record"],
)
def test_a_small_file_that_stands_for_a_huge_table_is_refused(content, monkeypatch):
    monkeypatch.setattr(limits, "MAX_SHEET_CELLS", 1000)
    monkeypatch.setattr(limits, "MAX_ROW_CELLS", 1000)
    with pytest.raises(InputError, match="leave out nearly all"):
        pairs(content)


def test_rare_keys_take_only_the_room_of_their_cells(monkeypatch):
    monkeypatch.setattr(json_tables, "BATCH_CELLS", 7)
    rows = [{"user": n % 3, "item": n, "props": {f"k{n}": 1}} for n in range(40)]
    rows[5]["plays"], rows[31]["plays"] = 2, 7
    table = open_table(source(json_lines(rows)), ReadOptions())
    assert len(table.stored("props.k17").cells) == 1
    assert table.stored("props.k17").slice(16, 3).to_pylist() == [None, "1", None]
    assert pairs(json_lines(rows)) == {("2", "5"): 2, ("1", "31"): 7}


def test_stop_is_honoured_inside_one_json_value(monkeypatch):
    monkeypatch.setattr(json_tables, "VALUES_BETWEEN_CHECKS", 10)
    control = Control()
    control.stop.set()
    with control.active(), pytest.raises(Stopped):
        json_tables.read_json(b'{"user": [' + b"1," * 100 + b" broken", None)


@pytest.mark.parametrize(
    "content", ['[{"user": 1, "item": 2} {"user": 1}]', '[{"user": 1, "item": 2}] 5', "[[1,2],"]
)
def test_a_broken_array_is_refused(content):
    with pytest.raises(InputError, match="JSON is not valid on line 1"):
        pairs(content)


def test_repeated_text_in_parquet_is_in_memory_once():
    content = parquet({"user": range(500), "item": ["a"] * 500, "title": ["x" * 10_000] * 500})
    assert open_table(source(content), ReadOptions())["title"].nbytes < 20_000


def test_parquet_text_in_a_delta_encoding_is_read():
    columns = {"user": ["ann", "anna"], "item": ["x", "y"]}
    content = parquet(columns, use_dictionary=False, column_encoding={"user": "DELTA_BYTE_ARRAY"})
    assert pairs(content) == {("ann", "x"): 1, ("anna", "y"): 1}


def test_the_items_in_parquet_lists_count_as_rows_before_they_are_loaded(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 100)
    with pytest.raises(InputError, match="limit of 100 rows"):
        open_table(source(parquet({"user": [1], "items": [[0] * 101]})), ReadOptions())


def test_an_endless_first_line_is_refused_before_it_is_decoded(monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROW_BYTES", 100)
    assert len(pairs(json.dumps([{"user": n, "item": n} for n in range(50)]))) == 50
    monkeypatch.delattr("lmf.ingest.formats.containers.to_utf8")
    with pytest.raises(InputError, match="row on line 1 is longer"):
        pairs("ab," * 100)


def log_with_a_bot(bot_items):
    """Forty people choose one item on each of 30 days. The bot is busy on the first and last."""
    rows = [(f"u{n}", f"i{(n + day) % 50}", day) for n in range(40) for day in range(30)]
    rows += [("bot", f"i{n}", 0) for n in range(bot_items)] + [("bot", "late", 29)]
    frame = pd.DataFrame(rows, columns=["user", "item", "time"])
    return text([frame.columns, *frame.assign(time=1_700_006_400 + 86_400 * frame["time"]).values])


def test_a_bot_is_pointed_out_and_the_maximum_leaves_it_out():
    def said(found):
        return [notice for notice in found.notices if "bots" in notice]

    assert not said(reading(log_with_a_bot(999), guest="none"))
    (notice,) = said(reading(log_with_a_bot(1000), guest="none"))
    assert "bot has 1,001 items" in notice and notice.flag == "--max-per-user 1000"
    without = reading(log_with_a_bot(1000), max_per_user=1000)
    assert (without.data.n_users, len(without.data), said(without)) == (40, 1200, [])
    assert dropped_rows(without.summary) == {"user has too many items": 1001}


@pytest.mark.parametrize(("most", "is_there"), [(99, False), (100, True)])
def test_a_backtest_applies_the_maximum_to_the_past_alone(most, is_there):
    data = reading(log_with_a_bot(100), max_per_user=most).data
    fold = divide(data, SplitOptions("backtest", horizon=5, windows=1)).fold("test")
    users = fold.data.user_ids[fold.data.user]
    assert ("bot" in users[fold.is_train], "bot" in users[fold.is_held_out]) == (is_there,) * 2
