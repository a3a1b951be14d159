"""Every page on a backtest, on folds, and on a split from version 1.0 that leaks."""

import io
import shutil
import zipfile
from pathlib import Path

import pandas as pd
import pytest

from lmf.data.split_options import SplitOptions
from lmf.metrics.scoring import Scoring
from lmf.study.comparison import Comparison
from lmf.ui import session
from lmf.ui.banners import ANSWERS
from lmf.ui.compare.importing import split_zip
from lmf.ui.user_gain import inspect_address
from lmf.workspace.loading import put_on_show, with_split
from lmf.workspace.workspace import Workspace
from tests.conftest import study_of
from tests.shop import CUTS, HORIZON, WINDOWS, lists_at, net, replay, shop_log
from tests.ui.app import (
    after,
    chart_rows,
    click,
    labelled,
    open_page,
    open_tune,
    run,
    settled,
    table,
    upload,
    view,
    words,
)

pytestmark = pytest.mark.usefixtures("valid_charts")
LOG = shop_log()
CONTENT = LOG.to_csv(index=False).encode()
CASES = replay(LOG, "repeat", "count", "recent")
QUESTION = "Does it count as a success"
PAGES = ("data", "train", "tune", "compare", "inspect", "report")


@pytest.fixture
def shop(workspace):
    return study_of(workspace, CONTENT, "shop.csv", price="price", segment="country")


def on_backtest(shop, repeats):
    put_on_show(with_split(shop, SplitOptions("backtest", repeats=repeats, **WINDOWS)))
    session.workspace().choices.scoring.set(Scoring(k=5))
    return session.study()


@pytest.fixture
def backtest(shop):
    return on_backtest(shop, "count")


@pytest.fixture
def buy_again(backtest):
    """Kept, with test already asked for."""
    kept = backtest.runs.keep(backtest.spec("repeat"), "Buy again")
    backtest.store.look_at_test(one.spec.id for one in session.runs(backtest))
    return kept


def compare_on_test():
    return settled(
        run(labelled(open_page("compare").segmented_control, "Figures").set_value("test"))
    )


def test_an_upload_starts_on_a_backtest_and_every_page_asks_about_repeats(study):
    app = upload(open_page("data"), CONTENT)
    assert session.study().method == "backtest"
    assert all(QUESTION in words(open_page(page)) for page in PAGES)
    app = click(app, ANSWERS["count"])
    assert session.study().options.counts_repeats and QUESTION not in words(app)
    for method in ("holdout", "time"):
        run(labelled(app.selectbox, "Split").select(method))
    assert session.study().options.counts_repeats


def test_the_answer_no_outlasts_a_refresh_and_another_reading(study):
    click(upload(open_page("data"), CONTENT), ANSWERS["exclude"])
    app = open_page("data")
    assert QUESTION not in words(app)
    after(labelled(app.selectbox, "Price").select("price"))
    after(labelled(app.selectbox, "Segment").select("country"))
    data = session.study().data
    assert data.spend.sum() == pytest.approx(net(LOG)["spend"].sum())
    assert set(data.segments) == {"Korea", "Chile", "Kenya"}
    assert QUESTION not in words(app) and not session.study().options.counts_repeats
    after(labelled(app.selectbox, "Revenue").select("quantity"))
    assert labelled(app.selectbox, "Price").value == "none" and not app.error


def test_data_draws_every_row_in_its_part_and_states_the_shares(backtest):
    app = open_page("data")
    rows = chart_rows(app, "Rows over time")
    edges = [LOG["time"].min(), CUTS[0] - HORIZON, CUTS[0], CUTS[-1] + HORIZON]
    parts = pd.cut(LOG["time"], edges, right=False, labels=["Train", "Validation", "Test"])
    assert rows.groupby("part")["rows"].sum().to_dict() == parts.value_counts().to_dict()
    assert rows["name"].dropna().tolist() == ["Validation", "Test 1", "Test 2", "Test 3"]
    assert f"New users are {CASES['new'].mean():.0%}" in words(app)
    assert "Repeats are" in words(app)


def test_the_calendar_follows_its_controls(backtest):
    def calendar():
        options = session.study().options
        return options.cut, options.horizon, options.windows

    # The log ends on 29 June, and so do these windows.
    app = run(labelled(open_page("data").number_input, "Windows").set_value(4))
    assert calendar() == ("2024-04-11", 20, 4)
    run(labelled(app.date_input, "Cut date").set_value("2024-05-15"))
    assert calendar() == ("2024-05-15", 20, 2)
    run(labelled(app.number_input, "Horizon").set_value(10))
    assert calendar() == ("2024-05-15", 10, 2)
    run(labelled(app.selectbox, "New users get").select("none"))
    assert "they score 0" in words(app) and session.study().options.counts_repeats


@pytest.mark.parametrize(
    ("kind", "label", "value", "cause"),
    [
        ("date_input", "Cut date", "2030-01-01", "is outside the data"),
        ("date_input", "Cut date", "2024-01-05", "has nothing before it to train on"),
        ("number_input", "Windows", 20, "leave nothing to train on"),
        ("number_input", "Horizon", 0, "The horizon must be"),
    ],
)
def test_a_bad_calendar_gets_its_sentence_and_changes_nothing(backtest, kind, label, value, cause):
    app = open_page("data")
    before = labelled(getattr(app, kind), label).value
    run(labelled(getattr(app, kind), label).set_value(value))
    assert cause in app.error[0].value and "--" not in app.error[0].value
    assert labelled(getattr(app, kind), label).value == before
    assert session.study().id == backtest.id


def test_train_shows_the_validation_window_with_money_and_repeats(backtest):
    app = open_page("train")
    assert "Validation figures for 11 Apr – 30 Apr 2024" in words(app)
    labels = {metric.label for metric in app.metric}
    assert {"Repeat recall@5 ↑", "New-item recall@5 ↑", "Matched revenue@5 ↑"} < labels
    assert "95% confidence interval" in words(app)
    click(app, "Show test figures")
    assert "Test figures for 1 May – 29 Jun 2024, pooled over 3 windows" in words(app)


def test_a_time_split_names_its_period_too(shop):
    put_on_show(with_split(shop, SplitOptions("time", repeats="count")))
    times = LOG["time"].sort_values()
    first, last = times.iloc[len(LOG) * 7 // 10], times.iloc[len(LOG) * 8 // 10 - 1]
    period = f"{first.day} {first:%b} – {last.day} {last:%b} 2024"
    assert f"Validation figures for {period}" in words(open_tune("sweep"))


def test_a_half_life_stays_while_other_sliders_move_and_leaves_no_trace_when_off(backtest):
    backtest.set_sliders({"half_life": 8.42})
    app = run(labelled(open_page("train").select_slider, "Factors").set_value(4))
    assert backtest.sliders.params["half_life"] == 8.42
    run(labelled(app.select_slider, "Half-life in days").set_value(float("inf")))
    assert "half_life" not in backtest.sliders.params


def test_goals_of_money_and_repeats_are_offered_where_they_apply(shop):
    def goals():
        app = open_tune("search")
        return {"Matched revenue", "Repeat recall"} & set(labelled(app.selectbox, "Goal").options)

    assert goals() == {"Matched revenue"}
    on_backtest(shop, "count")
    assert goals() == {"Matched revenue", "Repeat recall"}


def test_compare_pools_the_windows_in_every_view(buy_again):
    def own(title, column):
        rows = chart_rows(app, title).query("run == 'Buy again'").drop_duplicates(column)
        return rows.set_index(column)["value"]

    app = compare_on_test()
    assert "of 3 windows" in words(app) and f"{CASES['user'].nunique()} users are" in words(app)
    assert f"{CASES['revenue'].mean():.2f}" in table(app)
    view(app, "Differences, segments")
    by_window = CASES.groupby("cut")["ndcg"].mean()
    assert own("NDCG@5 in each test window", "window").tolist() == pytest.approx(by_window.tolist())

    new = own("NDCG@5 by user activity", "segment").filter(like="small group").filter(like="New")
    assert new.item() == pytest.approx(CASES.query("new")["ndcg"].mean())
    koreans = CASES["user"].isin(LOG.query("country == 'Korea'")["user"])
    korea = own("NDCG@5 by country", "segment").filter(like="Korea")
    assert korea.item() == pytest.approx(CASES[koreans]["ndcg"].mean())

    labelled(view(app, "All metrics").selectbox, "Run").set_value(buy_again.spec.id)
    assert (
        view(app, "All metrics").table[0].value["NDCG@5"].iloc[0] == f"{CASES['ndcg'].mean():.3f}"
    )
    for name in ("Overview", "Precision, recall, NDCG, rHR", "Coverage, novelty, churn"):
        assert view(app, name).get("vega_lite_chart")


def test_a_crowded_overview_draws_the_runs_of_the_verdict(backtest):
    weak = [backtest.spec("lmf", {"regularization": 1e4 * times}) for times in (1, 2, 3, 4)]
    backtest.set_sliders({"regularization": 1e5})
    for number, spec in enumerate([*weak, backtest.spec()]):
        backtest.runs.keep(spec, f"Run {number}")
    app = settled(open_page("compare"))
    run(labelled(app.selectbox, "Candidate").set_value(weak[-1].id))
    assert "Run 4 on NDCG@5" in words(app) and "have room for 4 runs" in words(app)
    drawn = set(chart_rows(app, "Item coverage by list length (K)")["run"].dropna())
    assert drawn == {"Run 3", "Popularity", "Run 4", "Current sliders"}
    assert chart_rows(app, "NDCG@5 of each run")["run"].nunique() == 10


def test_the_verdict_names_lmf_even_when_another_run_is_the_closest_rival(backtest, buy_again):
    backtest.set_sliders({"regularization": 1e4})
    backtest.runs.keep(backtest.spec("ease"), "EASE")
    app = settled(open_page("compare"))
    run(labelled(app.selectbox, "Candidate").set_value(buy_again.spec.id))
    sentences = [line for line in words(app).splitlines() if " on NDCG@5: " in line]
    assert all("Buy again" in line for line in sentences)
    assert sum("Current sliders" in line for line in sentences) == 1


def test_folds_are_chosen_on_data_and_charted_on_compare(study):
    folds = labelled(open_page("data").number_input, "Folds")
    # The browser shows the default whenever it does not hold the stored value.
    assert (folds.value, folds.proto.default, folds.min) == (1, 1, 1)
    run(folds.set_value(2))
    app = view(click(compare_on_test(), "Show test figures"), "Differences, segments")
    assert set(chart_rows(app, "NDCG@10 in each test fold")["period"]) == {"Fold 1", "Fold 2"}
    assert "pooled over 2 folds" in words(settled(app))


def test_the_import_dialog_hands_out_each_window_and_explains_its_column(backtest):
    app = click(settled(open_page("compare")), "Import lists")
    assert "column named **window**" in words(app) and not app.radio
    archive = zipfile.ZipFile(io.BytesIO(split_zip(backtest, exact=True)))
    training = pd.read_csv(archive.open("train-for-window-2-from-2024-05-21.csv"))
    assert len(archive.namelist()) == 8 and len(training) == (LOG["time"] < CUTS[1]).sum()


def test_inspect_shows_one_window_with_its_repeats_and_dates(buy_again):
    case = CASES[CASES["cut"] == CUTS[0]].query("0 < recall_repeat < 1 and recall_new >= 0").iloc[0]
    app = open_page("inspect", stage="test", window="1", user=case["user"], run=buy_again.spec.id)
    assert "1 May – 20 May 2024, window 1 of 3" in words(app)
    for key, digits in (("recall_repeat", 3), ("recall_new", 3), ("revenue", 2)):
        app.query_params["metric"] = key
        assert rf"\mathbf{{{case[key]:.{digits}f}}}" in words(run(app))

    rows = LOG[LOG["user"] == case["user"]]
    past = rows[rows["time"] < CUTS[0]]
    later = rows[rows["time"].between(CUTS[0], CUTS[1], "left")]
    held_out, _, history = (
        frame.value.set_index(frame.value.columns[0]) for frame in app.dataframe
    )
    again = set(net(past)["item"]) & set(net(later)["item"])
    assert set(held_out.query("repeat")["title"]) == set(history.query("again").index) == again
    assert history["date"].max() < "2024-05-01" <= held_out["date"].min()
    first = lists_at(LOG, CUTS[0], "repeat", "count", 5)[0][case["user"]][0]
    assert chart_rows(app, "Buy again")["label"].iloc[0].endswith(f"↻ {first}")
    run(labelled(app.selectbox, "Window").set_value("2"))
    assert app.query_params["window"] in ("2", ["2"]) and "window 2 of 3" in words(app)


def test_a_new_user_gets_the_fallback_and_no_explanation(buy_again):
    user = CASES[CASES["cut"] == CUTS[1]].query("new")["user"].iloc[0]
    app = open_page("inspect", stage="test", window="2", user=user)
    assert "same fallback list" in words(app)
    app.query_params["view"] = "why"
    assert "There is no score to explain" in words(run(app))
    app.query_params["window"] = "1"
    assert "Choose a later window" in words(run(app))


def test_a_link_to_inspect_names_a_window_in_which_the_user_is_judged(shop):
    study = on_backtest(shop, "exclude")
    comparison = Comparison(study, study.floors(), "test", Scoring())
    latest = replay(LOG, "recent", "exclude", "recent").groupby("user")["cut"].max()
    assert latest.nunique() == 3
    for user, cut in latest.items():
        window = inspect_address(comparison, study.floors()[0], user)["window"]
        assert CUTS[int(window) - 1] == cut


def test_a_leaking_split_says_so_is_rerun_in_one_click_and_stays_reachable(workspace_root):
    stored = Path(__file__).parents[1] / "workspace" / "workspace-v1-time"
    Workspace(shutil.copytree(stored, workspace_root))
    old = session.study()
    assert all("too optimistic" in words(open_page(page)) for page in PAGES)
    app = settled(click(open_page("train"), "Rerun on the corrected split"))
    corrected = session.study()
    (kept,) = corrected.runs.kept()
    assert kept.name == "Before" and corrected.has(kept.spec, "validation")
    assert not corrected.leaks and "too optimistic" not in words(app)

    app = open_page("data")
    assert "Time · 1 run" in words(app)
    assert "too optimistic" in words(click(app, "Open")) and session.study().id == old.id
