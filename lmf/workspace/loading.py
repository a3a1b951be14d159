"""Reading files into a workspace, as a new data set or in place of an old one."""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import replace

from lmf.data.default_split import default_split, with_default_repeats
from lmf.data.interactions import Interactions
from lmf.data.item_rules import ItemRules
from lmf.data.split import Split, divide
from lmf.data.split_options import METHODS, PLACEMENTS, SplitOptions
from lmf.errors import InputError
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import Reading, read_source
from lmf.ingest.source import Source
from lmf.runtime.control import progress, unstoppable
from lmf.study.dataset import Dataset
from lmf.workspace.choices import ANY_METHOD
from lmf.workspace.datasets import EARLIER, is_intact
from lmf.workspace.lineage import Lineage
from lmf.workspace.stored_study import StoredStudy, carry_runs, carry_sliders
from lmf.workspace.workspace import Workspace

FIRST_SAMPLE = "Movies"


def load_dataset(
    workspace: Workspace,
    sources: Mapping[str, Source],
    options: ReadOptions,
    lineage: Lineage | None = None,
) -> StoredStudy:
    """Store the data set and select it. If this fails, nothing has changed.

    If its pairs differ from those of the latest in `lineage`, it replaces that data set. But
    if another data set has those pairs already, both stay as they are, and the other is selected.
    """
    for source in sources.values():
        if not is_intact(source):
            raise InputError(f"The stored copy of {source.name} is damaged. Upload it again.")
    reading = read_source(
        sources["data"], options, items=sources.get("items"), test=sources.get("test")
    )
    lineage = lineage or Lineage()
    with lineage.lock:
        old = workspace.datasets.get(lineage.latest) if lineage.latest else None
        if old and (other := _same_as_another(workspace, reading, old)):
            workspace.lineages.of(other.id).notice = (
                f"Your change gives the same data as {other.name}, which is now shown. "
                f"{old.name} is unchanged."
            )
            put_on_show(study := open_dataset(workspace, other.id))
            return study
        wanted = workspace.choices.of_dataset(old.id).split.get() if old else None
        progress("Splitting", 0.9)
        divided = _first_that_works(reading.data, wanted)
        progress("Saving", 0.95)
        with unstoppable():
            study = _store(workspace, reading, sources, options, divided, old)
        workspace.lineages.extend(lineage, study.dataset.id)
        if wanted and wanted.placement != study.options.placement:
            lineage.notice = (
                f"The changed data cannot be evaluated for the {PLACEMENTS[wanted.placement]}, so "
                f"the {PLACEMENTS[study.options.placement]} is now shown."
            )
        elif wanted and (wanted.method, wanted.cut) != (study.method, study.options.cut):
            lineage.notice = (
                f"The {wanted.method} split does not fit the changed data, so a new "
                f"{study.method} split was made."
            )
        return study


def _same_as_another(workspace: Workspace, reading: Reading, old: Dataset) -> Dataset | None:
    """A stored data set with these pairs, unless it is `old` or an earlier version of that."""
    same = workspace.datasets.with_pairs_of(reading, old.id)
    if same is None or same.id in (old.id, workspace.choices.of_dataset(old.id).earlier.get()):
        return None
    is_its_sample = same.is_sample and same.sample == old.sample
    return None if is_its_sample or same.name.startswith(old.name + EARLIER) else same


def _store(
    workspace: Workspace,
    reading: Reading,
    sources: Mapping[str, Source],
    options: ReadOptions,
    divided: Split,
    replaces: Dataset | None,
) -> StoredStudy:
    known, sample = workspace.datasets.names(), replaces.sample if replaces else None
    name = f"{sample}, changed" if sample else sources["data"].name
    dataset = workspace.datasets.add(
        name, reading, options, sources, sample, replaces.id if replaces else None
    )
    had_split = dataset.id in known and workspace.choices.of_dataset(dataset.id).split.get()
    if replaces is None and had_split:
        study = open_dataset(workspace, dataset.id)
    else:
        study = StoredStudy.of(workspace, dataset.id, divided)
    put_on_show(study)
    if replaces and replaces.id != dataset.id and replaces.id in known:
        _take_over(study, workspace.datasets.get(replaces.id), is_new=dataset.id not in known)
    return open_dataset(workspace, dataset.id)


def _take_over(study: StoredStudy, old: Dataset, is_new: bool) -> None:
    """The changed data gets the name, the sliders and the rules of the old.

    The old data set is deleted, unless it is a sample or has kept work.
    """
    workspace, datasets, new = study.workspace, study.workspace.datasets, study.dataset
    chosen = workspace.choices.of_dataset(old.id)
    for placement in PLACEMENTS:
        if answer := chosen.repeats_for(placement).get():
            study.dataset_choices.repeats_for(placement).set(answer)
        for method in (*METHODS, ANY_METHOD):
            if last := chosen.last_split(method, placement).get():
                study.dataset_choices.last_split(method, placement).set(last)
    with suppress(InputError):  # The old data may be damaged, and its rules may fit no item now.
        before = open_dataset(workspace, old.id)
        carry_sliders(before, study)
        if before.rules:
            change_rules(study, lambda _: before.rules)
    holds_work = datasets.holds_work(old.id)
    study.dataset_choices.earlier.set(old.id if holds_work else chosen.earlier.get())
    if old.is_sample:
        return
    # A stored data set that someone named keeps that name.
    takes_name = is_new or EARLIER in new.name
    if not holds_work:
        # Where its name would be lost, the deletion can be undone.
        (datasets.delete if takes_name else workspace.delete_dataset)(old.id)
    if takes_name:
        if holds_work:
            datasets.rename(new.id, new.id)  # For a moment, so that the two can swap names.
            datasets.rename(old.id, datasets.free_name(old.name, EARLIER))
        datasets.rename(new.id, datasets.free_name(old.name))


def put_on_show(study: StoredStudy) -> None:
    """Select its data set for every page, and its split for that data set."""
    chosen = study.dataset_choices
    if (left := chosen.split.get()) and left != study.options:
        for method in (left.method, ANY_METHOD):
            chosen.last_split(method, left.placement).set(left)
    chosen.split.set(study.options)
    study.workspace.choices.dataset.set(study.dataset.id)


def selected_id(workspace: Workspace) -> str:
    """The data set that the pages show. A new workspace starts on a sample."""
    chosen, known = workspace.choices.dataset.get(), workspace.datasets.names()
    if chosen is None or chosen not in known:
        chosen = list(known)[-1] if known else workspace.add_sample(FIRST_SAMPLE).id
        put_on_show(open_dataset(workspace, chosen))
    return chosen


def on_show(workspace: Workspace) -> StoredStudy:
    return open_dataset(workspace, selected_id(workspace))


def open_dataset(workspace: Workspace, dataset_id: str) -> StoredStudy:
    """With its item rules, and with the split that it last had or else the one that suits it."""
    chosen = workspace.choices.of_dataset(dataset_id)
    if not (options := chosen.split.get()):
        divided = _first_that_works(workspace.datasets.load(dataset_id))
        options = StoredStudy.of(workspace, dataset_id, divided).options
    return StoredStudy(workspace, dataset_id, rules=chosen.rules.get(), **options.to_json())


def change_rules(study: StoredStudy, edit: Callable[[ItemRules], ItemRules]) -> None:
    """Rules that would leave no item are refused."""

    def checked(old: ItemRules) -> ItemRules:
        (new := edit(old)).checked_against(study.data.item_ids)
        return new

    study.dataset_choices.rules.change(checked)


@contextmanager
def open_latest(workspace: Workspace, lineage: Lineage) -> Iterator[StoredStudy]:
    """With every change that is stored by now. No reading replaces it inside the block."""
    with lineage.lock:
        yield open_dataset(workspace, lineage.ids[-1])


def with_split(study: StoredStudy, options: SplitOptions) -> StoredStudy:
    """The same data under another split. One that holds nothing out is refused."""
    divided = _usable(with_default_repeats(study.data, options))
    return StoredStudy.of(study.workspace, study.dataset.id, divided)


def with_placement(study: StoredStudy, placement: str) -> StoredStudy:
    """On the split that this placement last had, or else on its default one."""
    chosen = study.dataset_choices
    if placement == study.options.placement:
        return study
    if last := chosen.last_split(ANY_METHOD, placement).get():
        with suppress(InputError):
            return with_split(study, replace(last, repeats=last.repeats_rule))
    divided = default_split(study.data, chosen.repeats_for(placement).get(), placement=placement)
    return StoredStudy.of(study.workspace, study.dataset.id, _usable(divided))


def on_corrected_split(study: StoredStudy) -> StoredStudy:
    """For a study that `leaks`: the same method, with its sliders and its kept runs."""
    corrected = with_split(study, replace(study.options, repeats="exclude"))
    carry_runs(study, corrected)
    carry_sliders(study, corrected)
    return corrected


def _first_that_works(data: Interactions, wanted: SplitOptions | None = None) -> Split:
    """The wanted split, or else the default one for its placement and its rule for repeats."""
    if wanted:
        with suppress(InputError):
            return _usable(divide(data, wanted))
        with suppress(InputError):
            repeats = wanted.repeats_rule if wanted.may_count_repeats else None
            return _usable(default_split(data, repeats, placement=wanted.placement))
    return _usable(default_split(data))


def _usable(divided: Split) -> Split:
    divided.require_held_out()
    return divided
