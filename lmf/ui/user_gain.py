"""One user's list, by title, with its DCG against the ideal."""

import streamlit as st

from lmf.charts import gains
from lmf.charts.style import look_of
from lmf.errors import InputError
from lmf.explain import users
from lmf.metrics import breakdowns
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.ui import figures, shell
from lmf.ui.text import show_hint


def show_user_gain(comparison: Comparison, run: Run, typical_of: Run | None = None) -> None:
    """Until an id is typed, shows a typical user among those with a hit under `typical_of`."""
    typical_of = typical_of or _yardstick(comparison)
    top_k, tally = comparison.top_k(run), comparison.measured(typical_of, "ndcg").tally
    if tally is None:
        return
    usual = users.id_of(
        top_k.fold, users.instructive(tally.per_user, comparison.top_k(typical_of).hits)
    )
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"user {comparison.study.id}"
        typed = st.text_input(
            "User", key=key, placeholder=f"{usual} (typical)", persist_state="session", width=220
        )
        address = {"user": typed or usual, "run": run.spec.id}
        address |= {"stage": "test"} if comparison.stage == "test" else {}
        st.page_link(
            shell.page_file("inspect"),
            label="Inspect this user",
            icon=":material/person_search:",
            query_params=address,
        )
    try:
        row = users.row_of(top_k.fold, typed or usual)
    except InputError as unknown:
        show_hint(str(unknown))
        return
    if not top_k.evaluated[row]:
        show_hint("This user has nothing held out, so their list can gain nothing.")
    figures.show(gains.user_gain(breakdowns.user_list(top_k, row), look_of(run)))


def _yardstick(comparison: Comparison) -> Run:
    """A run that the sliders do not change, so that the same user stays on show as they move."""
    study = comparison.study
    defaults = Run(study.spec(), "Defaults")
    return defaults if study.has(defaults.spec, comparison.stage) else study.floors()[0]
