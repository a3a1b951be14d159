"""Sales, refunds, cancelled orders, currencies, guests and totals, as shops export them."""

import json

import pandas as pd
import pyarrow as pa
import pytest

from lmf.errors import InputError
from lmf.ingest.notices import SENTENCES
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import as_first_read, read_source
from lmf.ingest.summary import dropped_rows, notices_of, understood
from tests.ingest.files import pairs, question, reading, source, table, text


def till(sale, refund="Refund", column="Event Type"):
    rows = [("u", "a", sale, 10)] * 3 + [("u", "a", refund, 10), ("v", "b", sale, 4)]
    return text([("user", "item", column, "total"), *rows])


@pytest.mark.parametrize("column", ["Event Type", "Transaction Type"])
@pytest.mark.parametrize("sale", ["Payment", "Ring-up", "purchase", ""])
def test_a_refund_takes_back_one_sale_of_any_name(sale, column):
    found = reading(till(sale, column=column), revenue="total").data
    assert found.r.tolist() == [10, 5] and found.spend.tolist() == [20, 4]


def test_a_refund_follows_the_weight_that_a_sale_is_given():
    found = reading(till("Ring-up"), revenue="total", event_weights={"ring-up": 2}).data
    assert found.r.tolist() == [4, 2] and found.spend.tolist() == [20, 4]


def test_money_follows_the_weights_where_no_event_is_known_as_a_sale():
    content = "user,item,event,price\nu,a,view,9\nu,b,zoom,7\nu,c,conversion,5\n"
    with pytest.raises(InputError, match=r"None of the events .*--event-weight"):
        reading(content, price="price")
    found = reading(content, price="price", event_weights={"conversion": 5})
    assert found.data.spend.tolist() == [0, 0, 5]
    assert "weights are guesses: zoom (1)" in found.notices[0]


def test_a_refund_that_only_its_money_marks_takes_back_a_sale():
    content = "user,item,total\nu,a,5\nu,a,-5\nu,b,4\nu,b,4\nu,b,-4\n"
    assert pairs(content, revenue="total") == {("u", "b"): 1}


def test_currencies_that_are_numbered_are_not_added_either():
    content = "user,item,price,currency_id\nu,a,5,840\nu,b,4,978\n"
    assert question(content, price="price").choices == ["840", "978"]
    assert reading(content, price="price", currency="978").data.spend.tolist() == [4]


def test_money_that_is_not_positive_is_refused():
    with pytest.raises(InputError, match=r"column total adds up to -7\.00"):
        reading("user,item,total\nu,a,-3\nu,b,-4\n", revenue="total", value="none")


@pytest.mark.parametrize(
    ("column", "kept", "cancelled"),
    [
        ("status", "delivered", "cancelled"),
        ("Financial Status", "partially_refunded", "refunded"),
        ("status", "paid", "Refund"),
        ("stage", "done", "Order Canceled"),
        ("주문상태", "배송완료", "취소완료"),
        ("is_cancelled", "false", "true"),
        ("cancelled_at", "", "2024-01-05"),
    ],
)
def test_a_cancelled_order_neither_counts_nor_takes_another_back(column, kept, cancelled):
    states = [kept, cancelled, kept, kept, cancelled]
    rows = [("u", item, "2024-01-01", 10, s) for item, s in zip("aabbc", states, strict=True)]
    content = text([("user", "item", "date", "price", column), *rows])
    found = reading(content, price="price")
    assert found.data.spend.tolist() == [10, 20]
    assert dropped_rows(found.summary) == {"order was cancelled": 2}
    assert reading(content, price="price", status="none").data.spend.tolist() == [20, 20, 10]


def test_a_status_may_be_the_event_and_a_test_file_loses_its_cancelled_orders_too():
    content = "user,item,price,status\nu,a,3,shipped\nu,a,3,cancelled\nu,b,4,paid\n"
    assert reading(content, price="price", event="status").data.spend.tolist() == [3, 4]
    test = "user,item,price,status\nu,c,3,cancelled\nu,d,4,paid\n"
    assert reading(content, test=test).data.item_ids.tolist() == ["a", "b", "d"]


@pytest.mark.parametrize("first", ["paid", "refunded"])
def test_an_order_with_a_negative_row_of_its_own_is_taken_back_once(first):
    rows = f"u,a,1,5,{first}\nu,a,-1,5,refunded\nu,a,1,5,paid\nu,b,1,2,paid\n"
    found = reading(f"user,item,quantity,price,status\n{rows}", price="price").data
    assert found.r.tolist() == [1, 1] and found.spend.tolist() == [5, 2]


def test_loans_that_were_mostly_returned_are_asked_about():
    content = table("user,item,status", lambda n: (n % 20, n % 7, "returned" if n else "on loan"))
    assert question(content).choices == ["status", "none"]


@pytest.mark.parametrize(
    ("header", "cells", "shown"),
    [
        ("price", ["R$ 5", "R$ 1.234,50"], "R$1,239.50"),
        ("price", ["27.65 USD", "USD 2"], "29.65 USD"),
        ("price", ["£3", "-£1", "4"], "£6.00"),
        ("price", ["3,5 zł", "1 zł"], "4.50 zł"),
        ("price (€)", ["3", "4"], "€7.00"),
        ("price_chf", ["3", "4"], "7.00 CHF"),
    ],
)
def test_one_currency_is_read_and_shown(header, cells, shown):
    content = text([("user", "item", header), *(("u", n, cell) for n, cell in enumerate(cells))])
    assert understood(reading(content, price=header).summary)["Money"][0].startswith(shown + " ")


@pytest.mark.parametrize(
    "content",
    [
        'user,item,amount\nu,a,$2.50\nu,b,"¥8,100"\nv,a,3 USD\n',
        "user,item,amount,unit\nu,a,2.50,usd\nu,b,8100,JPY\nv,a,3,USD\n",
    ],
)
@pytest.mark.parametrize("options", [{"revenue": "amount"}, {}])
def test_several_currencies_are_never_added(content, options):
    assert sorted(question(content, **options).choices) == ["JPY", "USD"]
    assert pairs(content, currency="usd", **options) == {("u", "a"): 2.5, ("v", "a"): 3}
    with pytest.raises(InputError, match="No row is in the currency EUR"):
        reading(content, currency="EUR", **options)


def test_a_test_file_in_another_currency_is_refused():
    with pytest.raises(InputError, match="test file: No row is in the currency"):
        reading("user,item,price\nu,a,$2\n", test="user,item,price\nu,b,€2\n", price="price")


def with_guests(name):
    return table("user,item", lambda n: (name if n < 40 else f"c{n % 20}", n % 7))


@pytest.mark.parametrize("name", ["(not set)", "Guest", "NULL"])
def test_a_placeholder_for_all_guests_is_dropped(name):
    found = reading(with_guests(name), test=f"user,item\n{name},x\nc1,y\n")
    assert found.data.n_users == 20 and dropped_rows(found.summary) == {"user is a guest": 40}
    assert reading(with_guests(name), guest="none").data.n_users == 21


@pytest.mark.parametrize("name", ["0", "Laufkunde"])
def test_any_other_user_with_a_large_share_is_asked_about(name):
    asked = question(with_guests(name))
    assert asked.choices == [name, "none"] and "40% of the rows" in asked.question
    assert reading(with_guests(name), guest=name).data.n_users == 20


def test_rows_with_no_user_are_counted_by_day():
    content = table(
        "user,item,date", lambda n: (["", "guest", n, n][n % 4], n % 7, f"2024-01-0{1 + (n > 5)}")
    )
    assert reading(content).summary["no_user_by_day"] == {
        "2024-01-01": [4, 6],
        "2024-01-02": [46, 94],
    }


def test_a_column_of_dashes_is_no_user_and_a_kind_is_no_item():
    def row(n):
        return f"Student {n % 20}", "-", f"Handout {n % 13}", ["Page", "Quiz"][n % 13 > 5], "viewed"

    content = table("User full name,Affected user,Event context,Component,Event name", row)
    assert "Event context" in question(content).choices
    data = reading(content, item="Event context").data
    assert (data.n_users, data.n_items) == (20, 13)
    assert question(table("user_id,item_id,ip", lambda n: ("-", n % 7, n % 9))).field == "user"


def test_a_title_belongs_to_one_item():
    content = table(
        "user,SKU,Item,Price Point Name", lambda n: (n % 20, n % 7, f"Jar {n % 7}", "Regular")
    )
    assert reading(content).data.titles.tolist() == [f"Jar {n}" for n in range(7)]


@pytest.mark.parametrize("name", ["All", "Итого"])
def test_totals_are_known_by_their_sums(name):
    grid = pd.DataFrame(
        [[1, 0, 2, 0], [0, 3, 1, 1], [4, 0, 0, 1], [1, 1, 0, 0]], [*"wxyz"], [*"abcd"]
    )
    expected = {pair: r for pair, r in grid.stack().items() if r}
    grid[name] = grid.sum(axis=1)
    grid.loc[name] = grid.sum()
    assert pairs(grid.to_csv(index_label="user")) == expected


def test_cells_with_equally_many_ids_may_be_lists():
    content = table("user,day,item", lambda n: (n, "2024-01-01", f"A{n % 17} A{n % 13} A{n % 11}"))
    assert question(content).choices == ["lists", "long"]


def test_the_summary_says_what_was_understood():
    content = (
        "user,item,event,price,date\nu,a,view,$9,2024-01-01 08:30\nu,a,purchase,$9,2024-01-02\n"
        "u,a,remove,$9,2024-01-03\nu,b,refund,$2,2024-01-04\nv,a,purchase,$9,2024-01-05\n"
    )
    assert understood(reading(content, price="price").summary) == {
        "Period": ["2024-01-01 08:30 to 2024-01-05 (UTC)"],
        "Money": ["$16.00 in total, after refunds"],
        "Events": [
            "purchase: 2 rows, weight 5, adds money",
            "refund: 1 row, weight -5, subtracts money",
            "remove: 1 row, dropped",
            "view: 1 row, weight 1",
        ],
        "Largest user": ["u, with 75.0% of the rows"],
    }


def test_a_stored_notice_is_worded_when_it_is_shown(monkeypatch):
    stored = json.dumps(reading(with_guests("Guest")).summary)
    monkeypatch.setitem(SENTENCES, "guests", "{count} rows of {names} are gone.")
    assert notices_of(json.loads(stored)) == ["40 rows of Guest are gone (--guest none)."]


def test_a_reading_from_before_the_checks_is_repeated_without_them():
    def row(n):
        return "0" if n < 40 else n, n % 7, f"{1 + n % 28}.01.24", "cancelled" if n % 9 else "paid"

    content = table("user,item,date,status", row)
    stored = reading(content, guest="none", status="none")
    for key in ("guests", "status"):
        del stored.summary["chosen"][key]
    again = read_source(source(content), as_first_read(ReadOptions(), stored.summary))
    assert again.data.log.fingerprint == stored.data.log.fingerprint


class Stream:
    """Offers Arrow's stream interface and nothing else."""

    def __init__(self, **columns):
        self.__arrow_c_stream__ = pa.table(columns).__arrow_c_stream__


def test_anything_with_an_arrow_stream_is_read():
    items = pa.array(["a", "b", "a"], pa.string_view())
    found = read_source(Stream(user=[2**53 + 1, None, 2**53], item=items)).data
    assert found.user_ids.tolist() == [str(2**53), str(2**53 + 1)]
