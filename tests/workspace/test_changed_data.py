"""What becomes of a data set's name, split, sliders and runs when its reading changes."""

import pytest

from lmf.data.item_rules import ItemRules
from lmf.errors import InputError
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.runtime.control import Control, checkpoint
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan
from lmf.workspace import loading
from lmf.workspace.lineage import Lineage
from lmf.workspace.loading import load_dataset, open_dataset, put_on_show
from lmf.workspace.split_choices import change_split
from lmf.workspace.stored_study import carry_runs, kept_elsewhere
from tests.conftest import csv_of, study_of
from tests.tables import planted_rows

DATA = {"data": Source("planted.csv", csv_of(planted_rows()))}
TITLES = {"items": Source("titles.csv", b"id,title,genres\ni000,First,Drama\n")}


def changed(study, files=DATA, **options):
    return load_dataset(study.workspace, files, ReadOptions(**options), Lineage([study.dataset.id]))


def names(workspace):
    return list(workspace.datasets.names().values())


def test_titles_come_and_go_while_the_runs_stay(workspace, study):
    run = study.runs.keep(study.spec("popularity"), "Mine")
    study.compute(run.spec, "validation")
    titled = changed(study, DATA | TITLES)
    assert (titled.id, titled.runs.kept(), names(workspace)) == (study.id, [run], ["planted.csv"])
    assert titled.result(run.spec, "validation").rankings.fold.data.titles[0] == "First"
    assert load_dataset(workspace, DATA, ReadOptions()).data.titles[0] == "First"
    bare = changed(titled)
    assert (bare.id, bare.data.titles) == (study.id, None)


@pytest.mark.parametrize(
    ("files", "options", "title"),
    [(TITLES, {}, "First"), ({}, {"title": "label"}, "Label of i000")],
)
def test_uploading_the_same_file_again_keeps_the_chosen_titles(workspace, files, options, title):
    rows = [(*row[:2], f"Name of {row[1]}", f"Label of {row[1]}") for row in planted_rows()]
    data = {"data": Source("named.csv", csv_of(rows, ("user", "item", "title", "label")))}
    first = load_dataset(workspace, data | files, ReadOptions(**options))
    again = load_dataset(workspace, data, ReadOptions())
    assert (again.dataset, again.data.titles[0]) == (first.dataset, title)


def test_data_that_was_first_stored_with_titles_is_found_without_them(workspace):
    titled = load_dataset(workspace, DATA | TITLES, ReadOptions())
    assert changed(titled).dataset.id == titled.dataset.id


def test_a_filter_keeps_the_name_the_sliders_and_the_rules_and_offers_the_runs(workspace, study):
    workspace.datasets.rename(study.dataset.id, "Films")
    study.runs.keep(study.spec("lmf", {"factors": 3}), "Mine", "A note")
    study.choices.sliders.set(study.spec("lmf", {"factors": 5}).params)
    study.dataset_choices.rules.set(ItemRules.of(exclude=["i001"]))

    filtered = changed(changed(study, min_rating=2), min_rating=3)
    assert (names(workspace), filtered.dataset.name) == (["Films (earlier)", "Films"], "Films")
    assert filtered.choices.sliders.get()["factors"] == 5
    assert open_dataset(workspace, filtered.dataset.id).rules.exclude == ("i001",)
    (earlier,) = kept_elsewhere(filtered)
    for _ in range(2):
        carry_runs(earlier, filtered)
    (run,) = filtered.runs.kept()
    assert (run.name, run.note, run.spec.params["factors"]) == ("Mine", "A note", 3)

    back = changed(filtered)
    assert (back.id, names(workspace)) == (study.id, ["Films", "Films (earlier)"])


def test_the_filter_of_another_data_set_opens_that_one_and_changes_neither(workspace, study):
    filtered = changed(study, DATA | TITLES, min_rating=3)
    filtered.dataset_choices.rules.set(ItemRules.of(exclude=["i001"]))
    plain = load_dataset(workspace, DATA, ReadOptions())
    plain.dataset_choices.rules.set(ItemRules.of(exclude=["i002"]))
    change_split(plain, "seed", 5)
    shown = changed(plain, min_rating=3)
    assert (shown.id, shown.dataset) == (filtered.id, filtered.dataset)
    assert shown.rules.exclude == ("i001",)
    assert names(workspace) == ["planted.csv", "planted.csv (2)"]
    assert workspace.lineages.of(shown.dataset.id).notice == (
        "Your change gives the same data as planted.csv, which is now shown. planted.csv (2) is "
        "unchanged."
    )


def test_a_named_data_set_that_becomes_its_sample_again_can_be_restored(workspace):
    sample = open_dataset(workspace, workspace.add_sample("Music").id)
    files = workspace.datasets.sources(sample.dataset)
    mine = changed(sample, files, sample_users=50)
    workspace.datasets.rename(mine.dataset.id, "Mine")
    assert changed(mine, files).dataset.id == sample.dataset.id
    assert [one.name for one in workspace.trash.contents()] == ["Mine"]


def test_a_stop_that_comes_while_a_change_is_saved_lets_it_end(workspace, study, monkeypatch):
    control, lineage = Control(urgent=True), Lineage([study.dataset.id])

    def show_then_stop(new):
        put_on_show(new)
        control.cancel()

    def carry(*_):
        checkpoint()  # As when a split has to be drawn again.

    monkeypatch.setattr(loading, "put_on_show", show_then_stop)
    monkeypatch.setattr(loading, "carry_sliders", carry)
    with control.active():
        filtered = load_dataset(workspace, DATA, ReadOptions(min_rating=2), lineage)
    assert (lineage.latest, names(workspace)) == (filtered.dataset.id, ["planted.csv"])


def with_genres(study, count, title="Film"):
    rows = (f"{item},{title} {n},G{n % count}" for n, item in enumerate(study.data.item_ids))
    content = "\n".join(["id,title,genres", *rows]).encode()
    return changed(study, DATA | {"items": Source("genres.csv", content)})


def test_a_search_that_was_measured_with_genres_holds_only_for_those(study):
    def search(on, goal="diversity"):
        return Search(on, SearchPlan("itemknn", goal, Scoring(similarity="genres")))

    # With one genre all items are alike, and with a genre each no two are.
    alike = with_genres(study, 1)
    for goal in ("ndcg", "diversity"):
        (trial,) = search(alike, goal).run(Runner(alike), trials=1)
    assert trial.value == pytest.approx(0, abs=1e-6)
    assert search(with_genres(study, 1, "Retitled")).trials() == [trial]
    distinct = with_genres(study, 90)
    assert search(distinct).run(Runner(distinct), trials=1)[0].value == pytest.approx(1)
    assert len(search(distinct, "ndcg").trials()) == 1


def test_a_data_set_keeps_its_split(workspace, study):
    change_split(study, "method", "time")
    filtered = changed(study, min_rating=2)
    put_on_show(open_dataset(workspace, workspace.add_sample("Music").id))
    assert open_dataset(workspace, filtered.dataset.id).method == "time"
    assert load_dataset(workspace, DATA, ReadOptions(min_rating=2)).method == "time"


def test_no_two_data_sets_get_one_name(workspace, study):
    other = study_of(workspace, csv_of(planted_rows(users=40)))
    study_of(workspace, csv_of(planted_rows(users=41)), "Music")
    assert names(workspace) == ["planted.csv", "planted.csv (2)", "Music (2)"]
    for taken in ("planted.csv", "Music"):
        with pytest.raises(InputError, match=f"is named {taken}"):
            workspace.datasets.rename(other.dataset.id, taken)


def test_keeping_a_kept_run_never_renames_it_and_editing_never_revives_it(study):
    run = study.runs.keep_new(study.spec(), "First")
    assert study.runs.keep_new(study.spec(), "First") == run
    with pytest.raises(InputError, match="already kept as First"):
        study.runs.keep_new(study.spec(), "Second")
    study.store.delete(run.spec.id)
    with pytest.raises(InputError, match="was deleted"):
        study.runs.edit(run.spec, note="Late")
    assert study.runs.kept() == []
