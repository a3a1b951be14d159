"""Each row's order or visit, from the file to the workspace."""

import json
import sqlite3
from contextlib import closing

import numpy as np
import pandas as pd
import pytest

import lmf
from lmf.errors import InputError
from lmf.ingest.options import ReadOptions
from lmf.ingest.summary import dropped_rows
from lmf.workspace.database import transaction
from lmf.workspace.loading import load_dataset
from tests.cli.commands import lmf_json
from tests.ingest.files import parquet, question, reading, source, table, text, workbook, zipped

HEADER = ["InvoiceNo", "CustomerID", "StockCode", "Description", "Quantity", "Date"]
ROWS = [
    ["A1", "ann", "tea", "Tea", 2, "2024-01-01"],
    ["A1", "ann", "mug", "Mug", 1, "2024-01-01"],
    ["B2", "bob", "tea", "Tea", 1, "2024-01-02"],
    ["", "bob", "mug", "Mug", 1, "2024-01-02"],
    ["C3", "", "tea", "Tea", 3, "2024-01-03"],
    ["C3", "", "jam", "Jam", 1, "2024-01-03"],
    ["D4", "", "jam", "Jam", -1, "2024-01-04"],
    ["NULL", "", "pot", "Pot", 1, "2024-01-04"],
    ["E5", "", "", "", 1, "2024-01-04"],
]
ORDERS = text([HEADER, *ROWS])
KNOWN = [("", "mug", 1), ("A1", "mug", 1), ("A1", "tea", 2), ("B2", "tea", 1)]
ANONYMOUS = [("C3", "jam", 1), ("C3", "tea", 3), ("D4", "jam", -1)]


def contents(log, rows):
    """(basket, item, worth)"""
    names = np.append(log.basket_ids, "")[rows.basket]
    return sorted(zip(names, log.item_ids[rows.item], rows.worth(), strict=True))


def assert_has_the_orders(log):
    assert (log.basket_column, list(log.basket_ids)) == ("InvoiceNo", ["A1", "B2", "C3", "D4"])
    assert contents(log, log.rows) == KNOWN and contents(log, log.anonymous) == ANONYMOUS
    assert list(log.titles) == ["Jam", "Mug", "Tea"] and set(log.anonymous.user) == {-1}


@pytest.mark.parametrize(
    "content",
    [
        ORDERS,
        text([HEADER, *ROWS[::-1]]),
        parquet(pd.DataFrame(ROWS, columns=HEADER).replace("", None)),
        workbook(orders=[HEADER, *ROWS]),
        zipped({"1.csv": text([HEADER, *ROWS[:5]]), "2.csv": text([HEADER, *ROWS[5:]])}),
    ],
    ids=["csv", "reversed", "parquet", "excel", "parts"],
)
def test_baskets_are_the_same_in_every_format_and_order(content):
    log = reading(content).data.log
    assert_has_the_orders(log)
    assert log.fingerprint == reading(ORDERS).data.log.fingerprint


@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
def test_baskets_come_from_a_query(tmp_path):
    with closing(sqlite3.connect(tmp_path / "shop.db")) as database:
        pd.DataFrame(ROWS, columns=HEADER).to_sql("orders", database, index=False)
    assert_has_the_orders(lmf.read(tmp_path / "shop.db", query="SELECT * FROM orders").log)


def test_the_guess_changes_nothing_else():
    guessed, off = reading(ORDERS), reading(ORDERS, basket="none")
    assert guessed.data.fingerprint == off.data.fingerprint
    assert set(guessed.notices) - set(off.notices) == {
        "Rows with no user are dropped for the home page: 5 of 9, the first on line 6. They still "
        "count in their baskets."
    }
    assert dropped_rows(guessed.summary) == dropped_rows(off.summary) == {"no user": 5}
    assert off.data.log.basket_ids is off.data.log.rows.basket is off.data.log.anonymous is None


@pytest.mark.parametrize(("old", "new"), [("B2", "A1"), ("B2", "B3"), ("tea,Tea,3", "tea,Tea,4")])
def test_the_fingerprint_covers_the_baskets(old, new):
    one, other = (reading(file, basket=0).data for file in (ORDERS, ORDERS.replace(old, new)))
    assert one.fingerprint == other.fingerprint and one.log.fingerprint != other.log.fingerprint


CELLS = {
    "order": lambda n: n // 3,
    "visit": lambda n: n // 6,
    "row": lambda n: n,
    "counter": lambda n: n % 12 // 3 + 1,
    "rare": lambda n: n // 3 if n % 12 < 3 else "",
}


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        *(({name: "order"}, name) for name in ("order_id", "Transaction ID", "거래ID", "visit")),
        ({"order_line_id": "row"}, ""),
        ({"transaction_id": "row"}, ""),
        ({"order_type": "order"}, ""),
        ({"transactionid": "rare"}, ""),
        ({"order_number": "counter"}, ""),
        ({"order_number": "counter", "receipt": "order"}, "receipt"),
        ({"session_id": "visit", "order_id": "order"}, "order_id"),
        ({"order_id": "rare", "session_id": "visit"}, "session_id"),
    ],
)
def test_which_column_is_guessed(columns, expected):
    header, kinds = ",".join(["user", "item", *columns]), columns.values()
    content = table(header, lambda n: [n // 12, n % 17, *(CELLS[kind](n) for kind in kinds)], 120)
    assert reading(content).data.log.basket_column == expected


@pytest.mark.parametrize(
    ("header", "options"),
    [
        ("SessionId,ItemId", {}),
        ("order_id,item", {}),
        ("order_id,item,quantity", {"basket": "order_id"}),
        ("order_id,item,quantity", {"user": "order_id"}),
        ("", {"basket": 0}),
    ],
)
def test_the_basket_may_be_the_user(header, options):
    width = header.count(",") + 1 if header else 3
    log = reading(table(header, lambda n: [n // 4, n % 17, n % 3 + 1][:width]), **options).data.log
    assert len(log.user_ids) == 25 and log.basket_ids.equals(log.user_ids)
    assert (log.rows.basket == log.rows.user).all()


def test_a_chosen_basket_has_no_other_role():
    log = reading(table("", lambda n: (n // 2, n // 4, n % 17)), basket=0).data.log
    assert (len(log.basket_ids), len(log.user_ids), len(log.item_ids)) == (50, 25, 17)
    with pytest.raises(InputError, match="StockCode cannot be both the item and the basket"):
        reading(ORDERS, item="StockCode", basket="StockCode")
    with pytest.raises(InputError, match="StockCode cannot be both the item and the basket"):
        reading(ORDERS, basket="StockCode")


@pytest.mark.parametrize("nobody", ["", "guest"])
def test_rows_with_no_user_are_cleaned_like_the_others(nobody):
    usual = {"event": "purchase", "quantity": 2, "price": 3, "currency": "EUR", "status": "paid"}
    usual |= {"date": "2024-03-02"}
    odd = {
        "kept": {},
        "view": {"event": "view", "quantity": ""},
        "refund": {"event": "refund"},
        "no price": {"price": ""},
        "skip": {"event": "skip"},
        "text": {"quantity": "two"},
        "dollars": {"currency": "USD"},
        "cancelled": {"status": "cancelled"},
        "undated": {"date": ""},
        "stray": {"date": "2099-01-01"},
        "early": {"date": "2024-03-01"},
    }
    rows = [{"user": n // 2, "order_id": n // 2, "item": f"i{n % 7}"} | usual for n in range(50)]
    rows += [{"user": nobody, "order_id": "x", "item": i} | usual | c for i, c in odd.items()]
    options = {"price": "price", "since": "2024-03-02", "guest": nobody or None}
    options |= {"currency": "EUR" if nobody else None}
    log = reading(pd.DataFrame(rows).to_csv(index=False), **options).data.log
    # A purchase weighs 5, and a view 1.
    worths = [("kept", 10), ("no price", 10), ("refund", -10), ("view", 1)]
    assert contents(log, log.anonymous) == [("x", *worth) for worth in worths]
    assert log.anonymous.spend.tolist() == [6, 0, -6, 0] and len(log) == 50


def test_a_sample_of_users_keeps_that_share_of_the_anonymous_baskets():
    content = table("user,order_id,item", lambda n: (n // 2 if n < 40 else "", n // 2, n % 7), 120)
    log = reading(content, sample_users=5).data.log
    assert (len(log.anonymous), len(log.basket_ids)) == (20, 5 + 10)


def test_a_test_file_has_no_baskets():
    log = reading(ORDERS, test=text([HEADER, ["F6", "ann", "pot", "", 1, "2024-02-01"]])).data.log
    assert contents(log, log.rows) == sorted([*KNOWN, ("", "pot", 1)])
    assert contents(log, log.anonymous) == ANONYMOUS


def test_one_long_visit_is_not_taken_for_all_guests():
    def clicks(header, visit):
        usual = [(n // 3, n // 3, n % 7) for n in range(90)]
        return text([header, *usual, *(("bot", visit(n), n % 7) for n in range(500))])

    for header in (["SessionId", "shop", "item"], ["user", "session", "item"]):
        log = reading(clicks(header, lambda _: "b")).data.log
        assert np.bincount(log.rows.basket).max() == 500
    assert question(clicks(header, lambda n: f"b{n // 2}")).field == "guest"


def test_inspect_names_the_baskets(tmp_path):
    (tmp_path / "orders.csv").write_text(ORDERS)
    found = lmf_json("inspect", tmp_path / "orders.csv")
    assert found["basket"] == "InvoiceNo"
    assert found["baskets"] == {"count": 4, "rows_without_user": 3}
    assert lmf_json("inspect", tmp_path / "orders.csv", "--basket", "none")["baskets"] is None


def add(workspace, sample=None, **options):
    files = {"data": source(ORDERS)}
    name, found = sample or "orders", reading(ORDERS, **options)
    return workspace.datasets.add(name, found, ReadOptions(**options), files, sample)


@pytest.mark.parametrize("time", [None, "none"])
def test_baskets_are_stored_and_repaired(workspace, time):
    datasets, bare = workspace.datasets, add(workspace, time=time, basket="none")
    stored = add(workspace, time=time)
    assert bare.id == reading(ORDERS, time=time).data.fingerprint != stored.id
    assert add(workspace, time=time).id == stored.id
    assert datasets.load(bare.id).log.basket_ids is None
    for lost in ("nothing", "event-anonymous*", "event*"):
        for path in list(datasets.folder(stored.id).glob(lost)):
            path.unlink()
        assert_has_the_orders(log := datasets.load(stored.id).log)
        assert log.fingerprint == reading(ORDERS, time=time).data.log.fingerprint


def test_data_of_an_earlier_release_gains_no_baskets_by_itself(workspace):
    content = table("user,order_id,item,time", lambda n: (n // 6, n // 3, n % 17, 10**9 + n))
    study = load_dataset(workspace, {"data": source(content)}, ReadOptions(basket="none"))
    summary = {key: one for key, one in study.dataset.summary.items() if key != "baskets"}
    with transaction(workspace.datasets._database) as connection:
        connection.execute("UPDATE datasets SET options = '{}', summary = ?", [json.dumps(summary)])
    old = workspace.datasets.get(study.dataset.id)
    (workspace.datasets.folder(old.id) / "events.parquet").unlink()
    assert workspace.datasets.load(old.id).log.basket_ids is None
    assert load_dataset(workspace, {"data": source(content)}, old.options).dataset.id == old.id


def test_a_sample_that_gained_baskets_keeps_its_earlier_self_apart(workspace):
    old = workspace.datasets.add(
        "Groceries", reading(ORDERS, basket="none"), ReadOptions(), {}, "Groceries"
    )
    new = add(workspace, "Groceries")
    assert workspace.datasets.names() == {old.id: "Groceries (earlier)", new.id: "Groceries"}
