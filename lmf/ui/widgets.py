"""Small controls that several pages share."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import streamlit as st

from lmf.data.split import Stage
from lmf.errors import InputError, without_flag
from lmf.explain.dataset import held_out_period
from lmf.metrics.registry import COUNTED_REPEATS, METRICS, PRICES
from lmf.study.study import Study
from lmf.ui import session
from lmf.ui.text import literal


def bound(name: str, value: Any, save: Callable[[Any], None]) -> dict[str, Any]:
    """Arguments for a widget that shows a stored value and saves each change.

    A value changed from elsewhere gets a new widget. The browser may yet send the old one's value,
    which would pass for a change back.
    """
    record = f"{name}, as last shown"
    edition, shown = st.session_state.get(record, (0, value))
    edition += shown != value
    key = f"{name} {edition}"
    st.session_state[record], st.session_state[key] = (edition, value), value

    def changed() -> None:
        st.session_state[record] = (edition, st.session_state[key])
        save(st.session_state[key])

    return {"key": key, "on_change": guarded(changed)}


def guarded(action: Callable[..., object]) -> Callable[..., None]:
    """A callback runs before the page, so it must show its own error."""

    def run(*arguments: Any) -> None:
        try:
            action(*arguments)
        except InputError as error:
            st.toast(literal(without_flag(error.message)), icon=":material/error:", duration="long")

    return run


def remembered(
    study: Study, name: str, default: Any, choices: Sequence[Any] | None = None
) -> dict[str, Any]:
    """Arguments for a widget whose choice outlasts a refresh."""
    key = f"{name} {study.id}"
    value = study.workspace.recall(key, default)
    value = value if choices is None or value in choices else default
    return bound(key, value, lambda chosen: study.workspace.remember(key, chosen))


def scoring_choice(name: str) -> dict[str, Any]:
    """Arguments for a widget that sets one field of Scoring on every page."""

    def save(value: Any) -> None:
        session.set_scoring(replace(session.scoring(), **{name: value}))

    return bound(f"scoring {name}", getattr(session.scoring(), name), save)


def k_slider() -> None:
    st.slider(
        "K", 1, 100, help="How many items a list holds. No refit is needed.", **scoring_choice("k")
    )


def applicable(study: Study, keys: Iterable[str], chosen: str | None = None) -> list[str]:
    """Without the metrics of money and of repeats where those are lacking.

    One that a link has `chosen` stays, so that the page can say why it has no figure.
    """
    lacking = {PRICES: study.data.spend is None, COUNTED_REPEATS: not study.options.counts_repeats}
    return [key for key in keys if key == chosen or not lacking.get(METRICS[key].needs)]


def metric_box(study: Study, label: str, name: str, default: str, keys: Sequence[str]) -> str:
    choice = remembered(study, name, default, keys)
    chosen = st.session_state[choice["key"]]
    return str(
        st.selectbox(
            label,
            applicable(study, keys, chosen),
            format_func=lambda key: METRICS[key].label,
            help=METRICS[chosen].tooltip,
            **choice,
        )
    )


def stage_words(study: Study, stage: Stage, window: int | None = None) -> str:
    """Which figures these are, with their period. `window` is one of several on test."""
    folds, noun = study.folds(stage), study.options.part_noun
    words = "Test figures" if stage == "test" else "Validation figures"
    period = held_out_period(study.split, folds if window is None else [folds[window]])
    words += f" for {period}" * bool(period)
    if stage == "sample":
        return f"{words} from a fixed sample of {len(folds[0].audience):,} users"
    if len(folds) == 1:
        return words
    if window is None:
        return f"{words}, pooled over {len(folds)} {noun}s"
    return f"{words}, {noun} {window + 1} of {len(folds)}"
