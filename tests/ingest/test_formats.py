"""One table, saved in every ordinary way, gives the same interactions."""

import bz2
import csv
import gzip
import json
import lzma
from datetime import datetime

import pandas as pd
import pytest

from lmf import read
from lmf.errors import InputError
from lmf.ingest import limits
from lmf.ingest.options import AmbiguousInput
from lmf.ingest.source import Source
from lmf.ingest.summary import dropped_rows
from tests.ingest.files import pairs, parquet, reading, text, workbook, zipped

HEADER = ["user", "item", "rating", "timestamp"]
ROWS = [
    ["007", "a1", 4.5, 1700000000],
    ["007", "b2", 3, 1700000100],
    ["8", "a1", 1.5, 1700000200],
    ["8", "c3", 5, 1700000300],
    ["9007199254740993", "b2", 2, 1700000400],
]
TABLE = [HEADER, *ROWS]
CLEAN = text(TABLE)
FRAME = pd.DataFrame(ROWS, columns=HEADER)
RECORDS = FRAME.to_dict("records")
DATED = [HEADER] + [[*row[:3], datetime(2023, 11, 14, 22, 13 + s // 60, s % 60)]
                    for row in ROWS for s in [row[3] - 1700000000 + 20]]  # fmt: skip

SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": text(TABLE, ";").replace(".", ","),
    "quoted decimal commas": CLEAN.replace("4.5", '"4,5"').replace("1.5", '"1,5"'),
    "tabs": text(TABLE, "\t"),
    "pipes": text(TABLE, "|"),
    "spaces": text(TABLE, " "),
    "aligned with spaces": "".join("".join(f"{c!s:>20}" for c in row) + "\n" for row in TABLE),
    "double colons": CLEAN.replace(",", "::"),
    "double colons, no header": text(ROWS).replace(",", "::"),
    "no header": text(ROWS),
    "no header, a title": "Ratings of March\n\n" + text(ROWS),
    "no header, comments": "# made by a script\n# user item rating time\n" + text(ROWS, " "),
    "title rows": "Ratings export\nExported by,admin\n\n" + CLEAN,
    "padded title rows": "Ratings export,,,\n,,,\n" + CLEAN,
    "group names above the header": "Who,,What,\n" + CLEAN,
    "units below the header": text([HEADER, ["", "", "(stars)", "(s)"], *ROWS]),
    "empty rows": CLEAN.replace("\n8,", "\n\n  \n8,") + ",,,\n\n",
    "totals row": CLEAN + "Total,,16,\n",
    "two files joined": text(TABLE[:3]) + text([HEADER, *ROWS[2:]]),
    "trailing separator": CLEAN.replace("\n", ",\n"),
    "trailing separator below the header": text([HEADER]) + text(ROWS, end=",\n"),
    "all quoted": text(TABLE, quoting=csv.QUOTE_ALL),
    "quoted after a space": text(TABLE, quoting=csv.QUOTE_ALL).replace(",", ", "),
    "space after the separator": CLEAN.replace(",", ", "),
    "crlf": text(TABLE, end="\r\n"),
    "cr": text(TABLE, end="\r"),
    "mixed line ends": CLEAN.replace("\n", "\r\n", 2),
    "no last line end": CLEAN.rstrip(),
    "Excel's sep line": "sep=;\n" + text(TABLE, ";"),
    "columns reversed": text([row[::-1] for row in TABLE]),
    "rows reversed": text([HEADER, *ROWS[::-1]]),
    "pandas index": FRAME.to_csv(),
    "R row names": text([HEADER] + [[n + 1, *row] for n, row in enumerate(ROWS)]),
    "a note of two lines": text([[*HEADER, "notes"]] + [[*row, "Good,\nand long"] for row in ROWS]),
    "utf-8 with a mark": CLEAN.encode("utf-8-sig"),
    "utf-16": text(TABLE, "\t", "\r\n").encode("utf-16"),
    "utf-16, big-endian": ("\ufeff" + CLEAN).encode("utf-16-be"),
    "utf-16 without a mark": CLEAN.encode("utf-16-le"),
    "iso times": text(DATED),
    "gzip": gzip.compress(CLEAN.encode()),
    "bzip2": bz2.compress(CLEAN.encode(), 1),
    "xz": lzma.compress(CLEAN.encode()),
    "zip": zipped({"README.txt": "Hello", "__MACOSX/._r.csv": "x", "data/r.csv": CLEAN}),
    "gzip in a zip": zipped({"r.csv.gz": gzip.compress(CLEAN.encode())}),
    "excel": workbook(Ratings=DATED),
    "excel with a title and a margin": workbook(
        Notes=[["Read me"]], Ratings=[[], [None, "Export"], [], *([None, *row] for row in TABLE)]
    ),
    "parquet": parquet(FRAME),
    "parquet with categories": parquet(FRAME.astype({"user": "category", "rating": "float32"})),
    "json": json.dumps(RECORDS, indent=2),
    "json in an envelope": json.dumps({"count": 5, "results": RECORDS}),
    "json lines": "\n".join(map(json.dumps, RECORDS)),
    "json of lists": json.dumps(FRAME.to_dict("list")),
    "json nested": json.dumps([r | {"user": {"id": r["user"]}} for r in RECORDS]),
    **{
        f"json by {orient}": FRAME.to_json(orient=orient)
        for orient in ("columns", "index", "split", "values", "table")
    },
}


@pytest.mark.parametrize("way", SAVED)
def test_every_way_of_saving_gives_the_same_rows(way):
    found = reading(SAVED[way])
    data = found.data
    rows = zip(data.user_ids[data.user], data.item_ids[data.item], data.r, data.time, strict=True)
    assert [list(row) for row in rows] == ROWS
    assert data.kind == "rating"
    assert found.summary["read"] == {"rows": 5, "users": 3, "items": 3, "pairs": 5}
    json.dumps(found.summary, allow_nan=False)


@pytest.mark.parametrize(
    ("title", "encoding"),
    [
        ("Amélie", "cp1252"),
        ("Größe – 5 €", "cp1252"),
        ("기생충", "cp949"),
        ("기생충", "utf-16"),
        ("千と千尋 ★★★ <№1> 👩‍🎨", "utf-8"),
    ],
)
def test_text_survives_its_encoding(title, encoding):
    content = f"user,item,title\n1,a,{title}\n2,b,Plain\n".encode(encoding)
    assert reading(content).data.titles.tolist() == [title, "Plain"]


def test_utf8_that_is_mostly_accents_is_not_taken_for_korean():
    content = "user,item,plays\nu1,i1,1\n" + "0,é,0\n" * 4 + "0,é,1\n" + "é,é,0\n" * 2
    assert pairs(content) == {("u1", "i1"): 1, ("0", "é"): 1}


def test_an_encoding_can_be_named():
    content = "user,item\n1,Война\n".encode("cp1251")
    assert pairs(content, encoding="cp1251") == {("1", "Война"): 1}
    with pytest.raises(InputError, match="Line 2 is not utf-8"):
        reading(content, encoding="utf-8")
    with pytest.raises(InputError, match="cannot be read in the encoding klingon"):
        reading(content, encoding="klingon")


def test_quotes_far_down_the_file_are_understood():
    plain = [[f"u{n}", f"i{n}", 1] for n in range(500)]
    late = text([["user", "item", "count"], *plain, ["z", 'a, "b"', 2]])
    assert pairs(late)["z", 'a, "b"'] == 2
    escaped = text(plain, ";", quoting=csv.QUOTE_ALL) + '"z";"\\"b\\"";"2"\n'
    assert pairs(escaped)["z", '"b"'] == 2
    literal = text([["user", "item", "count"], *plain], "\t") + 'z\t"Big" Al\t2\nz\t12" mix\t3\n'
    assert pairs(literal)["z", '"Big" Al'] == 2


def test_a_row_with_too_many_cells_is_dropped_and_shown():
    summary = reading(CLEAN + "9,Hello, World,4,1700000500\n").summary
    assert dropped_rows(summary) == {"more cells than columns": 1}
    assert summary["funnel"]["steps"][0]["examples"][0]["line"] == 7


def test_several_members_or_sheets_are_asked_about():
    other = [["user", "item"], ["x", "y"]]
    book = workbook(First=TABLE, Second=other)
    for content, choices in (
        (zipped({"a.csv": CLEAN, "b.csv": text(other)}), ["a.csv", "b.csv", "all"]),
        (book, ["First", "Second", "all"]),
        (zipped({"b.xlsx": book}), ["b.xlsx/First", "b.xlsx/Second", "b.xlsx/all"]),
    ):
        with pytest.raises(AmbiguousInput, match="--member") as asked:
            reading(content)
        assert (asked.value.field, asked.value.choices) == ("member", choices)
        assert pairs(content, member=choices[1]) == {("x", "y"): 1}
        with pytest.raises(InputError, match=r"There is no \w+ c inside"):
            reading(content, member="c")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "empty"),
        (" \n\n", "empty"),
        ("user,item,rating\n", "no rows"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)), "picture"),
        (b"%PDF-1.7\n", "PDF"),
        (bytes(range(256)) * 4, "not a table"),
        ("user\na\nb\n", "only one column"),
        ("user,rating\na,5\nb,4\n", "No item column was found"),
        ("item,rating\na,5\nb,4\n", "No user column was found"),
        ("user,item,rating\na,b,good\n", "rating holds no numbers: line 2 has good"),
        ("user,item,count\na,b,0\n", "value not positive"),
        ('user,item,count\na,b,1\nc,"d,2\ne,f,3\ng,h,4\n', "line 3 is never closed"),
        (gzip.compress(CLEAN.encode())[:-12], "damaged"),
        (zipped({"a.csv": CLEAN})[:40], "damaged"),
        (parquet(FRAME)[:-30], "damaged"),
        (
            '{"user": 1, "item": 2}\n{"user": 1, "item',
            "not valid on line 2: Unterminated string[.]$",
        ),
        ('// exported\n[{"user": 1, "item": 2}]', "JSON is not valid on line 1"),
        ("[" * 100_000, "nested too deeply"),
    ],
    ids=lambda given: given[:20] if isinstance(given, str) else "bytes",
)
def test_bad_input_names_its_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        reading(content)


@pytest.mark.parametrize("way", ["clean", "gzip", "zip", "xz", "excel"])
def test_unpacked_size_is_limited(way, monkeypatch):
    large = CLEAN + text(ROWS) * 2000
    content = {
        "clean": large,
        "gzip": gzip.compress(large.encode()),
        "zip": zipped({"a.csv": large}),
        "xz": lzma.compress(large.encode()),
        "excel": workbook(A=TABLE + ROWS * 200),
    }[way]
    monkeypatch.setattr(limits, "MAX_BYTES", 50_000)
    with pytest.raises(InputError, match="GB unpacked"):
        reading(content)


@pytest.mark.parametrize(
    "content",
    [CLEAN + text(ROWS) * 40, SAVED["parquet"], SAVED["json"], "u1 1 2 3\nu2 4 5 6 7 8\nu3 1\n"],
    ids=["text", "parquet", "json", "lists"],
)
def test_rows_are_limited(content, monkeypatch):
    monkeypatch.setattr(limits, "MAX_ROWS", 4)
    with pytest.raises(InputError, match="limit of 4 rows"):
        reading(content)


def test_a_stray_cell_far_from_the_table_is_refused():
    with pytest.raises(InputError, match="16,384 columns"):
        reading(workbook(A=[*TABLE, *[[]] * 5000, {"XFD": "stray"}]))


def test_paths_and_frames_read_alike(tmp_path):
    (tmp_path / "r.dat").write_text(CLEAN)
    assert read(tmp_path / "r.dat").fingerprint == read(FRAME).fingerprint
    assert read(FRAME, value="none").kind == "none"
    with pytest.raises(InputError, match="does not exist"):
        Source.of(tmp_path / "absent.csv")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="is a folder"):
        Source.of(tmp_path / "empty")
    with pytest.raises(InputError, match="not colour"):
        read(FRAME, colour="red")
