from dataclasses import replace
from math import exp, log2
from random import Random

import numpy as np
import pytest
from scipy.special import expit

from lmf.errors import InputError
from lmf.metrics.accuracy import hit_rate
from lmf.metrics.scoring import Scoring
from lmf.teaching.examples import judge_letters
from lmf.teaching.lessons import LESSONS, experiments, objective
from lmf.teaching.lessons.pitfalls import EXPERIMENTS
from tests.models.reference import log_posterior


def worked(name, **address):
    return LESSONS[name].work(example_of(name, address))


def example_of(name, address):
    return LESSONS[name].read({field: str(text) for field, text in address.items()})


def solves(name, edits, link=None):
    lesson, link = LESSONS[name], link or {}
    example = example_of(name, link | edits)
    return lesson.is_solved(example_of(name, link), example, lesson.work(example).figures)


@pytest.mark.parametrize(
    ("name", "address", "expected"),
    [
        ("start", {}, {"recall": 0}),
        ("start", {"k": 3}, {"recall": 1}),
        ("start", {"stage": "test", "k": 1}, {"recall": 1}),
        ("factors", {}, {"dot": 1.2 - 0.5, "score": 0.5, "p": 1 / (1 + exp(-0.5))}),
        ("map", {}, {"map": (1 / 2 + 2 / 5) / 3, "mrr": 1 / 2, "auc": (4 + 2 + 1) / 15}),
        ("map", {"k": 2}, {"map": 1 / 2 / 2, "auc": 7 / 15}),
        ("backtest", {}, {"recall": (1 + 0 + 0 + 1 / 2) / 4}),
        ("backtest", {"fallback": "none"}, {"recall": 1 / 4}),
        ("backtest", {"repeats": "count"}, {"recall": (1 / 2 + 0 + 2 / 3 + 1 / 2) / 4}),
        ("backtest", {"repeats": "count", "model": "repeat"}, {"recall": (3 / 2 + 2 / 3) / 4}),
        ("backtest", {"leak": "yes"}, {"recall": 1}),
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
        ("start", {"r": "521030-402311-134020-210512-302104"}, {"k": 3}),
        ("factors", {"x1": 1.5, "x2": "1.0"}, {"user_bias": "2.0"}),
        ("objective", {"rate": 0.5, "updates": 2}, {"rate": 0.3, "updates": 4}),
        ("map", {"list": "ABECDFGH"}, {"list": "BACDEFGH"}),
        ("backtest", {"repeats": "count", "model": "repeat"}, {"repeats": "count"}),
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
    assert [solves(name, tried) for tried in ({}, answer, cheat)] == [False, True, False]


@pytest.mark.parametrize(
    ("name", "link", "answer"),
    [
        ("precision", {"liked": "GH", "k": 2}, {"list": "GHABCDEF"}),
        ("precision", {"list": "ABCFDEGH"}, {"k": 2}),
        ("ndcg", {"ratings": "C5E2", "k": 4}, {"list": "CABDEF"}),
        ("ndcg", {"ratings": "A5", "k": 4}, {"list": "BACDEF"}),
        ("chr", {"ratings": "A1F5G4", "k": 2, "threshold": 4}, {"list": "FBCDEAGH"}),
        ("hr", {"positions": 1188, "k": 2}, {"positions": 2288}),
        ("mpr", {"k": 6, "r": "C10"}, {"list": "CABDEFGHI"}),
        ("coverage", {"k": 2}, {"blend": 50}),
        ("lmf", {"alpha": 2, "lambda": 2}, {"r": "430000-340300-250410-004053-103040"}),
    ],
)
def test_a_teacher_s_link_has_a_challenge_of_its_own(name, link, answer):
    assert [solves(name, tried, link) for tried in ({}, answer)] == [False, True]


@pytest.mark.parametrize(
    ("name", "field", "values"),
    [
        ("precision", "liked", [""]),
        ("map", "liked", [""]),
        ("ndcg", "ratings", "12345"),
        ("chr", "ratings", "345"),
        ("mpr", "r", ["1", "10", "100"]),
    ],
)
def test_any_list_with_something_to_find_can_be_solved(name, field, values):
    lesson, rng = LESSONS[name], Random(0)
    letters = lesson.opening["list"]
    for _ in range(3):
        marked = sorted(rng.sample(letters, rng.randint(1, 4)))
        link = {field: "".join(item + rng.choice(values) for item in marked)}
        link |= {"list": "".join(rng.sample(letters, len(letters))), "k": rng.randint(2, 5)}
        start = example_of(name, link)
        edits = lesson.challenge(start, start).edits
        assert not solves(name, {}, link) and any(solves(name, edit, link) for edit in edits)


def test_ndcg_says_whether_the_hits_moved_or_their_gains_changed():
    start = example_of("ndcg", {"gain": "linear"})
    explanations = []
    for order in ("BACDEF", "ADCBEF"):
        assert solves("ndcg", {"list": order, "gain": "linear"})
        explanations.append(
            LESSONS["ndcg"].challenge(start, start).explanation_for(start | {"list": order})
        )
    assert "positions have changed" in explanations[0] and "same positions" in explanations[1]


def test_jazz_that_was_always_listed_is_said_to_be_no_reaction():
    found = worked("churn", model="popularity")
    jazz = [title for title in found.tables["story"]["title"].unique() if "Jazz" in title]
    assert jazz and all(title in found.remark for title in jazz)
    assert "no new Jazz" in found.formulas[1]


def test_held_out_plays_do_not_reach_the_first_lesson_s_model():
    def scores(r, stage):
        return worked("start", r=r, stage=stage).tables["ranked"].set_index("item")["score"]

    usual, no_held_out = LESSONS["start"].opening["r"], "521030-002300-004020-200500-302000"
    assert scores(usual, "validation").to_dict() == {"C": 3, "D": 2, "E": 1, "F": 0}
    assert scores(no_held_out, "validation").equals(scores(usual, "validation"))
    assert scores(usual, "test").to_dict() == {"C": 3, "D": 3, "F": 1}


def test_the_objective_lesson_climbs_the_paper_s_objective_one_side_at_a_time():
    c, sides = 2 * np.array([[3, 1, 0], [0, 1, 2]]), [objective.FIRST_USERS, objective.FIRST_ITEMS]

    def value(users, items):
        return log_posterior(c, 0.5, users[:, :2], users[:, 2], items[:, :2], items[:, 2])

    for updates in range(4):
        found, side = worked("objective", updates=updates, **{"lambda": 0.5}), updates % 2
        assert found.figures["objective"] == pytest.approx(value(*sides))
        gradient = np.zeros_like(sides[side])
        for cell in np.ndindex(gradient.shape):
            nudged = [one.copy() for one in sides]
            nudged[side][cell] += 1e-7
            gradient[cell] = (value(*nudged) - value(*sides)) / 1e-7
        shown = found.tables["update"]["formula"][0]
        assert shown.endswith(rf"{gradient[0, 0]:.2f} \\ {gradient[0, 1]:.2f} \end{{pmatrix}}")
        sides[side] = sides[side] + 0.1 * gradient
        following = found.tables["vectors"][["next_x", "next_y"]].to_numpy()
        assert following == pytest.approx(np.vstack(sides)[:, :2], abs=1e-5)


@pytest.mark.parametrize("name", EXPERIMENTS)
def test_each_experiment_has_one_answer_and_does_not_open_on_it(name):
    one = EXPERIMENTS[name]
    solved = [solves("pitfalls", {"experiment": name, one.field: n}) for n in one.steps]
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


def test_randomness_trades_accuracy_for_variety():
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
    placed = experiments.by_given_items()
    lead = placed["first"] / placed["second"]
    assert lead.is_monotonic_decreasing and lead.iloc[0] > 1.1 and lead.iloc[-1] < 0.9


def test_sampling_negatives_hits_as_often_as_counting_says():
    users = 3000
    top_k = judge_letters(["BCADE"] * users, [{"A": 1}] * users, [{"Z": 1}] * users)
    sampled = experiments.among_sampled(top_k, 2, np.random.default_rng(0))
    # Of the six pairs of other items, only D and E leave A on top.
    assert hit_rate(replace(sampled, scoring=Scoring(1))).value == pytest.approx(1 / 6, abs=0.02)
