"""The lesson on churn and responsiveness: act as a listener, and watch the list."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cache

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.explain.moves import churn_formula, moves
from lmf.explain.response import response_formula
from lmf.metrics.reactions import events_to_respond
from lmf.models.base import Model, Params
from lmf.models.registry import make_model
from lmf.ranking.rank import top_items
from lmf.ranking.rankings import NO_ITEM
from lmf.ranking.reactions import Reactions
from lmf.teaching import examples
from lmf.teaching.fields import Field
from lmf.teaching.lessons.lesson import Challenge, Example, Figures, Lesson, Worked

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
    formulas = [churn_formula(changes, K), response_formula(needed, K, "new Jazz song")]
    names = ["Start", *(f"{n}. {GENRES[genre]}" for n, genre in enumerate(events, 1))]
    story = pd.DataFrame(
        [
            (name, place, GENRES[_GENRE[song]], _TITLES[song])
            for name, songs in zip(names, lists, strict=True)
            for place, song in enumerate(songs, 1)
        ],
        columns=["event", "position", "genre", "title"],
    )
    remark = ""
    if known := [_TITLES[song] for song in lists[0][is_new[0]]]:
        remark = (
            f"The list held {' and '.join(known)} before your first event. That is not a reaction "
            "to your plays, so only other Jazz songs count for responsiveness."
        )
    figures |= {"events_needed": needed, "jazz": is_new[-1].sum()}
    return Worked(formulas, figures, {"moves": changes, "story": story}, remark)


def _challenges(start: Example, was: Figures) -> Iterator[Challenge]:
    hint = " Popularity ignores your plays, so choose another model."
    hint *= start["model"] == "popularity"
    explanation = (
        "The list depends on your whole history, so a new interest must outweigh the old ones."
    )
    yield Challenge(
        f"Play songs until Jazz enters the list. Then play more until no Jazz is left.{hint}",
        explanation,
        lambda _, now: now["events_needed"] != np.inf and not now["jazz"],
        [{"events": "JJJRRR", "model": "lmf"}],
    )
    yield Challenge(
        "Play songs, or undo plays, until most of the list is Jazz.",
        explanation,
        lambda _, now: (now["jazz"] or 0) > K / 2,
        [{"events": NEW_INTEREST * MOST_PLAYS, "model": "lmf"}],
    )


LESSON: Lesson = Lesson(
    address="churn",
    title="Churn",
    question="What do churn and responsiveness measure?",
    idea="You are a listener who has played three Rock songs. After each new play, the model fits "
    "your factors again, while those of the songs stay fixed. This is called **fold-in**. "
    "**Churn** is the "
    "share of the list that your last play replaced. **Responsiveness** asks whether a new "
    "interest, here Jazz, enters the list within ten plays.",
    terms={
        r"$L_\text{after} \setminus L_\text{before}$": "The songs that are in the list after the "
        "last play, and were not in it before. The upright bars around it count them.",
        r"$[\dots]$": "This is 1 if the statement in the brackets is true, and 0 if it is not. "
        "With many users, responsiveness is the mean of these.",
    },
    misleads="Churn has no best value. 0% means that the list never changes, and a high value "
    "means that one event replaces most of it. A played song that simply leaves the list would "
    "count as churn too, so the songs that you can play here are never listed.",
    metrics=("churn", "responsiveness"),
    fields={"events": Field("JJJ", accepts=can_play), "model": Field("lmf", tuple(LESSON_MODELS))},
    work=_work,
    challenges=_challenges,
    fits_models=True,
)
