"""Lessons on the model and the metrics, exercises, and a glossary."""

import streamlit as st

from lmf.teaching.lessons import LESSONS
from lmf.ui import jobs, shell
from lmf.ui.learn import address, frame
from lmf.ui.learn.controls import show_controls
from lmf.ui.learn.glossary import show_glossary
from lmf.ui.learn.student import show_exercises
from lmf.ui.learn.teacher import show_teacher
from lmf.ui.learn.views import show_worked_example
from lmf.ui.text import show_notice

OTHER_VIEWS = {
    address.TEACHER: show_teacher,
    address.STUDENT: show_exercises,
    address.GLOSSARY: show_glossary,
}

shell.guard()
view, notice = address.read()
with st.container():
    frame.show_heading(view)
    if notice:
        show_notice(notice)

if view in OTHER_VIEWS:
    OTHER_VIEWS[view]()
else:
    lesson = LESSONS[view]
    shown = address.OnShow(lesson)
    intro, controls, results = frame.lesson_layout()
    intro.markdown(lesson.idea)
    with controls:
        show_controls(shown)
        frame.show_reset_and_link(shown)
    if lesson.fits_models:
        with results:
            jobs.require_kernels()
    worked = lesson.work(shown.example)
    with intro:
        frame.show_challenge(shown, worked)
    with results:
        show_worked_example(shown, worked)
        frame.show_ending(lesson)
