"""A split in a workspace. It is stored, so that kept runs stay true if numpy's draws change."""

import json
from functools import cached_property
from pathlib import Path

from lmf.data.item_rules import NO_RULES
from lmf.data.split import Split, divide
from lmf.data.split_options import SplitOptions
from lmf.runtime.cache import Cache
from lmf.store import formats
from lmf.store.files import transaction
from lmf.store.ids import digest, identity
from lmf.store.workspace import Workspace

# The pairs, their three folds and the item vectors. Each fold of rows has pairs of its own.
BYTES_PER_PAIR, BYTES_PER_PAIR_OF_A_FOLD, BYTES_PER_ROW = 110, 70, 50


def _bytes_of(split: Split) -> int:
    pairs, options = len(split.data), split.options
    own_pairs = options.test_parts + (1 if options.by_rows else -1)
    rows = len(split.part) if options.by_rows else 0
    return pairs * (BYTES_PER_PAIR + own_pairs * BYTES_PER_PAIR_OF_A_FOLD) + rows * BYTES_PER_ROW


_SPLITS: Cache[Path, Split] = Cache(512, _bytes_of)


class StoredSplit:
    def __init__(self, workspace: Workspace, dataset_id: str, options: SplitOptions) -> None:
        self._workspace, self._dataset_id = workspace, dataset_id
        self.options = options.canonical()
        if options.is_timed and not self._path.exists():
            # Its defaults, and so its id, come from the data.
            divided = divide(workspace.datasets.load(dataset_id), options)
            self.options = divided.options
            store_split(workspace, dataset_id, divided)
        self.id = _split_id(dataset_id, self.options)

    @cached_property
    def loaded(self) -> Split:
        return _SPLITS.get_or_make(self._path, self._read)

    def store(self) -> None:
        if not self._path.exists():
            store_split(self._workspace, self._dataset_id, self.loaded)

    @property
    def _path(self) -> Path:
        return _path(self._workspace, self._dataset_id, self.options)

    def _read(self) -> Split:
        data = self._workspace.datasets.load(self._dataset_id)
        if not self._path.exists():
            return divide(data, self.options)
        return Split(data, self.options, formats.load_arrays(self._path, "this split")["part"])


def store_split(workspace: Workspace, dataset_id: str, divided: Split) -> None:
    """Unless it is stored already."""
    options, path = divided.options, _path(workspace, dataset_id, divided.options)
    if path.exists():
        return
    row = (_split_id(dataset_id, options), dataset_id, options.method, options.seed)
    with transaction(workspace.database) as connection:
        query = "INSERT OR IGNORE INTO splits VALUES (?, ?, ?, ?, ?)"
        connection.execute(query, (*row, json.dumps(options.to_json())))
    formats.save_arrays(path, {"part": divided.part})
    _SPLITS.put(path, divided.with_rules(NO_RULES))


def splits_with_kept_runs(workspace: Workspace, dataset_id: str) -> list[SplitOptions]:
    query = (
        "SELECT method, seed, options FROM splits WHERE dataset = ? "
        "AND id IN (SELECT split FROM runs WHERE name IS NOT NULL) ORDER BY rowid"
    )
    with transaction(workspace.database) as connection:
        rows = connection.execute(query, (dataset_id,)).fetchall()
    return [
        SplitOptions(**json.loads(options) | {"method": method, "seed": seed})
        for method, seed, options in rows
    ]


def _split_id(dataset_id: str, options: SplitOptions) -> str:
    later = identity(options)
    method, seed = later.pop("method"), later.pop("seed")
    return digest(dataset_id, method, seed, *([later] if later else []))


def _path(workspace: Workspace, dataset_id: str, options: SplitOptions) -> Path:
    folder = workspace.datasets.folder(dataset_id)
    return folder / "splits" / f"{_split_id(dataset_id, options)}.npz"
