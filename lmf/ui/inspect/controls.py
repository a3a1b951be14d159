"""Which runs, window, user, item, metric and tab are shown. All of them are kept in the address."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from lmf.data.fold import Fold
from lmf.data.fold_facts import window_words
from lmf.data.split import Stage
from lmf.explain import users
from lmf.metrics.registry import METRICS
from lmf.study import kept_runs
from lmf.study.comparison import Comparison
from lmf.study.runs import Run, names_by_id
from lmf.ui import session, tab
from lmf.ui.tab import Latest
from lmf.ui.widgets import applicable, bound, k_slider, tooltip
from lmf.workspace.stored_study import StoredStudy

NO_RUN = "none"
_USER_ON_SHOW = Latest("user on show", "")


@dataclass(frozen=True)
class Choices:
    comparison: Comparison
    """In one window: the run, followed by the run to beat if there is one."""
    key: str
    unknown: list[str]
    """The parameters of the address that named something unknown, and were ignored."""

    @property
    def run(self) -> Run:
        return self.comparison.runs[0]

    @property
    def window(self) -> int:
        """Counted from 0. Validation has only window 0."""
        return self.comparison.window or 0


def in_address(
    name: str, default: str, labels: dict[str, str], unknown: list[str] | None = None
) -> dict[str, Any]:
    """Arguments for a box. If the address names no option of it, its name is added to `unknown`."""
    unknown, value = [] if unknown is None else unknown, tab.address().get(name, default)
    if value not in labels:
        unknown.append(name)
        value = default

    def save(chosen: str) -> None:
        chosen = "" if chosen == NO_RUN and default == NO_RUN else chosen
        tab.change_address(**dict.fromkeys(unknown, "") | {name: chosen})

    return bound(f"inspect {name}", value, save, labels)


def open_view(titles: dict[str, str], usual: str) -> tuple[str, Any]:
    """Draw the tabs. Returns the name of the open one, and its container."""
    name = tab.address().get("view", usual)
    name, names = name if name in titles else usual, {title: one for one, title in titles.items()}
    choice = bound("inspect view", titles[name], lambda new: tab.change_address(view=names[new]))
    return name, st.tabs(list(names), **choice)[list(titles).index(name)]


def pick_item(fold: Fold, name: str, labels: dict[int, str], **look: Any) -> int:
    """`labels` is by the items' codes, and the address holds the id."""
    ids = fold.data.item_ids
    by_id = {ids[item]: label for item, label in labels.items()}
    choice = in_address(name, next(iter(by_id)), by_id)
    return int(ids.get_loc(st.selectbox("Item", **choice, **look)))


def item_in_address(fold: Fold, name: str) -> list[int]:
    """Its code, or nothing if it is not a training item."""
    (item,) = fold.data.item_ids.get_indexer([tab.address().get(name, "")])
    return [int(item)] if item >= 0 and fold.train_column[item] >= 0 else []


def show_controls(study: StoredStudy) -> Choices:
    tab.follow_address(f"inspect {study.id}")
    # The default user depends on the run, the metric and K, and must not change with them.
    if "user" not in tab.address() and (user := _USER_ON_SHOW.get(study.id)):
        tab.change_address(user=user)
    unknown: list[str] = []
    addressed = partial(in_address, unknown=unknown)
    choice = addressed("stage", "validation", {"validation": "Validation", "test": "Test"})
    named = st.segmented_control("Figures", required=True, width="stretch", **choice)
    stage: Stage = "test" if named == "test" else "validation"
    folds, window = study.folds(stage), 0
    if len(folds) > 1:
        labels = {str(n + 1): window_words(fold, n) for n, fold in enumerate(folds)}
        theirs = users.window_of(folds, tab.address().get("user", ""))
        choice = addressed("window", str(theirs + 1), labels)
        noun = study.options.part_noun.capitalize()
        window = int(st.selectbox(noun, **choice)) - 1
    runs = {run.spec.id: run for run in session.runs(study) if study.can_judge(run.spec, stage)}
    names = names_by_id(runs.values())
    first = st.selectbox("Run", **addressed("run", study.sliders.id, names))
    if tab.address().get("versus") == first:
        tab.change_address(versus="")
    others = {NO_RUN: kept_runs.NO_RUN} | {one: names[one] for one in names if one != first}
    second = st.selectbox("Run to beat", **addressed("versus", NO_RUN, others))
    keys = applicable(study, METRICS, tab.address().get("metric"))
    choice = addressed("metric", "ndcg", {key: METRICS[key].label for key in keys})
    key = st.selectbox("Metric", help=tooltip(study, st.session_state[choice["key"]]), **choice)
    k_slider()
    shown = [runs[run_id] for run_id in (first, second) if run_id in runs]
    return Choices(Comparison(study, shown, stage, session.scoring(), window), key, unknown)


def pick_user(choices: Choices) -> str:
    """The typed or picked id. The buttons use the metric, or recall if it is not per user."""
    comparison, run = choices.comparison, choices.run
    key = choices.key if comparison.measured(run, choices.key).tally else "recall"
    tallies = [comparison.measured(one, key).tally for one in comparison.runs]
    own, *others = (tally.per_user for tally in tallies if tally)
    top_k, metric = comparison.top_k(run), METRICS[key]
    usual, noun = users.usual_user(top_k, own), top_k.fold.noun

    def choose(user_id: str) -> None:
        _USER_ON_SHOW.take(comparison.study.id)
        tab.change_address(user=user_id, why="")

    typed = st.text_input(
        noun.capitalize(),
        placeholder=usual,
        help=f"Type an id, or press a button below. The default is a typical {noun} with a hit.",
        **bound("inspect user", tab.address().get("user", ""), choose),
    )
    rules = {
        "Typical": users.typical(own),
        "Best": users.best(own, metric.direction),
        "Worst": users.worst(own, metric.direction),
    }
    if others:
        rules["Most changed"] = users.most_changed(own, others[0])

    def pick(user_id: str) -> None:
        choose(user_id)
        if len(comparison.study.folds(comparison.stage)) > 1:  # The rule holds in this window.
            tab.change_address(window=str(choices.window + 1))

    with st.container(horizontal=True, gap="xxsmall"):
        for rule, row in rules.items():
            user_id = users.id_of(top_k.fold, row)
            st.button(rule, size="small", on_click=pick, args=(user_id,))
    st.caption(f"These buttons pick a {noun} by {metric.title(top_k.k)}.")
    _USER_ON_SHOW.set(typed or usual, comparison.study.id)
    return typed or usual
