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
from lmf.store.datasets import Dataset
from lmf.store.workspace import Workspace
from lmf.study.loading import last_split, load_dataset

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
    replaces: Dataset | None = None
    summary: dict[str, Any] | None = None
    """The summary of a finished reading, or only a preview if the reading failed."""
    problem: InputError | None = None
    became: Dataset | None = None
    """The data set that it was stored as."""
    notice: str = ""
    fetch: Callable[[], Source] | None = field(default=None, repr=False)
    """Gets the data from a database. It holds the password, and is dropped once it has run."""

    @classmethod
    def of_query(cls, address: str, query: str) -> "Draft":
        awaited = {"data": Source("The query's result", b"")}
        return cls(awaited, ReadOptions(query=query), fetch=partial(run_query, address, query))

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
        return draft.answered(f"{role}_encoding", None).with_option(f"{role}_member", None)


def change(workspace: Workspace, shown: Draft, edit: Callable[[Draft], Draft]) -> None:
    """Edit the data on screen. Earlier edits that the page has not drawn yet are kept."""
    job = workspace.jobs.get(JOB)
    latest = job.value if job and job.status in ("running", "finished") else None
    if shown.replaces is None:
        start(workspace, edit(latest if latest and latest.sources == shown.sources else shown))
    elif job and job.running and latest and latest.replaces is None:
        name = latest.sources["data"].name
        raise InputError(
            f"{name} is still being read, so this change was not made. Try again when it is loaded."
        )
    elif latest and latest.replaces == shown.replaces and not latest.problem:
        start(workspace, edit(latest), builds_on_the_last=True)
    elif shown.replaces.id in workspace.datasets.names():
        start(workspace, edit(Draft.of(workspace, workspace.datasets.get(shown.replaces.id))))
    else:
        raise InputError(
            "This data set was changed or deleted after the page was drawn. Check the page and "
            "try again."
        )


def start(workspace: Workspace, draft: Draft, builds_on_the_last: bool = False) -> None:
    """Read in the background, in place of any reading under way. The job's value is the draft."""
    draft, last = replace(draft, problem=None, became=None), workspace.jobs.get(JOB)

    def work(job: Job) -> Draft:
        nonlocal last
        job.value = draft
        if last:
            last.wait()  # It may be too late to stop it, and it must not end after this one.
            if builds_on_the_last:
                job.value = _rebased(workspace, draft, last.value.became or last.value.replaces)
            last = None
        return _read(workspace, job.value)

    workspace.jobs.forget(JOB)
    job = workspace.jobs.start(JOB, "Reading", work, urgent=True)
    job.value = job.value or draft


def _rebased(workspace: Workspace, draft: Draft, dataset: Dataset) -> Draft:
    """The draft with the files of `dataset`, which has replaced the data set that it edited."""
    stored = workspace.datasets.sources(dataset)
    sources = {
        role: source if isinstance(source.content, bytes) else stored.get(role, source)
        for role, source in draft.sources.items()
    }
    return replace(draft, sources=sources, replaces=dataset)


def _read(workspace: Workspace, draft: Draft) -> Draft:
    if fetch := draft.fetch:
        draft = replace(draft, fetch=None)
        try:
            draft = replace(draft, sources={"data": fetch()})
        except InputError as problem:
            return replace(draft, problem=problem.with_traceback(None))
    wanted = last_split(workspace, draft.replaces.id) if draft.replaces else None
    try:
        study = load_dataset(workspace, draft.sources, draft.options, draft.replaces)
    except InputError as problem:
        seen = draft.summary if draft.replaces else glance(draft.sources["data"], draft.options)
        return replace(draft, summary=seen, problem=problem.with_traceback(None))
    notice = ""
    if wanted and (wanted.method, wanted.cut) != (study.method, study.options.cut):
        notice = f"The {wanted.method} split does not fit the changed data, so a new "
        notice += f"{study.method} split was made."
    # Without the uploaded bytes, which the job would otherwise hold in memory.
    stored = workspace.datasets.sources(study.dataset)
    return replace(draft, sources=stored, became=study.dataset, notice=notice)
