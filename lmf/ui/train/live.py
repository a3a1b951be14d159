"""The sliders' fit: curves that draw as it runs, then the headline figures."""

from typing import Any

import streamlit as st

from lmf.charts import training
from lmf.charts.style import look_of
from lmf.metrics.certainty import interval
from lmf.metrics.registry import METRICS, PRICES
from lmf.metrics.scoring import Scoring
from lmf.models.budget import estimate_cost
from lmf.models.cost import Size
from lmf.runtime.control import progress
from lmf.runtime.jobs import Job
from lmf.study.runs import Run, Spec
from lmf.study.study import Study
from lmf.study.training import CURVE_K
from lmf.ui import figures, jobs, session
from lmf.ui.text import show_hint, show_notice
from lmf.ui.train.rules import show_cost
from lmf.ui.train.weights import last_moved, show_trade_off
from lmf.ui.widgets import applicable, stage_words

HEADLINES = (
    ("ndcg", "precision", "recall", "hr"),
    ("recall_repeat", "recall_new", "revenue"),
    ("mpr", "item_coverage", "diversity", "novelty"),
)
LONG_SECONDS = 10


def show_fit(study: Study, run: Run) -> bool:
    """Fit the run if need be, in place of any fit that this tab left running. True when done."""
    spec, stage = run.spec, study.live_stage
    status, cards = st.container(key="status"), st.container(key="headlines")
    weight, charts = last_moved(study, spec), st.container()
    slots = [] if weight else [column.empty() for column in charts.columns(2)]
    key = f"fit {spec.id} {study.rules_id}"
    superseded = st.session_state.get("fit")
    if superseded not in (None, key):
        study.workspace.jobs.forget(superseded)
    st.session_state["fit"] = key
    last = _last_run(study, spec)

    drawn: training.Curve | None = None

    def draw(job: Job) -> None:
        nonlocal drawn
        if slots and job.value and job.value is not drawn:
            drawn = job.value
            _show_curves(slots, study, run, job.value, last, final=False)

    needed = [*(floor.spec for floor in study.floors()), spec]
    is_ready = all((stored := study.result(one, stage)) and stored.is_traced for one in needed)
    if not is_ready or (study.rules and not study.without_rules().has(spec, stage)):
        with status:
            if not jobs.wait_for(
                key, "Training", lambda job: _fit(job, study, needed), draw if slots else None
            ):
                if stopped := study.workspace.jobs.get(key):
                    draw(stopped)
                return False
    result = study.compute(spec, stage)
    st.session_state[f"shown {study.id}"] = (last, spec)
    with cards:
        _show_headlines(study, spec, last)
        if study.rules:
            show_cost(study, spec)
        for notice in result.notices:
            show_hint(notice)
    sampled = " · sampled dense term" if spec.params["dense"] == "sampled" else ""
    change = " · changes are from the last run" if last else ""
    fitted = (
        f"fitted in {result.fit_seconds:.2f} s"
        + ", and ranked again with no new fit" * result.is_reweighted
    )
    status.caption(f"{stage_words(study, stage)} · {fitted}{sampled}{change}")
    if study.damage:
        with status:
            show_notice("A stored result was damaged, and has been computed again.")
    if weight:
        with charts:
            show_trade_off(study, run, weight)
    else:
        _show_curves(slots, study, run, result.curve, last, final=True)
        if result.is_reweighted or spec.variety:
            charts.caption(
                "The curves are from the fit itself, before the lists were ranked again."
            )
    return True


def _fit(job: Job, study: Study, specs: list[Spec]) -> None:
    *floors, spec = specs
    train, epochs = study.fold("validation").train, spec.params["epochs"]
    cost = estimate_cost(spec.make_model(), Size.of(train))
    long = cost.seconds > LONG_SECONDS
    estimate = f", about {cost.seconds:,.0f} s and {cost.bytes / 1e9:.1f} GB in all" if long else ""

    def share(curve: training.Curve) -> None:
        job.value = curve
        progress(f"Epoch {len(curve)} of {epochs}{estimate}", len(curve) / epochs)

    progress(f"Starting{estimate}", 0)
    for floor in floors:
        study.compute(floor, study.live_stage)
    study.compute(spec, study.live_stage, share)
    if study.rules:
        study.without_rules().compute(spec, study.live_stage)


def _last_run(study: Study, spec: Spec) -> Spec | None:
    """The finished run that this tab showed before this one."""
    before, latest = st.session_state.get(f"shown {study.id}", (None, None))
    last = before if latest == spec else latest
    return last if last and study.has(last, study.live_stage) else None


def _show_headlines(study: Study, spec: Spec, last: Spec | None) -> None:
    scoring, stage = session.scoring(), study.live_stage
    floors = study.floors()
    for keys in filter(None, (applicable(study, row) for row in HEADLINES)):
        widths = [2 if METRICS[key].needs == PRICES else 1 for key in keys]
        for column, key in zip(st.columns(widths, border=True), keys, strict=True):
            metric, found = METRICS[key], study.measure(spec, stage, scoring, key)
            before = study.measure(last, stage, scoring, key).value if last else None
            change = None if before is None or found.value is None else found.value - before
            words = None if change is None else metric.format_change(change)
            unchanged = words == metric.format_change(0)
            beside = [
                f"{floor.name}\N{NO-BREAK SPACE}"
                + metric.format(study.measure(floor.spec, stage, scoring, key).value)
                for floor in floors
            ]
            if metric.needs == PRICES and found.tally:
                ends = " to ".join(map(metric.format, interval(found.tally)))
                beside.insert(0, f"Per user, 95% interval {ends}")
            with column.container(gap=None):
                st.metric(
                    f"{metric.title(scoring.k)} {metric.arrow}",
                    metric.format(found.value),
                    words,
                    **_direction(None if unchanged else change, metric.direction),
                    help=metric.tooltip,
                )
                st.caption(found.reason or " · ".join(beside))


def _direction(change: float | None, better: int) -> dict[str, Any]:
    """Spelt out, since Streamlit takes only a hyphen for a minus."""
    if not change:
        return {"delta_color": "off", "delta_arrow": "off"}
    colour = "green" if change * better > 0 else "red"
    return {"delta_color": colour, "delta_arrow": "up" if change > 0 else "down"}


def _show_curves(
    slots: list[Any], study: Study, run: Run, curve: training.Curve, last: Spec | None, final: bool
) -> None:
    stage, epochs, look = study.live_stage, run.spec.params["epochs"], look_of(run)
    popularity = study.measure(study.spec("popularity"), stage, Scoring(k=CURVE_K), "ndcg").value
    before = study.compute(last, stage).curve if last else []
    charts = (
        training.objective_curve(curve, epochs, look, run.spec.params["dense"] == "sampled"),
        training.validation_curve(curve, epochs, look, before, popularity),
    )
    for slot, figure in zip(slots, charts, strict=True):
        with slot:
            figures.show(figure, downloads=final)
