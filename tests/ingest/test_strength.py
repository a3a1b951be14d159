"""From rows to r: repeats, events, the half-life, filters, and the second files."""

import numpy as np
import pytest

from lmf import split
from lmf.api.data import read_held_out
from lmf.data.notices import split_notices
from lmf.errors import InputError
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import read_source
from lmf.ingest.samples import SAMPLES
from lmf.ingest.summary import dropped_rows
from tests.ingest.files import pairs, reading, text


def test_counts_add_up_and_returns_net_off():
    content = "user,item,quantity\n1,a,2\n1,a,3\n1,b,4\n1,b,-1\n2,a,2\n2,a,-2\n2,c,1\n,c,1\n"
    found = reading(content)
    assert pairs(content) == {("1", "a"): 5, ("1", "b"): 3, ("2", "c"): 1}
    assert found.summary["read"] == {"rows": 7, "users": 2, "items": 3, "pairs": 4}
    assert found.summary["kept"] == {"users": 2, "items": 3, "pairs": 3}
    assert dropped_rows(found.summary) == {"no user": 1, "value not positive": 1}
    assert [step["left"] for step in found.summary["funnel"]["steps"]] == [7, 4, 3]
    assert pairs(content, value="none")["2", "a"] == 2


def test_a_full_refund_leaves_no_rounding_behind():
    assert pairs("user,item,amount\n1,a,0.1\n1,a,0.2\n1,a,-0.3\n1,b,1\n") == {("1", "b"): 1}


def test_the_latest_rating_stands():
    content = "user,item,rating,date\n1,a,2,2024-03-01\n1,a,5,2024-01-01\n"
    assert pairs(content) == {("1", "a"): 2}
    assert pairs(content, time="none") == {("1", "a"): 5}
    assert pairs(content, value_kind="count") == {("1", "a"): 7}


@pytest.mark.parametrize(
    ("values", "kind"),
    [
        ([1, 3, 4, 4, 5], "rating"),
        ([0.5, 3.5, 4], "rating"),
        ([-9.5, 0.25, 8.1], "rating"),
        ([1, 1, 1, 2, 3], "count"),
        ([1, 40, 700], "count"),
        ([0.25, 19.99, 7], "amount"),
    ],
)
def test_the_kind_of_an_unnamed_value(values, kind):
    assert reading(text([["u1", f"i{n}", v] for n, v in enumerate(values)])).data.kind == kind


def test_ratings_of_zero_can_mean_seen():
    content = "user,item,rating\n1,a,0\n1,b,2\n1,c,9\n"
    assert "--low-ratings seen" in reading(content).notices[0]
    assert reading(content).data.r.tolist() == [2, 9]
    data = reading(content, low_ratings="seen").data
    assert data.r.tolist() == [2, 2, 9]
    np.testing.assert_array_equal(data.rating, [np.nan, 2, 9])


def test_a_scale_below_zero_can_be_shifted():
    content = "user,item,rating\n1,a,-10\n1,b,0\n1,c,7.5\n"
    assert "--low-ratings shift" in reading(content).notices[0]
    data = reading(content, low_ratings="shift").data
    assert (data.r.tolist(), data.rating.tolist()) == ([1, 11, 18.5], [-10, 0, 7.5])


def test_events_are_weighed():
    content = "user,item,event\n1,a,view\n1,a,Cart\n1,a,purchase\n1,b,view\n2,a,remove_from_cart\n"
    assert pairs(content) == {("1", "a"): 9, ("1", "b"): 1}
    assert pairs(content, event_weights={"view": 0, "CART": 0.5}) == {("1", "a"): 5.5}
    with pytest.raises(InputError, match="no event veiw"):
        reading(content, event_weights={"veiw": 2})


def test_an_event_multiplies_its_quantity():
    rows = "1,a,view,\n1,a,purchase,3\n1,a,return,1\n1,b,purchase,2\n1,b,return,-1\n"
    assert pairs("user,item,event,quantity\n" + rows) == {("1", "a"): 11, ("1", "b"): 5}


def test_fading_is_the_same_to_the_last_bit_on_any_processor():
    rows = [f"u{day % 5},i{day},{1_700_000_000 - 86_400 * day}" for day in range(200)]
    data = reading("\n".join(["user,item,timestamp", *rows]), half_life=17).data
    assert sorted(data.r, reverse=True) == [0.5 ** (day / 17) for day in range(200)]


def test_the_half_life_fades_r_and_leaves_the_rating():
    rows = "1,a,4,2024-01-01\n1,b,4,2024-01-11\n2,a,4,2024-01-21\n2,a,4,2024-01-01\n"
    data = reading("user,item,rating,date\n" + rows, half_life=10).data
    assert (data.r.tolist(), data.rating.tolist()) == ([1, 2, 4], [4, 4, 4])
    data = reading("user,item,plays,date\n" + rows, half_life=10).data
    assert (data.r.tolist(), data.rating.tolist()) == ([1, 2, 5], [4, 4, 8])
    assert reading("user,item,plays,date\n" + rows, half_life=1e-300).data.r.min() > 0


def test_filters():
    rows = "1,a,5,2024-01-01\n1,b,4,2024-01-02\n2,a,3,2024-01-02 23:59\n2,b,2,2024-01-03\n"
    content = "user,item,rating,date\n" + rows + "3,b,1,2024-01-04\n3,c,1,2024-01-04\n"
    assert list(pairs(content, min_rating=4).values()) == [5, 4]
    assert list(pairs(content, since="2024-01-02", until="2024-01-02").values()) == [4, 3]
    # Dropping c leaves user 3 with one item, so they go too.
    summary = reading(content, min_per_user=2, min_per_item=2).summary
    assert dropped_rows(summary) == {"user has too few items": 1, "item has too few users": 1}
    with pytest.raises(InputError, match=r"No interactions are left.*too few items \(6"):
        reading(content, min_per_user=3)
    with pytest.raises(InputError, match="A half-life needs a time column"):
        reading(content, half_life=1, time="none")


def test_a_sample_of_users_follows_its_seed_and_not_the_order_of_rows():
    rows = [[f"u{n}", item] for n in range(50) for item in ("i1", "i2")]
    first = pairs(text(rows), sample_users=10)
    assert len(first) == 20
    assert pairs(text(rows[::-1]), sample_users=10) == first
    assert pairs(text(rows), sample_users=10, sample_seed=1) != first


def test_a_test_file_joins_the_training_rows():
    found = reading("user,item\nu1,a\nu2,b\n", test="item;user\nb;u1\na;u3\nz;u2\na;u1\n")
    frame = found.data.to_frame()[found.data.given_test]
    assert frame[["user", "item"]].to_numpy().tolist() == [["u1", "b"], ["u2", "z"], ["u3", "a"]]
    assert dropped_rows(found.summary["test"]) == {"also in the training file": 1}
    notices = " ".join(split_notices(split(found.data)))
    assert "33% of test users are cold" in notices
    assert "33% of test pairs have an item that is not in training" in notices


def test_test_rows_change_nothing_about_training():
    train = "user,item,score,date\n1,a,4,31/01/2024\n1,b,-2,21/01/2024\n2,a,3,31/01/2024\n"
    test = "user,item,score,date\n1,c,-9,01/02/2030\n1,d,500,01/02/2030\n2,b,1,01/02/2030\n"
    options = {"half_life": 10, "min_per_user": 2, "low_ratings": "shift"}
    both = reading(train, test=test, **options)
    assert both.data.r[~both.data.given_test].tolist() == [7, 0.5]
    assert dropped_rows(both.summary["test"]) == {"value not positive": 1, "user filtered out": 1}
    assert both.summary["test"]["chosen"]["date_order"] == "day-first"


def test_a_test_file_may_lack_the_value_or_the_header():
    train = "user,item,rating\n1,a,4\n"
    assert pairs(train, test="user,item\n1,b\n", value="rating") == {("1", "a"): 4, ("1", "b"): 1}
    assert pairs(train, test="1,b,2\n1,c,3\n", user="user")["1", "b"] == 2
    with pytest.raises(InputError, match="In the test file: The file is empty"):
        reading(train, test="")


@pytest.mark.filterwarnings("ignore::lmf.DataWarning")
def test_test_rows_alone(tmp_path):
    (path := tmp_path / "test.csv").write_text("user,item,relevance\n1,a,1\n1,b,0\n")
    data = read_held_out(path, ReadOptions())
    assert (data.item_ids.tolist(), data.given_test.tolist()) == (["a"], [True])


@pytest.mark.parametrize(
    "items",
    [
        'movieId,title,genres\n1,"Up, Up",Comedy|Drama\n2,Heat,(no genres listed)\n9,Other,War\n',
        "1::Up, Up::Comedy|Drama\n2::Heat::\n",
        "url\tname\tid\tgenre\nhttp://a\tUp, Up\t1\tComedy, Drama\nhttp://b\tHeat\t2\t\n",
        '[{"id": 1, "title": "Up, Up", "genres": ["Comedy", "Drama"]}, {"id": 2, "title": "Heat"}]',
    ],
)
def test_titles_and_genres_from_a_second_file(items):
    found = reading("user,item\na,1\na,2\nb,3\n", items=items)
    assert found.data.titles.tolist() == ["Up, Up", "Heat", ""]
    assert found.data.genres.tolist() == ["Comedy|Drama", "", ""]
    assert "covers only 2 of the 3 items" in found.notices[0]


def test_an_items_file_about_other_items_is_refused():
    with pytest.raises(InputError, match="In the items file: No column holds the ids"):
        reading("user,item\na,1\n", items="id,title\n5,Up\n")


def test_the_commonest_title_in_the_log_stands():
    content = "user,sku,description\n1,a,damaged\n2,a,Mug\n3,a,Mug\n3,b,\n"
    assert reading(content).data.item_labels.tolist() == ["Mug", "b"]


def test_most_users_having_one_item_is_noticed():
    notices = reading("user,item\n1,a\n2,a\n3,a\n3,b\n").notices
    assert "67% of users have only one item" in notices[0]


@pytest.mark.parametrize(
    ("name", "kind"), [("Movies", "rating"), ("Music", "count"), ("Shop", "none")]
)
def test_the_samples_read_cleanly(name, kind):
    sample = SAMPLES[name]
    found = read_source(sample.source, items=sample.items)
    assert (found.data.kind, dropped_rows(found.summary), found.notices) == (kind, {}, [])
    assert (found.data.titles != "").mean() > 0.99
    assert sample.synthetic or len(found.data) == 100_004


@pytest.mark.parametrize(
    "options",
    [
        {"half_life": 0},
        {"half_life": float("nan")},
        {"min_per_user": -1},
        {"layout": "tall"},
        {"since": "yesterday"},
        {"since": "2024-02-01", "until": "2024-01-01"},
        {"delimiter": "ab"},
        {"event_weights": {"view": float("inf")}},
    ],
)
def test_bad_options_are_refused(options):
    with pytest.raises(InputError, match=r"must be|ends"):
        ReadOptions(**options)
