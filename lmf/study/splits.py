"""A split in a workspace. It is stored, so that kept runs stay true if numpy's draws change."""

from dataclasses import dataclass
from functools import cached_property

from lmf.data.fold import Fold
from lmf.data.split import Split, split
from lmf.study import formats, memory
from lmf.study.runs import digest
from lmf.study.storage import transaction
from lmf.study.training import live_fold
from lmf.study.workspace import Workspace

# The pairs, their three folds and the item vectors.
BYTES_PER_PAIR = 110


@dataclass(frozen=True, eq=False)
class Loaded:
    split: Split

    @cached_property
    def live(self) -> Fold:
        return live_fold(self.split.fold("validation"))


class StoredSplit:
    def __init__(self, workspace: Workspace, dataset_id: str, method: str, seed: int) -> None:
        self.id = digest(dataset_id, method, seed)
        self._database, self._folder = workspace.database, workspace.datasets.folder(dataset_id)
        self._dataset_id, self._method, self._seed = dataset_id, method, seed
        self._path = self._folder / "splits" / f"{self.id}.npz"

    @cached_property
    def loaded(self) -> Loaded:
        return memory.SPLITS.get_or_make(
            self._path,
            lambda: Loaded(self._read()),
            lambda found: BYTES_PER_PAIR * len(found.split.data),
        )

    def store(self, divided: Split | None = None) -> None:
        """Unless it is stored already. Without `divided`, the data is split now."""
        if self._path.exists():
            return
        part = (divided or self.loaded.split).part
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
