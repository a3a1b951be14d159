"""Presets, sliders and the name under which a run is kept."""

import math
from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from lmf.models.base import Params
from lmf.models.confidence import CONFIDENCES
from lmf.models.logistic.departures import NEUTRAL
from lmf.models.logistic.solvers import SOLVERS
from lmf.study.naming import LONGEST_NAME
from lmf.study.runs import Run, Spec
from lmf.tuning import sliders
from lmf.tuning.curves import Line, on_ridge, setting_line, weight_line
from lmf.tuning.diagnosis import MOST_EPOCHS
from lmf.tuning.weights import WEIGHTS, weight_of, weights_for, with_weight
from lmf.ui import shell
from lmf.ui.tab import Latest
from lmf.ui.text import literal
from lmf.ui.tune.grids import MAPPED, lambda_follows
from lmf.ui.widgets import bound, keep_form, metric_box
from lmf.workspace.stored_study import StoredStudy

SLIDERS = {
    "alpha": (
        "Alpha (α): weight of an interaction",
        "The confidence weight: how much more an interaction counts than an empty cell. The scale "
        "is logarithmic.",
    ),
    "regularization": (
        "Lambda (λ): limit on overfitting",
        "The regularization: how strongly the factors are pulled towards zero. With too little, "
        "the model overfits. With too much, it ranks by popularity alone. The scale is "
        "logarithmic.",
    ),
    "factors": (
        "Factors: size of the model",
        "The number of latent factors that describe each user or basket, and each item.",
    ),
}
_ON_SCREEN = Latest[Spec | None]("sliders on screen", None)
_WEIGHT_MOVED = Latest[tuple[str, Spec | None]]("weight moved", ("", None))


def put_on_screen(study: StoredStudy) -> Spec:
    _ON_SCREEN.set(spec := study.sliders, study.id)
    return spec


def _on_screen(study: StoredStudy) -> Spec:
    """With this tab's moves, even if they are not drawn yet, and without another tab's."""
    return _ON_SCREEN.get(study.id) or study.sliders


def _move(study: StoredStudy, edit: Callable[[Spec], Spec]) -> None:
    _ON_SCREEN.set(edit(_on_screen(study)), study.id)
    study.move_sliders(edit)


def last_moved(study: StoredStudy, spec: Spec) -> str | None:
    """The weight that this tab moved last, if nothing else has changed since."""
    name, moved_to = _WEIGHT_MOVED.get(study.id)
    return name if moved_to == spec else None


def _change(study: StoredStudy, edit: Callable[[Params], Params]) -> None:
    _move(study, lambda old: study.spec(old.model, edit(old.params)).with_variety(old.variety))


def _show_curve(name: str) -> None:
    """Its place. drag.js draws it."""
    st.html(f'<div class="lmf-curve" data-slider="{name}"></div>')


def show_controls(study: StoredStudy, spec: Spec) -> tuple[dict[str, Line], str]:
    """Returns the runs along each slider that has a curve, and the metric of the curves."""
    params, follows = spec.params, lambda_follows(study, spec.params)

    def with_alpha(alpha: float, old: Params) -> Params:
        moved = old | {"alpha": alpha}
        return on_ridge(study, moved) if lambda_follows(study, old) else moved

    def follow(is_on: bool) -> None:
        study.choices.lambda_follows.set(is_on)
        if is_on:
            _change(study, partial(on_ridge, study))

    def setting(name: str) -> dict[str, Any]:
        def save(value: Any) -> None:
            if name == "confidence":
                _change(study, lambda old: sliders.with_confidence(study, old, value))
            elif name == "alpha":
                _change(study, partial(with_alpha, value))
            else:
                fresh = {"epochs": None} if name == "solver" else {}
                _change(study, lambda old: old | {name: value} | fresh)

        return bound(name, (NEUTRAL | params)[name], save)

    presets = sliders.presets(study)
    matching = next(
        (name for name, preset in presets.items() if preset == params and not spec.variety), None
    )

    def load(name: str | None) -> None:
        if name:
            _move(study, lambda _: study.spec(spec.model, presets[name]))

    st.pills("Presets", list(presets), wrap=True, size="small", **bound("preset", matching, load))
    lines = {name: setting_line(study, spec, name, follows) for name in SLIDERS}
    for name, (label, meaning) in SLIDERS.items():
        steps = list(lines[name])
        st.select_slider(label, steps, format_func="{:,g}".format, help=meaning, **setting(name))
        _show_curve(name)
    ridge = "The best lambda grows with alpha. When this is on, alpha sets lambda to its default."
    st.toggle("Lambda follows alpha", help=ridge, **bound("lambda follows", follows, follow))
    st.html('<div class="lmf-curves-legend"></div>')
    lines |= _show_weights(study, spec)
    with st.expander("Advanced"):
        key = metric_box(study, "Metric of the curves", study.choices.mapped_metric, MAPPED)
        st.slider("Epochs", 1, max(MOST_EPOCHS, params["epochs"]), **setting("epochs"))
        forms = (
            "The confidence of an interaction is α·r (linear), α·log(1 + r) (log) or α (binary). "
            "Changing it resets alpha and lambda."
        )
        st.selectbox("Confidence", CONFIDENCES, help=forms, **setting("confidence"))
        solvers = (
            "Both maximise the same objective. The paper uses AdaGrad, which needs more epochs."
        )
        st.selectbox("Solver", list(SOLVERS), help=solvers, **setting("solver"))
        growth = (
            "Above 0, users and items with more interactions get a larger lambda. The paper uses "
            "0. About 0.4, with a lower lambda, is often better."
        )
        st.slider("Lambda growth", 0.0, 1.0, help=growth, **setting("regularization_exponent"))
        activity = "Above 0, users with short histories get more weight. The paper uses 0."
        st.slider(
            "Activity exponent", 0.0, 1.0, step=0.05, help=activity, **setting("activity_exponent")
        )
        if study.data.has_times:
            _show_half_life(study, params)
        st.number_input("Seed", 0, 2**32 - 1, **setting("seed"))
    return lines, key


def _show_weights(study: StoredStudy, spec: Spec) -> dict[str, Line]:
    def save(name: str, value: float) -> None:
        _move(study, lambda old: with_weight(study, old, name, round(value, 3)))
        _WEIGHT_MOVED.set((name, study.sliders), study.id)

    names = weights_for(study, spec)
    panel = st.expander("Trade-offs, with no new fit", key="weights", on_change="rerun")
    with panel:
        for name in names:
            weight, value = WEIGHTS[name], float(weight_of(spec, name))
            st.slider(
                weight.label,
                0.0,
                max(weight.highest, value),
                step=weight.step,
                format="%g",
                help=weight.meaning,
                **bound(name, value, partial(save, name)),
            )
            _show_curve(name)
    return {name: weight_line(study, spec, name) for name in names if panel.open}


def _show_half_life(study: StoredStudy, params: Params) -> None:
    """Off is the far end of the slider: rows that never lose weight."""

    def save(days: float) -> None:
        _change(study, lambda old: old | {"half_life": None if days == math.inf else days})

    days = params.get("half_life", math.inf)
    st.select_slider(
        "Half-life in days",
        sorted({*sliders.HALF_LIFE_STEPS, days, math.inf}),
        format_func=lambda step: "Off" if step == math.inf else f"{step:,g}",
        help="A training row loses half of its weight each time this many days pass.",
        **bound("half_life", days, save),
    )
    if days != math.inf and params["confidence"] == "binary":
        st.caption("Binary confidence ignores the half-life. Choose linear or log.")


def show_keep(study: StoredStudy, run: Run) -> None:
    if run.kept:
        st.caption(f":material/bookmark_added: Kept as {literal(run.name)}")
        st.page_link(
            shell.page_file("compare"), label="Compare it", icon=":material/compare_arrows:"
        )
        return

    def keep(name: str) -> None:
        spec = _on_screen(study)
        _move(study, lambda _: spec)
        study.runs.keep_new(spec, name or spec.short_name[:LONGEST_NAME], on_sliders=True)

    keep_form(study.id, "Keep", "Name this run", keep)
