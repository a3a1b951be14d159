"""Ids, numbers and times."""

import pytest

from lmf.ingest.options import AmbiguousInput
from lmf.ingest.summary import dropped_rows, notices_of
from tests.ingest.files import pairs, parquet, reading, text, workbook

# 2024-01-31 00:00 UTC is 19,753 days after 1970 began.
JANUARY_31 = 19_753 * 86_400
AFTERNOON = JANUARY_31 + 14 * 3600 + 30 * 60


def column(name, cells, delimiter=","):
    rows = [[f"u{n}", "a", cell] for n, cell in enumerate(cells)]
    return text([["user", "item", name], *rows], delimiter)


def test_ids_stay_text():
    ids = ["007", "7", "9007199254740992", "9007199254740993", "NA", "None", "nan", "null"]
    assert reading(text([["user", "item"], *([i, "a"] for i in ids)])).data.user_ids.tolist() == ids
    lines = '{"user": 9007199254740992, "item": 1}\n{"user": 9007199254740993, "item": 1}'
    assert reading(lines).data.user_ids.tolist() == ids[2:4]
    typed = parquet({"user": [9007199254740992, 9007199254740993], "item": [1, 1]})
    assert reading(typed).data.user_ids.tolist() == ids[2:4]


def test_one_id_in_several_types_is_one_user():
    data = reading(parquet({"user": [7], "item": ["a"]}), test="user,item\n7,b\n007,b\n").data
    assert data.user_ids.tolist() == ["007", "7"]
    for content in (
        "user,item\n7.0,a\n,b\n",
        'user,item\n"=""7""",a\n',
        parquet({"user": [7.0, None], "item": ["a", "b"]}),
        workbook(A=[["user", "item"], [7, "a"]]),
    ):
        assert pairs(content) == {("7", "a"): 1}


def test_accents_stored_in_two_ways_are_one_item():
    assert pairs("user,item\n1,caf\u00e9\n1,cafe\u0301\n") == {("1", "café"): 2}


def test_ids_rounded_by_a_spreadsheet_are_noticed():
    notices = reading("user,item\n1,9.78014E+12\n2,12E45\n").notices
    assert "item ids are in scientific notation, such as 9.78014E+12" in notices[0]
    assert "scientific" not in str(reading("user,item\n1,12E45\n").notices)


@pytest.mark.parametrize(
    ("cells", "delimiter", "values"),
    [
        (["1,234.5", "2"], ",", [1234.5, 2]),
        (["1.234,5", "2"], ";", [1234.5, 2]),
        (["1\u00a0234,5", "2"], ";", [1234.5, 2]),
        (["1'234.5", "2"], ";", [1234.5, 2]),
        (["1,234", "2"], ",", [1234, 2]),
        (["1.234", "2"], ",", [1.234, 2]),
        (["1.200", "2"], ";", [1200, 2]),
        (["1.234", "1.234.567"], ";", [1234, 1234567]),
        (["0,125", "1,234"], ";", [0.125, 1.234]),
        (["$1,200.00", "3 $"], ",", [1200, 3]),
        (["4.5e0", "１２", "+3"], ",", [4.5, 12, 3]),
    ],
)
def test_numbers_as_people_write_them(cells, delimiter, values):
    assert reading(column("amount", cells, delimiter)).data.r.tolist() == values


@pytest.mark.parametrize(
    ("cells", "point", "comma"),
    [(["1.234", "2"], [1.234, 2], [1234, 2]), (["1,5", "2.5"], [2.5], [1.5])],
)
def test_an_unclear_decimal_mark_is_asked_about(cells, point, comma):
    content = column("amount", cells, ";")
    with pytest.raises(AmbiguousInput, match=rf"{cells[0]} on line 2.*--decimal"):
        reading(content)
    assert reading(content, decimal="point").data.r.tolist() == point
    assert reading(content, decimal="comma").data.r.tolist() == comma


def test_cells_that_are_no_numbers_are_counted():
    summary = reading(
        column("rating", ["4", "", "n/a", "inf", "1e999", "#DIV/0!", "ca. 3"])
    ).summary
    assert dropped_rows(summary) == {"value is not a number": 4, "no value": 2}
    assert "Rows dropped because their value is not a number: 4 of" in " ".join(notices_of(summary))


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [
        (AFTERNOON, AFTERNOON),
        (f"{AFTERNOON}.5", AFTERNOON + 0.5),
        (AFTERNOON * 1000, AFTERNOON),
        (AFTERNOON * 10**6, AFTERNOON),
        ("2024-01-31", JANUARY_31),
        ("2024-01-31T14:30:00Z", AFTERNOON),
        ("2024-01-31 23:30:00+09:00", AFTERNOON),
        ("2024-01-31 14:30:00 UTC", AFTERNOON),
        ("2024/1/31 14:30", AFTERNOON),
        ("2024. 1. 31. 오후 2:30:00", AFTERNOON),
        ("2024년 1월 31일", JANUARY_31),
        ("20240131", JANUARY_31),
        ("20240131143000", AFTERNOON),
        ("31/01/2024 14:30", AFTERNOON),
        ("31.01.24", JANUARY_31),
        ("1/31/2024 2:30 PM", AFTERNOON),
        ("31 Jan 2024", JANUARY_31),
        ("31-Jan-24", JANUARY_31),
        ("January 31, 2024", JANUARY_31),
        ("Wed, 31 Jan 2024 14:30:00 GMT", AFTERNOON),
        ("Wed Jan 31 14:30:00 +0000 2024", AFTERNOON),
        ("2024/01/31 11:30:00 PM GMT+9", AFTERNOON),
        ("2024-01-31 20:00 UTC+05:30", AFTERNOON),
        ("Wed Jan 31 2024 06:30:00 GMT-0800 (Pacific Standard Time)", AFTERNOON),
        ("Wed Jan 31 06:30:00 PST 2024", AFTERNOON),
        ("2024-01-31 23:30:00 KST", AFTERNOON),
        ("2024-01-31 23:30:00 +0900 KST", AFTERNOON),
        ("2024-01-31T23:30:00+09:00[Asia/Seoul]", AFTERNOON),
        ("2024-01-31 09:30 America/New_York", AFTERNOON),
        ("2024.01.31(수)", JANUARY_31),
        ("2024.01.31 (수) 14:30", AFTERNOON),
        (45322, JANUARY_31),
        (45322.6041667, AFTERNOON),
    ],
)
def test_times_as_people_write_them(cell, seconds):
    assert reading(column("date", [cell, cell])).data.time.tolist() == [seconds] * 2


def test_a_date_and_a_clock_in_two_columns():
    content = "user,item,date,time\n1,a,2024-01-31,14:30:00\n"
    assert reading(content).data.time.tolist() == [AFTERNOON]


def test_the_order_of_day_and_month():
    day = 86_400
    content = column("date", ["01/02/2024"])
    with pytest.raises(AmbiguousInput, match=r"01/02/2024 on line 2.*--date-order"):
        reading(content)
    assert reading(content, date_order="day-first").data.time[0] == JANUARY_31 + day
    assert reading(content, date_order="month-first").data.time[0] == JANUARY_31 - 29 * day
    assert reading(column("date", ["01/02/2024", "31/01/2024"])).data.time[0] == JANUARY_31 + day
    with pytest.raises(AmbiguousInput, match="both orders"):
        reading(column("date", ["01/31/2024", "31/01/2024"]))


def test_a_row_with_an_unreadable_time_is_dropped_and_noticed():
    found = reading(column("date", ["2024-01-31"] * 6 + ["2024-31-01", "soon"]))
    assert found.data.time.tolist() == [JANUARY_31] * 6
    assert "dropped: 2 (line 8 has 2024-31-01)" in found.notices[0]
