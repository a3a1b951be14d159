import pandas as pd
import pytest

from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.ranking.list_windows import dated
from lmf.study.comparison import Comparison
from lmf.study.runs import SAW_VALIDATION
from lmf.ui import session
from lmf.workspace.loading import load_dataset, put_on_show
from lmf.workspace.split_choices import keep_lists
from tests.report.cases import (
    AWKWARD,
    Page,
    hitting,
    item_id,
    one_item_each,
    regulars,
    staples,
    user_id,
)
from tests.simulated_shops import LISTS_DATE, lists_from, orders
from tests.ui.app import click, labelled, open_page, run, settled, view, words


def preview(app):
    (frame,) = app.get("iframe")
    return Page(frame.proto.srcdoc)


@pytest.fixture
def shop(workspace):
    """With "Old" to beat, and "New" as the candidate."""
    shop = one_item_each(workspace)
    for role, name, size in (("candidate", "New", 50), ("reference", "Old", 20)):
        shop.choices.report_role(role).set(hitting(shop, name, range(size)).spec.id)
    return shop


def test_nothing_is_shown_until_the_counted_click(study):
    for query in ({"view": "present"}, {}):
        app = open_page("report", **query)
        assert not app.get("iframe") and not app.get("download_button")
    run(labelled(app.selectbox, "Deciding metric").set_value("recall"))
    assert "on **Recall@10**" in words(app)
    assert study.looks_at_test == 0

    text = preview(click(app, "Show test figures")).text
    assert "Logistic MF is better than Popularity" in text
    assert "Recall@10 was chosen as the deciding metric before" in text
    run(labelled(app.selectbox, "Deciding metric").set_value("mrr"))
    assert "was Recall@10. It has been changed to MRR@10" in preview(app).text
    assert study.looks_at_test == 1


def test_the_candidate_can_be_exported_beside_the_decision(shop):
    app = click(open_page("report"), "Show test figures")
    assert "No tuned baseline is in this report" in preview(app).text
    app.session_state["report view"] = "Export"
    assert "Recipe" in [button.label for button in run(app).get("download_button")]


def test_every_figure_is_the_one_on_compare(study):
    runs = [study.runs.keep(study.spec("lmf"), "Mine"), *study.floors()]
    for stage in ("validation", "test"):  # Or Compare would leave this work running.
        Comparison(study, runs, stage, Scoring()).finish_reactions()
    report = preview(click(open_page("report"), "Show test figures"))
    compare = open_page("compare")
    run(labelled(compare.segmented_control, "Figures").set_value("Test"))
    assert study.looks_at_test == 1
    view(compare, "All metrics")
    table = next(Page(h.proto.body) for h in compare.get("html") if "<table" in h.proto.body)
    # Compare's row is a title and an arrow, then Mine's figure and interval, and Popularity's.
    figures = {row[0]: [cell for cell in row[1:] if cell[0].isdigit()] for row in table.rows}
    scores = [row for row in report.rows if figures.get(row[0].rstrip(" ↑↓"))]
    assert len(scores) == 11
    for title, *cells in scores:
        shown = [cell for cell in cells if cell[0].isdigit()]
        assert len(shown) in (2, 4)
        assert shown == figures[title.rstrip(" ↑↓")][: len(shown)]
    own, _, other, *_ = figures["NDCG@10"]
    assert f"NDCG@10 is {own} for Mine and {other} for Popularity." in report.text
    assert (
        f"has a DCG of {figures['DCG@10'][0]} out of an ideal {figures['IDCG@10'][0]}"
        in report.text
    )
    assert len(compare.get("download_button")) == 4


def test_choices_reach_the_preview_and_outlast_a_refresh(shop):
    shop.runs.keep(shop.spec("random", {"seed": 1}), "Spare")
    app = click(open_page("report"), "Show test figures")
    assert "Spare" in preview(app).texts
    assert "MPR" not in labelled(app.selectbox, "Deciding metric").options
    run(labelled(app.text_input, "Title").set_value(AWKWARD[0]))
    run(labelled(app.text_area, "Notes").set_value(AWKWARD[1]))
    run(labelled(app.checkbox, "Scorecard").uncheck())
    run(labelled(app.multiselect, "Other runs").set_value([]))
    run(labelled(app.toggle, "Show user ids").set_value(True))
    for page in (preview(open_page("report")), preview(open_page("report", view="present"))):
        assert {
            "Run a live test of “New”",
            *AWKWARD[:2],
            "A user with a better list: person0034",
        } <= set(page.texts)
        assert "Accuracy: are the recommendations right?" not in page.texts
        assert "Spare" not in page.texts and "Popularity" in page.drawn


def test_a_run_added_later_takes_another_click_and_a_deleted_one_is_missed(shop):
    app = click(open_page("report"), "Show test figures")
    hitting(shop, "Late", range(70))
    assert not run(app).get("iframe")
    assert "A third run, Late, scored better" in preview(click(app, "Show test figures")).text
    shop.store.delete(shop.runs.kept()[1].spec.id)
    for page in (open_page("report", view="present"), run(app)):
        assert "The report's run to beat, Old, was deleted" in words(page)
        assert not page.get("iframe")
    assert "A third run, Late, scored better" in preview(click(app, "Undo")).text
    shop.store.delete(shop.runs.kept()[1].spec.id)
    assert "Keep “Late”" in preview(click(run(app), "Use Late as the run to beat")).texts
    assert "Delete Late? The report uses it as its run to beat." in words(
        view(open_page("compare"), "Runs")
    )


def test_a_candidate_that_has_left_the_sliders_is_missed(study):
    study.runs.keep(study.spec("ease"), "EASE")
    app = settled(open_page("report"))
    other = next(
        spec.id
        for spec in (study.spec(), study.spec("ease"))
        if spec.id != labelled(app.selectbox, "Candidate").value
    )
    run(labelled(app.selectbox, "Candidate").set_value(other))
    run(labelled(app.selectbox, "Candidate").set_value(study.spec().id))
    study.set_sliders({"factors": 3})
    assert "was not kept, and the sliders have moved" in words(settled(run(app)))


def test_the_candidate_is_never_its_own_opponent(shop):
    app = open_page("report")
    run(labelled(app.selectbox, "Candidate").set_value(shop.runs.kept()[1].spec.id))
    assert "will compare Old with New" in words(app)


def test_presenting_has_no_controls(shop):
    app = click(click(open_page("report"), "Show test figures"), "Present")
    assert not app.selectbox and [button.label for button in app.button] == ["Leave"]
    assert click(app, "Leave").selectbox


def on_test(app):
    return run(labelled(app.segmented_control, "Figures").set_value("Test"))


def test_k_and_the_metric_of_a_look_on_compare_count_as_named(study):
    app = run(labelled(open_page("compare").slider, "K").set_value(20))
    app = on_test(run(labelled(app.selectbox, "Metric").set_value("recall")))
    settled(click(app, "Show test figures"))
    text = preview(settled(open_page("report"))).text
    assert (
        "Recall@20 was chosen as the deciding metric before" in text
        and "has been changed" not in text
    )


def test_one_look_serves_report_and_compare(study):
    study.runs.keep(study.spec("ease"), "EASE")
    click(settled(open_page("report")), "Show test figures")
    compare = settled(on_test(open_page("compare")))
    assert "Show test figures" not in [button.label for button in compare.button]
    assert "Test results have been viewed once" in preview(open_page("report")).text


def test_popularity_and_random_never_cost_a_further_look(study):
    study.store.look_at_test([study.sliders.id])
    assert "is better than Popularity" in words(settled(on_test(open_page("compare"))))
    assert study.looks_at_test == 1


def test_a_report_that_needs_no_further_look_does_not_ask_for_one(study):
    study.store.look_at_test([study.sliders.id])
    app = open_page("report")
    assert "will compare" not in words(app)
    assert "is better than Popularity" in preview(settled(app)).text


def test_the_default_candidate_is_the_best_on_validation_and_compare_features_the_chosen(study):
    study.set_sliders({"regularization": 1e4})
    study.runs.keep(study.spec("ease"), "EASE")
    weak = study.runs.keep(study.spec("lmf", {"regularization": 1e3}), "Weak")
    assert "will compare EASE with Popularity" in words(settled(open_page("report")))
    app = settled(open_page("compare"))
    assert labelled(app.selectbox, "Candidate").value == study.sliders.id
    app = run(labelled(app.selectbox, "Candidate").set_value(weak.spec.id))
    assert "EASE is better than Weak" in words(app)
    view(app, "All metrics")
    table = next(Page(h.proto.body) for h in app.get("html") if "<table" in h.proto.body)
    assert table.rows[0][:2] == ["Weak", "Popularity"]


def test_the_last_import_is_the_run_to_beat(workspace):
    shop = one_item_each(workspace)
    first, _ = hitting(shop, "First", range(10)), hitting(shop, "Second", range(20))
    shop.store.delete(first.spec.id)  # The next import takes its place in the order of the runs.
    last = hitting(shop, "Last", range(30))
    assert "with Last on" in words(open_page("report"))
    assert labelled(on_test(open_page("compare")).selectbox, "Run to beat").value == last.spec.id


def test_compare_withholds_the_verdict_on_short_lists(workspace):
    hitting(one_item_each(workspace), "Old", range(1))
    app = run(labelled(open_page("compare").slider, "K").set_value(20))
    assert "Old: The lists hold at most 10 items" in words(settled(app))
    app = settled(click(on_test(app), "Show test figures"))
    assert "Current sliders cannot be compared fairly with Old" in words(app)
    assert "better than Old" not in words(app) and "Old is better" not in words(app)


def test_one_click_counts_the_repeats_of_imported_lists(workspace):
    study = regulars(workspace, repeats="exclude")
    put_on_show(study)
    study.dataset_choices.repeats.set("exclude")
    staples(study)
    click(settled(open_page("compare")), "Count repeats")
    counting = session.study()
    (carried,) = counting.runs.kept()
    assert counting.options.counts_repeats and carried.name == "Staples"
    assert counting.measure(carried.spec, "test", Scoring(), "hr").value == 1


def test_the_notices_of_each_imported_window_fold_away_under_the_warning(workspace):
    study = regulars(workspace, repeats="exclude")
    put_on_show(study)
    staples(study)
    app = settled(click(on_test(open_page("compare")), "Show test figures"))
    (folded,) = (one for one in app.expander if one.label.endswith("left out of the lists"))
    assert folded.markdown[0].value.count("60 of 600 rows") == 2
    verdict, cause = (warning.value for warning in app.warning)
    assert "cannot be compared fairly" in verdict
    assert "10% of the recommendations in the top 10 were removed" in cause


@pytest.mark.parametrize("written", ["title", "run to beat"])
def test_an_import_does_not_replace_a_written_report_s_run_to_beat(workspace, written):
    shop = one_item_each(workspace)
    app = click(open_page("report"), "Show test figures")
    if written == "title":
        run(labelled(app.text_input, "Title").set_value("LMF beats popularity"))
    else:
        shop.choices.report_role("reference").set(shop.floors()[0].spec.id)
    lists = pd.DataFrame(
        [(user_id(u), item_id(u), 1) for u in range(100)], columns=["user", "item", "rank"]
    )
    ours = keep_lists(shop, lists, SAW_VALIDATION, "Production")
    app = open_page("report")
    assert labelled(app.selectbox, "Run to beat").value == shop.floors()[0].spec.id
    app = click(app, "Use Production as the run to beat")
    assert labelled(app.selectbox, "Run to beat").value == ours.spec.id


def test_compare_has_the_simple_rules_with_no_click_and_advises_the_best(workspace):
    put_on_show(regulars(workspace))
    app = settled(open_page("compare"))
    assert (
        labelled(app.selectbox, "Run to beat").format_func(
            labelled(app.selectbox, "Run to beat").value
        )
        == "Buy again"
    )
    assert "Buy again needs no model, so prefer it to Current sliders." in words(app)


def test_an_item_that_is_listed_first_can_be_blocked_from_the_report(workspace):
    put_on_show(regulars(workspace))
    app = click(click(open_page("report"), "Show test figures"), "Block staple0")
    assert session.study().rules.exclude == ("staple0",)
    assert all(button.label != "Block staple0" for button in settled(app).button)


def test_dated_lists_move_the_default_windows_and_suspect_ones_need_a_confirmation(workspace):
    source = Source("orders.csv", (rows := orders(0)).to_csv(index=False).encode())
    study = load_dataset(workspace, {"data": source}, ReadOptions())
    study.runs.keep(study.spec("itemknn"), "Near")
    keep_lists(study, dated(lists_from(rows, "ease"), LISTS_DATE), SAW_VALIDATION, "Today")
    moved = session.study()
    assert (moved.options.cut, moved.options.windows) == (LISTS_DATE, 1)
    assert {run.name for run in moved.runs.kept()} == {"Near", "Today"}
    app = settled(click(on_test(open_page("compare")), "Show test figures"))
    assert "cannot be compared fairly with Today" in words(app)
    app = settled(click(app, "I confirm that Today never saw the test rows"))
    assert "is better than Today" in words(app)

    keep_lists(moved, dated(lists_from(rows, "ease"), "2024-08-14"), SAW_VALIDATION, "Later")
    click(settled(open_page("compare")), "Start the test on 2024-08-14")
    assert session.study().options.cut == "2024-08-14"
    assert len(session.study().runs.kept()) == 3


def import_lists(study, depth):
    rows = [(user_id(u), item_id(u + 5 + n), n) for u in range(100) for n in range(depth)]
    lists = pd.DataFrame([*rows, *((user_id(u), item_id(u), -1) for u in range(30))])
    return keep_lists(
        study, lists.set_axis(["user", "item", "rank"], axis=1), SAW_VALIDATION, "Old"
    )


def test_the_look_at_test_waits_until_unfair_lists_are_left_out(workspace):
    study = regulars(workspace)
    put_on_show(study)
    lists = pd.DataFrame({"user": map(user_id, range(60)), "item": "staple0", "rank": 1})
    keep_lists(study, lists, SAW_VALIDATION, "Today")
    compare = run(labelled(open_page("compare").segmented_control, "Figures").set_value("test"))
    assert "Today: The lists have no date" in words(compare)
    app = open_page("report")
    assert "Today: The lists have no date" in words(app)
    assert "Show test figures" not in [button.label for button in app.button]
    said = words(click(app, "Leave out Today"))
    assert "with Buy again on" in said and "Today" not in said
    assert study.looks_at_test == 0 and len(study.runs.kept()) == 1


def test_corrected_lists_take_the_name_and_the_place_of_unfair_ones(workspace):
    shop = one_item_each(workspace)
    shop.choices.report_role("reference").set(import_lists(shop, depth=5).spec.id)
    assert "Leave out Old" in [button.label for button in open_page("report").button]
    corrected = import_lists(shop, depth=10)
    app = open_page("report")
    assert labelled(app.selectbox, "Run to beat").value == corrected.spec.id
    assert "with Old on" in words(app) and not labelled(app.multiselect, "Other runs").value
    import_lists(shop, depth=11)  # Fair lists are never replaced.
    assert [run.name for run in shop.runs.kept()] == ["Old (unfair)", "Old", "Old (2)"]


def test_a_run_that_was_tuned_on_the_test_rows_gives_way_to_a_fair_one(study):
    spec = study.spec("ease", {"regularization": 50.0})
    study.runs.keep(spec, "Carried", trials=12, tuned_elsewhere=True)
    study.choices.report_role("candidate").set(spec.id)
    app = settled(open_page("report"))
    assert app.subheader[0].value == "Tune these runs again before you see test results"
    assert "import" not in words(app) and not study.looks_at_test

    study.choices.report_role("candidate").set(None)
    page = preview(settled(click(settled(open_page("report")), "Show test figures")))
    assert "Carried" not in page.text and "Run a live test of “Logistic MF”" in page.text
