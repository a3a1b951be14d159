import json
import re

import pytest

from lmf.errors import InputError
from lmf.ingest.lists import read_lists
from lmf.study.imports import lists_spec
from lmf.study.runs import SAW_VALIDATION
from tests.ingest.files import parquet, source, text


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


def ordered(content):
    """{user: items, best first}"""
    frame = read_lists(source(content))
    frame = frame.sort_values("rank") if "rank" in frame else frame.sort_values("score")[::-1]
    return frame.groupby("user")["item"].agg(list).to_dict()


LISTS = {"1": ["13", "11", "12"], "2": ["14", "16"]}
SCORED = {
    user: [{"item": int(item), "rating": 0.9 - n / 10} for n, item in enumerate(items)][::-1]
    for user, items in LISTS.items()
}


@pytest.mark.parametrize(
    "content",
    [
        "\n".join(json.dumps({"user": user, "recs": recs}) for user, recs in SCORED.items()),
        json.dumps(LISTS),
        json.dumps(SCORED),
        '{"1": [[11, 0.5], [13, 0.9], [12, 0.1]], "2": [[14, 0.9], [16, 0.5]]}',
        '[{"user": 1, "items": [11, 13, 12], "scores": [2, 3, 1]}, '
        '{"user": 2, "items": [14, 16], "scores": [3, 2]}]',
        parquet({"user": list(SCORED), "recommendations": list(SCORED.values())}),
        parquet({"user": list(LISTS), "top": list(LISTS.values())}),
        'user_id,item_id\n1,"[13, 11, 12]"\n2,"[14, 16]"\n3,[]\n',
        "user,recs\n1,\"['13', '11', '12']\"\n2,\"['14', '16']\"\n",
        "user,recs\n1,[13 11 12]\n2,[14 16]\n",
        "customer_id,prediction\n1,13 11 12\n2,14 16\n",
        "user,items,day\n1,13|11|12,2024-01-01\n2,14|16,2024-01-01\n",
        'user,recs\n1,"[(11, 0.5), (13, 0.9), (12, 0.1)]"\n2,"[(14, 0.9), (16, 0.5)]"\n',
        "1\t[11:0.5,13:0.9,12:0.1]\n2\t[14:0.9,16:0.5]\n",
        text([("user", "recs"), *((user, json.dumps(recs)) for user, recs in SCORED.items())]),
        text([("user", "recs"), *SCORED.items()]),
        "user_id,rec_1,rec_2,rec_3\n1,13,11,12\n2,14,16,\n",
        "user,score_1,item_1,score_2,item_2,item_3\n1,0.9,13,0.5,11,12\n2,0.9,14,0.5,16,NaN\n",
        "user,rank2,rank1,rank3\n1,11,13,12\n2,16,14,\n",
        ",0,1,2\n1,13,11,12.0\n2,14,16,\n",
        "1,13,11,12\n2,14,16\n",
        "rec_3,rec_2,rec_1,user\n12,11,13,1\n,16,14,2\n",
        "user,item,distance\n1,11,.5\n1,13,.1\n1,12,.9\n2,14,1\n2,16,2\n",
        "user,item,distance_score\n1,11,.5\n1,13,.1\n1,12,.9\n2,14,1\n2,16,2\n",
        "user,item,rank,score\n1,11,1,.5\n1,13,1,.9\n1,12,2,.99\n2,14,1,2\n2,16,1,1\n",
    ],
    ids=range(25),
)
def test_lists_as_other_systems_write_them(content):
    assert ordered(content) == LISTS


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("user,item,rank,Algorithm\nu,b,1,KNN\nu,a,1,ALS\n", r"Algorithm \(ALS, KNN\)"),
        ("user,item,rank,slot\nu,b,1,x\nu,a,2,x\nu,c,1,y\nu,d,2,y\n", "each value of slot"),
        ("user,item,score,model\nu,b,.9,x\nu,a,.8,y\n", "each value of model"),
        ("user,item,score,which\nu,b,.9,x\nu,a,.8,x\nu,a,.7,y\nu,b,.6,y\n", "value of which"),
        ("user,page,items\nu,home,1|2|3\nu,cart,4|5\n", "each value of page"),
        ("u Q0 b 1 0.9 one\nu Q0 a 1 0.8 two\nu Q0 c 2 0.7 two\n", "each value of column 5"),
        ("user,item,l2\nu,a,0.1\nu,b,0.9\n", "distances or scores"),
        ("1,11,12\n2,14,15\n", "a score or a second item"),
    ],
)
def test_lists_that_would_be_misread_are_refused(content, cause):
    with pytest.raises(InputError, match=cause):
        read_lists(source(content))


@pytest.mark.parametrize(
    ("content", "notice"),
    [
        ("user,item,rank,title\nu,a,1,A\nu,b,2,B\nu,c,2,C\n", "same rank .* arbitrary order: 1"),
        ("user,item,rank,model\nu,a,1,x\nv,a,1,y\n", r"every model \(x, y\) .* one system"),
        ("user,item,score\nu,a,1\nu,b,2\nu,c,3\nu,d,4\n", "rename the column to distance"),
    ],
)
def test_a_doubt_about_the_lists_stays_with_their_run(content, notice, study):
    lists = read_lists(source(content))
    spec = lists_spec(study.id, lists, SAW_VALIDATION)
    study.store.save_lists(spec, lists)
    assert re.search(notice, " ".join(study.lists(spec).attrs["notices"]))
