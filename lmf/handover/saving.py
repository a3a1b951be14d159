"""A ListMaker as the contents of a model file, and back. Loading never imports anything."""

from pathlib import Path
from typing import Any, BinaryIO, cast

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix, identity

from lmf.data.calendar import checked_day
from lmf.data.split_options import HOME, PLACEMENTS, REPEATS
from lmf.errors import InputError, abridged, require_whole
from lmf.handover.ids import Ids, texts
from lmf.handover.list_maker import LOWEST_SCORE, ListMaker
from lmf.handover.model_file import SHAPES, newer, open_model_file, write_model_file
from lmf.metrics.scoring import LARGEST_K
from lmf.models.base import Arrays, Model, Params
from lmf.models.cloning import argument_names, is_class_path
from lmf.models.ownership import is_own, original
from lmf.models.registry import MODELS, make_model, stored_name
from lmf.ranking.rankings import DEPTH, NO_ITEM
from lmf.ranking.variety import require_variety
from lmf.runtime.compiled import Floats
from lmf.version import VERSION


class StoredLists(Model):
    """What a file holds in place of a model whose code is not ours: every top list."""

    needs_training_rows = True

    def __init__(self, name: str, params: Params, n_items: int) -> None:
        self.name, self.label = name, f"{name.rpartition(':')[2]} (stored lists)"
        self._params, self._n_items = params, n_items

    @property
    def params(self) -> Params:
        return self._params

    def fit(self, user_items: csr_matrix) -> None:
        raise InputError(f"{self.label} cannot be fitted again.")

    def score(self, users: NDArray[np.integer]) -> Floats:
        scores = np.full((len(users), self._n_items), LOWEST_SCORE)
        row, place = np.nonzero(self._items[users] != NO_ITEM)
        scores[row, self._items[users[row], place]] = self._scores[users[row], place]
        return scores

    def score_given(self, given: csr_matrix) -> Floats:
        if (given.getnnz(axis=1) != 1).any():
            raise InputError(f"{self.label} has lists only for single items.")
        return self.score(given.indices)

    def to_arrays(self) -> Arrays:
        return {"list_items": self._items, "list_scores": self._scores}

    def load_arrays(self, arrays: Arrays) -> None:
        self._items, self._scores = arrays["list_items"], arrays["list_scores"]
        if not ((self._items >= NO_ITEM) & (self._items < self._n_items)).all():
            raise ValueError("A list holds an item that does not exist.")


def can_be_saved(maker: ListMaker) -> bool:
    return maker.has_table or not is_own(maker.model)


def file_notices(maker: ListMaker) -> list[str]:
    """Notices of what this model's file cannot hold."""
    if not is_own(maker.model):
        return []
    opening = f"A model file holds no code, so for {type(original(maker.model)).__name__} it"
    if not maker.has_table:
        return [f"{opening} cannot serve a {maker.placement}. Call lmf.fit in your own program."]
    return [
        f"{opening} holds each {maker.keys[0]}'s top {DEPTH} instead of the model. It cannot make "
        "a list from a new history."
    ]


def write(maker: ListMaker, file: BinaryIO) -> None:
    model, longest = maker.model, maker.longest_list
    if not can_be_saved(maker):
        raise InputError(file_notices(maker)[0])
    if is_own(model):
        rows = np.arange(len(maker.keys[1]))
        lists, longest = maker.adjusted(variety=0).lists(rows, DEPTH), DEPTH
        model = StoredLists(stored_name(model), model.params, len(maker.items))
        model.load_arrays({"list_items": lists.items, "list_scores": lists.scores})
    about = {
        "written_by": VERSION,
        "model": model.name,
        "model_version": model.version,
        "params": model.params,
        "repeats": maker.repeats,
        "longest_list": longest,
        "variety": maker.variety,
        "last_day": maker.last_day,
        "user_ids": maker.users.index.tolist(),
        "item_ids": maker.items.index.tolist(),
        "titles": None if maker.titles is None else maker.titles.to_pylist(),
    }
    arrays = model.to_arrays() | {"fallback": maker.fallback, "blocked": maker.blocked}
    if maker.placement == HOME:
        arrays["history"] = maker.history
    else:
        about["placement"] = maker.placement
        if not model.needs_training_rows:  # Nobody asks for the list of a past basket.
            arrays |= {n: a[:0] for n, a in arrays.items() if "users" in SHAPES.get(n, ())}
        arrays["baskets"] = maker.history.astype(np.float32)  # For variety and similar items.
    write_model_file(file, about, arrays)


def read(path: Path) -> ListMaker:
    with open_model_file(path) as arrays:
        about = arrays.about
        model = _unfitted(about, path)
        users, items = _ids(about["user_ids"]), _ids(about["item_ids"])
        if (placement := about.get("placement", HOME)) not in PLACEMENTS:
            raise newer(path, f"is for the placement {abridged(placement)}")
        history = arrays["history" if placement == HOME else "baskets"]
        fallback, blocked = arrays["fallback"], arrays["blocked"]
        model.load_arrays(cast(Arrays, arrays))
        titles = None if about["titles"] is None else texts(about["titles"])
        if not (
            arrays.get("n_items", len(items)) == len(items)
            and _has_its_factors(model, arrays.lengths.get("factors"))
            and _trial_scores(model, placement, len(users), len(items)).shape == (2, len(items))
            and np.array_equal(np.sort(fallback), np.arange(len(items)))
            and (titles is None or len(titles) == len(items))
            and np.isin(blocked, fallback).all()
            and about["repeats"] in REPEATS
        ):
            raise ValueError("Its parts do not fit together.")
        longest = require_whole("The longest list", about["longest_list"], 1, LARGEST_K)
        lists = (about["repeats"], longest, blocked.astype(np.int32))
        variety = require_variety(about["variety"])
        day = about.get("last_day") and checked_day("The last day", about["last_day"])
        about_lists = (*lists, variety, day, placement)
        return ListMaker(model, users, items, titles, history, fallback, *about_lists)


def _trial_scores(model: Model, placement: str, users: int, items: int) -> Floats:
    if placement == HOME:
        return model.score(np.array([0, users - 1]))
    return model.score_given(identity(items, format="csr")[[0, items - 1]])


def _has_its_factors(model: Model, stored: int | None) -> bool:
    """BPR keeps its bias as one more factor."""
    return stored is None or stored - model.params["factors"] in (0, 1)


def _ids(ids: Any) -> Ids:
    if not isinstance(ids, list) or set(map(type, ids)) - {str} or len(set(ids)) < len(ids):
        raise ValueError("The ids must be different texts.")
    return Ids(ids)


def _unfitted(about: dict[str, Any], path: Path) -> Model:
    name, params = about["model"], about["params"]
    if is_class_path(name):
        return StoredLists(name, dict(params), len(about["item_ids"]))
    if name not in MODELS or about["model_version"] > MODELS[name].version:
        raise newer(path, abridged(f"holds version {about['model_version']} of the model {name}"))
    if unknown := sorted(set(params) - set(argument_names(MODELS[name]))):
        raise newer(path, f"has the setting {abridged(unknown[0])}")
    return make_model(name, params)
