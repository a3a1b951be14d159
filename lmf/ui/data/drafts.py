"""Files that are being read. The current data set changes only after the reading succeeds."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from lmf.errors import InputError
from lmf.ingest.formats.database import run_query
from lmf.ingest.options import ROLES, ReadOptions
from lmf.ingest.reading import glance
from lmf.ingest.source import Source
from lmf.runtime.jobs import Job
from lmf.workspace.lineage import Lineage
from lmf.workspace.loading import load_dataset
from lmf.workspace.workspace import Workspace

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
    "items_encoding": ("title", "genre"),
    "member": (*_COLUMNS, "layout", "header", "skip_rows", "delimiter", "encoding"),
    **dict.fromkeys(("layout", "header", "skip_rows", "delimiter", "encoding"), _COLUMNS),
}


@dataclass(frozen=True)
class Draft:
    sources: dict[str, Source]
    """By role: data, and perhaps items and test."""
    options: ReadOptions = field(default_factory=ReadOptions)
    lineage: Lineage = field(default_factory=Lineage)
    summary: dict[str, Any] | None = None
    """The summary of a finished reading, or only a preview if the reading failed."""
    problem: InputError | None = None
    before: "Draft | None" = None
    """The changes that were still being read when this one was made. They hold if it fails."""
    fetch: Callable[[], Source] | None = field(default=None, repr=False)
    """Gets the data from a database. It holds the password, and is dropped once it has run."""

    @property
    def is_of_new_file(self) -> bool:
        return self.lineage.latest is None

    @classmethod
    def of_query(cls, address: str, query: str) -> "Draft":
        awaited = {"data": Source("The query's result", b"")}
        return cls(awaited, ReadOptions(query=query), fetch=partial(run_query, address, query))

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
        return draft.answered(f"{role}_encoding", None).with_option(f"{role}_member", None)


def under_way(workspace: Workspace) -> Draft | None:
    job = workspace.jobs.get(JOB)
    return job.value if job and job.running else None


def latest(workspace: Workspace, lineage: Lineage) -> Draft:
    """The stored data set's draft, with the changes that are still being read."""
    draft = under_way(workspace)
    return draft if draft and draft.lineage is lineage else _stored(workspace, lineage)


def change(workspace: Workspace, shown: Draft, edit: Callable[[Draft], Draft]) -> None:
    """Edit the data on screen. Earlier edits that the page has not drawn yet are kept."""
    job, other = workspace.jobs.get(JOB), under_way(workspace)
    if shown.is_of_new_file:
        last = job.value if job else None
        start(workspace, edit(last if last and last.lineage is shown.lineage else shown))
    elif other and other.is_of_new_file:
        name = other.sources["data"].name
        raise InputError(
            f"{name} is still being read, so this change was not made. Try again when it is loaded."
        )
    else:
        last = latest(workspace, shown.lineage)
        start(workspace, replace(edit(last), before=last if last is other else None))


def start(workspace: Workspace, draft: Draft) -> None:
    """Read in the background, in place of any reading under way. The job's value is the draft."""
    draft, last = replace(draft, problem=None), workspace.jobs.get(JOB)

    def work(job: Job) -> Draft:
        nonlocal last
        job.value = draft
        if last:
            last.wait()  # It may be too late to stop it, and it must not end after this one.
            last = None
        return _read(workspace, draft)

    workspace.jobs.forget(JOB)
    job = workspace.jobs.start(JOB, "Reading", work, urgent=True)
    job.value = job.value or draft


def _stored(workspace: Workspace, lineage: Lineage) -> Draft:
    with lineage.lock:
        if lineage.latest not in workspace.datasets.names():
            raise InputError(
                "This data set was changed or deleted after the page was drawn. Check the page "
                "and try again."
            )
        dataset = workspace.datasets.get(lineage.latest)
    return Draft(workspace.datasets.sources(dataset), dataset.options, lineage, dataset.summary)


def _rebased(workspace: Workspace, draft: Draft) -> Draft:
    """An earlier change may have moved the stored files to a new data set."""
    stored = _stored(workspace, draft.lineage).sources
    sources = {
        role: source if isinstance(source.content, bytes) else stored.get(role, source)
        for role, source in draft.sources.items()
    }
    return replace(draft, sources=sources)


def _read(workspace: Workspace, draft: Draft) -> Draft:
    if fetch := draft.fetch:
        draft = replace(draft, fetch=None)
        try:
            draft = replace(draft, sources={"data": fetch()})
        except InputError as problem:
            return replace(draft, problem=problem.with_traceback(None))
    if not draft.is_of_new_file:
        draft = _rebased(workspace, draft)
    try:
        study = load_dataset(workspace, draft.sources, draft.options, draft.lineage)
    except InputError as problem:
        if draft.is_of_new_file:
            draft = replace(draft, summary=glance(draft.sources["data"], draft.options))
        elif draft.before:
            _read(workspace, draft.before)
        return replace(draft, before=None, problem=problem.with_traceback(None))
    # Without the uploaded bytes, which the job would otherwise hold in memory.
    return replace(draft, before=None, sources=workspace.datasets.sources(study.dataset))
