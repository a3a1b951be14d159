"""Files that are being read. The current data set changes only after the reading succeeds."""

from collections.abc import Callable, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from lmf.errors import InputError
from lmf.ingest.formats.database import run_query
from lmf.ingest.options import NO_COLUMN, ROLES, ReadOptions
from lmf.ingest.reading import glance
from lmf.ingest.source import Source
from lmf.report.words import joined
from lmf.runtime.jobs import Job
from lmf.workspace.lineage import Lineage
from lmf.workspace.loading import load_dataset
from lmf.workspace.workspace import Workspace

JOB = "reading"
_VALUE = ("value_kind", "low_ratings", "min_rating", "decimal")
_TIME = ("half_life", "since", "until", "date_order")
# The choices that lose their meaning with a column, or with another option.
DEPENDENTS = {
    "value": _VALUE,
    "value_kind": ("low_ratings", "min_rating"),
    "time": _TIME,
    "event": ("event_weights",),
    "user": ("guest",),
    "price": ("revenue", "currency"),
    "revenue": ("price", "currency"),
    "items_member": ("title", "genre"),
    "member": ("layout", "header", "skip_rows", "delimiter", "encoding"),
}
# After a change to one of these, the file may have other columns.
_OPENING = ("member", "layout", "header", "skip_rows", "delimiter")
# A page says so when it clears one of these. The others only corrected a guess.
_WORTH_A_NOTICE = {
    **{role: f"the {role} column" for role in ROLES},
    "event_weights": "the event weights",
    "currency": "the currency",
    "half_life": "the half-life",
    "min_rating": "the minimum rating",
    **dict.fromkeys(("since", "until"), "the date filter"),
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
    may_lack_columns: bool = False
    cleared: tuple[str, ...] = ()
    """The options that were cleared because of a change to another."""

    @property
    def is_of_new_file(self) -> bool:
        return self.lineage.latest is None

    @classmethod
    def of_query(cls, address: str, query: str) -> "Draft":
        awaited = {"data": Source("The query's result", b"")}
        return cls(awaited, ReadOptions(query=query), fetch=partial(run_query, address, query))

    def with_option(self, name: str, value: Any) -> "Draft":
        changes: dict[str, Any] = dict.fromkeys(DEPENDENTS.get(name, ()))
        if name in ("encoding", "items_encoding"):
            changes = self._respelled(name, value)
        elif name == "time" and value != NO_COLUMN:
            changes = {"date_order": None}
        columns = (self.summary or {}).get("columns", {})
        for role in ROLES[:5] if name in ROLES[:5] and value != NO_COLUMN else ():
            if role != name and value in (columns.get(role), getattr(self.options, role)):
                # Taking the other id's column swaps the two; any other role is guessed anew.
                changes |= dict.fromkeys(DEPENDENTS.get(role, ()))
                changes[role] = columns.get(name) if {role, name} == {"user", "item"} else None
        changed = self.without(one for one, new in changes.items() if new is None)
        is_reopened = self.may_lack_columns or name in _OPENING
        return replace(changed.answered(name, value, **changes), may_lack_columns=is_reopened)

    def without(self, names: Iterable[str]) -> "Draft":
        chosen: dict[str, Any] = {n: None for n in names if getattr(self.options, n) is not None}
        options = replace(self.options, **chosen)
        return replace(self, options=options, cleared=(*self.cleared, *chosen))

    def columns_in(self, file: str) -> dict[str, str]:
        """By role, the names that were chosen among the columns of the data or of the items."""
        files = dict.fromkeys(("title", "genre"), "items") if "items" in self.sources else {}
        return {
            role: name
            for role, name in self.options.to_json().items()
            if role in ROLES and files.get(role, "data") == file
            if isinstance(name, str) and name != NO_COLUMN
        }

    def _respelled(self, option: str, encoding: str) -> dict[str, Any]:
        """The chosen columns and events in another encoding, or None where that is not known."""
        file, part = ("data", "chosen") if option == "encoding" else ("items", "items")
        guessed = ((self.summary or {}).get(part) or {}).get("encoding", "utf-8")
        old = (getattr(self.options, option) or guessed).removesuffix("-sig")

        def respelled(name: str) -> str | None:
            with suppress(UnicodeError, LookupError, TypeError):
                return name if name.isascii() else name.encode(old).decode(encoding)
            return None

        changes: dict[str, Any] = {r: respelled(name) for r, name in self.columns_in(file).items()}
        if file == "data" and self.options.event_weights:
            weights = {respelled(one): w for one, w in self.options.event_weights.items()}
            changes["event_weights"] = None if None in weights else weights
        return changes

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


def _without_lost_columns(draft: Draft) -> Draft:
    if not (seen := glance(draft.sources["data"], draft.options)):
        return draft  # The reading will say why the file does not open.
    names = seen["preview"]["choices"] if seen["layout"] == "long" else ()
    lost = [role for role, name in draft.columns_in("data").items() if name not in names]
    if seen["layout"] != "long":
        lost += ["time", "event"]
    return draft.without(one for role in lost for one in (role, *DEPENDENTS.get(role, ())))


def _read(workspace: Workspace, draft: Draft) -> Draft:
    if fetch := draft.fetch:
        draft = replace(draft, fetch=None)
        try:
            draft = replace(draft, sources={"data": fetch()})
        except InputError as problem:
            return replace(draft, problem=problem.with_traceback(None))
    if not draft.is_of_new_file:
        draft = _rebased(workspace, draft)
    if draft.may_lack_columns:
        draft = _without_lost_columns(draft)
    try:
        study = load_dataset(workspace, draft.sources, draft.options, draft.lineage)
    except InputError as problem:
        if draft.is_of_new_file:
            draft = replace(draft, summary=glance(draft.sources["data"], draft.options))
        elif draft.before:
            _read(workspace, draft.before)
        return replace(draft, before=None, problem=problem.with_traceback(None))
    words = list(dict.fromkeys(filter(None, map(_WORTH_A_NOTICE.get, draft.cleared))))
    if words and study.dataset.id == draft.lineage.latest:
        notice = f"Your change cleared the choices that no longer apply: {joined(words)}."
        draft.lineage.notice = f"{notice} {draft.lineage.notice}".strip()
    # Without the uploaded bytes, which the job would otherwise hold in memory.
    sources = workspace.datasets.sources(study.dataset)
    return replace(draft, before=None, sources=sources, cleared=())
