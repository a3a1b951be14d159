"""What does this metric reward?"""

import streamlit as st

from lmf.ui import jobs, shell
from lmf.ui.learn import address, frame
from lmf.ui.learn.controls import CONTROLS
from lmf.ui.learn.glossary import show_glossary
from lmf.ui.learn.views import show_worked_example
from lmf.ui.text import show_notice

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
        frame.show_reset_and_link(shown)
    with results.container(gap="xsmall"):
        st.markdown(lesson.idea)
        if lesson.fits_models:
            jobs.require_kernels()
        worked = lesson.work(example)
        frame.show_challenge(shown, worked)
        show_worked_example(shown, worked)
        frame.show_ending(lesson)
