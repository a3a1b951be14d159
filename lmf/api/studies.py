"""From a split in memory to a study, so that a notebook runs the dashboard's own code."""

import atexit
import io
import os
import shutil
import tempfile
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from lmf.api.feedback import warn
from lmf.data.interactions import Interactions
from lmf.data.split import Split
from lmf.errors import InputError
from lmf.ingest.formats.typed_tables import from_frame
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import Readable, Reading, read_source
from lmf.ingest.source import Source
from lmf.workspace.loading import put_on_show
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.workspace import Workspace, default_root

Place = str | os.PathLike[str] | bool | None
"""A workspace's folder, True for the dashboard's usual one, or None to keep nothing."""


@dataclass(frozen=True)
class Origin:
    """What a workspace stores beside the data, so that the Data page can read it again."""

    summary: dict[str, Any]
    options: ReadOptions
    sources: dict[str, Readable]
    sample: str | None = None
    stored: dict[Path, str] = field(default_factory=dict)
    """Its id in each workspace that it was put in."""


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


def study_of(split: Split, place: Place) -> StoredStudy:
    """The split's study. If the user named a workspace, the dashboard then opens on this study."""
    require_split(split).require_held_out()
    if place:
        root = default_root() if place is True else Path(place)
    else:  # A workspace holds only one set of titles and genres for the same pairs.
        root = _scratch_root() / split.data.fingerprint
    workspace, origin = Workspace(root.expanduser().resolve()), _origin_of(split.data)
    warn(workspace.take_notices())
    if origin.stored.get(workspace.root) not in workspace.datasets.names():
        files = {role: _file(role, one, bool(place)) for role, one in origin.sources.items()}
        reading, name = Reading(split.data, origin.summary), origin.sample or files["data"].name
        dataset = workspace.datasets.add(name, reading, origin.options, files, origin.sample)
        origin.stored[workspace.root] = dataset.id
    study = StoredStudy.of(workspace, origin.stored[workspace.root], split)
    if place:
        put_on_show(study)
    return study


@cache
def _scratch_root() -> Path:
    """One for the process, so that `compare` reuses the fits of `tune`."""
    root = Path(tempfile.mkdtemp(prefix="lmf-"))
    owner = os.getpid()

    @atexit.register
    def remove() -> None:
        if os.getpid() == owner:  # A forked child leaves it to its parent.
            shutil.rmtree(root, ignore_errors=True)

    return root


def _origin_of(data: Interactions) -> Origin:
    """Data that did not come from `read` in this process is described by its pairs."""
    if data not in _ORIGINS:
        pairs, options = data.to_frame(), ReadOptions(user="user", item="item", value="r")
        _ORIGINS[data] = Origin(read_source(pairs, options).summary, options, {"data": pairs})
    return _ORIGINS[data]


def _frozen(source: Readable) -> Readable:
    """A source that a later change of the DataFrame, or of the current folder, cannot affect."""
    if isinstance(source, pd.DataFrame):
        return source.copy(deep=False)
    is_path = isinstance(source.content, Path)
    return replace(source, content=Path(source.content).absolute()) if is_path else source  # type: ignore[arg-type]


def _file(role: str, source: Readable, is_kept: bool) -> Source:
    """A scratch workspace needs only the name."""
    name = source.name if isinstance(source, Source) else f"{role}.parquet"
    if not is_kept:
        return Source(name, b"")
    if isinstance(source, Source):
        return source
    table = from_frame(source)
    pq.write_table(pa.table(table.columns, names=table.names), content := io.BytesIO())
    return Source(name, content.getvalue())
