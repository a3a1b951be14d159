"""Files shaped like real exports, which must be read correctly, asked about or refused."""

import io
import shlex
from decimal import Decimal

import openpyxl
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from lmf.errors import InputError, without_flag
from lmf.ingest.item_lists import KnownItems, read_item_list
from lmf.ingest.options import AmbiguousInput, ReadOptions
from lmf.ingest.reading import as_first_read, read_source
from lmf.ingest.summary import dropped_rows, notices_of
from tests.ingest.files import pairs, parquet, question, reading, source, table, text


def notice(content, words, **options):
    (found,) = [one for one in reading(content, **options).notices if words in one]
    return found


@pytest.mark.parametrize("no", [0, "False"])
def test_a_yes_or_no_column_is_never_the_user(no):
    rows = f"1,900,{no}\n1,901,{(no and 'True') or 1}\n2,900,{no}\n"
    asked = question(f"order_id,product_id,reordered\n{rows}")
    assert asked.question.startswith("No user column was found")
    assert asked.choices == ["order_id", "reordered"]
    with pytest.raises(InputError, match=r"No user column was found.* are a, product_id, new"):
        reading(f"a,product_id,new\n{rows}", value="a")


@pytest.mark.parametrize("full", ["user_pseudo_id", "anonymous_id", "session_id"])
def test_a_mostly_blank_user_column_is_asked_about(full):
    content = table(f"user_id,{full},item_id", lambda n: (f"m{n}" * (n < 9), f"v{n % 40}", n % 7))
    assert question(content).choices == [full, "user_id"]
    assert reading(content, user=full).data.n_users == 40
    assert reading(content, user="user_id").data.n_users == 9


def test_the_time_and_the_title_come_from_columns_that_fit_every_row():
    content = (
        "Name,Email,Paid at,Created at,Lineitem name,Lineitem sku\n"
        "#1,a@example.com,2024-01-02,2024-01-01,Green tea,T1\n"
        "#2,a@example.com,2024-06-02,2024-06-01,Black tea,T2\n"
        "#2,a@example.com,,2024-06-01,Mug,M1\n"
    )
    found = reading(content)
    assert found.summary["columns"]["time"] == "Created at"
    assert list(found.data.titles) == ["Mug", "Green tea", "Black tea"]
    assert notice(content, "Times come").flag == "--time 'Paid at'"
    customers = table("user,item,name", lambda n: (n % 20, n % 7, f"Customer {n % 20}"))
    assert reading(customers).data.titles is None


@pytest.mark.parametrize(
    ("header", "row", "role"),
    [
        ("", lambda n: (n, 1 + n % 5, f"2024-01-{1 + n % 28:02}"), "item"),
        ("user_id,colour,order_id", lambda n: (n % 30, "rgb"[n % 3], n), "item"),
        ("user_id,product_type,ref", lambda n: (n % 30, "rgb"[n % 3], n), "item"),
        ("platform,item_id,qty", lambda n: (["web", "ios"][n % 2], n % 31, 1), "user"),
    ],
)
def test_a_guessed_column_of_few_values_is_asked_about(header, row, role):
    asked = question(table(header, row))
    assert asked.field == role and "different values" in asked.question
    assert reading(table(header, row), **{role: asked.choices[-1]}).summary["read"]["rows"] == 100


def test_a_name_goes_before_a_type_and_a_small_named_catalogue_is_read():
    content = table("user,product_type,product_name", lambda n: (n % 9, n % 2, f"Tea {n % 20}"))
    assert reading(content).data.n_items == 20
    assert reading(table("user,item", lambda n: (n % 20, n % 3))).data.n_items == 3


LISTED = {("u", "11"): 1, ("u", "12"): 1, ("u", "13"): 1, ("v", "11"): 1}


@pytest.mark.parametrize(
    "content",
    [
        "user_id,day,item_id\nu,2024-01-01,11|12|13\nv,2024-01-02,11\n",
        'user_id,day,item_id\nu,2024-01-01,"[11, 12, 13]"\nv,2024-01-02,[11]\n',
        parquet({"user_id": ["u", "v"], "item_id": ["11 12 13", "11"]}),
        "u\t2024-01-01\t11|12|13\nv\t2024-01-02\t11\n",
    ],
    ids=range(4),
)
def test_ids_that_hold_lists_are_asked_about(content):
    assert question(content).choices == ["lists", "long"]
    assert pairs(content, layout="lists") == LISTED
    assert len(pairs(content, layout="long")) == 2


def test_lists_in_brackets_need_no_question_and_compound_keys_are_no_lists():
    assert pairs('user_id,item_id\nu,"[11, 12, 13]"\nv,[11]\n') == LISTED
    assert len(pairs("user,item\nu,A1|red|XL\nv,A2|blue|S\n")) == 2


def test_lines_that_start_with_their_length():
    found = reading("2 10 11\n2 11 12\n3 10 12 13\n")
    assert (found.data.n_users, len(found.data)) == (3, 7)


def test_blocks_under_headings_are_refused():
    with pytest.raises(InputError, match="headings, such as 2: on line 4"):
        reading("1:\n501,3,2005-09-06\n502,5,2005-05-13\n2:\n501,3,2005-10-19\n502,4,2005-12-26\n")


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [
        ("feedback_type", "like", "dislike"),
        ("rating", "thumbs_up", "thumbs_down"),
        ("vote", "up", "down"),
        ("reaction", "positive", "negative"),
        ("action", "click", "not_interested"),
    ],
)
def test_a_dislike_is_no_like(column, yes, no):
    content = f"{column},user_id,item_id\n{yes},u1,a\n{no},u1,b\n{yes},u2,b\n"
    assert set(pairs(content)) == {("u1", "a"), ("u2", "b")}


def test_rows_that_were_only_shown_are_dropped_or_asked_about():
    content = "user_id,item_id,click,like\n1,10,1,0\n1,11,0,0\n2,10,1,1\n2,12,0,0\n"
    assert question(content).choices == ["click", "like", "none"]
    assert set(pairs(content, value="click")) == {("1", "10"), ("2", "10")}
    assert len(pairs("user,item,is_click\n1,10,true\n1,11,false\n")) == 1
    assert question("user,item,reordered\n1,10,1\n1,11,0\n").choices == ["reordered", "none"]
    assert len(pairs("user,item,skipped\n1,10,1\n1,11,0\n1,12,0\n")) == 3


@pytest.mark.parametrize(
    ("content", "words", "flag"),
    [
        ("1,7\n1,8\n2,7\n", "names do not say", "--user 1 --item 0"),
        ("user,item,how\n1,7,3\n1,8,2\n", "taken as the value", "--value none"),
        ("user,item,a,b\n1,7,30,50\n1,8,20,40\n", "counts once", "--value a"),
        ("user,item,status\n1,7,done\n1,8,skipped\n", "is skipped", "--event status"),
        ("user,item,plays,click\n1,7,3,1\n1,8,2,0\n", "click is 0", "--value click"),
        ("user,item,at,on\n1,7,2024-01-01,2024-02-01\n", "Times come", "--time on"),
    ],
)
def test_a_notice_about_a_guess_gives_an_alternative_that_works(content, words, flag):
    found = notice(content, words)
    assert found.flag == flag and "--" not in without_flag(found)
    typed = shlex.split(flag)
    options = {name[2:]: value for name, value in zip(typed[::2], typed[1::2], strict=True)}
    before, after = reading(content).summary, reading(content, **options).summary
    assert after["columns"] != before["columns"] and found not in notices_of(after)


@pytest.mark.parametrize("state", ["Not known", "not_specified", "No answer", "Returning"])
def test_an_unknown_state_is_not_taken_for_a_refusal(state):
    def notices(state):
        return " ".join(reading(f"user,item,status\n1,7,big\n1,8,{state}\n").notices)

    assert "is not interested count" in notices("not interested")
    assert state not in notices(state)


def titled(title, encoding, share=1):
    rows = [(n % 30, f"P{n}", title if n % share == 0 else "Tea") for n in range(1, 1001)]
    return text([("user", "item", "title"), *rows]).encode(encoding)


@pytest.mark.parametrize(
    ("title", "encoding", "share"),
    [
        ("녹차 세트", "cp949", 100),
        ("绿茶礼盒", "gb18030", 1),
        ("Зелёный чай", "cp1251", 1),
        ("緑茶のセット", "cp932", 1),
        ("Thé vert", "cp1252", 1),
    ],
)
def test_text_that_is_not_unicode_is_shown_or_asked_about(title, encoding, share):
    content = titled(title, encoding, share)
    try:
        found = reading(content)
        shown = next(one for one in found.data.titles if one != "Tea")
        told = notice(content, "not Unicode")
        assert shown in told and found.summary["encoding"] in told and told.flag == "--encoding"
    except AmbiguousInput as asked:
        assert asked.field == "encoding" and encoding in asked.choices
    chosen = reading(content, encoding=encoding)
    assert title in chosen.data.titles and title in chosen.summary["chosen"]["decoded_line"]


def test_the_encoding_is_shown_after_a_failure_and_for_the_items_file():
    with pytest.raises(InputError, match=r"only one column.* Read as .*“Café”.*--encoding"):
        reading("Café\nThé\nCrème\n".encode("cp1252"))
    log, items = "user,item\n1,a\n", "item,title\na,Thé vert\n".encode("cp1252")
    assert notice(log, "not Unicode", items=items).flag == "--items-encoding"
    assert question(log, items=items, items_encoding="utf-8").field == "items_encoding"
    test = "user,item\n1,Чай\n".encode("cp1251")
    assert "Чай" in reading("user,item\n1,Thé\n", test=test, test_encoding="cp1251").data.item_ids
    russian = "item,title\na,Чай\n".encode("cp1251")
    assert list(reading(log, items=russian, items_encoding="cp1251").data.titles) == ["Чай"]


def test_a_very_long_cell():
    review = "good, and " * 20_000
    content = text([("user", "item", "review"), (1, "a", f"{review}\nMore"), (2, "b", review)])
    assert len(pairs(content)) == 2


@pytest.mark.parametrize("line", [3, 280])
def test_a_row_that_fills_an_unnamed_last_column(line):
    content = table("user,item,rating,", lambda n: (n, n % 9, 4, "see note" * (n == line)), 300)
    assert len(pairs(content)) == 300
    shifted = reading(content + "1,Tea, green,4,\n").summary
    assert dropped_rows(shifted) == {"more cells than columns": 1}


@pytest.mark.parametrize(
    "kind", [pa.decimal32(9, 3), pa.decimal64(18, 9), pa.decimal128(38, 9), pa.decimal256(50, 9)]
)
def test_decimal_ids_and_values(kind):
    cells = {"user": ["100", "0"], "item": ["10.5", "7"], "quantity": ["1.2", "3"]}
    columns = {name: pa.array(map(Decimal, texts), kind) for name, texts in cells.items()}
    pq.write_table(pa.table(columns), file := io.BytesIO())
    assert pairs(file.getvalue()) == pytest.approx({("100", "10.5"): 1.2, ("0", "7"): 3})


def test_a_far_cell_with_only_a_colour_does_not_count():
    book = openpyxl.Workbook()
    for row in [("user", "item"), (1, "a"), (2, "b")]:
        book.active.append(row)
    book.active["BH1048576"].fill = openpyxl.styles.PatternFill("solid", fgColor="FFFF00")
    book.save(file := io.BytesIO())
    assert len(pairs(file.getvalue())) == 2
    book.active["BH1048576"] = "x"
    book.save(file := io.BytesIO())
    with pytest.raises(InputError, match="spans 1,048,576 rows"):
        reading(file.getvalue())


def test_a_column_is_found_however_its_name_is_spaced():
    assert reading("user,item,Unit Price\n1,a,2.5\n", price="unit_price").data.spend.tolist() == [
        2.5
    ]


def test_a_list_of_items_may_have_a_title_and_must_be_decoded_correctly():
    known = KnownItems(pd.Index(["P1", "P2", "P3"]), ["Green tea", "Jam, plum", "Mug"])
    content = "Stock report,\n,\nitem_id,title\nP9,Gone\nP2,Tea\n"
    assert read_item_list(source(content), known) == (["P2", "P9"], [])
    assert read_item_list(source("Green tea\nJam, plum\n"), known) == (["P1", "P2"], [])
    with pytest.raises(InputError, match="UTF-8"):
        read_item_list(source("P1\nP2\nЧай\n".encode("cp1251")), known)


def test_a_stored_reading_is_repeated_even_where_the_guesses_have_changed():
    content = "user,item,click,like,day\n1,10,1,0,2024-01-01\n1,11,0,0,2024-01-02\n"
    stored = reading(content, value="none")
    again = read_source(source(content), as_first_read(ReadOptions(), stored.summary))
    assert again.data.log.fingerprint == stored.data.log.fingerprint
