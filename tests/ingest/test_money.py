import pytest

from lmf import read
from lmf.errors import InputError
from tests.ingest.files import reading


def spend(content, **options):
    return reading(content, **options).data.to_frame().set_index("item")["revenue"].to_dict()


def test_a_price_is_multiplied_by_the_quantity_and_a_return_nets_off():
    content = "user,item,quantity,price\nu,a,3,2.50\nu,a,-1,2.50\nu,b,2,$10\n"
    assert spend(content, price="price") == {"a": 5, "b": 20}


@pytest.mark.parametrize("total", ["2.5", "-2.5"])
def test_a_return_is_negative_once_whatever_the_sign_of_its_total(total):
    content = f"user,item,quantity,total\nu,a,3,7.5\nu,a,-1,{total}\n"
    assert spend(content, revenue="total") == {"a": 5}


def test_only_purchases_are_money_where_there_are_event_types():
    content = "user,item,event,price\nu,a,view,9\nu,a,purchase,9\nu,b,cart,4\nu,c,view,\n"
    assert spend(content, price="price") == {"a": 9, "b": 0, "c": 0}


def test_a_blank_price_is_told_and_a_word_is_refused():
    content = "user,item,price\nu,a,2\nu,b,\n"
    assert "blank price count as a revenue of 0: 1" in reading(content, price="price").notices[0]
    with pytest.raises(InputError, match="price on line 4 is free, which is not a number"):
        reading(content + "u,c,free\n", price="price")


def test_a_price_is_never_taken_for_the_value_as_well():
    assert spend("user,item,x\nu,a,2\nu,b,3\n", price="x") == {"a": 2, "b": 3}


def test_the_groceries_sample_has_spend_segments_and_baskets():
    data = read("sample:groceries")
    assert (data.n_users, data.n_items, len(data.log)) == (617, 2005, 322_123)
    assert data.spend.sum() > 0 and len(set(data.segments)) == 4
    assert len(data.log.basket_ids) == 38_282  # As in the source, where 23 share a time.
