"""A split in a workspace. It is stored, so that kept runs stay true if numpy's draws change."""

from functools import cached_property
from pathlib import Path

from lmf.data.split import Split, split
from lmf.runtime.cache import Cache
from lmf.store import formats
from lmf.store.files import transaction
from lmf.store.ids import digest
from lmf.store.workspace import Workspace

# The pairs, their three folds and the item vectors.
BYTES_PER_PAIR = 110


_SPLITS: Cache[Path, Split] = Cache(512, lambda divided: BYTES_PER_PAIR * len(divided.data))


class StoredSplit:
    def __init__(self, workspace: Workspace, dataset_id: str, method: str, seed: int) -> None:
        self.id = digest(dataset_id, method, seed)
        self._database, self._folder = workspace.database, workspace.datasets.folder(dataset_id)
        self._dataset_id, self._method, self._seed = dataset_id, method, seed
        self._path = self._folder / "splits" / f"{self.id}.npz"

    @cached_property
    def loaded(self) -> Split:
        return _SPLITS.get_or_make(self._path, self._read)

    def store(self, divided: Split | None = None) -> None:
        """Unless it is stored already. Without `divided`, the data is split now."""
        if self._path.exists():
            return
        part = (divided or self.loaded).part
        with transaction(self._database) as connection:
            row = (self.id, self._dataset_id, self._method, self._seed)
            connection.execute("INSERT OR IGNORE INTO splits VALUES (?, ?, ?, ?)", row)
        formats.save_arrays(self._path, {"part": part})

    def _read(self) -> Split:
        data = formats.load_interactions(self._folder)
        if not self._path.exists():
            return split(data, self._method, self._seed)
        part = formats.load_arrays(self._path, "this split")["part"]
        return Split(data, self._method, self._seed, part)
