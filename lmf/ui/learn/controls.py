"""The controls of each lesson."""

from collections.abc import Callable
from typing import Any

import streamlit as st

from lmf.models.registry import MODELS
from lmf.teaching.lessons import backtest, factors, fitting, hits, objective, reactions
from lmf.teaching.lessons.lists import PLAYS, STARS
from lmf.teaching.lessons.pitfalls import EXPERIMENTS
from lmf.ui.learn.address import OnShow
from lmf.ui.learn.editors import edit
from lmf.ui.widgets import bound

REPLAY = "replay"
_SCORE_PARTS = {"all": "Factors and biases", "biases": "Biases only", "factors": "Factors only"}


def _slider(shown: OnShow, name: str = "k", label: str = "K, the length of the list") -> None:
    st.select_slider(label, shown.lesson.fields[name].options, **shown.widget(name))


def _box(shown: OnShow, name: str, label: str, words: Callable[[Any], str] = str) -> None:
    st.selectbox(label, shown.lesson.fields[name].options, format_func=words, **shown.widget(name))


def _switch(shown: OnShow, name: str, label: str) -> None:
    """For a field of two options, the second of which is on."""
    off, on = shown.lesson.fields[name].options
    choice = bound(
        name, shown.example[name] == on, lambda is_on: shown.save(**{name: on if is_on else off})
    )
    st.toggle(label, **choice)


def _radio(shown: OnShow, name: str, label: str, words: Callable[[Any], str]) -> None:
    st.radio(label, shown.lesson.fields[name].options, format_func=words, **shown.widget(name))


def show_controls(shown: OnShow) -> None:
    match shown.lesson.address:
        case "start":
            edit(shown, "matrix", users=fitting.USERS, items=fitting.ITEMS)
            _slider(shown)
            _radio(shown, "stage", "Evaluate on", str.capitalize)
        case "factors":
            edit(shown, "arrows", reach=factors.REACH)
            _slider(shown, "user_bias", r"User's bias $\beta_u$")
            _slider(shown, "item_bias", r"Item's bias $\beta_i$")
        case "objective":
            edit(shown, "updates", sides=objective.SIDES, most=objective.MOST_UPDATES)
            _slider(shown, "rate", "Learning rate (η)")
            edit(shown, "matrix", users=objective.USERS, items=objective.ITEMS)
            _slider(shown, "alpha", "Alpha (α)")
            _slider(shown, "lambda", "Lambda (λ)")
        case "lmf":
            edit(shown, "matrix", users=fitting.USERS, items=fitting.ITEMS)
            for name, label in (
                ("alpha", "Alpha (α)"),
                ("lambda", "Lambda (λ)"),
                ("epoch", "Epoch"),
            ):
                _slider(shown, name, label)
            st.button("Replay the epochs", icon=":material/replay:", key=REPLAY, width="stretch")
            _radio(shown, "score", "Calculate the score from", _SCORE_PARTS.__getitem__)
        case "precision" | "map":
            edit(shown, "list", field="liked", label="Liked", choices=())
            _slider(shown)
        case "ndcg":
            edit(shown, "list", field="ratings", label="Rating", choices=STARS)
            _slider(shown)
            _box(shown, "gain", "Gain")
        case "hr":
            edit(
                shown, "heldOut", left=list(hits.OWN_RATINGS), positions=list(map(str, hits.PLACES))
            )
            _slider(shown)
        case "chr":
            edit(shown, "list", field="ratings", label="Rating", choices=STARS)
            _slider(shown, "threshold", "cHR threshold")
            _slider(shown)
            _switch(shown, "low", "Count low ratings as misses")
        case "mpr":
            edit(shown, "list", field="r", label="Plays (r)", choices=PLAYS)
            _slider(shown)
        case "coverage":
            _slider(shown, "blend", "Randomness (%)")
            st.caption("At 0 the items are ranked by popularity alone. At 100 the order is random.")
            _slider(shown)
        case "churn":
            edit(shown, "events", names=list(reactions.GENRES.items()), most=reactions.MOST_PLAYS)
            _box(shown, "model", "Model", lambda name: MODELS[name].label)
        case "backtest":
            _slider(shown, "cut", "Day of the cut")
            _radio(shown, "model", "Model", backtest.LESSON_MODELS.__getitem__)
            _radio(shown, "repeats", "Repeat purchases", str.capitalize)
            _radio(shown, "fallback", "New users", backtest.FALLBACKS.__getitem__)
            _switch(shown, "leak", "Leakage: train on the test window too")
        case "pitfalls":
            _radio(shown, "experiment", "Experiment", lambda name: EXPERIMENTS[name].title)
            experiment = EXPERIMENTS[shown.example["experiment"]]
            _slider(shown, experiment.field, experiment.setting)
