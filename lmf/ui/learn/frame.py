"""What surrounds every lesson: the way between them, the challenge and the links onward."""

from functools import partial
from pathlib import Path

import streamlit as st

from lmf.lessons import LESSONS
from lmf.lessons.lesson import Lesson, Worked
from lmf.lessons.pitfalls import challenge_of
from lmf.metrics.registry import METRICS
from lmf.report.words import joined
from lmf.ui import shell
from lmf.ui.learn import address
from lmf.ui.learn.address import GLOSSARY, OnShow
from lmf.ui.widgets import bound

_TITLES = {
    **{name: f"{n} · {lesson.title}" for n, (name, lesson) in enumerate(LESSONS.items(), 1)},
    GLOSSARY: "Glossary",
}


def show_heading(shown: OnShow | None) -> None:
    st.html(Path(__file__).with_name("learn.css"))
    if shown:
        shell.heading(shown.lesson.question, "A made-up example · its link reopens it as it is")
    else:
        shell.heading("What does each metric mean?", f"{len(METRICS)} metrics")
    with st.container(horizontal=True, vertical_alignment="center", wrap=False):
        st.pills(
            "Lesson",
            list(_TITLES),
            format_func=_TITLES.__getitem__,
            required=True,
            wrap=True,
            width="stretch",
            label_visibility="collapsed",
            **bound("lesson", shown.lesson.address if shown else GLOSSARY, address.open_lesson),
        )
        # The style sheet enlarges the page while a container has the first of these keys.
        key = "presenting" if address.is_presenting() else "present"
        with st.container(key=f"{key}-switch", width="content"):
            st.toggle("Present", **bound("present", address.is_presenting(), address.present))


def show_challenge(shown: OnShow, worked: Worked) -> None:
    lesson = shown.lesson
    challenge, moral = challenge_of(lesson, shown.example)
    with st.container(key="challenge", horizontal=True, vertical_alignment="center", wrap=False):
        if worked.solved:
            st.success(f"**Solved.** {moral}", icon=":material/check_circle:")
            return
        strayed = lesson.strayed(shown.example)
        changed = joined([lesson.holds[name] for name in strayed])
        why = f" **This example has changed {changed}, so it cannot count.**" if strayed else ""
        st.info(f"**Challenge.** {challenge}{why}", icon=":material/flag:")
        if strayed:
            restore = partial(shown.save, **{name: lesson.opening[name] for name in strayed})
            st.button("Put back", icon=":material/undo:", on_click=restore)


def show_reset_and_link(shown: OnShow) -> None:
    with st.container(horizontal=True, horizontal_alignment="distribute"):
        st.button(
            "Start again",
            icon=":material/restart_alt:",
            type="tertiary",
            disabled=shown.example == shown.lesson.opening,
            on_click=address.open_lesson,
            args=(shown.lesson.address,),
        )
        with st.popover("Link", icon=":material/link:", type="tertiary"):
            st.caption("It opens this very example, as does the browser's address.")
            st.code(shown.link, language=None, wrap_lines=True)


def show_ending(lesson: Lesson) -> None:
    st.markdown(f":orange[:material/warning:] **How it misleads.** {lesson.misleads}")
    with st.container(horizontal=True):
        if not lesson.metrics:
            st.page_link(
                shell.page_file("train"), label="LMF on the loaded data", icon=":material/tune:"
            )
            return
        key = lesson.metrics[0]
        for page, words in (("inspect", "for one real user"), ("compare", "on the loaded data")):
            st.page_link(
                shell.page_file(page),
                label=f"{METRICS[key].label} {words}",
                icon=f":material/{shell.PAGES[page][1]}:",
                query_params={"metric": key},
            )
