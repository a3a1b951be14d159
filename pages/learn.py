"""What does this metric reward?"""

import streamlit as st

from lmf.ui import jobs, shell
from lmf.ui.formulas import show_formulas
from lmf.ui.learn import address, frame
from lmf.ui.learn.controls import CONTROLS
from lmf.ui.learn.glossary import show_glossary
from lmf.ui.learn.views import VIEWS
from lmf.ui.text import show_hint, show_notice

shell.guard()
shown, notice = address.read()
with st.container():
    frame.show_heading(shown)
    if notice:
        show_notice(notice)

if shown is None:
    show_glossary()
else:
    lesson, example = shown.lesson, shown.example
    controls, results = shell.controls_and_results()
    with controls.container(border=True, gap="xsmall"):
        CONTROLS[lesson.address](shown)
        frame.show_reset(shown)
    with results.container(gap="xsmall"):
        st.markdown(lesson.idea)
        if lesson.fits_models:
            jobs.require_kernels()
        worked = lesson.work(example)
        frame.show_challenge(shown, worked)
        with st.container(gap="xsmall"):
            show_formulas(worked.formulas)
            if worked.remark:
                show_hint(worked.remark)
        VIEWS[lesson.address](example, worked)
        frame.show_ending(lesson)
