import pytest

from lmf.errors import InputError
from lmf.ingest.lists import read_lists
from tests.ingest.files import parquet, source


@pytest.mark.parametrize(
    ("content", "kind", "values"),
    [
        ("user,item,rank\n007,b,2\n007,a,1\n007,b,3\n", "rank", [2, 1, 3]),
        ("score;item_id;user_id\n0,5;b;007\n-1;a;007\n0;b;007\n\n", "score", [0.5, -1, 0]),
        ("user,item,score,rank\n007,b,0.9,1\n007,a,0.8,2\n007,b,0.7,3\n", "rank", [1, 2, 3]),
        ("user,recommendation,prediction\n007,b,3\n007,a,2\n007,b,1\n", "score", [3, 2, 1]),
        ("007,b,1\n007,a,2\n007,b,3\n", "rank", [1, 2, 3]),
        ("007,b,0.9\n007,a,0.8\n007,b,0.1\n", "score", [0.9, 0.8, 0.1]),
        ("007,b,90\n007,a,80\n007,b,10\n", "score", [90, 80, 10]),
        ("007 Q0 b 1 0.9 run\n007 Q0 a 2 0.8 run\n007 Q0 b 3 0.7 run\n", "rank", [1, 2, 3]),
        (parquet({"user": ["007"] * 3, "item": list("bab"), "rank": [0, 1, 2]}), "rank", [0, 1, 2]),
    ],
    ids=range(9),
)
def test_lists_keep_their_order_and_repeats(content, kind, values):
    frame = read_lists(source(content))
    assert frame.to_dict("list") == {"user": ["007"] * 3, "item": list("bab"), kind: values}
    assert frame[kind].dtype == "float64"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("user,item\n1,a\n", "missing: a rank or a score"),
        ("user,rank\n1,1\n", "missing: the user or the item"),
        ("user,item,rank\n", "no rows"),
        ("user,item,rank\n1,a,1\n1,b,first\n", "rank on line 3 is first"),
        ("user,item,score\n1,a,1\n\n1,b,NaN\n", "score on line 4 is NaN"),
        ("user,item,rank\n1,a,1\n,b,2\n", "user is blank on line 3"),
        ("user,item,rank\n1,a,1\n1,b,2,3\n", "more cells than columns on line 3"),
        ("1,a,3\n1,b,2\n1,c,1\n", "ranks or scores"),
    ],
)
def test_malformed_lists_name_the_cause(content, cause):
    with pytest.raises(InputError, match=cause):
        read_lists(source(content))
