"""A split in a workspace. It is stored, so that kept runs stay true if numpy's draws change."""

import json
import zlib
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from lmf.data.item_rules import NO_RULES
from lmf.data.parts import parts_of
from lmf.data.split import Split, divide
from lmf.data.split_options import SplitOptions
from lmf.errors import Damaged
from lmf.runtime.cache import Cache
from lmf.study.naming import digest, identity
from lmf.workspace import formats
from lmf.workspace.database import execute
from lmf.workspace.workspace import Workspace

# The pairs, their three folds and the item vectors. Each fold of rows has pairs of its own.
BYTES_PER_PAIR, BYTES_PER_PAIR_OF_A_FOLD, BYTES_PER_ROW = 110, 70, 50


def _bytes_of(split: Split) -> int:
    pairs, options = len(split.data), split.options
    keeps_rows = options.by_rows or options.has_cases
    own_pairs = options.test_parts + (1 if keeps_rows else -1)
    rows = len(split.data.log) if keeps_rows else 0
    return pairs * (BYTES_PER_PAIR + own_pairs * BYTES_PER_PAIR_OF_A_FOLD) + rows * BYTES_PER_ROW


_SPLITS: Cache[Path, Split] = Cache(512, _bytes_of)


class StoredSplit:
    def __init__(self, workspace: Workspace, dataset_id: str, options: SplitOptions) -> None:
        self._workspace, self._dataset_id = workspace, dataset_id
        self.options, self._is_stored = options.canonical(), False
        if options.is_timed and not self._path.exists():
            # Its defaults, and so its id, come from the data.
            divided = divide(workspace.datasets.load(dataset_id), options)
            self.options = divided.options
            store_split(workspace, dataset_id, divided)
        self.id = _split_id(dataset_id, self.options)

    @cached_property
    def loaded(self) -> Split:
        return _SPLITS.get_or_make(self._path, self._read)

    @cached_property
    def leaks(self) -> bool:
        """The mark that the migration to format 3 gave it."""
        query = "SELECT 1 FROM splits WHERE id = ? AND leaks"
        return bool(execute(self._workspace.database, query, self.id))

    def store(self) -> None:
        if not self._is_stored:
            if self._path.exists():
                _record(self._workspace, self._dataset_id, self.options)
            else:
                store_split(self._workspace, self._dataset_id, self.loaded)
            self._is_stored = True

    @property
    def _path(self) -> Path:
        return _path(self._workspace, self._dataset_id, self.options)

    def _read(self) -> Split:
        data, options = self._workspace.datasets.load(self._dataset_id), self.options
        with suppress(Damaged), formats.reading_back("this split"):
            return Split(data, options, formats.load_arrays(self._path, "this split")["part"])
        if not (self._path.exists() or self._workspace.choices.of_split(self.id).checksum.get()):
            return divide(data, options)
        # Not `divide`, which fills in the options anew.
        divided = Split(data, options, parts_of(data, options))
        _save(self._workspace, self._dataset_id, divided)
        return divided


def store_split(workspace: Workspace, dataset_id: str, divided: Split) -> None:
    """Unless it is stored already."""
    _record(workspace, dataset_id, divided.options)
    if not (path := _path(workspace, dataset_id, divided.options)).exists():
        _save(workspace, dataset_id, divided)
        _SPLITS.put(path, divided.with_rules(NO_RULES))


def _record(workspace: Workspace, dataset_id: str, options: SplitOptions) -> None:
    row = (_split_id(dataset_id, options), dataset_id, options.method, options.seed)
    if not execute(workspace.database, "SELECT 1 FROM splits WHERE id = ?", row[0]):
        query = "INSERT OR IGNORE INTO splits VALUES (?, ?, ?, ?, ?, FALSE)"
        execute(workspace.database, query, *row, json.dumps(options.to_json()), routine=True)


def _save(workspace: Workspace, dataset_id: str, divided: Split) -> None:
    """Store the split. If its rows differ from the earlier draw, its results are removed."""
    split_id, checksum = _split_id(dataset_id, divided.options), zlib.crc32(divided.part.tobytes())
    stored = workspace.choices.of_split(split_id).checksum
    if stored.get() not in (None, checksum):
        rows = execute(workspace.database, "SELECT id FROM runs WHERE split != ?", split_id)
        others = {row["id"] for row in rows}  # A result with no record may be this split's.
        for place in {workspace, workspace.holder_of(dataset_id)}:
            for path in place.datasets.folder(dataset_id).glob("results/*.npz"):
                if path.name.split("-")[0] not in others:
                    path.unlink(missing_ok=True)
        workspace.notify(
            "A stored split was damaged and had to be made again. It now has different rows, "
            "which can happen with a newer NumPy. Its runs will be fitted again, and you must "
            "make and import its lists again."
        )
    holder = workspace.holder_of(dataset_id)
    holder.require_room()
    formats.save_arrays(_path(workspace, dataset_id, divided.options), {"part": divided.part})
    stored.set(checksum)
    if holder is not workspace:
        holder.trim()


def splits_with_kept_runs(workspace: Workspace, dataset_id: str) -> list[SplitOptions]:
    query = (
        "SELECT method, seed, options FROM splits WHERE dataset = ? "
        "AND id IN (SELECT split FROM runs WHERE name IS NOT NULL) ORDER BY rowid"
    )
    return [
        SplitOptions(**json.loads(options) | {"method": method, "seed": seed})
        for method, seed, options in execute(workspace.database, query, dataset_id)
    ]


def _split_id(dataset_id: str, options: SplitOptions) -> str:
    later = identity(options)
    method, seed = later.pop("method"), later.pop("seed")
    return digest(dataset_id, method, seed, *([later] if later else []))


def _path(workspace: Workspace, dataset_id: str, options: SplitOptions) -> Path:
    folder = workspace.holder_of(dataset_id).datasets.folder(dataset_id)
    return folder / "splits" / f"{_split_id(dataset_id, options)}.npz"
