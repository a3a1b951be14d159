"""The Inspect page: one user's recommendations and metrics, or one item's neighbours."""

import streamlit as st

from lmf.errors import InputError
from lmf.explain import users
from lmf.metrics.registry import FOLD_IN, METRICS
from lmf.ui import jobs, shell, stages
from lmf.ui.inspect import controls
from lmf.ui.inspect.item import show_item
from lmf.ui.inspect.user import show_user
from lmf.ui.inspect.what_if import show_what_if
from lmf.ui.inspect.why import show_why
from lmf.ui.text import literal, show_hint, show_notice
from lmf.ui.user_gain import show_given

TITLES = {"why": "Why this item", "what-if": "What if", "item": "One item"}
USER_VIEWS = {"user": show_user, "why": show_why, "what-if": show_what_if}

study = shell.open_study("Inspect: examine one list or one item")
jobs.require_kernels()

left, right = shell.controls_and_results()
with left.container(border=True):
    picker = st.container(gap="xsmall")
    choices = controls.show_controls(study)

comparison = choices.comparison
with right:
    with st.container():
        for name in choices.unknown:
            show_notice(f"The link's {name} was not found here, so the default is shown.")
        allowed = comparison.stage != "test" or stages.may_see_test(comparison)
        if not (allowed and stages.finished(comparison)):
            st.stop()
        st.caption(stages.period_and_rules(comparison))
        for run in comparison.runs:
            if run.spec.is_outdated:
                show_notice(f"{run.name}: {run.spec.outdated_words}")
    with picker:
        user_id = controls.pick_user(choices)
    fold = comparison.fold
    usual = "what-if" if METRICS[choices.key].needs == FOLD_IN and not fold.has_cases else "user"
    view, place = controls.open_view({"user": f"One {fold.noun}"} | TITLES, usual)
    with place:
        if view in USER_VIEWS:
            try:
                row = users.row_of(fold, user_id)
            except InputError as unknown:
                show_hint(str(unknown))
            else:
                st.markdown(f"**{literal(users.title_of(fold, row))}**")
                show_given(comparison, fold, row)
                USER_VIEWS[view](choices, row)
        else:
            show_item(choices)

if study.data.titles is None:
    left.caption("Items appear by id. For titles, add a file of items on the Data page.")
