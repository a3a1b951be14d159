"""Which runs, window, user and metric are shown. All of them are kept in the address."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import streamlit as st

from lmf.data.fold_facts import window_words
from lmf.data.split import Stage
from lmf.explain import users
from lmf.metrics.registry import METRICS
from lmf.study import kept_runs
from lmf.study.comparison import Comparison
from lmf.study.runs import Run, names_by_id
from lmf.ui import session
from lmf.ui.widgets import applicable, bound, k_slider
from lmf.workspace.stored_study import StoredStudy

NO_RUN, USER_ON_SHOW, _STUDY = "none", "user on show", "study of the user on show"
_ADDRESS = "address of Inspect"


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


def write_address() -> None:
    """The callback of every control on this page that has no other.

    On a slow connection a click arrives with an address that lacks the latest choices.
    """
    st.query_params.from_dict(st.session_state[_ADDRESS])


def _put(name: str, value: str) -> None:
    if value in ("", NO_RUN):
        st.session_state[_ADDRESS].pop(name, None)
    else:
        st.session_state[_ADDRESS][name] = value
    write_address()


def _keep_user() -> None:
    """The default user depends on the run, the metric and K, and must not change with them."""
    _put("user", st.session_state.get(USER_ON_SHOW, ""))


def show_controls(study: StoredStudy) -> Choices:
    unknown: list[str] = []
    st.session_state[_ADDRESS] = st.query_params.to_dict()
    if "user" in st.query_params or st.session_state.get(_STUDY) != study.id:
        st.session_state[USER_ON_SHOW] = st.query_params.get("user", "")
    st.session_state[_STUDY] = study.id

    def save(name: str, value: str) -> None:
        for parameter in unknown:
            _put(parameter, "")
        _keep_user()
        _put(name, value)

    def addressed(
        name: str, default: str, known: Collection[str], labels: dict[str, str] | None = None
    ) -> dict[str, Any]:
        value = st.query_params.get(name, default)
        if value not in known:
            unknown.append(name)
            value = default
        return bound(f"inspect {name}", value, partial(save, name), labels)

    stages = ("validation", "test")
    named = st.segmented_control(
        "Figures",
        stages,
        format_func=str.capitalize,
        required=True,
        width="stretch",
        **addressed("stage", "validation", stages),
    )
    stage: Stage = "test" if named == "test" else "validation"
    folds, window = study.folds(stage), 0
    if len(folds) > 1:
        labels = {str(n + 1): window_words(fold, n) for n, fold in enumerate(folds)}
        theirs = users.window_of(folds, st.query_params.get("user", ""))
        choice = addressed("window", str(theirs + 1), labels, labels)
        noun = study.options.part_noun.capitalize()
        window = int(st.selectbox(noun, **choice)) - 1
    runs = {run.spec.id: run for run in session.runs(study) if study.can_judge(run.spec, stage)}
    names = names_by_id(runs.values())
    first = st.selectbox("Run", **addressed("run", study.sliders.id, names, names))
    if st.query_params.get("versus") == first:
        _put("versus", "")
    others = {NO_RUN: kept_runs.NO_RUN} | {one: names[one] for one in names if one != first}
    second = st.selectbox("Run to beat", **addressed("versus", NO_RUN, others, others))
    metric = addressed("metric", "ndcg", METRICS)
    key = st.selectbox(
        "Metric",
        applicable(study, METRICS, st.session_state[metric["key"]]),
        format_func=lambda key: METRICS[key].label,
        help=METRICS[st.session_state[metric["key"]]].tooltip,
        **metric,
    )
    k_slider(then=_keep_user)
    shown = [runs[run_id] for run_id in (first, second) if run_id in runs]
    return Choices(Comparison(study, shown, stage, session.scoring(), window), key, unknown)


def pick_user(choices: Choices) -> str:
    """The typed or picked id. The buttons use the metric, or recall if it is not per user."""
    comparison, run = choices.comparison, choices.run
    key = choices.key if comparison.measured(run, choices.key).tally else "recall"
    tallies = [comparison.measured(one, key).tally for one in comparison.runs]
    own, *others = (tally.per_user for tally in tallies if tally)
    top_k, metric = comparison.top_k(run), METRICS[key]
    usual = users.usual_user(top_k, own)
    typed = st.text_input(
        "User",
        placeholder=usual,
        help="Type a user's id, or press a button below. The default is a typical user with a hit.",
        **bound("inspect user", st.query_params.get("user", ""), partial(_put, "user")),
    )
    rules = {
        "Typical": users.typical(own),
        "Best": users.best(own, metric.direction),
        "Worst": users.worst(own, metric.direction),
    }
    if others:
        rules["Most changed"] = users.most_changed(own, others[0])

    def pick(user_id: str) -> None:
        _put("user", user_id)
        if len(comparison.study.folds(comparison.stage)) > 1:  # The rule holds in this window.
            _put("window", str(choices.window + 1))

    with st.container(horizontal=True, gap="xxsmall"):
        for rule, row in rules.items():
            user_id = users.id_of(top_k.fold, row)
            st.button(rule, size="small", on_click=pick, args=(user_id,))
    st.caption(f"These buttons pick a user by {metric.title(top_k.k)}.")
    st.session_state[USER_ON_SHOW] = typed or usual
    return typed or usual
