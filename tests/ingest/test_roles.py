"""Layouts and column roles."""

import json

import numpy as np
import pandas as pd
import pytest

from lmf import read
from lmf.errors import InputError
from lmf.ingest.options import AmbiguousInput
from lmf.ingest.summary import dropped_rows
from tests.ingest.files import pairs, parquet, reading, text, workbook

RNG = np.random.default_rng(0)
N = 300
CELLS = {
    "u": RNG.integers(1, 40, N),
    "i": RNG.integers(1, 90, N),
    "U": [f"C{n}" for n in RNG.integers(1, 40, N)],
    "I": [f"P{n}" for n in RNG.integers(1, 90, N)],
    "r": RNG.integers(1, 6, N),
    "c": RNG.geometric(0.02, N),
    "p": RNG.integers(100, 9999, N) / 100,
    "t": RNG.integers(1_600_000_000, 1_700_000_000, N),
    "d": [f"2024-01-{n:02}" for n in RNG.integers(1, 29, N)],
    "e": RNG.choice(["view", "cart", "purchase"], N),
    "o": 536_000 + np.arange(N) // 3,
    "n": np.arange(N),
    "b": [f"{n:010}" for n in RNG.integers(7e8, 15e8, N)],
    "w": [f"The title {n}" for n in RNG.integers(1, 90, N)],
    "k": ["0"] * N,
}


def log(header, contents):
    rows = list(zip(*(CELLS[kind] for kind in contents), strict=True))
    return text([header.split(","), *rows] if header else rows)


@pytest.mark.parametrize(
    ("header", "contents", "roles"),
    [
        ("userId,movieId,rating,timestamp", "uirt", "uivt"),
        ("ISBN,User-ID,Book-Rating", "bur", "iuv"),
        ("user_id:token,item_id:token,rating:float,timestamp:float", "uirt", "uivt"),
        ("InvoiceNo,StockCode,Name,Qty,InvoiceDate,UnitPrice,CustomerID", "oIwcdpu", ".i.vt.u"),
        ("거래ID,고객ID,거래날짜,제품ID,수량,평균금액", "oUdIcp", ".utiv."),
        ("주문번호,회원번호,상품코드,상품명,판매가격", "ouIwp", ".ui.."),
        ("session_id,user_id,product_id,price", "ouip", ".ui."),
        ("order_id,order_item_id,product_id,customer_id,unit_price", "oriUp", "..iu."),
        ("SessionId,ItemId,Time", "uit", "uit"),
        ("timestamp,visitorid,event,itemid,transactionid", "tueio", "tuei."),
        ("reviewerID,asin,reviewerName,overall,unixReviewTime", "UIwrt", "ui.vt"),
        ("USER ID,TRACK ID,PLAY COUNT,user_age", "UIcr", "uiv."),
        ("id,user_id,book_id,user_rating,average_rating", "nuirp", ".uiv."),
        ("Kundennummer,Artikelnummer,Menge,Preis,Datum", "uicpd", "uiv.t"),
        ("id_cliente,id_producto,cantidad,fecha", "uicd", "uivt"),
        ("customer,product_name,quantity,amount", "Uwcp", "uiv."),
        ("user,title,rating", "Uwr", "uiv"),
        ("user_id,story_id,created_at", "uid", "uit"),
        ("user_id,item_id,order_number", "uio", "ui."),
        ("user,item,price_usd", "uip", "ui."),
        ("user,item,quantity_ordered,date_added", "uicd", "uivt"),
        ("a,b,c,d", "uirt", "uivt"),
        (",who,what,how", "nuir", ".uiv"),
        ("", "ui", "ui"),
        ("", "UI", "ui"),
        ("", "uic", "uiv"),
        ("", "uirt", "uivt"),
        ("", "uitr", "uitv"),
        ("", "tuir", "tuiv"),
        ("", "ubr", "uiv"),
        ("", "ubrt", "uivt"),
        ("", "dUI", "tui"),
        ("", "uweck", "uiev."),
        ("", "ukIr", "u.iv"),
        ("", "nuirt", ".uivt"),
    ],
)  # fmt: skip
def test_roles_come_from_names_or_contents(header, contents, roles):
    names = header.split(",") if header else [f"column {n}" for n in range(len(contents))]
    expected = {
        role: names[roles.index(role[0])] if role[0] in roles else None
        for role in ("user", "item", "value", "time", "event")
    }
    summary = reading(log(header, contents)).summary
    assert (summary["layout"], summary["columns"]) == ("long", expected)
    assert summary["read"]["rows"] == N


@pytest.mark.parametrize(
    ("header", "contents", "field", "choices"),
    [
        ("user_id,customer_id,item_id", "uUi", "user", ["user_id", "customer_id"]),
        ("user_id,artist_id,track_id", "uiI", "item", ["artist_id", "track_id"]),
        ("user,item,rating,plays", "uirc", "value", ["rating", "plays", "none"]),
        ("order_id,product_id,quantity", "oic", "user", ["order_id", "quantity"]),
        ("", "oUI", "user", ["column 0", "column 1", "column 2"]),
        ("", "UIrp", "value", ["column 2", "column 3", "none"]),
        ("", "rIU", "user", ["column 0", "column 1", "column 2"]),
    ],
)
def test_two_plausible_readings_are_asked_about(header, contents, field, choices):
    with pytest.raises(AmbiguousInput, match=f"--{field}") as asked:
        reading(log(header, contents))
    assert (asked.value.field, asked.value.choices) == (field, choices)


def test_columns_can_be_given_by_name_or_position():
    content = log("a,b,c", "rIU")
    columns = reading(content, user="2", item="B", value=0).summary["columns"]
    assert (columns["user"], columns["item"], columns["value"]) == ("c", "b", "a")
    with pytest.raises(InputError, match=r"no column buyer .* are a, b, c"):
        reading(content, user="buyer")
    with pytest.raises(InputError, match="both the user and the item"):
        reading(content, user="b", item=1)


def test_ids_that_look_like_names_are_no_header():
    assert len(pairs("user_1,item_1\nuser_1,item_2\nuser_2,item_1\n")) == 3
    assert len(pairs("alice,book\nalice,film\nbob,book\n")) == 3


LISTED = {
    (u, i): 1
    for u, items in {"1": "7 8 9", "2": "8", "3": "7 20 21 22 23"}.items()
    for i in items.split()
}
BY_USER = {"1": [7, 8, 9], "2": [8], "3": [7, 20, 21, 22, 23]}


@pytest.mark.parametrize(
    "content",
    [
        "1 7 8 9\n2 8\n3 7 20 21 22 23\n",
        "1 7 8 9 \r\n2 8 \r\n4\r\n\r\n3 7 20 21 22 23 \r\n",
        "1,7,8,9,,\n2,8,,,,\n3,7,20,21,22,23\n",
        "1\t7 8 9\n2\t8\n3\t7 20 21 22 23\n",
        "1: 7 8 9\n2: 8\n3: 7 20 21 22 23\n",
        "user items\n1 7 8 9\n2 8\n3 7 20 21 22 23\n",
        'user,items\n1,"[7, 8, 9]"\n2,[8]\n3,"[7, 20, 21, 22, 23]"\n',
        json.dumps(BY_USER),
        json.dumps(
            [{"user": u, "items": [{"id": i} for i in items]} for u, items in BY_USER.items()]
        ),
        parquet({"user": list(BY_USER), "items": list(BY_USER.values())}),
        workbook(A=[[user, *items] for user, items in BY_USER.items()]),
    ],
    ids=lambda content: content[:16] if isinstance(content, str) else "bytes",
)
def test_one_line_a_user(content):
    assert reading(content).summary["layout"] == "lists"
    assert pairs(content) == LISTED


def test_lists_of_one_length():
    assert len(pairs("u1 i1 i2 i3\nu2 i3 i4 i1\nu3 i2 i1 i4\n")) == 9
    numbers = "1 11 12 13\n2 13 14 11\n3 12 11 14\n"
    with pytest.raises(AmbiguousInput, match="--layout"):
        reading(numbers)
    assert len(pairs(numbers, layout="lists")) == 9


@pytest.mark.parametrize(
    "content",
    [
        "user,Up,Heat,Jaws\nann,5,,3\nbo,,4,\ncy,,,\n",
        "user,Up,Heat,Jaws\nann,5,0,3\nbo,0,4,0\ncy,0,0,0\n",
        ",Up,Heat,Jaws\nann,5.0,NA,3.0\nbo,NA,4.0,NA\n",
        "Ratings\n\nName;Up;Heat;Jaws;Total\nann;5;;3;8\nbo;;4;;4\nTotal;5;4;3;12\n",
        "Who,What\nuser,Up,Heat,Jaws,a,b,c,d\nann,5,,3,,,,\nbo,,4,,,,,\n",
        "movie,ann,bo\nUp,5,\nHeat,,4\nJaws,3,\n",
        workbook(A=[["user", "Up", "Heat", "Jaws"], ["ann", 5, None, 3], ["bo", None, 4]]),
        parquet({"user": ["ann", "bo"], "Up": [5, None], "Heat": [None, 4], "Jaws": [3, None]}),
    ],
    ids=lambda content: content[:24] if isinstance(content, str) else "bytes",
)
def test_a_wide_table(content):
    assert reading(content).summary["layout"] == "wide"
    assert pairs(content) == {("ann", "Up"): 5, ("ann", "Jaws"): 3, ("bo", "Heat"): 4}


@pytest.mark.parametrize("heading", ["name", "post_id", "movie", "thing"])
def test_the_rows_of_a_wide_table_are_the_items_if_one_says_so(heading):
    content = f"{heading},ann,bo,cy\nUp,5,,\nJaws,3,,2\nHeat,,4,\n"
    expected = {("ann", "Up"): 5, ("ann", "Jaws"): 3, ("cy", "Jaws"): 2, ("bo", "Heat"): 4}
    assert pairs(content, layout="wide", item=heading) == expected


def test_a_pivot_table_with_numbers_for_ids():
    long = pd.DataFrame(
        {"userId": [1, 1, 2, 3], "movieId": [10, 20, 30, 10], "rating": [5, 3, 4, 2]}
    )
    pivot = long.pivot(index="userId", columns="movieId", values="rating")
    expected = {("1", "10"): 5, ("1", "20"): 3, ("2", "30"): 4, ("3", "10"): 2}
    assert pairs(pivot.to_csv()) == expected
    assert read(pivot).r.tolist() == list(expected.values())


def test_zero_is_a_value_in_a_wide_table_with_blanks():
    summary = reading("user,a,b,c\n1,0,,-2\n2,,3,\n").summary
    assert summary["read"]["rows"] == 3
    assert dropped_rows(summary) == {"value not positive": 2}
