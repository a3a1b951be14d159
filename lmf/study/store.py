"""Where a study keeps its results and its records. A workspace has a store on disk."""

import secrets
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, Protocol, TypeVar

import pandas as pd

from lmf.models.base import Arrays
from lmf.study.runs import Spec

Built = TypeVar("Built")
Json = dict[str, Any]


@dataclass(frozen=True)
class RunRecord:
    spec: Spec
    name: str | None = None
    """None unless the run is kept."""
    note: str = ""
    slot: int | None = None
    trials: int = 0


RecordChange = Callable[[RunRecord, list[RunRecord]], RunRecord]


class Store(Protocol):
    """One split's. A `part` names one result of a run, such as validation or test2."""

    split_id: str
    key: Hashable
    """Tells it from every other store, in the keys of caches."""

    def load(self, spec: Spec, part: str, build: Callable[[Arrays], Built]) -> Built | None: ...

    def save(self, spec: Spec, part: str, arrays: Arrays) -> None: ...

    def load_lists(self, spec: Spec) -> pd.DataFrame: ...

    def save_lists(self, spec: Spec, lists: pd.DataFrame) -> None: ...

    def records(self) -> list[RunRecord]:
        """Of every run that has a result or was kept, oldest first."""

    def update(self, spec: Spec, change: RecordChange) -> None:
        """`change` gets the run's record and all the others, while nobody else can write."""

    def trials(self, search_id: str) -> list[Json]: ...

    def add_trial(self, search_id: str, number: int, trial: Json) -> None:
        """A stored trial with this number stays, unless it failed."""

    def test_looks(self) -> dict[str, int]:
        """For each run whose test figures were asked for, the look that first showed them."""

    def look_at_test(self, run_ids: Iterable[str], *, is_new_look: bool = True) -> None:
        """Count one look, unless all of these runs' test figures were seen before."""

    def deciding_metrics(self) -> dict[int, Json]:
        """By the number of looks so far, the deciding metric that was last named at that time."""

    def name_metric(self, looks: int, metric: Json) -> None: ...


class MemoryStore(Store):
    def __init__(self) -> None:
        self.key = self.split_id = secrets.token_hex(10)
        self._arrays: dict[tuple[Spec, str], Arrays] = {}
        self._lists: dict[Spec, pd.DataFrame] = {}
        self._records: dict[Spec, RunRecord] = {}
        self._trials: dict[str, dict[int, Json]] = {}
        self._looks: dict[str, int] = {}
        self._metrics: dict[int, Json] = {}

    def load(self, spec: Spec, part: str, build: Callable[[Arrays], Built]) -> Built | None:
        arrays = self._arrays.get((spec, part))
        return None if arrays is None else build(arrays)

    def save(self, spec: Spec, part: str, arrays: Arrays) -> None:
        self._records.setdefault(spec, RunRecord(spec))
        self._arrays[spec, part] = arrays

    def load_lists(self, spec: Spec) -> pd.DataFrame:
        return self._lists[spec]

    def save_lists(self, spec: Spec, lists: pd.DataFrame) -> None:
        self._lists[spec] = lists

    def records(self) -> list[RunRecord]:
        return list(self._records.values())

    def update(self, spec: Spec, change: RecordChange) -> None:
        others = [record for record in self.records() if record.spec != spec]
        self._records[spec] = change(self._records.get(spec, RunRecord(spec)), others)

    def trials(self, search_id: str) -> list[Json]:
        return list(self._trials.get(search_id, {}).values())

    def add_trial(self, search_id: str, number: int, trial: Json) -> None:
        trials = self._trials.setdefault(search_id, {})
        if trials.setdefault(number, trial)["state"] == "failed":
            trials[number] = trial

    def test_looks(self) -> dict[str, int]:
        return dict(self._looks)

    def look_at_test(self, run_ids: Iterable[str], *, is_new_look: bool = True) -> None:
        look = max(self._looks.values(), default=0) + is_new_look
        self._looks = dict.fromkeys(run_ids, look) | self._looks

    def deciding_metrics(self) -> dict[int, Json]:
        return dict(self._metrics)

    def name_metric(self, looks: int, metric: Json) -> None:
        self._metrics[looks] = metric
