"""Files on their way into the workspace. The data on show changes only once they are read."""

from dataclasses import dataclass, field, replace
from typing import Any

from lmf.errors import InputError
from lmf.ingest.options import ROLES, ReadOptions
from lmf.ingest.reading import glance
from lmf.ingest.source import Source
from lmf.runtime.jobs import Job
from lmf.store.datasets import Dataset
from lmf.store.workspace import Workspace
from lmf.study.loading import load_dataset

JOB = "reading"
_VALUE = ("value_kind", "low_ratings", "min_rating", "decimal")
_TIME = ("half_life", "since", "until", "date_order")
_COLUMNS = (*ROLES, *_VALUE, *_TIME, "event_weights")
# The choices that lose their meaning when an option changes.
DEPENDENTS = {
    "value": _VALUE,
    "value_kind": ("low_ratings", "min_rating"),
    "time": _TIME,
    "event": ("event_weights",),
    "price": ("revenue",),
    "revenue": ("price",),
    "items_member": ("title", "genre"),
    "member": (*_COLUMNS, "layout", "header", "skip_rows", "delimiter", "encoding"),
    **dict.fromkeys(("layout", "header", "skip_rows", "delimiter", "encoding"), _COLUMNS),
}


@dataclass(frozen=True)
class Draft:
    sources: dict[str, Source]
    """By role: data, and perhaps items and test."""
    options: ReadOptions = field(default_factory=ReadOptions)
    replaces: Dataset | None = None
    summary: dict[str, Any] | None = None
    """What is known of the data file: a reading's summary, or a glance at it."""
    problem: InputError | None = None

    @classmethod
    def of(cls, workspace: Workspace, dataset: Dataset) -> "Draft":
        return cls(workspace.datasets.sources(dataset), dataset.options, dataset, dataset.summary)

    def with_option(self, name: str, value: Any) -> "Draft":
        changes: dict[str, Any] = dict.fromkeys(DEPENDENTS.get(name, ()))
        columns = (self.summary or {}).get("columns", {})
        for role in ROLES[:5] if name in ROLES[:5] and value != "none" else ():
            if role != name and value in (columns.get(role), getattr(self.options, role)):
                # Taking the other id's column swaps the two; any other role is guessed anew.
                changes |= dict.fromkeys(DEPENDENTS.get(role, ()))
                changes[role] = columns.get(name) if {role, name} == {"user", "item"} else None
        return self.answered(name, value, **changes)

    def answered(self, name: str, value: Any, /, **changes: Any) -> "Draft":
        return replace(self, options=replace(self.options, **{**changes, name: value}))

    def with_file(self, role: str, source: Source | None) -> "Draft":
        sources = {other: kept for other, kept in self.sources.items() if other != role}
        draft = replace(self, sources=sources | ({role: source} if source else {}))
        return draft.with_option(f"{role}_member", None)


def start(workspace: Workspace, draft: Draft) -> None:
    """Read in the background, in place of any reading under way. The job's value is the draft."""
    draft = replace(draft, problem=None)

    def work(job: Job) -> Draft | None:
        job.value = draft
        try:
            load_dataset(workspace, draft.sources, draft.options, draft.replaces)
        except InputError as problem:
            seen = draft.summary if draft.replaces else glance(draft.sources["data"], draft.options)
            return replace(draft, summary=seen, problem=problem.with_traceback(None))
        return None

    workspace.jobs.forget(JOB)
    workspace.jobs.start(JOB, "Reading", work, urgent=True)
