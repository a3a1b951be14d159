"""Allow lists and block lists."""

import pandas as pd
import pyarrow as pa
import pytest

from lmf.ingest.item_lists import KnownItems, read_rules
from tests.ingest.files import source

TITLES = ["Bananas", "Yogurt", "Yogurt not multi-packs", "Jam", "Jam, plum"]
KNOWN = KnownItems(pd.Index(["0012", "0345", "12", "678", "9"]), TITLES)


def blocked(given):
    rules, notices = read_rules(KNOWN, None, source(given) if isinstance(given, str) else given)
    return list(KNOWN.item_ids[~rules.allows(KNOWN.item_ids)]), " ".join(notices)


@pytest.mark.parametrize(
    ("content", "ids"),
    [
        ("title\nBananas\nYogurt not multi-packs\n", ["0012", "12"]),
        ("Bananas\nYogurt with honey\n", ["0012"]),
        ("Bananas\nJam, plum\n", ["0012", "9"]),
        ("678 sold out\n9 too old\n", ["678", "9"]),
    ],
)
def test_a_piece_of_a_title_names_no_other_item(content, ids):
    assert blocked(content)[0] == ids


@pytest.mark.parametrize(
    "given", ["id\n345\n12\n09\n", [345, 12, "09"], pa.table({"sku": ["345", "12", "09"]})]
)
def test_ids_that_differ_only_in_leading_zeros(given):
    ids, notices = blocked(given)
    assert ids == ["0345", "12", "9"] and "zeros are taken as that item: 2" in notices


@pytest.mark.parametrize(
    ("column", "yes", "no"),
    [
        ("In stock?", 1, 0),
        ("inventory", 14, -2),
        ("Sold out", "no", "yes"),
        ("x", "ok", "sold out"),
    ],
)
def test_an_allow_list_leaves_out_what_is_not_in_stock(column, yes, no):
    content = source(f"SKU,{column}\n0012,{yes}\n0345,{no}\n678,{yes}\n")
    rules, notices = read_rules(KNOWN, content, None)
    assert rules.only == ("0012", "678") and f"{column} marks as not available" in notices[0]
    assert len(read_rules(KNOWN, None, content)[0].exclude) == 3


def test_any_other_column_of_yes_and_no_is_named():
    rules, notices = read_rules(KNOWN, source("SKU,Lager\n0012,1\n0345,0\n"), None)
    assert len(rules.only) == 2 and "Lager of the allow list is not used" in notices[0]
