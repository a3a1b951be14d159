"""No search or grid seems to vanish, and the page's comparisons are true."""

import re

import pandas as pd
import pytest

from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.tuning.grids import Axis, Grid
from lmf.tuning.tradeoffs import TradeOff
from lmf.ui import session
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
