"""One user's history, held-out items and figures, and the list that another history would get."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd
from numpy.typing import NDArray
from scipy.sparse import csr_matrix

from lmf.data.calendar import day_of
from lmf.data.cases import click_weights
from lmf.data.fold import Fold
from lmf.data.split import Split
from lmf.data.split_options import VISIT
from lmf.explain.formulas import own_figure
from lmf.explain.moves import moves
from lmf.metrics.breakdowns import user_list
from lmf.metrics.registry import METRICS
from lmf.metrics.top_k import TopK
from lmf.models.base import Explanation, Model
from lmf.ranking.rank import top_items
from lmf.ranking.rankings import NO_ITEM
from lmf.study.comparison import Comparison

NAMED_CAUSES, MOST_RISERS, MOST_GIVEN = 8, 5, 100
# For each score weight, the name of its term and the term in LaTeX.
WEIGHTED_TERMS = {
    "popularity_weight": ("Popularity weight", r"(\gamma - 1) \beta_i"),
    "trend_weight": ("Trend", r"\text{trend}_i"),
    "repeat_weight": ("Repeat (the user had it before)", r"\text{repeat}_{ui}"),
}
# A list counts as mostly popular if a user with no history gets at least this share of it.
MOSTLY_POPULAR = 0.7


def history(fold: Fold, row: int, matrix: csr_matrix | None = None) -> pd.DataFrame:
    """Columns title, r and, where they apply, genres, date and again, by item code.

    The highest r comes first. `date` is that of the latest event, and `again` marks the items that
    are also held out as repeats. Pass `matrix` if the model changes r, as a half-life does.
    """
    trained = fold.train_row[row]
    pairs = fold.histories(np.array([row])) if matrix is None or trained < 0 else matrix[trained]
    items = fold.catalogue[pairs.indices]
    table = pd.DataFrame({"title": fold.data.item_labels[items], "r": pairs.data}, items)
    if fold.data.genres is not None:
        table["genres"] = [genres.replace("|", ", ") for genres in fold.data.genres[items]]
    own = fold.data.user == fold.audience[row]
    if fold.data.time is not None and not fold.has_cases:
        table["date"] = _dates(fold.data.time[own & fold.is_train])
    if fold.counts_repeats:
        table["again"] = np.isin(items, fold.data.item[own & fold.is_held_out])
    return table.sort_values("r", ascending=False, kind="stable")


def given_words(split: Split, fold: Fold, row: int) -> str:
    """What a case's list is made from. A visit's clicks are in order."""
    case, baskets = fold.audience[row], split.baskets
    if fold.placement == VISIT:
        items, between = baskets.rows.item[case - baskets.place[case] : case], " → "
        how = "the clicks so far, in order"
    else:
        wanted = fold.held_out.item[fold.held_out.row == row]
        items, between = np.setdiff1d(baskets.rows.item[baskets.of_row == case], wanted), " · "
        how = f"{len(items):,} of the basket's {len(items) + len(wanted):,} items, drawn at random"
    names = [
        fold.data.item_labels[item] + " (not in training)" * bool(fold.train_column[item] < 0)
        for item in items[:MOST_GIVEN]
    ]
    return f"Given ({how}): " + between.join(names + ["…"] * (len(items) > MOST_GIVEN))


def held_out(top_k: TopK, row: int) -> pd.DataFrame:
    """Columns item, title, position and, where they apply, rating, date, repeat and spend.

    The top comes first. An item that was not ranked has the position NaN. `rating` is called
    `value` if the data holds counts or amounts.
    """
    fold, own = top_k.fold, top_k.held_out.row == row
    items, position = top_k.held_out.item[own], top_k.rankings.position[own]
    table = pd.DataFrame({"item": items, "title": fold.data.item_labels[items]})
    table["position"] = np.where(position > 0, position, np.nan)
    if top_k.held_out.rating is not None:
        table["rating" if fold.data.kind == "rating" else "value"] = top_k.held_out.rating[own]
    if fold.data.time is not None:
        table["date"] = _dates(fold.data.time[fold.is_held_out][own])
    if fold.counts_repeats:
        table["repeat"] = fold.is_repeat[own]
    if top_k.held_out.spend is not None:
        table["spend"] = top_k.held_out.spend[own]
    return table.sort_values("position")


def marked_list(top_k: TopK, row: int) -> pd.DataFrame:
    """The user's list with its gains, and whether each place is a `repeat` of a training item."""
    table, fold = user_list(top_k, row), top_k.fold
    had = fold.catalogue[fold.histories(np.array([row])).indices]
    places = np.flatnonzero(np.isin(top_k.top[row], had)) + 1
    return table.assign(repeat=table["position"].isin(places))


def no_history_words(fold: Fold) -> str:
    if fold.has_cases:
        fate = "every run lists the bestsellers" if fold.has_fallback else "there is no list"
        return f"None of the given items is in the training data, so {fate}."
    if fold.has_fallback:
        return (
            "This user has no training items, so no model knows them. Every run gives them the "
            "same fallback list: the recent bestsellers."
        )
    return "This user has no training items, so a model has no list for them."


def _dates(times: NDArray[np.float64]) -> list[str | None]:
    return [day_of(time) if np.isfinite(time) else None for time in times]


def figure_table(comparison: Comparison, row: int, keys: Sequence[str]) -> pd.DataFrame:
    """Formatted: a row for each metric, and for each run the user's figure and everyone's."""
    rows = []
    for key in keys:
        metric, cells = METRICS[key].on(comparison.study.data), []
        for run in comparison.runs:
            found = comparison.measured(run, key)
            own = own_figure(found, row) if found.tally else None
            cells += [found.reason or metric.format(own), metric.format(found.value)]
        rows.append([f"{metric.title(comparison.scoring.k)} {metric.arrow}", *cells])
    everyone = f"all {comparison.fold.noun}s"
    names = [name for run in comparison.runs for name in (run.name, f"{run.name}, {everyone}")]
    return pd.DataFrame(rows, columns=["Metric", *names])


def explainable(top_k: TopK, row: int) -> dict[int, str]:
    """The user's top K, then their held-out items that ranked lower, each with its label."""
    labels = top_k.fold.data.item_labels
    hidden = held_out(top_k, row).dropna(subset="position")
    listed = top_k.top[row][top_k.top[row] != NO_ITEM]
    places = {int(item): place for place, item in enumerate(listed, 1)}
    places |= dict(zip(hidden["item"].tolist(), hidden["position"].astype(int), strict=True))
    held = set(hidden["item"])
    return {
        item: f"{place:,}. {labels[item]}{' (held out)' * (item in held)}"
        for item, place in places.items()
    }


def causes(found: Explanation, fold: Fold, row: int) -> pd.DataFrame:
    """Columns cause, kind, value, start and end: a running total that ends at the score."""
    titles = fold.data.item_labels[fold.catalogue[fold.train[fold.train_row[row]].indices]]
    by_size = np.argsort(-np.abs(found.history), kind="stable")
    named, rest = by_size[:NAMED_CAUSES], by_size[NAMED_CAUSES:]
    parts = [(titles[j], "history", found.history[j]) for j in named]
    if len(rest):
        parts.append((f"Rest of the history ({len(rest):,})", "rest", found.history[rest].sum()))
    parts += [
        ("All items, as weak negatives", "rest", found.all_items),
        ("Item bias (popularity)", "rest", found.item_bias),
        ("User bias (activity)", "rest", found.user_bias),
        *((WEIGHTED_TERMS[name][0], "rest", value) for name, value in found.weighted.items()),
    ]
    table = pd.DataFrame(parts, columns=["cause", "kind", "value"])
    return table.assign(start=table["value"].cumsum() - table["value"], end=table["value"].cumsum())


def usual_r(fold: Fold, past: pd.DataFrame) -> float:
    """The r of an added item: the user's median, or everyone's for a new user."""
    return float(np.median(past["r"] if len(past) else fold.train.data))


@dataclass(frozen=True, eq=False)
class WhatIf:
    moves: pd.DataFrame
    """Within the top K."""
    risers: pd.DataFrame
    """Columns title, before and after: the places of the items whose scores rose most."""
    popular: int
    """How many items of the new list a user with no history gets too."""
    is_mostly_popular: bool


def what_if(
    model: Model,
    fold: Fold,
    past: pd.DataFrame,
    added: Collection[int],
    removed: Collection[int],
    k: int,
) -> WhatIf:
    """Both lists come from fold-in, and leave the edited items out."""
    histories = np.zeros((2, len(fold.catalogue)))
    columns = fold.train_column[past.index.to_numpy(int)]
    histories[:, columns] = past["r"]
    new, gone = fold.train_column[list(added)], fold.train_column[list(removed)]
    if fold.placement == VISIT:  # The added items are the next clicks.
        histories[1] *= click_weights(np.array(len(new)))
        histories[1, new] = click_weights(np.arange(len(new))[::-1])
    else:
        histories[1, new] = 1 if fold.has_cases else usual_r(fold, past)
    histories[1, gone] = 0
    edited = np.isin(np.arange(len(fold.catalogue)), [*new, *gone])
    hidden = np.array(edited if fold.counts_repeats else histories.any(axis=0))
    hidden[fold.blocked] = True
    fold_in = model.fold_in_new_users if past.empty else model.fold_in
    score = model.score_given if fold.has_cases else fold_in
    scores = score(csr_matrix(np.vstack([histories, np.zeros(len(hidden))])))
    lists = top_items(scores, csr_matrix(np.tile(hidden, (3, 1))), k)
    before, after, impersonal = (fold.catalogue[row[row != NO_ITEM]] for row in lists)
    popular = int(np.isin(after, impersonal).sum())
    return WhatIf(
        moves(before, after, fold.data.item_labels),
        _risers(fold, scores[:2, ~hidden], np.flatnonzero(~hidden)),
        popular,
        bool(histories[1].any() and len(after) and popular >= MOSTLY_POPULAR * len(after)),
    )


def _risers(fold: Fold, scores: NDArray[np.floating], columns: NDArray[np.intp]) -> pd.DataFrame:
    """`scores` has a row for before and one for after."""
    before, after = pd.DataFrame(-scores).rank(method="min", axis=1).to_numpy(int)
    by_gain = np.argsort(scores[0] - scores[1], kind="stable")
    rose = by_gain[after[by_gain] < before[by_gain]][:MOST_RISERS]
    titles = fold.data.item_labels[fold.catalogue[columns[rose]]]
    return pd.DataFrame({"title": titles, "before": before[rose], "after": after[rose]})
