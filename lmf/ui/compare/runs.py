"""The runs: names, notes and settings, and how to export or repeat each."""

from functools import partial
from typing import Any

import streamlit as st

from lmf.data.split import Stage
from lmf.study.kept_runs import varied_name
from lmf.study.naming import LONGEST_NAME
from lmf.study.runs import BY_TEST_WINDOW, BY_WINDOW, Run
from lmf.tuning.weights import VARIETY, WEIGHTS
from lmf.ui import session, shell
from lmf.ui.compare.controls import Choices
from lmf.ui.deleting import show_delete, show_undo
from lmf.ui.handover import show_hand_over
from lmf.ui.report.missing import role_of
from lmf.ui.text import literal, show_hint, show_notice
from lmf.ui.widgets import action, bound
from lmf.workspace.stored_study import StoredStudy

LONGEST_NOTE, MOST_NOTICES = 2000, 1


def show_problems(choices: Choices) -> None:
    """Damage, and what had to be done to imported lists."""
    comparison, study = choices.comparison, choices.study
    for run_id, name in study.store.damaged_runs().items():
        show_notice(f"The record of the run {name} is damaged, so it is left out.")
        st.button("Delete it", **action("delete", run_id, partial(study.store.delete, run_id)))
    for run in comparison.runs:
        if run.spec.id in study.store.damage:
            show_notice(
                f"The stored result of {run.name} was damaged, and has been computed again."
            )
        notices = comparison.notices(run)
        # Each window's lists have their own. Any that could sway a verdict is also a warning.
        has_windows = run.spec.params.get("trained_on") in (BY_WINDOW, BY_TEST_WINDOW)
        if has_windows and len(notices) > MOST_NOTICES:
            with st.expander(literal(f"{run.name}: what was left out of the lists")):
                st.markdown("\n".join(f"- {literal(notice)}" for notice in notices))
        elif notices:
            show_notice(f"{run.name}: {' '.join(notices)}")
    for run in choices.left_out:
        if run.spec.is_outdated:
            show_hint(f"{run.name} has no {comparison.stage} figures. {run.spec.outdated_words}")
        else:
            show_hint(f"{run.name} has only test figures. Choose Test, or open Report.")


def show_runs(study: StoredStudy, stage: Stage) -> None:
    kept = study.runs.kept()
    with st.container():
        show_undo(one for one in study.workspace.trash.contents() if one.split == study.id)
        if not kept:
            show_hint("No run is kept yet. Name one on Train, or add the tuned baselines.")
    for run in kept:
        with st.container(border=True, gap="xsmall", key=f"run {run.spec.id}"):
            _show_run(study, run, stage)
    for run in session.runs(study):
        if not study.runs.run_for(run.spec).kept:  # A notebook can keep popularity too.
            with st.expander(literal(run.name)):
                show_hand_over(study, run.spec, stage)
    workspace = study.workspace
    st.caption(
        f"The workspace takes {workspace.bytes_used() / 1e6:,.1f} MB. Runs that are not kept are "
        f"cached up to {workspace.cache_bytes / 1e6:,.0f} MB. Above that, the oldest are deleted."
    )


def _show_run(study: StoredStudy, run: Run, stage: Stage) -> None:
    spec = run.spec

    def field(name: str, value: str) -> dict[str, Any]:
        return bound(
            f"{name} of {spec.id}", value, lambda new: study.runs.edit(spec, **{name: new})
        )

    with st.container(horizontal=True, vertical_alignment="center", gap="xsmall"):
        st.markdown(f"**{literal(run.name)}**", width="stretch")
        if spec.fits_sliders and st.button(
            "Load into Train", key=f"load {spec.id}", icon=":material/tune:"
        ):
            study.set_sliders(spec.params, spec.variety)
            st.switch_page(shell.page_file("train"))
        _show_variety(study, run)
        question = f"Delete {run.name}?"
        if role := role_of(study, run):
            question += f" The report uses it as {role}."
        show_delete("run", spec.id, question, partial(study.store.delete, spec.id))
    effort = f" It was the best of {run.trials} trials on validation." if run.trials else ""
    st.caption(literal(f"{spec.model_label}: {spec.settings}.{effort}"))
    if spec.is_outdated:
        show_hint(spec.outdated_words)
    name, note = st.columns([1, 2], gap="xsmall")
    name.text_input("Name", max_chars=LONGEST_NAME, **field("name", run.name))
    note.text_input("Note", max_chars=LONGEST_NOTE, **field("note", run.note))
    show_hand_over(study, spec, stage, "compact")


def _show_variety(study: StoredStudy, run: Run) -> None:
    key, weight = f"variety of {run.spec.id}", WEIGHTS[VARIETY]

    def keep() -> None:
        spec = run.spec.with_variety(round(st.session_state[key], 3))
        name = study.runs.run_for(spec, varied_name(run, spec.variety)).name
        study.runs.keep(spec, name, trials=run.trials, tuned_elsewhere=run.is_tuned_elsewhere)

    with st.popover("Add variety", icon=":material/shuffle:", key=f"vary {run.spec.id}"):
        st.slider(weight.label, weight.step, 1.0, 0.3, weight.step, "%g", key, weight.meaning)
        st.button("Keep as another run", type="primary", **action("keep", key, keep))
