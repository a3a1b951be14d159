"""The sliders that need no new fit, and the chart of their trade-off."""

from functools import partial

import streamlit as st

from lmf.charts import training
from lmf.charts.style import look_of
from lmf.metrics.registry import METRICS
from lmf.study.runs import Run, Spec
from lmf.tuning.weights import VARIETY, WEIGHTS, WeightCurve, weight_of, weights_for, with_weight
from lmf.ui import figures, jobs, session
from lmf.ui.train import screen
from lmf.ui.widgets import bound, remembered
from lmf.workspace.stored_study import StoredStudy

ACROSS = ("item_coverage", "novelty", "diversity")


def _key(study: StoredStudy) -> str:
    return f"weight moved {study.id}"


def last_moved(study: StoredStudy, spec: Spec) -> str | None:
    """The weight that this tab moved last, if nothing else has changed since."""
    name, moved_to = st.session_state.get(_key(study), (None, None))
    return name if moved_to == spec else None


def show_weights(study: StoredStudy, spec: Spec) -> None:
    def save(name: str, value: float) -> None:
        moved = with_weight(study, screen.shown(study), name, round(value, 3))
        screen.move_to(study, moved)
        st.session_state[_key(study)] = (name, moved)

    with st.expander("Trade-offs, with no new fit", key="weights"):
        for name in weights_for(study, spec):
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


def show_trade_off(study: StoredStudy, run: Run, name: str) -> None:
    curve, scoring = WeightCurve(study, run.spec, name), session.scoring()
    usual = "diversity" if name == VARIETY else ACROSS[0]
    labels = {key: METRICS[key].label for key in ACROSS}
    choice = remembered(study.choices.against(name), labels, usual)
    across = st.segmented_control(
        "Accuracy against", required=True, label_visibility="collapsed", **choice
    )
    key = f"trade-off {name} {run.spec.id} {study.rules_id}"
    slot = st.container()
    if not curve.missing() or jobs.wait_for(key, "Drawing the trade-off", lambda _: curve.fill()):
        table = curve.points(str(across), "ndcg", scoring)
        with slot:
            figures.show(
                training.weight_trade_off(
                    table, WEIGHTS[name].label, str(across), "ndcg", scoring.k, look_of(run)
                )
            )
