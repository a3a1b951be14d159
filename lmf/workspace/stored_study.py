"""A study whose split, results and records are in a workspace."""

from typing import Any

from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.split import Split
from lmf.data.split_options import SplitOptions
from lmf.models.registry import SLIDER_MODEL
from lmf.study.runs import Spec
from lmf.study.study import Study
from lmf.workspace.splits import StoredSplit, store_split
from lmf.workspace.store import DiskStore
from lmf.workspace.workspace import Workspace


class StoredStudy(Study):
    """Cheap to make: the data and the results are read when they are first needed."""

    store: DiskStore

    def __init__(
        self,
        workspace: Workspace,
        dataset_id: str,
        method: str = "holdout",
        seed: int = 0,
        rules: ItemRules = NO_RULES,
        **options: Any,
    ) -> None:
        """`options` are the other fields of SplitOptions."""
        self.workspace, dataset = workspace, workspace.datasets.get(dataset_id)
        split = self._split = StoredSplit(
            workspace, dataset_id, SplitOptions(method, seed, **options)
        )
        store = DiskStore(workspace, dataset_id, split)
        super().__init__(dataset, split.options, lambda: split.loaded, store, rules)

    @classmethod
    def of(cls, workspace: Workspace, dataset_id: str, divided: Split) -> "StoredStudy":
        """With a split that was just made, which is stored and need not be made again."""
        store_split(workspace, dataset_id, divided)
        return cls(workspace, dataset_id, rules=divided.rules, **divided.options.to_json())

    @property
    def address(self) -> dict[str, Any]:
        """The arguments, after the workspace, that open it again."""
        return {"dataset_id": self.dataset.id, **self.options.to_json()}

    @property
    def leaks(self) -> bool:
        return self._split.leaks

    def without_rules(self) -> "StoredStudy":
        return StoredStudy(self.workspace, **self.address)

    def existing_specs(self) -> list[Spec]:
        sliders = self.spec(SLIDER_MODEL, self.workspace.recall(f"sliders {self.id}"))
        return [*super().existing_specs(), sliders]
