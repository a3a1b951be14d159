"""Responsiveness for one user: how soon a new interest enters their list."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from lmf.explain.formulas import equation
from lmf.metrics.reactions import RESPONSE_WINDOW, events_to_respond
from lmf.metrics.top_k import TopK
from lmf.models.base import Model
from lmf.ranking.rankings import NO_ITEM
from lmf.ranking.reactions import Reactions
from lmf.study.reactions import feed_one_user


@dataclass(frozen=True)
class Response:
    interest: str
    """The title of the item at its centre."""
    counts: pd.DataFrame
    """Columns events and items: how many of the interest's items have entered the top K."""
    formula: str


def response_formula(needed: float, k: int, subject: str) -> str:
    """`needed` is the number of events until `subject` entered the list, or infinite."""
    window = rf"\le {RESPONSE_WINDOW}"
    within = rf"[\text{{events until a {subject} enters}} {window}] = {{[{needed:g} {window}]}}"
    steps = within if np.isfinite(needed) else rf"[\text{{no {subject} has entered}}]"
    return equation("responsiveness", k, steps, float(needed <= RESPONSE_WINDOW))


def of_user(model: Model, top_k: TopK, row: int) -> Response | None:
    """None for a user on whom responsiveness cannot be measured."""
    fold = top_k.fold
    if (fed := feed_one_user(model, fold, row, top_k.k)) is None:
        return None
    centre, lists = fed
    nobody, no_lists = np.empty(0, np.int32), lists[:0]
    seen = Reactions(
        nobody, no_lists, no_lists, no_lists, np.array([row]), lists[None], np.empty(0)
    )
    (needed,) = events_to_respond(replace(top_k, reactions=seen))
    entered = (~np.isin(lists, [*lists[0], NO_ITEM])).sum(axis=1)
    return Response(
        fold.data.item_labels[fold.catalogue[centre]],
        pd.DataFrame({"events": range(len(lists)), "items": entered}),
        response_formula(needed, top_k.k, "related item"),
    )
