"""The visitor's workspace and their current choices. All of it survives a page refresh."""

import os
import re
import secrets
from pathlib import Path

import streamlit as st

from lmf.metrics.scoring import Scoring
from lmf.report.deciding import standing_metric
from lmf.study.runs import Run
from lmf.study.study import Study
from lmf.ui.own_models import failure_of
from lmf.workspace.loading import on_show
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.visitors import Visitors
from lmf.workspace.workspace import Workspace, default_root

COOKIE = "lmf_visitor"
COOKIE_SECONDS = 365 * 24 * 3600
OPEN_WORKSPACES = 500


def is_shared() -> bool:
    return os.environ.get("LMF_SHARED") == "1"


def scheduler() -> str | None:
    return os.environ.get("LMF_SCHEDULER") or None


@st.cache_resource(show_spinner=False)
def _visitors_of(root: Path) -> Visitors:
    found = Visitors.from_environment(root)
    found.keep_removing_idle()
    return found


def visitors() -> Visitors:
    return _visitors_of(default_root())


@st.cache_resource(show_spinner=False, max_entries=OPEN_WORKSPACES)
def _open(root: Path, token: str | None) -> Workspace:
    """One object for each folder, so that every tab sees the same jobs."""
    return _visitors_of(root).workspace(token) if token else Workspace(root)


def workspace() -> Workspace:
    return _open(default_root(), _token() if is_shared() else None)


def _token() -> str:
    if COOKIE not in st.session_state:
        sent = str(st.context.cookies.get(COOKIE))
        st.session_state[COOKIE] = (
            sent if re.fullmatch("[0-9a-f]{32}", sent) else secrets.token_hex(16)
        )
    return st.session_state[COOKIE]


def mark_visitor() -> None:
    """The token is in a cookie, so a shared link gives no access to the workspace."""
    cookie = f"{COOKIE}={_token()}; path=/; max-age={COOKIE_SECONDS}; samesite=lax"
    with st.container(key="unseen"):
        st.html(f"<script>document.cookie = '{cookie}'</script>", unsafe_allow_javascript=True)


def study() -> StoredStudy:
    return on_show(workspace())


def scoring() -> Scoring:
    return workspace().choices.scoring.get()


def deciding_metric(on: Study, on_show: str = "") -> str:
    return workspace().choices.of_split(on.id).report_metric.get() or standing_metric(on, on_show)


def runs(on: StoredStudy) -> list[Run]:
    """What a page can offer: the sliders' run, the kept runs, the simple rules, and random.

    A user's model that has failed is left out.
    """
    sliders = on.runs.run_for(on.sliders)
    kept = [run for run in on.runs.kept() if not failure_of(on, run.spec)]
    return [*([] if sliders.kept else [sliders]), *kept, *on.simple_rules(kept), on.floors()[-1]]
