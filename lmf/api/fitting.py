"""`lmf.fit` and `lmf.load`."""

from functools import partial
from pathlib import Path
from typing import Any, Literal

import pandas as pd

from lmf.api.data import File, require_data, rules_for
from lmf.api.feedback import progress_bar, warn
from lmf.cluster.client import connect
from lmf.cluster.fitting import fit_fold_sharded, require_shardable
from lmf.cluster.ranking import answer_sharded
from lmf.data.baskets import baskets_of
from lmf.data.default_split import default_placement
from lmf.data.fold import Fold
from lmf.data.interactions import Interactions
from lmf.data.split import Split
from lmf.data.split_options import VISIT
from lmf.errors import InputError, Message, require_choice
from lmf.handover import saving
from lmf.handover.list_maker import ListMaker, whole_fold
from lmf.handover.recommender import Recommender
from lmf.ingest.item_lists import ItemList, KnownItems
from lmf.models.ownership import blamed
from lmf.models.registry import model_of
from lmf.ranking.variety import require_variety
from lmf.runtime.control import progress
from lmf.study.study import defaults_on, leaking_into

_REPEATS_COUNT = Message(
    "Users of this data often choose an item again, so a list may hold items that its user already "
    "has. You can leave those out.",
    "--repeats exclude",
)
_FOR_VISITS = Message(
    "Almost no user of this data returns, so the model is fitted for visits, and makes a list from "
    "the clicks so far. You can fit it for users instead.",
    "--placement home",
)


def fit(
    model: Any,
    data: Interactions | Split,
    *,
    placement: str | None = None,
    repeats: Literal["exclude", "count"] | None = None,
    stage: Literal["validation", "test"] = "validation",
    variety: float = 0.0,
    only_items: ItemList | None = None,
    exclude_items: ItemList | None = None,
    scheduler: str | None = None,
) -> Recommender:
    """Fit a copy of the model to all the data, and return a recommender that knows the ids.

    `placement` is home, product, cart or visit, with the same default as in `lmf.split`.
    With `repeats="count"`, a list may hold items that its user already has. That is the
    default if a backtest would count repeats. `only_items` and `exclude_items` are the allow list
    and the block list: ids, titles, or a file of them.

    Given a split, the fit is the one that `evaluate` makes for `stage`, with the split's placement
    and rule for repeats. For "validation" the model is trained on train, and for "test" on
    everything before the last test window.
    """
    model, variety = model_of(model), require_variety(variety)
    require_choice("The stage", stage, ("validation", "test"))
    if isinstance(data, Split):
        if repeats not in (None, data.options.repeats_rule):
            raise InputError("A split has its own rule for repeats. Give it to lmf.split.")
        if placement not in (None, data.options.placement):
            raise InputError("A split has its own placement. Give it to lmf.split.")
        fold, settings = data.fold(stage), defaults_on(data, model)
        if leaking := leaking_into(data, fold):
            with model.fixed_at(settings):
                settings = settings | model.unset_defaults(leaking)
    else:
        fold, settings = _everything(require_data(data), repeats, placement), {}
    rules = rules_for(fold.data, only_items, exclude_items)
    warn(model.notices(fold))
    with blamed(model):
        copy = model.with_params(**settings)
    with progress_bar():
        if scheduler is None:
            return Recommender(ListMaker.fitted(copy, fold).adjusted(rules, variety))
        require_shardable(copy)
        with connect(scheduler) as client:
            progress(f"Fitting {copy.label} on the cluster")
            fit_fold_sharded(copy, fold, client)
        return Recommender(ListMaker.of(copy, fold).adjusted(rules, variety))


def _everything(data: Interactions, repeats: str | None, placement: str | None) -> Fold:
    """With a notice of each choice that was made for the user."""
    fold = whole_fold(data, repeats, placement or default_placement(data))
    if fold.has_cases:
        warn([_FOR_VISITS] * (not placement))
        warn(baskets_of(data.log, fold.placement == VISIT).notices)
    warn([_REPEATS_COUNT] if fold.counts_repeats and not repeats else [])
    return fold


def load(path: File) -> Recommender:
    """Read a model file from `lmf fit` or `Recommender.save`. It runs no code from the file."""
    return Recommender(saving.read(Path(path)))


def export(recommender: Recommender, k: int, scheduler: str | None = None) -> pd.DataFrame:
    """Every user's or product's list, as it is written to a file."""
    maker = recommender.maker
    if scheduler is None:
        return maker.exported(k)
    with connect(scheduler) as client:
        return maker.exported(k, partial(answer_sharded, maker.model, client))


def adjusted(
    recommender: Recommender, variety: float | None, only: ItemList | None, exclude: ItemList | None
) -> Recommender:
    """With other item rules or another variety. What is not given stays as it is."""
    maker = recommender.maker
    rules = rules_for(KnownItems(maker.items.index, maker.titles), only, exclude)
    changed = maker.adjusted(rules, variety)
    if freed := len(set(maker.blocked) - set(changed.blocked)):
        warn([f"Your rules replace the model file's. Items that are no longer blocked: {freed:,}."])
    return Recommender(changed)
