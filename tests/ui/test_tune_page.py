"""No search or grid seems to vanish, and the page's comparisons are true."""

import re
from itertools import product

import pandas as pd
import pytest

from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.tuning.grids import RIDGE, Axis, Grid
from lmf.tuning.tradeoffs import TradeOff
from lmf.ui import session
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows
from tests.ui.app import click, labelled, open_page, open_tune, run, settled, words


def choose(app, name):
    return run(app.segmented_control[0].set_value(name))


def test_a_search_is_set_against_the_true_defaults_and_can_be_found_again(study):
    app = open_tune("search")
    for label, value in (("Trials", 2), ("Minimum factors", 1), ("Maximum factors", 2)):
        run(labelled(app.number_input, label).set_value(value))
    app = settled(settled(click(app, "Search")))
    defaults = study.measure(study.spec(), "validation", Scoring(), "ndcg").value
    found = app.success[0].value
    assert f"against {defaults:.3f} at the defaults, whose" in found
    assert re.search(r"Settings of this run: .*lambda .*epochs", words(app))

    run(labelled(choose(app, "trade-offs").selectbox, "Metric to optimise").select("recall"))
    assert choose(app, "search").success[0].value == found
    session.workspace().choices.scoring.set(Scoring(k=5))
    run(labelled(app.number_input, "Maximum factors").set_value(4))
    best = re.search(r"NDCG@10 ([\d.]+)", found)[1]
    assert f"NDCG@10, 1 to 2 factors. The best of 2 trials reached {best}." in words(app)
    assert not app.success
    assert click(app, "Open").success[0].value == found


def test_a_search_s_description_names_its_scoring_options(study):
    session.workspace().choices.scoring.set(Scoring(gain="linear"))
    settled(click(run(labelled(open_tune("search").number_input, "Trials").set_value(1)), "Search"))
    (noted,) = study.choices.past("searches").get().values()
    assert noted["words"] == "NDCG@10, 16 to 128 factors, gain linear"


def test_a_landscape_can_be_found_again(study):
    app = run(labelled(settled(open_page("tune")).slider, "Steps").set_value(4))
    app = settled(click(app, "Map the landscape"))
    study.set_sliders({"factors": 3})
    app = run(labelled(run(app).slider, "Steps").set_value(3))
    assert "This takes" in words(app) and "fits are done" not in words(app)
    assert "All 16 fits are done" in words(click(app, "Open"))


def test_one_cell_is_not_the_best_of_a_landscape(study):
    grid = Grid(study, study.spec().params, (Axis("alpha", 1, 4, 2),))
    study.compute(grid.specs[0], "validation")
    assert grid.figures("ndcg", Scoring())["mark"].tolist() == [""]


def test_a_bound_and_the_nearest_figure_never_look_alike():
    table = pd.DataFrame({"x": [0.7538], "y": [0.1], "front": [True]})
    with pytest.raises(InputError, match=r"at least 0\.7540: the nearest is 0\.7538"):
        TradeOff("ndcg", "diversity", [], table).best_within(0.754)


@pytest.mark.parametrize(("view", "start"), [("landscape", "Map the"), ("sweep", "Run the")])
def test_the_best_cell_opens_train_at_its_own_figure_although_variety_was_on(study, view, start):
    study.set_sliders({}, variety=0.6)
    study.choices.ranges("landscape", "linear").set([["alpha", 1, 4, 2], [RIDGE, 0.5, 1, 2]])
    study.choices.ranges("sweep alpha", "linear").set([["alpha", 1, 4, 2]])
    study.choices.swept.set("alpha")
    app = open_tune(view)
    app = settled(run(next(one for one in app.button if one.label.startswith(start)).click()))
    assert "loading one sets it to 0" in words(app)
    cells = study.runs.specs()
    click(app, "Load the best into Train")
    assert study.sliders in cells and not study.sliders.variety


def test_landscapes_that_differ_only_in_a_weight_are_described_differently(study):
    study.choices.ranges("landscape", "linear").set([["alpha", 1, 4, 2], [RIDGE, 0.5, 1, 2]])
    for weight in (1, 0.5):
        study.set_sliders({"popularity_weight": weight})
        settled(click(open_page("tune"), "Map the landscape"))
    first, second = (one["words"] for one in study.choices.past("landscape").get().values())
    assert second == first.removesuffix(".") + ", popularity weight 0.5."


def test_a_landscape_with_fixed_lambdas_still_opens_and_can_return_to_the_ridge(study):
    ranges = study.choices.ranges("landscape", "linear")
    ranges.set([["alpha", 1, 4, 2], ["regularization", 3, 9, 2]])
    for alpha, regularization in product((1, 4), (3, 9)):
        spec = study.spec("lmf", {"alpha": alpha, "regularization": regularization})
        study.compute(spec, "validation")
    app = open_page("tune")
    assert "All 4 fits are done" in words(app)
    run(labelled(app.toggle, "Lambda follows alpha").set_value(True))
    assert ranges.get() == [["alpha", 1, 4, 2], [RIDGE, 0.5, 2, 2]]


def test_trade_offs_offer_the_kept_runs_after_an_item_is_blocked(study):
    for factors in (2, 3):
        study.runs.keep(spec := study.spec("lmf", {"factors": factors}), f"{factors} factors")
        study.compute(spec, "validation")
    run(labelled(open_page("train").multiselect, "Block list").set_value(["i000"]))
    # With the run on Train, that makes three.
    assert "the best of 3 runs" in open_tune("trade-offs").success[0].value


def test_trade_offs_say_why_a_metric_does_not_apply(workspace):
    unrated = study_of(workspace, csv_of([row[:2] for row in planted_rows()]))
    unrated.compute(unrated.spec(), "validation")
    unrated.choices.constrained.set("rhr")
    said = words(open_tune("trade-offs"))
    assert "does not apply here: it needs ratings" in said and "two runs" not in said
