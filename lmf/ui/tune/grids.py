"""The landscape of alpha and lambda, and sweeps of one setting."""

from collections.abc import Callable
from functools import partial
from typing import Any

import pandas as pd
import streamlit as st

from lmf.charts import grids as charts
from lmf.cluster.runner import runner_for
from lmf.errors import InputError
from lmf.metrics.registry import FOLD_IN, METRICS
from lmf.metrics.tally import as_clause
from lmf.models.base import Params
from lmf.runtime.jobs import Job
from lmf.study.runs import SETTING_LABELS
from lmf.study.training import CURVE_K
from lmf.tuning.curves import on_ridge
from lmf.tuning.grids import MOST_STEPS, RIDGE, Axis, Grid
from lmf.ui import figures, jobs, session, shell
from lmf.ui.findings import show_finding
from lmf.ui.text import show_error, show_hint
from lmf.ui.tune import past
from lmf.ui.widgets import bound, metric_box, remembered, request, take_request
from lmf.workspace.choices import Stored
from lmf.workspace.stored_study import StoredStudy

MAPPED = [key for key, metric in METRICS.items() if metric.needs != FOLD_IN and key != "idcg"]
PLANE = ("alpha", RIDGE)
REACH = {"alpha": 8, "regularization": 8, "factors": 4}
RIDGE_REACH, COARSE_STEPS = 2, 5
# A coarse landscape starts by itself if it is expected to take no longer.
AUTOMATIC_SECONDS = 15


def lambda_follows(study: StoredStudy, params: Params) -> bool:
    """Lambda stops following alpha for as long as it is set to another value."""
    return study.choices.lambda_follows.get() and on_ridge(study, params) == params


def _usual_range(study: StoredStudy, setting: str, steps: int) -> list[Any]:
    """The fields of an Axis around the setting's default."""
    if setting == RIDGE:
        return Axis.around(RIDGE, 1, RIDGE_REACH, steps).stored
    middle = study.spec("lmf", study.sliders.params | dict.fromkeys(REACH)).params[setting]
    return Axis.around(setting, middle, REACH[setting], steps).stored


def _stored_ranges(study: StoredStudy, name: str, settings: tuple[str, ...]) -> list[list[Any]]:
    steps = COARSE_STEPS if settings == PLANE else Axis.steps
    return _chosen_ranges(study, name).get() or [_usual_range(study, s, steps) for s in settings]


def _ranges(study: StoredStudy, name: str, settings: tuple[str, ...]) -> tuple[Axis, ...] | None:
    """Inputs for each setting's range. None if one is empty."""
    stored, ranges = _chosen_ranges(study, name), _stored_ranges(study, name, settings)

    def field(places: range, part: int) -> dict[str, Any]:
        def edited(value: float, old: list[list[Any]] | None) -> list[list[Any]]:
            new = [list(axis) for axis in old or ranges]
            for place in places:
                new[place][part] = value
            return new

        name, shown = f"{stored.key} {places} {part}", ranges[places[0]][part]
        return bound(name, shown, lambda value: stored.change(partial(edited, value)))

    def follow(is_on: bool) -> None:
        fresh = _usual_range(study, RIDGE if is_on else "regularization", ranges[1][3])
        stored.change(lambda old: [(old or ranges)[0], fresh])

    for place, (setting, *_) in enumerate(ranges):
        if place:
            st.toggle(
                "Lambda follows alpha",
                help="The best lambda grows with alpha. When this is on, the range of lambda is in "
                "multiples of its default at each alpha, so the cells lie along that ridge.",
                **bound(f"{stored.key} follows", setting == RIDGE, follow),
            )
        label = "Lambda" if place else SETTING_LABELS.get(setting, setting).capitalize()
        kind = {"step": 1} if setting == "factors" else {"step": 0.1, "format": "%.3g"}
        for column, words, part in zip(
            st.columns(2), (f"{label} from", f"{label} to"), (1, 2), strict=True
        ):
            column.number_input(words, **kind, **field(range(place, place + 1), part))
    if ranges[-1][0] == RIDGE:
        st.caption("These are multiples of the default lambda.")
    st.slider("Steps", 2, MOST_STEPS, **field(range(len(settings)), 3))
    try:
        return tuple(Axis(*axis) for axis in ranges)
    except InputError as error:
        show_error(error)
        return None


def _chosen_ranges(
    study: StoredStudy, name: str, params: Params | None = None
) -> Stored[list[list[Any]] | None]:
    return study.choices.ranges(name, (params or study.sliders.params)["confidence"])


def _start(study: StoredStudy, grid: Grid, name: str) -> None:
    scheduler = session.scheduler()

    def work(_: Job) -> None:
        with runner_for(study, scheduler) as runner:
            grid.fill(runner)

    # A grid with other ranges is no longer on show, so it gives up its place.
    for key in study.workspace.jobs.running():
        if key.startswith(f"{name} {study.id}") and key != _job_key(grid, name):
            study.workspace.jobs.forget(key)
    study.workspace.jobs.start(_job_key(grid, name), "Mapping", work)
    ranges = ", ".join(f"{axis.label} {axis.low:.3g} to {axis.high:.3g}" for axis in grid.axes)
    words = f"{ranges.capitalize()}, {len(grid.specs)} fits, with the sliders at {_rest(grid)}."
    entries = _chosen_ranges(study, name, grid.params).entry([a.stored for a in grid.axes])
    if grid.settings == ["alpha"]:
        entries |= study.choices.lambda_follows.entry(grid.follows)
    past.note(study, name, grid.id, words, entries | study.choices.sliders.entry(grid.params))


def _should_start_by_itself(study: StoredStudy, grid: Grid, name: str) -> bool:
    """Never with ranges that a person chose, after a Stop, or beside other work."""
    workspace = study.workspace
    return (
        name == "landscape"
        and not _chosen_ranges(study, name).get()
        and not workspace.jobs.get(_job_key(grid, name))
        and not workspace.jobs.running()
        and 0 < grid.seconds_left() <= AUTOMATIC_SECONDS
    )


def _rest(grid: Grid) -> str:
    """The settings that the grid holds fixed: the main ones, and any that is not at its default."""
    main, usual = (*REACH, "epochs", "confidence"), grid.study.spec().params
    varied = ["regularization" if name == RIDGE else name for name in grid.settings]
    params = grid.params | ({"regularization": "following alpha"} if grid.follows else {})
    return ", ".join(
        f"{SETTING_LABELS.get(name, name)} {value}"
        for name, value in params.items()
        if name not in varied and (name in main or value != usual.get(name))
    )


def _job_key(grid: Grid, name: str) -> str:
    return f"{name} {grid.study.id} {grid.id}"


def _grid_controls(
    study: StoredStudy, name: str, settings: tuple[str, ...], action: str
) -> Grid | None:
    axes = _ranges(study, name, settings)
    params, is_wanted = study.sliders.params, take_request(name, study)
    if axes is None:
        return None
    grid = Grid(study, params, axes, lambda_follows(study, params))
    if is_wanted or _should_start_by_itself(study, grid, name):
        _start(study, grid, name)
    job = study.workspace.jobs.get(_job_key(grid, name))
    is_done, running = len(grid.finished()) == len(grid.specs), bool(job and job.running)
    st.button(
        "Resume" if job and job.status == "stopped" and not is_done else action,
        icon=":material/play_arrow:",
        width="stretch",
        **request(name, study, is_due=not (running or is_done)),
    )
    count = len(grid.specs)
    cost = f"All {count} fits are done." if is_done else f"This takes {count} fits."
    st.caption(
        f"{cost} Raise Steps for more detail. The other settings are those on Train: {_rest(grid)}."
        + " These runs have no variety, so loading one sets it to 0." * bool(study.sliders.variety)
    )
    return grid


def _show_edge(study: StoredStudy, grid: Grid, name: str, table: pd.DataFrame) -> None:
    if edge := grid.edge(table):

        def move() -> None:
            _chosen_ranges(study, name).set([axis.stored for axis in edge.axes])
            _start(study, Grid(study, grid.params, edge.axes, grid.follows), name)

        show_finding(
            "The best result is at the end of the range",
            edge.evidence,
            "Centre the range there",
            "edge",
            move,
        )


def _load(study: StoredStudy, grid: Grid, cell: dict[str, float]) -> None:
    study.set_sliders(grid.spec_at(cell).params, variety=0.0)
    st.switch_page(shell.page_file("train"))


def _follow(
    study: StoredStudy,
    grid: Grid,
    name: str,
    key: str,
    controls: Any,
    draw: Callable[[pd.DataFrame], None],
) -> None:
    """Draw the grid as it fills, and when it has ended, offer its best cell."""
    scoring, job = session.scoring(), _job_key(grid, name)
    if jobs.watch(job, lambda: draw(grid.figures(key, scoring, ties=not jobs.is_running(job)))):
        return
    table = grid.figures(key, scoring)
    if table.empty and (finished := grid.finished()):
        reason = study.measure(finished[0], study.live_stage, scoring, key).reason
        show_hint(f"{METRICS[key].label} does not apply here: {as_clause(reason)}.")
    with controls:
        for best in table[table["mark"] == "best"][grid.settings].to_dict("records"):
            if st.button("Load the best into Train", icon=":material/tune:", width="stretch"):
                _load(study, grid, best)
        _show_edge(study, grid, name, table)


def show_landscape(study: StoredStudy, controls: Any) -> None:
    with controls.container(border=True):
        key = metric_box(study, "Metric", study.choices.mapped_metric, MAPPED)
        grid = _grid_controls(study, "landscape", PLANE, "Map the landscape")
    with controls, st.container():
        past.show_past(study, "landscape", "Other landscapes", grid.id if grid else None)
    if grid is None:
        return

    def draw(table: pd.DataFrame) -> None:
        k = session.scoring().k
        figure = charts.landscape(table, grid.axes, METRICS[key], k, grid.nearest_cell())
        for cell in figures.show(figure, on_select="rerun").selection.get(charts.PICKED_CELL, []):
            _load(study, grid, {"alpha": float(cell["x"]), grid.settings[1]: float(cell["y"])})

    _follow(study, grid, "landscape", key, controls, draw)


def offer_landscape(study: StoredStudy, controls: Any, draw: Callable[[], None]) -> bool:
    """For a view that needs its runs. True while they are fitted, and `draw` is called."""
    try:
        axes = tuple(Axis(*axis) for axis in _stored_ranges(study, "landscape", PLANE))
    except InputError:  # The landscape's own view says what is wrong with its range.
        return False
    grid = Grid(study, study.sliders.params, axes)
    key = _job_key(grid, "landscape")
    running = jobs.is_running(key)
    if jobs.watch(key, draw if running else None) != running:  # It ended just now.
        st.rerun()
    if not running and (missing := len(grid.specs) - len(grid.finished())):
        controls.button(
            "Map the landscape",
            help=f"Fits {missing} more runs to choose from, with other values of alpha and lambda.",
            icon=":material/play_arrow:",
            width="stretch",
            on_click=_start,
            args=(study, grid, "landscape"),
        )
    return running


def show_sweep(study: StoredStudy, controls: Any) -> None:
    with controls.container(border=True):
        key = metric_box(study, "Metric", study.choices.mapped_metric, MAPPED)
        labels = {name: SETTING_LABELS.get(name, name).capitalize() for name in REACH}
        setting = st.selectbox("Setting", **remembered(study.choices.swept, labels))
        grid = _grid_controls(study, f"sweep {setting}", (setting,), "Run the sweep")
    with controls, st.container():
        past.show_past(study, f"sweep {setting}", "Other sweeps", grid.id if grid else None)
    if grid is None:
        return

    def draw(_: pd.DataFrame) -> None:
        (axis,), now, scoring = grid.axes, grid.params[setting], session.scoring()
        fits = grid.fits()
        if len(fits) < 2:
            show_hint(
                f"Run the sweep to see what {axis.label} does to accuracy, coverage and time."
            )
            return
        keys = dict.fromkeys((key, "item_coverage", "diversity", "novelty"))
        first, *rest = (
            charts.sweep(grid.estimates(one, scoring), axis, now, METRICS[one], scoring.k)
            for one in keys
        )
        if fits["training"].notna().any():  # Only the home page has lists for training rows.
            rest.insert(0, charts.overfitting(fits, axis, now, METRICS["ndcg"], CURVE_K))
        figures.show_pairs([first, *rest, charts.fit_time(fits, axis, now)])
        st.caption("The orange line marks the current value on Train.")

    _follow(study, grid, f"sweep {setting}", key, controls, draw)
