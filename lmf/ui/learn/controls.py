"""The controls of each lesson."""

from collections.abc import Callable
from functools import partial
from typing import Any

import streamlit as st

from lmf.lessons import hits, reactions
from lmf.lessons.lists import PLAYS, STARS
from lmf.lessons.pitfalls import EXPERIMENTS
from lmf.models.registry import MODELS
from lmf.ui.learn.address import OnShow
from lmf.ui.learn.editors import edit_list, edit_matrix
from lmf.ui.widgets import bound

REPLAY = "replay"
_SCORE_PARTS = {"all": "Factors and biases", "biases": "Biases alone", "factors": "Factors alone"}


def _slider(shown: OnShow, name: str = "k", label: str = "K") -> None:
    st.select_slider(label, shown.lesson.fields[name].options, **shown.widget(name))


def _box(shown: OnShow, name: str, label: str, words: Callable[[Any], str] = str) -> None:
    st.selectbox(label, shown.lesson.fields[name].options, format_func=words, **shown.widget(name))


def _precision(shown: OnShow) -> None:
    edit_list(shown, "liked", "Liked")
    _slider(shown)


def _ndcg(shown: OnShow) -> None:
    edit_list(shown, "ratings", "Rating", STARS)
    _slider(shown)
    _box(shown, "gain", "Gain")


def _leave_one_out(shown: OnShow) -> None:
    def one_user(name: str, user: int) -> dict[str, Any]:
        text = shown.example[name]
        return bound(
            f"{name} {user}",
            text[user],
            lambda value: shown.save(**{name: text[:user] + value + text[user + 1 :]}),
        )

    places = [str(place) for place in hits.PLACES]
    for user in range(len(shown.example["left"])):
        left, right = st.columns(2, gap="xsmall")
        left.selectbox(f"User {user + 1} hides", list(hits.OWN_RATINGS), **one_user("left", user))
        right.selectbox(f"Position {user + 1}", places, **one_user("positions", user))
    _slider(shown)


def _ratings(shown: OnShow) -> None:
    edit_list(shown, "ratings", "Rating", STARS)
    _slider(shown, "threshold", "cHR threshold")
    _slider(shown)
    choice = bound(
        "low",
        shown.example["low"] == "misses",
        lambda on: shown.save(low="misses" if on else "ignored"),
    )
    st.toggle("Low ratings are misses", **choice)


def _mpr(shown: OnShow) -> None:
    edit_list(shown, "r", "Plays (r)", PLAYS)
    _slider(shown)


def _variety(shown: OnShow) -> None:
    _slider(shown, "blend", "Luck (%)")
    st.caption("0 is most popular, and 100 is random.")
    _slider(shown)


def _reactions(shown: OnShow) -> None:
    events = shown.example["events"]
    for genre, name in reactions.GENRES.items():
        st.button(
            f"Play {name}",
            icon=":material/play_arrow:",
            width="stretch",
            disabled=not reactions.can_play(events + genre),
            on_click=partial(shown.save, events=events + genre),
        )
    undo = partial(shown.save, events=events[:-1])
    st.button("Undo", icon=":material/undo:", width="stretch", disabled=not events, on_click=undo)
    _box(shown, "model", "Model", lambda name: MODELS[name].label)


def _factors(shown: OnShow) -> None:
    edit_matrix(shown)
    for name, label in (("alpha", "Alpha (α)"), ("lambda", "Lambda (λ)"), ("epoch", "Epoch")):
        _slider(shown, name, label)
    st.button("Replay the epochs", icon=":material/replay:", key=REPLAY, width="stretch")
    _box(shown, "score", "Score from", _SCORE_PARTS.__getitem__)


def _pitfalls(shown: OnShow) -> None:
    titles = {name: experiment.title for name, experiment in EXPERIMENTS.items()}
    st.radio("Experiment", titles, format_func=titles.__getitem__, **shown.widget("experiment"))
    experiment = EXPERIMENTS[shown.example["experiment"]]
    _slider(shown, experiment.field, experiment.setting)


CONTROLS = {
    "precision": _precision,
    "ndcg": _ndcg,
    "hr": _leave_one_out,
    "chr": _ratings,
    "mpr": _mpr,
    "coverage": _variety,
    "churn": _reactions,
    "lmf": _factors,
    "pitfalls": _pitfalls,
}
