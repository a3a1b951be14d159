"""The runs that the report was written about, so that none is replaced without a notice."""

from functools import partial

import streamlit as st

from lmf.report.brief import Brief
from lmf.study.runs import IMPORTED, Run
from lmf.ui.deleting import show_undo
from lmf.ui.text import literal, show_hint, show_notice
from lmf.ui.widgets import action
from lmf.workspace.stored_study import StoredStudy

ROLES = {"candidate": "candidate", "reference": "run to beat"}


def role_of(study: StoredStudy, run: Run) -> str | None:
    """What the report last used this run as, in words."""
    role = study.choices.report_runs.get().get(run.spec.id, {}).get("role")
    return role and (f"its {ROLES[role]}" if role in ROLES else "one of its other runs")


def check_runs(study: StoredStudy, brief: Brief, offered: list[Run]) -> list[str]:
    """The roles whose run is gone and not yet replaced. With none, the runs in use are noted."""
    present = {run.spec.id for run in offered}
    chosen = {role: study.choices.report_role(role).get() for role in ROLES}
    gone = [
        used["role"]
        for run_id, used in study.choices.report_runs.get().items()
        if used["role"] in ROLES and run_id not in present and chosen[used["role"]] not in present
        if used["kept"] or run_id in chosen.values()
    ]
    if not gone:
        roles, seen = {brief.candidate: "candidate", brief.reference: "reference"}, _seen(brief)
        used = {
            run.spec.id: {"role": roles.get(run, "other"), "name": run.name, "kept": run.kept}
            for run in brief.comparison.runs
            if (seen and (run.kept or run in roles))
            or run.spec.id == chosen.get(roles.get(run, "other"))
        }
        study.choices.report_runs.set(used)
    return gone


def _seen(brief: Brief) -> bool:
    """Until the report is shown or has a title or notes, its runs are only defaults."""
    looks = brief.comparison.study.store.test_looks()
    return bool(brief.title or brief.notes) or brief.candidate.spec.id in looks


def show_missing(study: StoredStudy, brief: Brief, roles: list[str]) -> None:
    gone = {
        key: used for key, used in study.choices.report_runs.get().items() if used["role"] in roles
    }
    for used in gone.values():
        fate = "was deleted" if used["kept"] else "was not kept, and the sliders have moved"
        show_notice(
            f"The report's {ROLES[used['role']]}, {used['name']}, {fate}. Choose another run, and "
            "check that the title and the notes are still correct."
        )
    show_undo(one for one in study.workspace.trash.contents() if one.id in gone)
    for role in roles:
        run = brief.candidate if role == "candidate" else brief.reference
        use = partial(study.choices.report_role(role).set, run.spec.id)
        st.button(
            literal(f"Use {run.name} as the {ROLES[role]}"),
            **action(f"use as {role}", run.spec.id, use),
        )


def offer_latest_import(study: StoredStudy, brief: Brief, offered: list[Run]) -> None:
    hidden = study.choices.hidden.get()
    imports = [run for run in offered if run.spec.model == IMPORTED and run.spec.id not in hidden]
    if imports and not set(imports) & set(brief.pair.runs):
        run = imports[-1]
        show_hint(
            f"You imported {run.name}, but this report's run to beat is {brief.reference.name}."
        )
        use = partial(study.choices.report_role("reference").set, run.spec.id)
        st.button(
            literal(f"Use {run.name} as the run to beat"), **action("use import", run.spec.id, use)
        )
