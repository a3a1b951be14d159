"""Progress and Stop for background jobs."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cache
from typing import Any

import streamlit as st

from lmf.ranking.rank import warm_up
from lmf.runtime.control import progress, urgent_count
from lmf.runtime.jobs import Job
from lmf.runtime.parallel import thread_count
from lmf.ui import session
from lmf.ui.text import literal, show_error

# Work that ends within this time shows no progress bar at all.
PATIENCE_SECONDS = 0.25
REDRAW_SECONDS = 0.2
POLL_SECONDS = 1.0
# Drawing takes cores from a job, so after its first seconds a job is drawn less often.
YOUNG_SECONDS, SLOW_POLL_SECONDS = 2.5, 2.5
_SHOWN, _HELD = "jobs on show", "redraws held"


def hold_redraws() -> None:
    """Until the page next runs. A redraw would close a dialog, with whatever was typed in it."""
    st.session_state[_HELD] = True


def redraw() -> None:
    """Draw the page again to show a job's new state."""
    if not st.session_state.get(_HELD):
        st.rerun()


def _on_show(key: str) -> Job | None:
    st.session_state.setdefault(_SHOWN, set()).add(key)
    return session.workspace().jobs.get(key)


def _progress_row(job: Job, key: str) -> Any:
    """Draws Stop, and returns the slot for the bar."""
    row = st.container(horizontal=True, vertical_alignment="center", wrap=False)
    bar = row.empty()
    row.button("Stop", key=f"stop {key}", icon=":material/stop:", on_click=job.stop, size="small")
    return bar


def _draw(bar: Any, job: Job, opening: str = "") -> None:
    label = "Stopping" if job.control.stop.is_set() else job.label
    bar.progress(min(max(job.fraction or 0.0, 0.0), 1.0), text=literal(opening + label))


def _offer_restart(job: Job, key: str) -> None:
    with st.container(horizontal=True, vertical_alignment="center"):
        if job.error:
            show_error(job.error)
        else:
            st.caption(f"{literal(job.title)}: stopped.")
        st.button(
            "Try again" if job.error else "Resume",
            key=f"resume {key}",
            icon=":material/play_arrow:",
            on_click=session.workspace().jobs.forget,
            args=(key,),
            size="small",
        )


def wait_for(
    key: str, title: str, work: Callable[[Job], Any], on_tick: Callable[[Job], None] | None = None
) -> Job | None:
    """Run work that the page needs in order to go on. Returns the job if it finished.

    The page stays live meanwhile: any widget ends this wait, and the next run rejoins the job.
    """

    def in_turn(job: Job) -> Any:
        progress("Waiting for its turn")
        job.control.queue(thread_count())
        progress("Starting")
        return work(job)

    jobs, job = session.workspace().jobs, _on_show(key)
    if job is None or job.status == "finished":
        job = jobs.start(key, title, in_turn, urgent=True)
    slot = st.empty()
    if not job.wait(0 if on_tick else PATIENCE_SECONDS):
        with slot.container():
            bar = _progress_row(job, key)
        _draw(bar, job)
        # Drawing holds the GIL, so the more people wait, the less is drawn for each.
        while not job.wait(min(REDRAW_SECONDS * max(urgent_count(), 1), POLL_SECONDS)):
            _draw(bar, job)
            if on_tick and urgent_count() <= thread_count():
                on_tick(job)
        slot.empty()
    if job.status == "finished":
        return job
    with slot.container():
        _offer_restart(job, key)
    return None


def keep_going(key: str, title: str, work: Callable[[Job], Any]) -> None:
    """Run work that the page can do without, unless it was stopped or failed."""
    jobs, job = session.workspace().jobs, _on_show(key)
    if job is None or job.status == "finished":
        job = jobs.start(key, title, work)
    if job.status in ("stopped", "failed"):
        _offer_restart(job, key)
    else:
        _follow(job, key)


def watch(key: str, draw: Callable[[], None] | None = None) -> bool:
    """True while the job runs. `draw` is called as it goes, and also afterwards."""
    job = _on_show(key)
    if job and job.running:
        young = draw is not None and job.seconds < YOUNG_SECONDS
        _follow(job, key, young)
        if draw:
            st.fragment(draw, run_every=POLL_SECONDS if young else SLOW_POLL_SECONDS)()
        return True
    if job and job.error:
        show_error(job.error)
    if draw:
        draw()
    return False


def is_running(key: str) -> bool:
    return key in session.workspace().jobs.running()


@st.fragment(run_every=POLL_SECONDS)
def _follow(job: Job, key: str, young: bool = False) -> None:
    if not job.running or (young and job.seconds > YOUNG_SECONDS):
        redraw()
    _draw(_progress_row(job, key), job)


@contextmanager
def showing_the_rest() -> Iterator[None]:
    """Around a page: jobs that it does not show, such as those on other data, get a Stop too."""
    st.session_state[_SHOWN], st.session_state[_HELD] = set(), False
    yield
    running = session.workspace().jobs.running()
    if rest := {key: job for key, job in running.items() if key not in st.session_state[_SHOWN]}:
        with st.container(key="other-jobs"):
            _follow_the_rest(rest)


@st.fragment(run_every=SLOW_POLL_SECONDS)
def _follow_the_rest(rest: dict[str, Job]) -> None:
    if not any(job.running for job in rest.values()):
        redraw()
    for key, job in rest.items():
        if job.running:
            _draw(_progress_row(job, key), job, f"{job.title}. ")


@cache
def _compile_once() -> None:
    warm_up()


def require_kernels() -> None:
    """Show the first compile as progress. The page ends here if it is stopped."""
    if _compile_once.cache_info().currsize:
        st.empty()  # Holds the bar's place: a shifted page is built anew, and loses the focus.
    elif not wait_for("compile", "Compiling", lambda _: _compile_once()):
        st.stop()
