from dataclasses import replace
from math import log2

import numpy as np
import pytest
from scipy.special import expit

from lmf.errors import InputError
from lmf.lessons import LESSONS, experiments
from lmf.lessons.examples import judge_letters
from lmf.lessons.pitfalls import EXPERIMENTS
from lmf.metrics.accuracy import hit_rate
from lmf.metrics.scoring import Scoring


def worked(name, **address):
    lesson = LESSONS[name]
    return lesson.work(lesson.read({field: str(text) for field, text in address.items()}))


@pytest.mark.parametrize(
    ("name", "address", "expected"),
    [
        ("precision", {}, {"precision": 3 / 5, "recall": 3 / 4}),
        ("precision", {"k": 8}, {"precision": 4 / 8, "recall": 1}),
        ("precision", {"liked": ""}, {"precision": None, "recall": None}),
        ("ndcg", {}, {"dcg": 1.1309, "idcg": 2.1309, "ndcg": 0.5307}),
        ("ndcg", {"gain": "linear"}, {"ndcg": 0.3700}),
        ("ndcg", {"gain": "exponential"}, {"ndcg": 0.2547}),
        ("hr", {}, {"hr": 3 / 4, "arhr": 3 / 4, "arhr_preference": (1 + 1 / 2 + 1 / 3) / 4}),
        ("hr", {"positions": 2468, "k": 6}, {"hr": 3 / 4, "arhr": (1 / 2 + 1 / 4 + 1 / 6) / 4}),
        ("chr", {}, {"chr": 3 / 4, "rhr": 4 / 6}),
        ("chr", {"threshold": 2}, {"chr": 4 / 5}),
        ("chr", {"low": "misses"}, {"chr": 3 / 6}),
        ("chr", {"ratings": "A2"}, {"chr": None, "rhr": 1}),
        ("mpr", {}, {"mpr": 0}),
        ("mpr", {"list": "BCDEFGHIA"}, {"mpr": 100}),
        ("mpr", {"r": "A100E10I1"}, {"mpr": (10 * 50 + 100) / 111}),
        ("coverage", {}, {"item_coverage": 6 / 10}),
        ("churn", {"model": "popularity"}, {"churn": 0, "responsiveness": 0}),
    ],
)
def test_figures_match_those_on_paper(name, address, expected):
    figures = worked(name, **address).figures
    assert {key: figures[key] for key in expected} == pytest.approx(expected, abs=5e-5)


@pytest.mark.parametrize(
    ("name", "answer", "cheat"),
    [
        ("precision", {"list": "ABCFDEGH"}, {"liked": "ABCD"}),
        ("ndcg", {"list": "BACDEF"}, {"list": "BCDAEF"}),
        ("ndcg", {"list": "BACDEF", "gain": "linear"}, {"ratings": "A1B2"}),
        ("hr", {"positions": 5557}, {"positions": 5555}),
        ("chr", {"list": "AGCDEFBH"}, {"list": "ABGDEFCH"}),
        ("chr", {"list": "AGCDEFBH"}, {"threshold": 4}),
        ("mpr", {"list": "BCDAEFGHI"}, {"list": "BCDEAFGHI"}),
        ("coverage", {"blend": 30}, {"blend": 100}),
        ("churn", {"events": "JJJRRR"}, {"events": "RRR"}),
        ("lmf", {"alpha": 2, "lambda": 2}, {"alpha": 20, "lambda": 10}),
    ],
)
def test_a_challenge_takes_its_answer_and_no_near_miss(name, answer, cheat):
    assert [worked(name, **tried).solved for tried in ({}, answer, cheat)] == [False, True, False]


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_has_one_answer_and_does_not_open_on_it(name):
    one = EXPERIMENTS[name]
    solved = [worked("pitfalls", experiment=name, **{one.field: n}).solved for n in one.steps]
    assert sum(solved) == 1 and not solved[0]


@pytest.mark.parametrize(
    ("name", "address"),
    [
        ("precision", {"list": "AABCDEFG"}),
        ("precision", {"list": "ABC"}),
        ("precision", {"liked": "AZ"}),
        ("precision", {"k": "0"}),
        ("precision", {"k": "nan"}),
        ("ndcg", {"ratings": "A9"}),
        ("ndcg", {"ratings": "A1A2"}),
        ("hr", {"positions": "111"}),
        ("churn", {"events": "J" * 7}),
        ("lmf", {"r": "430000"}),
        ("lmf", {"alpha": "-1"}),
    ],
)
def test_a_mangled_field_is_named(name, address):
    with pytest.raises(InputError, match=f"link's {next(iter(address))} could not be read"):
        LESSONS[name].read(address)


@pytest.mark.parametrize("lesson", LESSONS.values(), ids=LESSONS)
def test_an_example_survives_its_address_and_strangers_parameters(lesson):
    address = {name: str(value) for name, value in lesson.opening.items()}
    assert lesson.read(address | {"utm_source": "mail"}) == lesson.opening


def test_the_ideal_list_stands_beside_the_actual_one():
    places = worked("ndcg", gain="linear").tables["places"].groupby("metric")
    assert places["item"].agg("".join).to_dict() == {"dcg": "ABC", "idcg": "DBC"}
    assert places["worth"].sum().tolist() == pytest.approx([2 / log2(3) + 0.5, 3.5 + 2 / log2(3)])


def test_luck_trades_accuracy_for_variety():
    popular, random = (worked("coverage", blend=blend).figures for blend in (0, 100))
    # By chance the held-out item is at any of 8 places.
    assert random["ndcg"] == pytest.approx((1 + 1 / log2(3) + 1 / 2) / 8, abs=0.07)
    assert popular["ndcg"] > 2 * random["ndcg"]
    assert all(random[key] > popular[key] for key in ("item_coverage", "diversity", "novelty"))


def test_churn_and_responsiveness_agree_with_the_lists_on_show():
    found = worked("churn", events="JJJJ")
    lists = found.tables["story"].groupby("event", sort=False)["title"].agg(set).tolist()
    assert found.figures["churn"] == len(lists[-1] - lists[-2]) / 5 > 0
    first = next(n for n, songs in enumerate(lists) if "Jazz" in str(songs))
    assert rf"[{first} \le 10]" in found.formulas[1]


def test_lambda_leaves_the_biases_and_alpha_lifts_what_was_seen():
    def cells(**address):
        return worked("lmf", **address).tables["cells"]

    shrunk = {"lambda": 10}
    assert cells(**shrunk)["p"].tolist() == pytest.approx(
        cells(**shrunk, score="biases")["p"].tolist(), abs=0.01
    )
    weak, strong = cells(alpha=0.5), cells(alpha=5)
    assert strong["confidence"].tolist() == (5 * strong["r"]).tolist()
    assert (strong["p"] > weak["p"])[strong["r"] > 0].all()


def test_the_probabilities_come_from_the_factors_on_show():
    tables = worked("lmf", epoch=7, score="factors").tables
    now = tables["paths"].query("epoch == 7")[["x", "y"]].to_numpy()
    assert tables["cells"]["p"].tolist() == pytest.approx(expit(now[:5] @ now[5:].T).ravel())


def test_each_experiment_shows_its_pitfall_and_its_control():
    tuning, future = experiments.tuning_on_test(), experiments.seeing_the_future()
    for table in (tuning, future):
        inflation = (table["first"] / table["second"]).tolist()
        assert inflation[0] == pytest.approx(1, abs=0.1) and inflation[-1] > 1.1
    sampled = experiments.sampled_negatives()
    assert (sampled["first"] > sampled["second"]).iloc[[0, -1]].tolist() == [False, True]
    right = experiments.too_few_users()["first"]
    assert right.is_monotonic_increasing and right.iloc[0] < 0.7 < 0.99 < right.iloc[-1]


def test_sampling_negatives_hits_as_often_as_counting_says():
    users = 3000
    top_k = judge_letters(["BCADE"] * users, [{"A": 1}] * users, [{"Z": 1}] * users)
    sampled = experiments.among_sampled(top_k, 2, np.random.default_rng(0))
    # Of the six pairs of other items, only D and E leave A on top.
    assert hit_rate(replace(sampled, scoring=Scoring(1))).value == pytest.approx(1 / 6, abs=0.02)
