import numpy as np
import pandas as pd
import pytest

from lmf.errors import InputError
from lmf.metrics.scoring import Scoring
from lmf.tuning.grids import RIDGE, Axis, Grid
from lmf.tuning.runner import Runner
from lmf.tuning.tradeoffs import TradeOff, pareto_front, trade_off


def filled(study, *axes):
    grid = Grid(study, study.spec("lmf", {"factors": 3}).params, axes)
    grid.fill(Runner(study))
    return grid


def test_steps_are_even_on_a_log_scale():
    assert Axis("alpha", 0.1, 100, 4).values == [0.1, 1, 10, 100]
    assert Axis("factors", 1, 4, 7).values == [1, 2, 3, 4]


@pytest.mark.parametrize(
    ("ends", "cause"),
    [((5, 5), "is empty"), ((5, 1), "is empty"), ((0, 1), "above 0"), ((1, np.nan), "finite")],
)
def test_a_range_with_nothing_in_it_is_refused(ends, cause):
    with pytest.raises(InputError, match=cause):
        Axis("regularization", *ends)


def test_a_landscape_fills_from_coarse_to_fine(study):
    axes = (Axis("alpha", 1, 64), Axis("regularization", 1, 64))
    specs = Grid(study, study.spec().params, axes).specs
    cells = [(spec.params["alpha"], spec.params["regularization"]) for spec in specs]
    assert len(set(cells)) == 49 and cells[0] == (8, 8)
    assert set(cells[:9]) == {(a, b) for a in (1, 8, 64) for b in (1, 8, 64)}


def test_on_the_ridge_lambda_is_a_multiple_of_its_default_at_each_alpha(study):
    grid = filled(study, Axis("alpha", 0.1, 10, 2), Axis(RIDGE, 0.5, 2, 3))
    table = grid.figures("ndcg", Scoring()).set_index(["alpha", RIDGE])["regularization"]
    for alpha in (0.1, 10):
        usual = study.spec("lmf", {"alpha": alpha}).params["regularization"]
        expected = pytest.approx([usual / 2, usual, 2 * usual], rel=0.006)  # Three digits are kept.
        assert table[alpha].sort_index().tolist() == expected
    assert table[10, 0.5] > table[0.1, 2]
    assert Grid(study, grid.spec_at({"alpha": 10, RIDGE: 2}).params, grid.axes).nearest_cell() == [
        10,
        2,
    ]


def test_another_metric_or_an_overlapping_grid_needs_no_refit(study, monkeypatch):
    grid = filled(study, Axis("regularization", 1, 10_000, 5))
    monkeypatch.setattr("lmf.study.fits.train", None)
    filled(study, Axis("regularization", 1, 100, 3))
    table = grid.figures("recall", Scoring()).set_index("regularization")
    assert table["value"].idxmax() == table.index[table["mark"] == "best"][0] <= 10
    assert table.loc[10_000, "mark"] == ""
    assert set(grid.figures("mpr", Scoring(k=5))["regularization"]) == {1, 10, 100, 1000, 10_000}


def test_a_cell_gains_its_whole_curve_when_someone_watches_it(study):
    spec = filled(study, Axis("alpha", 1, 4, 2)).specs[0]
    quick = study.compute(spec, "validation")
    assert [epoch["ndcg"] is None for epoch in quick.curve] == [True] * 5 + [False]
    study.compute(spec, "validation", on_epoch=lambda _: None)
    watched = study.result(spec, "validation")
    assert watched.is_traced and watched.curve[-1] == quick.curve[-1]
    np.testing.assert_array_equal(watched.rankings.items, quick.rankings.items)


def test_a_best_value_at_the_edge_is_noticed_and_one_inside_is_not(study):
    def edge(low, high):
        grid = filled(study, Axis("regularization", low, high, 3))
        return grid.edge(grid.figures("ndcg", Scoring()))

    (moved,) = edge(10, 1000).axes
    assert moved.values == [1, 10, 100]
    assert edge(0.001, 10_000) is None


def test_the_front_is_what_brute_force_finds():
    rng = np.random.default_rng(0)
    for _ in range(50):
        points = pd.DataFrame(rng.integers(6, size=(12, 2)), columns=["x", "y"], dtype=float)
        points = points.drop_duplicates()
        rows = points.to_numpy()
        expected = [
            not any((other >= row).all() and (other > row).any() for other in rows) for row in rows
        ]
        assert pareto_front(points).tolist() == expected


def test_the_best_under_a_constraint():
    table = pd.DataFrame({"x": [0.1, 0.3, 0.5], "y": [0.9, 0.8, 0.2], "front": True})
    runs = TradeOff("ndcg", "item_coverage", [], table)
    assert [runs.best_within(bound) for bound in (None, 0.3, 0.31)] == [0, 1, 2]
    with pytest.raises(InputError, match=r"at least 60.0%: the nearest is 50.0%"):
        runs.best_within(0.6)
    assert TradeOff("ndcg", "gini", [], table.assign(y=[0.2, 0.8, 0.9])).best_within(0.4) == 1


def test_trade_offs_draw_on_every_finished_run(study):
    grid = filled(study, Axis("regularization", 0.1, 1000, 3))
    runs = trade_off(study, "ndcg", "item_coverage", Scoring())
    assert set(runs.specs) == set(grid.specs)
    assert runs.table["front"][runs.table["x"].idxmax()]
