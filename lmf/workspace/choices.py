"""Every choice that a workspace stores, with its type, its default and its scope.

A name here is part of the workspace's format. To change one, add a step to migrations.py.
"""

import json
from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any, Generic, TypeVar

from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.split_options import HOME, SplitOptions
from lmf.metrics.scoring import Scoring
from lmf.models.base import Params
from lmf.study.store import Json
from lmf.workspace.database import execute, transaction

T = TypeVar("T")
ANY_METHOD = "any"
_SWAP = (
    "INSERT INTO state VALUES (?, ?) ON CONFLICT (key) DO UPDATE SET value = excluded.value "
    "WHERE value = ?"
)


@dataclass(frozen=True)
class Choice(Generic[T]):
    """A declaration. As an attribute of a scope, it gives that scope's stored value."""

    key: str
    default: T
    from_json: Callable[[Any], T] = lambda value: value
    to_json: Callable[[Any], Any] = lambda value: value
    routine: bool = False
    """True if merely opening a page sets it. Any other choice is work, and is on disk at once."""

    def __get__(self, scope: "_Scope", _: type) -> "Stored[T]":
        return scope.stored(self)


@dataclass(frozen=True)
class Stored(Generic[T]):
    database: Path
    key: str
    choice: Choice[Any]

    def get(self) -> T:
        return self._value(self._text())

    def set(self, value: T) -> None:
        """For a value that a person chooses as a whole. To edit a part of one, use `change`."""
        self.change(lambda _: value)

    def change(self, edit: Callable[[T], T]) -> None:
        """If another tab changes the value meanwhile, `edit` is called again with that value."""
        while True:
            text = self._text()
            if (new := edit(old := self._value(text))) == old:
                return
            row = (self.key, json.dumps(self.choice.to_json(new)), text)
            with transaction(self.database, routine=self.choice.routine) as connection:
                if connection.execute(_SWAP, row).rowcount:
                    return

    def entry(self, value: T) -> Json:
        """For `Choices.restore`."""
        return {self.key: self.choice.to_json(value)}

    def _text(self) -> str | None:
        rows = execute(self.database, "SELECT value FROM state WHERE key = ?", self.key)
        return rows[0]["value"] if rows else None

    def _value(self, text: str | None) -> T:
        with suppress(ValueError, TypeError):  # A damaged choice falls back to its default.
            if text is not None:
                return self.choice.from_json(json.loads(text))
        return self.choice.default


@dataclass(frozen=True)
class _Scope:
    database: Path
    id: str = ""

    def stored(self, choice: Choice[T]) -> Stored[T]:
        return Stored(self.database, f"{choice.key} {self.id}".strip(), choice)


_SPLIT = Choice[SplitOptions | None](
    "split", None, lambda options: SplitOptions(**options), SplitOptions.to_json
)


class DatasetChoices(_Scope):
    split = replace(_SPLIT, routine=True)
    rules = Choice("rules", NO_RULES, lambda lists: ItemRules.of(**lists), asdict)
    # The split's options cannot hold this answer, since they leave out "exclude" as the default.
    repeats = Choice[str | None]("repeats", None)
    # The data set, with kept runs, that this one was made from.
    earlier = Choice[str | None]("earlier", None)
    answered_earlier = Choice[str | None]("answered about earlier runs", None)

    def repeats_for(self, placement: str) -> Stored[str | None]:
        """To click an item again in one visit is not the same as to buy it again."""
        if placement == HOME:
            return self.repeats
        return self.stored(Choice(f"{placement} repeats", None))

    def last_split(self, method: str, placement: str = HOME) -> Stored[SplitOptions | None]:
        """The split of this method, or of ANY_METHOD, that was last left for another."""
        kind = method if placement == HOME else f"{placement} {method}"
        return self.stored(replace(_SPLIT, key=f"last {kind} split"))

    def rules_undo(self, name: str) -> Stored[dict[str, bool]]:
        """The changes that take back the last upload to a list of rules, or its clearing."""
        return self.stored(Choice(f"undo of {name}", {}))


class SplitChoices(_Scope):
    """A run is stored as its id. None leaves a default that depends on the data to the page."""

    checksum = Choice[int | None]("checksum", None, routine=True)
    deciding_metrics = Choice[dict[str, Json]]("deciding metrics", {}, routine=True)

    sliders = Choice[Params | None]("sliders", None)
    variety = Choice[float]("variety", 0)
    lambda_follows = Choice("lambda follows", False)

    tune_view = Choice("tune view", "landscape")
    mapped_metric = Choice("mapped metric", "ndcg")
    swept = Choice("swept", "regularization")
    goal = Choice("goal", "ndcg")
    budget_unit = Choice("budget", "trials")
    fewest_factors = Choice[int | None]("fewest factors", None)
    most_factors = Choice[int | None]("most factors", None)
    paper_only = Choice("paper only", False)
    best_by = Choice("best by", "ndcg")
    constrained = Choice("constrained", "item_coverage")

    metric = Choice("metric", "ndcg")
    candidate = Choice[str | None]("candidate", None)
    reference = Choice[str | None]("reference", None)
    hidden = Choice[list[str]]("hidden", [])

    report_metric = Choice[str | None]("report metric", None)
    report_others = Choice[dict[str, bool]]("report others", {})
    report_runs = Choice[dict[str, Json]]("report runs", {})
    report_title = Choice("report title", "")
    report_notes = Choice("report notes", "")
    report_user_ids = Choice("report user ids", False)

    def report_role(self, role: str) -> Stored[str | None]:
        """The candidate or the reference."""
        return self.stored(Choice(f"report {role}", None))

    def report_section(self, name: str) -> Stored[bool]:
        return self.stored(Choice(f"report {name}", True))

    def against(self, weight: str) -> Stored[str | None]:
        return self.stored(Choice(f"against {weight}", None))

    def budget(self, unit: str) -> Stored[int | None]:
        return self.stored(Choice(f"budget of {unit}", None))

    def bound_on(self, metric: str) -> Stored[float | None]:
        return self.stored(Choice(f"bound on {metric}", None))

    def ranges(self, grid: str, confidence: str) -> Stored[list[list[Any]] | None]:
        """The fields of an Axis for each setting."""
        return replace(self, id=f"{self.id} {confidence}").stored(Choice(grid, None))

    def past(self, kind: str) -> Stored[dict[str, Json]]:
        """The searches or the grids that were run, by id."""
        return self.stored(Choice(f"past {kind}", {}, routine=True))


@dataclass(frozen=True)
class Answer:
    answer: str = ""
    final: bool = False
    """True once the solution was shown."""


class Choices(_Scope):
    """Those of the whole workspace."""

    dataset = Choice[str | None]("current", None, routine=True)
    scoring = Choice("scoring", Scoring(), lambda fields: Scoring(**fields), asdict)
    notices = Choice[list[str]]("notices", [])
    searched_genres = Choice[str | None]("searched genres", None)
    student = Choice("student", "")
    # The address of the assignment that was last worked on.
    homework = Choice[dict[str, str]]("homework", {}, routine=True)

    def of_dataset(self, dataset_id: str) -> DatasetChoices:
        return DatasetChoices(self.database, dataset_id)

    def of_split(self, split_id: str) -> SplitChoices:
        return SplitChoices(self.database, split_id)

    def was_added(self, run_id: str) -> Stored[bool]:
        """Whether a model that was named on the command line has been kept as this run."""
        return self.stored(Choice(f"added {run_id}", False))

    def answer(self, assignment: str, student: str, question: str) -> Stored[Answer]:
        key = f"exercise {[assignment, student, question]}"
        return self.stored(Choice(key, Answer(), lambda fields: Answer(**fields), asdict))

    def restore(self, entries: Json) -> None:
        """Set several choices at once. Each entry comes from `Stored.entry`."""
        rows = [(key, json.dumps(value)) for key, value in entries.items()]
        with transaction(self.database) as connection:
            connection.executemany("REPLACE INTO state VALUES (?, ?)", rows)


def with_changes(ids: Iterable[str], changes: Mapping[str, bool]) -> list[str]:
    """`changes` says of some ids whether they were added or removed."""
    return [one for one, is_in in {**dict.fromkeys(ids, True), **changes}.items() if is_in]
