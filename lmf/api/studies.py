"""From a split in memory to a study, so that a notebook runs the dashboard's own code."""

import io
import os
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pyarrow as pa
import pyarrow.parquet as pq

from lmf.api.feedback import warn
from lmf.data.interactions import Interactions
from lmf.data.split import Split
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError
from lmf.ingest.formats.containers import from_frame, to_pandas
from lmf.ingest.options import NO_COLUMN, ReadOptions
from lmf.ingest.reading import Readable, Reading, read_source
from lmf.ingest.source import Source
from lmf.study.dataset import Dataset
from lmf.study.fits import Fits
from lmf.study.store import MemoryStore
from lmf.study.study import Study
from lmf.workspace.loading import put_on_show
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.workspace import Workspace, default_root

Place = str | os.PathLike[str] | bool | None
"""A workspace's folder, True for the dashboard's usual one, or None to keep nothing."""


@dataclass(frozen=True)
class Origin:
    """Where data came from. A workspace stores it, so that the Data page can read it again."""

    summary: dict[str, Any]
    options: ReadOptions
    sources: dict[str, Readable]
    sample: str | None = None
    ids: dict[Path, str] = field(default_factory=dict)
    """Its id in each workspace that it was put in."""
    stores: dict[SplitOptions, MemoryStore] = field(
        default_factory=lambda: defaultdict(MemoryStore)
    )
    """Results last as long as the data does, so `compare` reuses those of `tune`."""

    @property
    def name(self) -> str:
        return self.sample or _file_name("data", self.sources["data"])


_ORIGINS: WeakKeyDictionary[Interactions, Origin] = WeakKeyDictionary()


def remember_origin(
    reading: Reading,
    options: ReadOptions,
    sources: Mapping[str, Readable | None],
    sample: str | None,
) -> None:
    given = {role: _frozen(source) for role, source in sources.items() if source is not None}
    _ORIGINS[reading.data] = Origin(reading.summary, options, given, sample)


def require_split(given: object) -> Split:
    if not isinstance(given, Split):
        raise InputError(
            f"This needs a split, and not {type(given).__name__}. Make one with lmf.split(data)."
        )
    return given


def study_of(split: Split, place: Place) -> Study:
    """The split's study. If the user named a workspace, the dashboard then opens on this study."""
    if place:
        put_on_show(study := stored_study(split, place))
        return study
    require_split(split).require_held_out()
    return in_memory(split, origin_of(split.data).stores[split.options])


def in_memory(split: Split, store: MemoryStore, fits: Fits | None = None) -> Study:
    origin = origin_of(split.data)
    names = {role: [_file_name(role, source), ""] for role, source in origin.sources.items()}
    dataset = Dataset("", origin.name, origin.sample, origin.options, origin.summary, names)
    return Study(dataset, split.options, lambda: split, store, split.rules, fits)


def stored_study(split: Split, place: str | os.PathLike[str] | bool) -> StoredStudy:
    require_split(split).require_held_out()
    root = default_root() if isinstance(place, bool) else Path(place)
    workspace, origin = Workspace(root.expanduser().resolve()), origin_of(split.data)
    if origin.ids.get(workspace.root) not in workspace.datasets.names():
        files = {role: _file(role, source) for role, source in origin.sources.items()}
        reading = Reading(split.data, origin.summary)
        dataset = workspace.datasets.add(origin.name, reading, origin.options, files, origin.sample)
        origin.ids[workspace.root] = dataset.id
    study = StoredStudy.of(workspace, origin.ids[workspace.root], split)
    study.folds("validation")  # Reads the stored split, and repairs it if need be.
    warn(workspace.take_notices())
    return study


def origin_of(data: Interactions) -> Origin:
    """Data that did not come from `read` in this process is described by its pairs."""
    if data not in _ORIGINS:
        pairs, time = data.to_frame(), "time" if data.has_times else NO_COLUMN
        options = ReadOptions(user="user", item="item", value="r", time=time, guest=NO_COLUMN)
        _ORIGINS[data] = Origin(read_source(pairs, options).summary, options, {"data": pairs})
    return _ORIGINS[data]


def _frozen(source: Readable) -> Readable:
    """A source that a later change of the DataFrame, or of the current folder, cannot affect."""
    if not isinstance(source, Source):
        return to_pandas(source).copy(deep=False)
    is_path = isinstance(source.content, Path)
    return replace(source, content=Path(source.content).absolute()) if is_path else source  # type: ignore[arg-type]


def _file_name(role: str, source: Readable) -> str:
    return source.name if isinstance(source, Source) else f"{role}.parquet"


def _file(role: str, source: Readable) -> Source:
    if isinstance(source, Source):
        return source
    table = from_frame(to_pandas(source))
    pq.write_table(pa.table(table.columns, names=table.names), content := io.BytesIO())
    return Source(_file_name(role, source), content.getvalue())
