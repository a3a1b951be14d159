"""Reading files into a workspace, as a new data set or in place of an old one."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import asdict
from typing import Any

from lmf.data.interactions import Interactions
from lmf.data.item_rules import ItemRules
from lmf.data.split import Split, divide
from lmf.data.split_options import BACKTEST, SplitOptions
from lmf.data.windows import outlook
from lmf.errors import InputError
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import Reading, read_source
from lmf.ingest.source import Source
from lmf.runtime.control import progress, unstoppable
from lmf.study.dataset import Dataset
from lmf.workspace.carrying import carry_runs, carry_sliders, earlier_key
from lmf.workspace.datasets import is_intact
from lmf.workspace.lineage import Lineage
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.workspace import Workspace

EARLIER = " (earlier)"


def load_dataset(
    workspace: Workspace,
    sources: Mapping[str, Source],
    options: ReadOptions,
    lineage: Lineage | None = None,
) -> StoredStudy:
    """Store the data set and select it. If this fails, nothing has changed.

    If its pairs differ from those of the latest in `lineage`, it replaces that data set.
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
        wanted = last_split(workspace, old.id) if old else None
        progress("Splitting", 0.9)
        divided = _first_that_works(reading.data, wanted)
        progress("Saving", 0.95)
        with unstoppable():
            study = _store(workspace, reading, sources, options, divided, old)
        workspace.lineages.extend(lineage, study.dataset.id)
        if wanted and (wanted.method, wanted.cut) != (study.method, study.options.cut):
            lineage.notice = (
                f"The {wanted.method} split does not fit the changed data, so a new "
                f"{study.method} split was made."
            )
        return study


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
    if replaces is None and last_split(workspace, dataset.id) and dataset.id in known:
        study = open_dataset(workspace, dataset.id)
    else:
        study = StoredStudy.of(workspace, dataset.id, divided)
    put_on_show(study)
    if replaces and replaces.id != dataset.id and replaces.id in known:
        _take_over(study, workspace.datasets.get(replaces.id), is_new=dataset.id not in known)
    return StoredStudy(workspace, **study.address)


def _take_over(study: StoredStudy, old: Dataset, is_new: bool) -> None:
    """The changed data gets the name, the sliders and the rules of the old.

    The old data set is deleted, unless it is a sample or has kept work.
    """
    workspace, datasets, new = study.workspace, study.workspace.datasets, study.dataset
    if answer := workspace.recall(repeats_key(old.id)):
        workspace.remember(repeats_key(new.id), answer)
    with suppress(InputError):  # The old data may be damaged, and its rules may fit no item now.
        before = on_show(workspace, open_dataset(workspace, old.id).address)
        carry_sliders(before, study)
        if before.rules:
            set_rules(study, before.rules)
    holds_work = datasets.holds_work(old.id)
    earlier = old.id if holds_work else workspace.recall(earlier_key(old.id))
    workspace.remember(earlier_key(new.id), earlier)
    if old.is_sample:
        return
    # A stored data set that someone named keeps that name.
    takes_name = is_new or EARLIER in new.name
    if not holds_work:
        datasets.delete(old.id)
    if takes_name:
        if holds_work:
            datasets.rename(new.id, new.id)  # For a moment, so that the two can swap names.
            datasets.rename(old.id, datasets.free_name(old.name, EARLIER))
        datasets.rename(new.id, datasets.free_name(old.name))


def repeats_key(dataset_id: str) -> str:
    """Where the workspace remembers whether repeats count for this data set."""
    return f"repeats {dataset_id}"


def put_on_show(study: StoredStudy) -> None:
    """Select it for every page, and remember its split for when its data set is chosen again."""
    if leaving := dict(study.workspace.recall("current") or {}):  # Version 1.0 stored only this.
        study.workspace.remember(f"split {leaving.pop('dataset_id')}", leaving)
    study.workspace.remember("current", study.address)
    study.workspace.remember(f"split {study.dataset.id}", study.options.to_json())


def on_show(workspace: Workspace, address: dict[str, Any]) -> StoredStudy:
    """With the item rules that were last chosen for its data set."""
    stored = workspace.recall(f"rules {address['dataset_id']}", {})
    return StoredStudy(workspace, **address, rules=ItemRules.of(**stored))


def set_rules(study: StoredStudy, rules: ItemRules) -> None:
    rules.checked_against(study.data.item_ids)
    study.workspace.remember(f"rules {study.dataset.id}", asdict(rules))


def open_dataset(workspace: Workspace, dataset_id: str) -> StoredStudy:
    """With the split that it last had, or else the one that suits it."""
    if options := last_split(workspace, dataset_id):
        return StoredStudy(workspace, dataset_id, **options.to_json())
    return StoredStudy.of(
        workspace, dataset_id, _first_that_works(workspace.datasets.load(dataset_id))
    )


@contextmanager
def open_latest(workspace: Workspace, lineage: Lineage) -> Iterator[StoredStudy]:
    """With every change that is stored by now. No reading replaces it inside the block."""
    with lineage.lock:
        yield open_dataset(workspace, lineage.ids[-1])


def with_split(study: StoredStudy, options: SplitOptions) -> StoredStudy:
    """The same data under another split. One that holds nothing out is refused."""
    divided = divide(study.data, options)
    divided.require_held_out()
    return StoredStudy.of(study.workspace, study.dataset.id, divided)


def on_corrected_split(study: StoredStudy) -> StoredStudy:
    """For a study that `leaks`: the same method, with its sliders and its kept runs."""
    corrected = with_split(study, study.options)
    carry_runs(study, corrected)
    carry_sliders(study, corrected)
    return corrected


def last_split(workspace: Workspace, dataset_id: str) -> SplitOptions | None:
    address = dict(workspace.recall("current") or {})
    is_selected = address.pop("dataset_id", None) == dataset_id
    options = address if is_selected else workspace.recall(f"split {dataset_id}")
    return SplitOptions(**options) if options else None


def _first_that_works(data: Interactions, wanted: SplitOptions | None = None) -> Split:
    """The wanted split, a backtest where enough users return, or holdout."""
    tried = [wanted] if wanted else []
    if wanted is None or wanted.method == BACKTEST:
        repeats = wanted.repeats if wanted else None
        tried += [SplitOptions(BACKTEST, repeats=repeats)] * outlook(data).suits_backtest
    for options in tried:
        with suppress(InputError):
            divided = divide(data, options)
            divided.require_held_out()
            return divided
    divided = divide(data, SplitOptions(seed=wanted.seed if wanted else 0))
    divided.require_held_out()
    return divided
