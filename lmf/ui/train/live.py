"""The sliders' fit: its learning curves while it runs, then its figures and main charts."""

from collections.abc import Hashable, Sequence
from dataclasses import replace
from functools import partial
from math import isnan
from typing import Any

import streamlit as st

from lmf.charts import training
from lmf.charts.compared import CompareCharts
from lmf.charts.dragged import Template
from lmf.charts.style import Figure, look_of
from lmf.metrics.certainty import TOO_FEW_FOR_INTERVAL, interval
from lmf.metrics.registry import METRICS, PRICES
from lmf.metrics.scoring import Scoring
from lmf.models.budget import estimate_cost
from lmf.models.cost import Size
from lmf.report.words import joined, value_noun
from lmf.runtime.cache import Cache
from lmf.runtime.control import progress, urgent_count
from lmf.runtime.jobs import Job
from lmf.runtime.parallel import thread_count
from lmf.study.comparison import Comparison
from lmf.study.runs import Run, Spec
from lmf.study.training import CURVE_K
from lmf.tuning.curves import Line
from lmf.tuning.diagnosis import ranked_rules
from lmf.tuning.weights import VARIETY, WEIGHTS, WeightCurve
from lmf.ui import figures, jobs, session
from lmf.ui.tab import Latest
from lmf.ui.text import literal, show_hint, show_notice
from lmf.ui.train.controls import last_moved
from lmf.ui.train.drag import Stops, change_of, figure_words, show_stops
from lmf.ui.train.rules import show_cost
from lmf.ui.widgets import applicable, remembered, stage_words, tooltip
from lmf.workspace.stored_study import StoredStudy

HEADLINES = ("ndcg", "precision", "recall", "hr", "mpr", "item_coverage", "diversity", "novelty")
SHOP_HEADLINES = ("recall_repeat", "recall_new", "revenue")
ACROSS = ("item_coverage", "novelty", "diversity")
# With their full names, the cards would not fit in one row.
SHORT_NAMES = {"recent": "Recent", "together": "Together"}
LONG_SECONDS = 10
# Drawing the curves of a shorter fit would only delay its result.
LIVE_AFTER_SECONDS = 0.6
_TEMPLATES: Cache[Hashable, tuple[list[Figure], list[str]]] = Cache(16, lambda _: 200_000)
_FIT = Latest("fit", "")
_LAST_TWO = Latest[tuple[Spec | None, Spec | None]]("runs shown", (None, None))


def show_fit(study: StoredStudy, run: Run, lines: dict[str, Line], curve_metric: str) -> bool:
    """Fit the run if need be, in place of any fit that this tab left running. True when done."""
    spec, stage = run.spec, study.live_stage
    status, cards = st.container(key="status"), st.container(key="headlines")
    trade_off, charts = st.container(), st.container(key="main-charts")
    curves, unseen = st.container(key="epochs"), st.container(key="unseen-stops")
    weight = last_moved(study, spec)
    slots = [] if weight else [column.empty() for column in curves.columns(2)]
    key = f"fit {spec.id} {study.rules_id}"
    if _FIT.get() != key:
        study.workspace.jobs.forget(_FIT.get())
    _FIT.set(key)
    last, rules = _last_run(study, spec), study.simple_rules()
    baselines = rules if len(rules) > 1 else study.floors()
    drawn: training.Curve | None = None

    def draw(job: Job) -> None:
        nonlocal drawn
        is_slow = job.seconds - job.control.paused_seconds > LIVE_AFTER_SECONDS * urgent_count()
        if slots and job.value and job.value is not drawn and (is_slow or not job.running):
            drawn = job.value
            _show_curves(slots, study, run, job.value, last, baselines, final=False)

    needed = [*(baseline.spec for baseline in baselines), spec]
    # The NDCG of every epoch is a fifth of a fit's work, which a queue of visitors cannot spare.
    traced = urgent_count() < max(thread_count(), 2)
    stored = [study.result(one, stage) for one in needed]
    is_ready = all(result and (result.is_traced or not traced) for result in stored)
    if not is_ready or (study.rules and not study.without_rules().has(spec, stage)):
        with status:
            fit = partial(_fit, study, needed, traced)
            if not jobs.wait_for(key, "Training", fit, draw if slots else None):
                if stopped := study.workspace.jobs.get(key):
                    draw(stopped)
                return False
    result = study.compute(spec, stage)
    study.store.list_run(spec)
    _LAST_TWO.set((last, spec), study.id)
    shop, best_two = applicable(study, SHOP_HEADLINES), ranked_rules(study, baselines)[:2]
    with cards:
        _show_cards(study, spec, last, best_two, HEADLINES, "  \n")
        if shop:
            with st.container(key="wide-headlines"):
                _show_cards(study, spec, last, best_two, shop, " · ")
        if study.rules:
            show_cost(study, spec)
        for notice in result.notices:
            show_hint(notice)
    sampled = " · sampled dense term" if spec.params["dense"] == "sampled" else ""
    change = f" · changes are from the previous run, {last.short_name}" if last else ""
    fitted = (
        f"fitted in {result.fit_seconds:.2f} s"
        + ", and re-ranked without a new fit" * result.is_reweighted
    )
    status.caption(literal(f"{stage_words(study, stage)} · {fitted}{sampled}{change}"))
    if study.store.damage:
        with status:
            show_notice("A stored result was damaged, and has been computed again.")
    stops = Stops(study, spec, lines, session.scoring(), [*HEADLINES, *shop], curve_metric)
    with charts:
        _show_against_previous(study, run, last, stops)
    with unseen:
        show_stops(stops)
    if weight:
        with trade_off:
            _show_trade_off(study, run, weight)
    else:
        _show_curves(slots, study, run, result.curve, last, baselines, final=True)
        if result.is_reweighted or spec.variety:
            curves.caption("These two curves are from the fit, before the lists were re-ranked.")
        if not result.is_traced:
            curves.caption("The server was busy, so only the last epoch was evaluated.")
    return True


def _fit(study: StoredStudy, specs: list[Spec], traced: bool, job: Job) -> None:
    *baselines, spec = specs
    train, epochs = study.fold("validation").train, spec.params["epochs"]
    cost = estimate_cost(spec.make_model(), Size.of(train))
    long, ndcg = cost.seconds > LONG_SECONDS, METRICS["ndcg"]
    estimate = f", about {cost.seconds:,.0f} s and {cost.bytes / 1e9:.1f} GB in all" if long else ""

    def share(curve: training.Curve) -> None:
        job.value = curve
        so_far = f". {ndcg.title(CURVE_K)} is {ndcg.format(curve[-1]['ndcg'])}" * traced
        progress(f"Epoch {len(curve)} of {epochs}{estimate}{so_far}", len(curve) / epochs)

    progress(f"Starting{estimate}", 0)
    for baseline in baselines:
        study.compute(baseline, study.live_stage)
    study.compute(spec, study.live_stage, share, traced=traced)
    if study.rules:
        study.without_rules().compute(spec, study.live_stage)


def _last_run(study: StoredStudy, spec: Spec) -> Spec | None:
    """The finished run that this tab showed before this one."""
    before, latest = _LAST_TWO.get(study.id)
    last = before if latest == spec else latest
    return last if last and study.has(last, study.live_stage) else None


def _show_against_previous(study: StoredStudy, run: Run, last: Spec | None, stops: Stops) -> None:
    runs = [*([Run(last, "Previous run")] if last else []), replace(run, name="This run")]

    def draw() -> tuple[list[Figure], list[str]]:
        comparison = Comparison(study, runs, study.live_stage, stops.scoring)
        charts = CompareCharts(comparison, "ndcg", runs[0], has_faint_reference=bool(last))
        drawn, reasons = figures.main_charts(charts, value_noun(study))
        return [replace(f, chart=Template(f.chart.to_dict(validate=False))) for f in drawn], reasons

    key = (stops.kind, study.id, bool(last), look_of(run))
    templates, reasons = _TEMPLATES.get_or_make(key, draw)
    columns = {one.name: stops.computed(one.spec).columns for one in runs}
    filled = [replace(figure, chart=figure.chart.filled(columns)) for figure in templates]
    figures.show_main_charts(filled, reasons)


def _show_cards(
    study: StoredStudy,
    spec: Spec,
    last: Spec | None,
    baselines: list[Run],
    keys: Sequence[str],
    separator: str,
) -> None:
    """One row. Under each figure are those of the baselines, with `separator` between them."""
    scoring, stage = session.scoring(), study.live_stage
    names = joined([one.name for one in baselines])
    for column, key in zip(st.columns(len(keys), gap="xsmall", border=True), keys, strict=True):
        metric, found = METRICS[key], study.measure(spec, stage, scoring, key)
        before = study.measure(last, stage, scoring, key).value if last else None
        words, sign = change_of(metric, found.value, before)
        beside = [
            f"{SHORT_NAMES.get(one.spec.model, one.name)} "
            + metric.format(study.measure(one.spec, stage, scoring, key).value)
            for one in baselines
        ]
        if metric.needs == PRICES and found.tally:
            low, high = interval(found.tally)
            ends = f"a 95% confidence interval of {metric.format(low)} to {metric.format(high)}"
            noun = study.fold(stage).noun
            beside.insert(0, f"Per {noun}, with {TOO_FEW_FOR_INTERVAL if isnan(low) else ends}")
        with column.container(gap=None):
            st.metric(
                f"{metric.title(scoring.k)} {metric.arrow}",
                figure_words(study, metric, found.value),
                words,
                **_direction(sign, metric.direction),
                help=f"{tooltip(study, key)} Below it are {names}, which need no model.",
            )
            st.caption(found.reason or separator.join(beside))


def _direction(change: int, better: int) -> dict[str, Any]:
    """Streamlit would guess the direction, but it does not know the minus sign (−)."""
    if not change:
        return {"delta_color": "off", "delta_arrow": "off"}
    colour = "green" if change * better > 0 else "red"
    return {"delta_color": colour, "delta_arrow": "up" if change > 0 else "down"}


def _show_curves(
    slots: list[Any],
    study: StoredStudy,
    run: Run,
    curve: training.Curve,
    last: Spec | None,
    baselines: list[Run],
    final: bool,
) -> None:
    stage, epochs, look = study.live_stage, run.spec.params["epochs"], look_of(run)
    rule = ranked_rules(study, baselines)[0]
    ndcg = study.measure(rule.spec, stage, Scoring(k=CURVE_K), "ndcg").value
    before = study.compute(last, stage).curve if last else []
    charts = (
        training.objective_curve(curve, epochs, look, run.spec.params["dense"] == "sampled"),
        training.validation_curve(curve, epochs, look, before, rule.name, ndcg),
    )
    for n, (slot, figure) in enumerate(zip(slots, charts, strict=True)):
        # A drag fades the curves of a finished run, and not those of the fit that it started.
        with slot.container(key=f"finished-curve-{n}" if final else None):
            figures.show(figure, downloads=final)


def _show_trade_off(study: StoredStudy, run: Run, name: str) -> None:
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
