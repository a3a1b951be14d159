"""One user's list, by title, with its DCG against the ideal."""

import streamlit as st

from lmf.charts import gains
from lmf.charts.style import look_of
from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.explain import one_user, users
from lmf.study.comparison import Comparison
from lmf.study.runs import Run
from lmf.tuning.curves import usual_run
from lmf.ui import figures, shell
from lmf.ui.text import show_hint
from lmf.ui.widgets import stage_words


def inspect_address(comparison: Comparison, run: Run, user_id: str) -> dict[str, str]:
    """What opens this user on Inspect, in a window in which they are judged."""
    address = {"user": user_id, "run": run.spec.id}
    if comparison.stage == "test":
        address["stage"] = "test"
    if len(comparison.folds) > 1:
        address["window"] = str(users.window_of(comparison.folds, user_id) + 1)
    return address


def show_given(comparison: Comparison, fold: Fold, row: int) -> None:
    if fold.has_cases:
        st.text(one_user.given_words(comparison.study.split, fold, row))


def show_user_gain(comparison: Comparison, run: Run, typical_of: Run | None = None) -> None:
    """Until an id is typed, shows a typical user among those with a hit under `typical_of`."""
    typical_of, last = typical_of or _fixed_run(comparison), comparison.in_window()
    tally = last.measured(typical_of, "ndcg").tally
    if tally is None:
        return
    usual = users.usual_user(last.top_k(typical_of), tally.per_user)
    noun = last.fold.noun
    with st.container(horizontal=True, vertical_alignment="bottom"):
        key = f"user {comparison.study.id}"
        typed = st.text_input(
            noun.title(),
            key=key,
            placeholder=f"{usual} (typical)",
            persist_state="session",
            width=220,
        )
        window = users.window_of(comparison.folds, typed or usual)
        st.page_link(
            shell.page_file("inspect"),
            label=f"Inspect this {noun}",
            icon=":material/person_search:",
            query_params=inspect_address(comparison, run, typed or usual),
        )
        if len(comparison.folds) > 1:
            st.caption(f"{stage_words(comparison.study, comparison.stage, window)}.")
    top_k = comparison.top_ks(run)[window]
    try:
        row = users.row_of(top_k.fold, typed or usual)
    except InputError as unknown:
        show_hint(str(unknown))
        return
    show_given(comparison, top_k.fold, row)
    if not top_k.evaluated[row]:
        show_hint("This user has no held-out items, so their list cannot have a hit.")
    elif not top_k.fold.is_warm[row]:
        show_hint(one_user.no_history_words(top_k.fold))
    marked = one_user.marked_list(top_k, row)
    figures.show(
        gains.user_gain(marked, look_of(run), user=users.id_of(top_k.fold, row), noun=noun)
    )


def _fixed_run(comparison: Comparison) -> Run:
    """A run that the sliders do not change, so that the same user stays in view as they move."""
    study = comparison.study
    defaults = Run(usual_run(study), "Defaults")
    return defaults if study.has(defaults.spec, comparison.stage) else study.floors()[0]
