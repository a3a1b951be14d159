"""Small controls that several pages share."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import streamlit as st
from streamlit.typing import UploadedFile

from lmf.data.split import Stage
from lmf.errors import InputError, without_flag
from lmf.explain.dataset import held_out_period
from lmf.ingest.source import Source
from lmf.metrics.registry import COUNTED_REPEATS, FOLD_IN, METRICS, PRICES
from lmf.study.naming import LONGEST_NAME
from lmf.study.study import Study
from lmf.ui import leftovers, session
from lmf.ui.tab import Latest
from lmf.ui.text import literal
from lmf.workspace.choices import Stored

_REQUEST, _UPLOADS = Latest("requested start", ""), Latest("uploads of", 0)


@dataclass
class _Edition:
    """One life of a bound widget in the browser, and the value that it was last known to have."""

    number: int
    value: Any
    is_held: bool = False
    labels: Mapping[Any, str] = field(default_factory=dict)

    def is_relabelled_by(self, labels: Mapping[Any, str]) -> bool:
        return any(labels.get(option, old) != old for option, old in self.labels.items())


def bound(
    name: str, value: Any, save: Callable[[Any], None], labels: Mapping[Any, str] | None = None
) -> dict[str, Any]:
    """Arguments for a widget that shows a stored value, and saves each change that a person makes.

    The browser sends every widget's value with each click, and on a slow link these arrive late.
    So a value that was changed from elsewhere gets a new widget, a value that is merely repeated
    is not saved, and the browser is not sent a value that it has: that could undo a newer edit.

    A box whose options or labels can change must get them through `labels`. The browser sends the
    label of a choice, and after a rename an old label would mean another option, or none.
    """
    record = f"{name}, as last shown"
    edition = st.session_state.get(record) or _Edition(0, value)
    is_held = leftovers.is_held_by_browser(f"{name} {edition.number}")
    is_outdated = edition.value != value or edition.is_relabelled_by(labels or {})
    if is_outdated or (edition.is_held and not is_held):
        edition, is_held = _Edition(edition.number + 1, value), False
    key, edition.is_held, edition.labels = f"{name} {edition.number}", is_held, labels or {}
    st.session_state[record] = edition
    if not is_held or st.session_state.get(key) != value:
        st.session_state[key] = value

    def changed() -> None:
        if (sent := st.session_state[key]) != edition.value:
            edition.value = sent
            chosen = sent if isinstance(sent, list) else [sent]
            if labels is not None and any(one not in labels and one is not None for one in chosen):
                raise InputError("The options changed while you were choosing. Choose again.")
            save(sent)

    offered = {} if labels is None else {"options": list(labels), "format_func": labels.__getitem__}
    return {"key": key, "on_change": guarded(changed), **offered}


def bound_list(
    name: str, ids: list[str], save: Callable[[dict[str, bool]], object], labels: Mapping[str, str]
) -> dict[str, Any]:
    """For a multiselect. `save` gets only the ids that were added (True) or removed (False)."""

    def save_changes(sent: list[str]) -> None:
        nonlocal ids
        before, ids = ids, sent
        save({one: one in sent for one in (*before, *sent) if (one in sent) != (one in before)})

    return bound(name, ids, save_changes, labels)


def action(name: str, subject: str, act: Callable[[], object]) -> dict[str, Any]:
    """Arguments for a button that stores or deletes the thing whose id is `subject`.

    Each subject gets its own button, so a late click cannot reach the one that has taken its
    place. `act` must hold its subject itself, and do no harm when it is called twice.
    """
    return {"key": f"{name} {subject}", "on_click": guarded(act)}


def request(name: str, study: Study, is_due: bool) -> dict[str, Any]:
    """Arguments for a button that starts what the controls above it describe.

    The click that ends the typing in a control comes before the page is drawn with its value. So
    the page asks `take_request` once it has read its controls, and the button is never disabled.
    """
    asking = action(f"request {name}", study.id, lambda: make_request(name, study))
    return asking | {"type": "primary" if is_due else "secondary"}


def make_request(name: str, study: Study) -> None:
    _REQUEST.set(name, study.id)


def is_requested(name: str, study: Study) -> bool:
    return _REQUEST.get(study.id) == name


def take_request(name: str, study: Study) -> bool:
    """True once after a click."""
    return _REQUEST.take(study.id) == name


def keep_form(
    subject: str, label: str, hint: str, keep: Callable[[str], None], **look: Any
) -> None:
    """A name and its button, which the browser sends together. `keep` gets what was typed."""
    key = f"name for {subject}"
    with (
        st.form(f"keeping {subject}", border=False, width=look.pop("width", "stretch")),
        st.container(horizontal=True, wrap=False, gap="xsmall"),
    ):
        st.text_input(
            "Name this run",
            key=key,
            placeholder=hint,
            max_chars=LONGEST_NAME,
            label_visibility="collapsed",
        )
        submit = action("keep", subject, lambda: keep(st.session_state.get(key, "").strip()))
        st.form_submit_button(label, icon=":material/bookmark_add:", **submit, **look)


def uploader(name: str, label: str, take: Callable[[Source], None], **options: Any) -> None:
    """Hands each file over once. A new key after each upload empties the widget."""
    turn = _UPLOADS.get(name)
    key = f"upload {name} {turn}"

    def changed() -> None:
        chosen = st.session_state[key]
        files = chosen if isinstance(chosen, list) else [chosen]
        if files := [file for file in files if isinstance(file, UploadedFile)]:
            for file in files:
                leftovers.forget_upload(file)
            _UPLOADS.set(turn + 1, name)
            take(Source.joined([Source(file.name, file.getvalue()) for file in files]))

    st.file_uploader(label, key=key, on_change=guarded(changed), **options)


def guarded(callback: Callable[..., object]) -> Callable[..., None]:
    """A callback runs before the page, so it must show its own error. It is never cut short."""
    leftovers.finish_callbacks()

    def run(*arguments: Any) -> None:
        try:
            callback(*arguments)
        except InputError as error:
            st.toast(literal(without_flag(error.message)), icon=":material/error:", duration="long")

    return run


def remembered(
    stored: Stored[Any], labels: Mapping[Any, str] | None = None, default: Any = None
) -> dict[str, Any]:
    """Arguments for a widget that shows a stored choice. `default` replaces the declared one."""
    value = stored.get()
    if value is None or (labels is not None and value not in labels):
        value = stored.choice.default if default is None else default
    return bound(stored.key, value, stored.set, labels)


def scoring_choice(name: str) -> dict[str, Any]:
    """Arguments for a widget that sets one field of Scoring on every page."""

    def save(value: Any) -> None:
        session.workspace().choices.scoring.change(lambda old: replace(old, **{name: value}))

    return bound(f"scoring {name}", getattr(session.scoring(), name), save)


def k_slider() -> None:
    meaning = "The number of items in each list. Changing it needs no new fit."
    st.slider("K", 1, 100, help=meaning, **scoring_choice("k"))


def applicable(study: Study, keys: Iterable[str], chosen: str | None = None) -> list[str]:
    """Without the metrics of money, of repeats and of changed histories where those are lacking.

    One that a link has `chosen` stays, so that the page can say why it has no figure.
    """
    lacking = {PRICES: study.data.spend is None, COUNTED_REPEATS: not study.options.counts_repeats}
    lacking[FOLD_IN] = study.options.has_cases
    return [key for key in keys if key == chosen or not lacking.get(METRICS[key].needs)]


def tooltip(study: Study, key: str) -> str:
    """The metrics are defined for users."""
    noun = study.fold("validation").noun if study.options.has_cases else ""
    return METRICS[key].tooltip + f" Here, each {noun} takes the place of a user." * bool(noun)


def metric_box(study: Study, label: str, stored: Stored[str], keys: Iterable[str]) -> str:
    labels = {key: METRICS[key].label for key in applicable(study, keys, stored.get())}
    choice = remembered(stored, labels)
    return str(st.selectbox(label, help=tooltip(study, st.session_state[choice["key"]]), **choice))


def stage_words(study: Study, stage: Stage, window: int | None = None) -> str:
    """Which figures these are, with their period. `window` is one of several on test."""
    folds, noun = study.folds(stage), study.options.part_noun
    words = "Test figures" if stage == "test" else "Validation figures"
    period = held_out_period(study.split, folds if window is None else [folds[window]])
    words += f" for {period}" * bool(period)
    if stage == "sample":
        return f"{words} from a fixed sample of {len(folds[0].audience):,} {folds[0].noun}s"
    if len(folds) == 1:
        return words
    if window is None:
        return f"{words}, pooled over {len(folds)} {noun}s"
    return f"{words}, {noun} {window + 1} of {len(folds)}"
