"""The lesson on churn and responsiveness: act as a listener, and watch the list."""

from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.explain.formulas import equation
from lmf.explain.moves import churn_formula, moves
from lmf.lessons import examples
from lmf.lessons.lesson import Example, Field, Lesson, Worked
from lmf.metrics.reactions import RESPONSE_WINDOW, events_to_respond
from lmf.models.base import Model, Params
from lmf.models.registry import make_model
from lmf.ranking.rank import top_items
from lmf.ranking.rankings import NO_ITEM
from lmf.ranking.reactions import Reactions

GENRES = {"R": "Rock", "J": "Jazz", "F": "Folk"}
HISTORY, NEW_INTEREST, K = "RRR", "J", 5
MOST_PLAYS, PLAYABLE, SONGS = 6, 9, 48
LESSON_MODELS: dict[str, Params] = {"lmf": {"factors": 3}, "itemknn": {}, "popularity": {}}
# Songs take turns by genre. Those that can be played are never listed, as when churn is measured.
_GENRE = np.resize(list(GENRES), SONGS)
_NUMBER = np.arange(SONGS) // len(GENRES)
_TITLES = [f"{GENRES[genre]} {n + 1}" for genre, n in zip(_GENRE, _NUMBER, strict=True)]


def can_play(events: str) -> bool:
    return all(genre in GENRES and events.count(genre) <= MOST_PLAYS for genre in set(events))


@cache
def _model(name: str) -> Model:
    weights = examples.tastes(300, SONGS, len(GENRES), 8, 0.3)
    plays = examples.cells(examples.draw(weights, 9, np.random.default_rng(0)), SONGS)
    return make_model(name, LESSON_MODELS[name]).fit(csr_matrix(plays, dtype=float))


def _lists(model: str, events: str) -> NDArray[np.int32]:
    """The top K after 0, 1, 2 … events."""
    pasts = [HISTORY + events[:count] for count in range(len(events) + 1)]
    played = np.array([[past.count(genre) for genre in _GENRE] for past in pasts]) > _NUMBER
    hidden = csr_matrix(np.tile(_NUMBER < PLAYABLE, (len(pasts), 1)))
    return top_items(_model(model).fold_in(csr_matrix(played, dtype=float)), hidden, K)


def _work(example: Example) -> Worked:
    events = example["events"]
    lists = _lists(example["model"], events)
    before, after = lists[-2:][:1], lists[-1:]
    is_new, user = _GENRE[lists] == NEW_INTEREST, np.zeros(1, np.int32)
    interest = np.where(is_new, lists, NO_ITEM)[None]
    seen = Reactions(user, before, after, after, user, interest, np.empty(0))
    top_k = replace(examples.judge_one("A", {}, k=K), reactions=seen)
    figures = examples.figures_of(top_k, LESSON.metrics)
    changes = moves(before[0], after[0], _TITLES)
    (needed,) = events_to_respond(top_k)
    window = rf"\le {RESPONSE_WINDOW}"
    within = rf"[\text{{events until Jazz enters}} {window}] = [{needed:g} {window}]"
    steps = within if np.isfinite(needed) else r"[\text{no Jazz has entered the list}]"
    formulas = [
        churn_formula(changes, K),
        equation("responsiveness", K, steps, figures["responsiveness"]),
    ]
    names = ["Start", *(f"{n}. {GENRES[genre]}" for n, genre in enumerate(events, 1))]
    story = pd.DataFrame(
        [
            (name, place, GENRES[_GENRE[song]], _TITLES[song])
            for name, songs in zip(names, lists, strict=True)
            for place, song in enumerate(songs, 1)
        ],
        columns=["event", "position", "genre", "title"],
    )
    solved = bool(np.isfinite(needed) and not is_new[-1].any())
    return Worked(formulas, figures, solved, {"moves": changes, "story": story})


LESSON: Lesson = Lesson(
    "churn",
    "Reactions",
    "How much does a list react, and how soon?",
    "You start with three Rock songs. After each new event the model "
    "refits you alone, with the songs "
    "frozen (**fold-in**). **Churn** is the share of the list that your last event replaced. "
    "**Responsiveness** asks whether a new interest, here Jazz, shows within ten events.",
    "Let Jazz into the list. Then play on until all of it is pushed out again.",
    "The list follows the balance of your whole history, so a new interest has to outweigh it.",
    "Neither end of churn is good: none is stale, and much is restless. A played item that merely "
    "leaves the list would count as churn too, so the songs you can play are never listed.",
    ("churn", "responsiveness"),
    {"events": Field("JJJ", accepts=can_play), "model": Field("lmf", tuple(LESSON_MODELS))},
    _work,
    fits_models=True,
)
