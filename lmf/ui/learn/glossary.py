"""Every metric of the registry, with its formula and where to see it at work."""

from itertools import groupby

import streamlit as st

from lmf.metrics.registry import METRICS, Metric
from lmf.teaching.lessons import LESSONS
from lmf.ui import shell
from lmf.ui.learn import address

SYMBOLS = (
    "In the formulas, $L$ is a user's top $K$, $T$ is the set of their held-out items, $h$ is the "
    r"number of hits, $p$ is a position, and $m = \min(K, \lvert T \rvert)$. $t$ is the rating "
    "threshold, $v$ is one rating, and $s$ is a score. $r$ is the strength of an interaction, "
    "such as a number of plays. "
    "$e$ is the number of lists that contain an item, and $n$ is the number of items."
)


def show_glossary() -> None:
    st.markdown(SYMBOLS)
    for question, metrics in groupby(METRICS.values(), lambda metric: metric.question):
        st.subheader(question, anchor=False)
        for metric in metrics:
            _show_entry(metric)


def _show_entry(metric: Metric) -> None:
    words, formula, links = st.container(border=True).columns(
        [5, 4, 3], vertical_alignment="center"
    )
    needs = f" It needs {metric.needs}." if metric.needs else ""
    words.markdown(f"**{metric.label}** {metric.arrow}  \n{metric.tooltip}{needs}")
    formula.latex(metric.formula)
    links = links.container(horizontal=True, vertical_alignment="center")
    links.page_link(
        shell.page_file("inspect"),
        label="For one user",
        icon=":material/person_search:",
        query_params={"metric": metric.key},
    )
    if lesson := next((one for one in LESSONS.values() if metric.key in one.metrics), None):
        links.button(
            "Lesson",
            key=f"lesson on {metric.key}",
            icon=":material/school:",
            type="tertiary",
            on_click=address.open_view,
            args=(lesson.address,),
        )
