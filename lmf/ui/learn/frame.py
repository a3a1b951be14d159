"""What surrounds every lesson: the navigation, the challenge and the links to other pages."""

from functools import partial
from pathlib import Path
from typing import Any

import streamlit as st

from lmf.metrics.registry import METRICS
from lmf.report.words import joined
from lmf.teaching.lessons import GROUPS, LESSONS
from lmf.teaching.lessons.lesson import Lesson, Worked
from lmf.ui import shell
from lmf.ui.learn import address
from lmf.ui.learn.address import GLOSSARY, OTHER_VIEWS, STUDENT, TEACHER, OnShow
from lmf.ui.learn.editors import START_AGAIN
from lmf.ui.widgets import bound

_TITLES = {name: lesson.title for name, lesson in LESSONS.items()} | OTHER_VIEWS
_GROUPS = {
    **{group: [lesson.address for lesson in lessons] for group, lessons in GROUPS.items()},
    "Exercises": [TEACHER, STUDENT],
    "Glossary": [GLOSSARY],
}
_HEADINGS = {
    **{name: lesson.question for name, lesson in LESSONS.items()},
    TEACHER: "Exercises: set homework and mark it",
    STUDENT: "Exercises: answer and hand in",
    GLOSSARY: "Glossary: the definition of each metric",
}


def show_heading(view: str) -> None:
    st.html(Path(__file__).with_name("learn.css"))
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.title(_HEADINGS[view], anchor=False)
        # The style sheet enlarges the page while this switch is on.
        with st.container(key="present-switch", width="content"):
            st.toggle(
                "Present",
                help="Enlarge the page for a projector.",
                **bound("present", address.is_presenting(), address.present),
            )
    # The script runs again when its text changes, so each view opens at its top.
    to_top = f"/* {view} */ document.querySelector('[data-testid=stMain]').scrollTo(0, 0)"
    st.container(key="unseen-scroll").html(
        f"<script>{to_top}</script>", unsafe_allow_javascript=True
    )
    group = next(name for name, views in _GROUPS.items() if view in views)
    plain: dict[str, Any] = {"required": True, "wrap": True, "label_visibility": "collapsed"}
    with st.container(horizontal=True, gap="xsmall", key="lesson-picker"):
        choice = bound("group", group, lambda chosen: address.open_latest(_GROUPS[chosen]))
        st.segmented_control("Group of lessons", list(_GROUPS), **plain, **choice)
        if len(_GROUPS[group]) > 1:
            choice = bound(f"lesson of {group}", view, address.open_view)
            st.pills("Lesson", _GROUPS[group], format_func=_TITLES.__getitem__, **plain, **choice)


def lesson_layout() -> tuple[Any, Any, Any]:
    """Places for the explanation, the controls and the results. The style sheet arranges them."""
    layout = st.container(key="lesson-layout")
    intro, controls, results = (layout.container(border=n == 1, gap="xsmall") for n in range(3))
    return intro, controls, results


def show_challenge(shown: OnShow, worked: Worked) -> None:
    lesson, start, example = shown.lesson, shown.start, shown.example
    challenge, changed = (
        lesson.challenge(start, example),
        lesson.changed_fixed_fields(start, example),
    )

    def named(fields: list[str]) -> str:
        return joined(list(dict.fromkeys(lesson.holds[name] for name in fields)))

    with st.container(key="challenge", horizontal=True, vertical_alignment="center", gap="xsmall"):
        if challenge is None:
            text = "**No challenge.** This example leaves nothing to solve. Edit it to get one."
            st.info(text, icon=":material/flag:")
        elif lesson.is_solved(start, example, worked.figures):
            st.success(
                f"**Solved.** {challenge.explanation_for(example)}", icon=":material/check_circle:"
            )
        elif changed:
            why = f"You have changed {named(changed)}, so this example does not count."
            st.info(f"**Challenge.** {challenge.task} **{why}**", icon=":material/flag:")
        else:
            rule = f" Leave {named(list(lesson.holds))} unchanged." if lesson.holds else ""
            st.info(f"**Challenge.** {challenge.task}{rule}", icon=":material/flag:")
        if changed and challenge:
            restore = partial(shown.save, **{name: start[name] for name in changed})
            st.button("Restore", help=f"Undo the change of {named(changed)}.", on_click=restore)
        if changed if challenge else example != start:
            st.button(
                "Use this example",
                help="Set a challenge that starts from the example as it is now.",
                on_click=shown.start_from_here,
            )


def show_reset_and_link(shown: OnShow) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute", gap="xxsmall"):
        # Never disabled, which would drop the keyboard focus.
        st.button(
            "Start again",
            icon=":material/restart_alt:",
            type="tertiary",
            key=START_AGAIN,
            on_click=lambda: shown.save(**shown.start),
        )
        with st.popover("Link", icon=":material/link:", type="tertiary"):
            st.caption(
                "This link opens the example as it is now, with a challenge that starts from it. "
                "The browser's address does the same."
            )
            st.code(shown.link, language=None, wrap_lines=True)


def show_ending(lesson: Lesson) -> None:
    if lesson.terms:
        entries = (f"**{term}:** {meaning}" for term, meaning in lesson.terms.items())
        st.container(border=True, key="terms").markdown("\n\n".join(entries))
    st.markdown(f":orange[:material/warning:] **Be careful.** {lesson.misleads}")
    with st.container(horizontal=True, vertical_alignment="center"):
        for page, label, parameters in _links_onward(lesson):
            icon = f":material/{shell.PAGES[page][1]}:"
            st.page_link(shell.page_file(page), label=label, icon=icon, query_params=parameters)
        following = [*LESSONS, STUDENT][list(LESSONS).index(lesson.address) + 1]
        st.button(
            f"Next: {_TITLES[following] if following in LESSONS else 'Exercises'}",
            icon=":material/arrow_forward:",
            icon_position="right",
            key="next-lesson",
            on_click=address.open_view,
            args=(following,),
        )


def _links_onward(lesson: Lesson) -> list[tuple[str, str, dict[str, str]]]:
    if lesson.address in ("start", "backtest"):
        return [("data", "Choose a split of the loaded data", {})]
    if not lesson.metrics:
        return [("train", "LMF on the loaded data", {})]
    metric, parameters = METRICS[lesson.metrics[0]], {"metric": lesson.metrics[0]}
    return [
        ("inspect", f"{metric.label} for one real user", parameters),
        ("compare", f"{metric.label} on the loaded data", parameters),
    ]
