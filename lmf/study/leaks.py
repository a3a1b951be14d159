"""Signs that imported lists were made with the rows that they are evaluated on."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_matrix
from scipy.special import ndtr, pdtr, pdtrc

from lmf.data.calendar import day_of
from lmf.data.cases import CaseFold
from lmf.data.events import pair_keys, places_among
from lmf.data.split import Stage
from lmf.data.split_options import BACKTEST, PRODUCT
from lmf.errors import InputError, Message
from lmf.models.baselines.neighbours import ItemKNN
from lmf.models.matrix import places_in_rows
from lmf.ranking.imported import given_pairs
from lmf.ranking.rankings import DEPTH, NO_ITEM, Rankings
from lmf.study.runs import TRAINED_ON, Spec
from lmf.study.study import Study

DateFault = Literal["undated", "too late"]
HitFault = Literal["too few hits", "too many hits"]

# Lists are suspect if their hits differ from the expected number by this factor, and not by chance.
FACTOR, LEVEL = 3, 0.01
TOP = 10
# A fair table's ratio is below 1. See `_unexplained_pairs`.
SUSPECT_ODDS = 1.5

_FROM_TRAINING_ROWS = "For a fair comparison, make the lists from each window's training rows"
_WAIT = "or save today's lists, and compare when one window of new data has arrived."


def date_faults(study: Study, spec: Spec, stage: Stage) -> Iterator[tuple[DateFault, Message]]:
    """Lists with a window column need no date, and neither do those of a split with no calendar."""
    if study.method != BACKTEST or spec.params["trained_on"] not in TRAINED_ON:
        return
    if "made_on" not in spec.params:
        sentence = (
            "The lists have no date, so they may have been made with the rows that they are tested "
            f"on. {_FROM_TRAINING_ROWS}, {_WAIT} If they are older, import them with their date."
        )
        yield "undated", Message(sentence, "--lists-date DATE")
        return
    window, made = study.fold(stage, 0).window, spec.params["made_on"][0]
    assert window
    if made > (last := day_of(study.data.log.span[1])):
        sentence = (
            f"The lists were made on {made}, after the data's last day ({last}), so no row is new "
            f"to them. {_FROM_TRAINING_ROWS}, {_WAIT}"
        )
        yield "too late", Message(sentence)
    elif made > day_of(window.start):
        sentence = (
            f"The lists were made on {made}, so they know rows from the window {window.words}. "
            "For a fair comparison, start the test windows on that day."
        )
        yield "too late", Message(sentence, f"--cut {made}")


def hit_faults(study: Study, spec: Spec, stage: Stage) -> Iterator[tuple[HitFault, Message]]:
    """A system that has seen the test rows either leaves those items out, or lists them."""
    windows = _rankings(study, spec, stage)
    whole, top = ([_Listed.of(one, depth) for one in windows] for depth in (DEPTH, TOP))
    remedy = (
        "For a fair comparison, make the lists from the training rows of this split. If they were "
        "made that way, confirm it."
    )
    has_cases = study.options.has_cases
    # In a backtest the date is the evidence, and a shop may well know next month's pairs.
    may_know_pairs = study.options.placement == PRODUCT and study.method != BACKTEST
    if may_know_pairs and (signs := _unexplained_pairs(windows)):
        yield "too many hits", Message(f"{signs} {remedy}", "--trust-lists")
        return
    for hits, chance in _pooled_and_each([(one.hits.sum(), one.chance) for one in whole]):
        # Only a user's list leaves out the items that the system has seen them choose.
        if not has_cases and hits * FACTOR < chance and pdtr(hits, chance) < LEVEL:
            sentence = (
                f"The lists hit {hits:,.0f} items that were new to the user, where chance gives "
                f"about {chance:,.0f}. They were probably made with the test rows, and leave out "
                f"those items. {remedy}"
            )
            yield "too few hits", Message(sentence, "--trust-lists")
            return
    if not _far_above([(one.hits.sum(), one.chance) for one in top]):
        return
    expected = [one.chance for one in top]
    with suppress(InputError):  # The data may be too large for this model.
        fitted = _rankings(study, study.spec(ItemKNN.name), stage)
        rates = [_Listed.of(one, DEPTH, TOP).rate for one in fitted]
        expected = [
            max(one.chance, float(one.count @ rate)) for one, rate in zip(top, rates, strict=True)
        ]
    if found := _far_above(list(zip((one.hits.sum() for one in top), expected, strict=True))):
        items = "items" if has_cases else "items that were new to the user"
        sentence = (
            f"The lists' first {TOP} places hit {found[0]:,.0f} {items}, "
            f"where a model of the training rows hits about {found[1]:,.0f}. They were probably "
            f"made with the test rows. {remedy}"
        )
        yield "too many hits", Message(sentence, "--trust-lists")


def _unexplained_pairs(windows: list[Rankings]) -> str | None:
    """Whether a table for product pages lists pairs that only the held-out baskets support.

    In a fair table, pairs that no training basket holds are held out less often than pairs that one
    or two hold. If the table counted all the baskets, such a pair is listed because it is held out.
    """
    pairs = np.hstack([_baskets_of_pairs(one) for one in windows])
    trained, held, popularity = pairs[:, pairs[0] <= 2]
    # Only pairs of equally popular items are compared, by the test of Mantel and Haenszel.
    counts = np.zeros((2, 2, 64))
    np.add.at(counts, (np.sign(trained), np.sign(held), np.frexp(popularity)[1]), 1)
    (misses, hits), (rare_misses, rare_hits) = counts
    total, sizes = counts.sum(axis=(0, 1)).clip(min=2), counts.sum(axis=1)
    ahead, behind = (hits * rare_misses / total).sum(), (misses * rare_hits / total).sum()
    variance = (sizes.prod(0) * counts.sum(axis=0).prod(0) / total**2 / (total - 1)).sum()
    if ahead <= SUSPECT_ODDS * behind or ndtr((behind - ahead) / np.sqrt(variance)) >= LEVEL:
        return None
    return (
        f"The table lists {sizes[0].sum():,.0f} pairs of items that no training basket holds, and "
        f"{hits.sum():,.0f} of them are in a held-out basket. Similar pairs that training does "
        "hold are found less often. So the table was probably made with the test rows."
    )


def _baskets_of_pairs(rankings: Rankings) -> NDArray[np.int64]:
    """For each pair of a query and one of its top items: its training and held-out baskets.

    A third row has the product of the two items' own numbers of held-out baskets.
    """
    fold, data = rankings.fold, rankings.fold.data
    assert isinstance(fold, CaseFold)
    listed = rankings.items[fold.is_warm, :TOP]
    queries = fold.given[fold.audience[fold.is_warm]].indices[:, None]
    pairs = pair_keys(np.minimum(queries, listed), np.maximum(queries, listed))
    one, other = np.divmod(np.unique(pairs[(listed != NO_ITEM) & (listed < data.n_items)]), 2**32)

    def by_item(chosen: NDArray[np.bool_]) -> csr_matrix:
        cells = (data.item[chosen], data.user[chosen])
        return csr_matrix((data.r[chosen], cells), (data.n_items, data.n_users))

    parts = (by_item(fold.is_train), by_item(fold.is_held_out) + fold.given.T)
    shared = [rows[one].multiply(rows[other]).getnnz(axis=1) for rows in parts]
    later = parts[1].getnnz(axis=1).astype(np.int64)
    return np.array([*shared, later[one] * later[other]])


@dataclass(frozen=True, eq=False)
class _Listed:
    """For each user of a fold, the listed items that they do not have in training."""

    count: NDArray[np.int64]
    hits: NDArray[np.int64]
    chance: float
    """The hits of all users, if what each chose depended only on the items' popularity."""

    @property
    def rate(self) -> NDArray[np.float64]:
        return self.hits / np.maximum(self.count, 1)

    @classmethod
    def of(cls, rankings: Rankings, depth: int, most: int = DEPTH) -> "_Listed":
        """The first `most` such items within `depth` places. Users with no history have none."""
        fold, items = rankings.fold, rankings.items[:, :depth]
        data, held, users = fold.data, fold.held_out, len(fold.audience)
        is_judged = fold.evaluated & fold.is_warm
        row, place = np.nonzero((items != NO_ITEM) & (items < data.n_items) & is_judged[:, None])
        item, pairs = items[row, place], pair_keys(data.user, data.item)
        is_new = places_among(pair_keys(fold.audience[row], item), given_pairs(fold)) < 0
        row, item = row[is_new], item[is_new]
        is_first = places_in_rows(row) < most
        row, item = row[is_first], item[is_first]
        is_hit = places_among(pair_keys(fold.audience[row], item), pairs[fold.is_held_out]) >= 0
        chosen = ~fold.is_repeat & is_judged[held.row]
        activity = np.bincount(held.row[chosen], minlength=users)
        share = np.bincount(held.item[chosen], minlength=data.n_items) / max(chosen.sum(), 1)
        chance = float(-np.expm1(-activity[row] * share[item]).sum())
        count, hits = (np.bincount(rows, minlength=users) for rows in (row, row[is_hit]))
        return cls(count, hits, chance)


def _rankings(study: Study, spec: Spec, stage: Stage) -> list[Rankings]:
    """The check shows no metric, so it is no look at test."""
    return [result.rankings for result in study.results(spec, stage, is_seen=False)]


def _pooled_and_each(windows: list[tuple[float, float]]) -> list[tuple[float, float]]:
    """Hits and expected hits. Lists may have seen only the first windows."""
    return [(sum(hits for hits, _ in windows), sum(usual for _, usual in windows)), *windows]


def _far_above(windows: list[tuple[float, float]]) -> tuple[float, float] | None:
    for hits, expected in _pooled_and_each(windows):
        if hits > FACTOR * expected and pdtrc(hits - 1, max(expected, 1)) < LEVEL:
            return hits, expected
    return None
