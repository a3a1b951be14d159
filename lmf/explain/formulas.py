"""A metric's formula with one user's numbers filled in, as LaTeX. It holds no users' text."""

from collections.abc import Callable, Iterable

import numpy as np
from numpy.typing import NDArray

from lmf.metrics import accuracy, ratings, variety, whole_ranking
from lmf.metrics.registry import METRICS, measure
from lmf.metrics.similarity import item_vectors
from lmf.metrics.tally import Measured
from lmf.metrics.top_k import TopK
from lmf.ranking.rankings import NO_ITEM

MOST_TERMS = 5


def fraction(top: object, bottom: object) -> str:
    return rf"\frac{{{top}}}{{{bottom}}}"


def total(terms: Iterable[str], values: NDArray[np.number] | None = None) -> str:
    """A sum. The middle of a long one becomes one number, or dots if `values` are not given."""
    shown, middle = list(terms), slice(MOST_TERMS - 2, -1)
    if len(shown) > MOST_TERMS:
        shown[middle] = [r"\dots" if values is None else _subtotal(values[middle])]
    return " + ".join(shown) or "0"


def _subtotal(values: NDArray[np.number]) -> str:
    number = f"{round(float(values.sum()), 3):.10g}"
    return rf"\underbrace{{{number}}}_{{\text{{{len(values)} more terms}}}}"


def reciprocals(numbers: NDArray[np.number]) -> str:
    return total((fraction(1, f"{number:g}") for number in numbers), 1 / numbers)


def figure(key: str, value: float | None) -> str:
    return METRICS[key].format(value).replace("%", r"\%").replace(",", "{,}")


def equation(key: str, k: int, steps: str, value: float | None) -> str:
    return rf"\text{{{METRICS[key].title(k)}}} = {steps} = \mathbf{{{figure(key, value)}}}"


def own_figure(found: Measured, row: int) -> float | None:
    """One user's figure, or the catalogue-wide one where there is no other."""
    if found.tally is None:
        return found.value
    return float(found.tally.per_user[row]) if found.tally.counted[row] else None


def worked_formula(top_k: TopK, row: int, key: str, found: Measured | None = None) -> str | None:
    """None where this user has no such figure. `found` saves measuring everyone again."""
    value = own_figure(found or measure(top_k, key), row)
    if value is None:
        return None
    steps = _STEPS[key](_User(top_k, row)) if key in _STEPS else METRICS[key].formula
    return equation(key, top_k.k, steps, value)


class _User:
    def __init__(self, top_k: TopK, row: int) -> None:
        self.top_k, self.row = top_k, row
        own = np.flatnonzero(top_k.held_out.row == row)
        self.pairs = own[np.argsort(top_k.rankings.position[own], kind="stable")]
        self.hits = self.pairs[top_k.is_hit[self.pairs]]
        self.places = top_k.rankings.position[self.hits]
        listed = top_k.top[row][top_k.top[row] != NO_ITEM]
        self.items = np.minimum(listed, top_k.fold.data.n_items)

    def dcg(self, position: NDArray[np.float64]) -> str:
        pairs = self.pairs[np.isfinite(position[self.pairs])]
        pairs = pairs[np.argsort(position[pairs])]
        gains, places = accuracy.gains(self.top_k)[pairs], position[pairs]
        terms = (
            fraction(f"{gain:g}", rf"\log_2 {place + 1:g}")
            for gain, place in zip(gains, places, strict=True)
        )
        return total(terms, gains * accuracy.discount(places))

    def ndcg(self) -> str:
        dcg, idcg = (of(self.top_k).numerator[self.row] for of in (accuracy.dcg, accuracy.idcg))
        return f"{METRICS['ndcg'].formula} = {fraction(figure('dcg', dcg), figure('idcg', idcg))}"

    def average_precision(self) -> str:
        hits = np.arange(1, len(self.places) + 1)
        precisions = total(map(fraction, hits, self.places), hits / self.places)
        return rf"{fraction(1, self.top_k.possible_hits[self.row])} \left({precisions}\right)"

    def hits_over(self, words: str, count: int) -> str:
        return rf"\frac{{\text{{hits}}}}{{{words}}} = {fraction(len(self.hits), count)}"

    def pooled(self, key: str, top: str, bottom: str) -> str:
        tally = measure(self.top_k, key).tally
        assert tally is not None
        counts = (f"{part[self.row]:g}" for part in (tally.numerator, tally.denominator))
        return f"{fraction(top, bottom)} = {fraction(*counts)}"

    def recall_among(self, key: str, pairs: NDArray[np.bool_]) -> str:
        share = fraction(pairs[self.hits].sum(), pairs[self.pairs].sum())
        return f"{METRICS[key].formula} = {share}"

    def revenue(self) -> str:
        amounts = self.top_k.spend[self.hits]
        spent = total((figure("revenue", amount) for amount in amounts), amounts)
        return f"{METRICS['revenue'].formula} = {spent}"

    def cumulative(self) -> str:
        scoring = self.top_k.scoring
        at_least = rf" \ge {scoring.threshold:g}"
        counted = r"\text{held out and rated}" + ("" if scoring.low_rated_as_misses else at_least)
        return self.pooled("chr", r"\text{hits rated}" + at_least, counted)

    def percentile_rank(self) -> str:
        percentile, r = whole_ranking.percentiles(self.top_k), self.top_k.held_out.r
        ranked = self.pairs[~np.isnan(percentile[self.pairs])]
        terms = (rf"{r[pair]:g} \cdot {percentile[pair]:.1f}" for pair in ranked)
        weighted = total(terms, r[ranked] * percentile[ranked])
        return f"{METRICS['mpr'].formula} = {fraction(weighted, f'{r[ranked].sum():g}')}"

    def area_under_curve(self) -> str:
        midranks = self.top_k.rankings.midrank[self.pairs]
        held = int((~np.isnan(midranks)).sum())
        others = self.top_k.rankings.candidates[self.row] - held
        lost = f"{np.nansum(midranks) - held * (held + 1) / 2:.10g}"
        words = r"\frac{\text{pairs in the wrong order}}{\text{held out} \cdot \text{others}}"
        return f"1 - {words} = 1 - " + fraction(lost, rf"{held} \cdot {others}")

    def mean_over_list(self, per_item: NDArray[np.number], digits: int) -> str:
        values = per_item[self.items[self.items < self.top_k.fold.data.n_items]]
        return fraction(total((f"{value:.{digits}f}" for value in values), values), len(values))

    def diversity(self) -> str:
        vectors = item_vectors(self.top_k.fold, self.top_k.scoring.similarity)[self.items]
        cosines = (vectors @ vectors.T).toarray()[np.triu_indices(len(self.items), 1)]
        words = r"\frac{\text{sum of cosines}}{\text{pairs in the list}}"
        return f"1 - {words} = 1 - {fraction(f'{cosines.sum():.3f}', len(cosines))}"

    def serendipity(self) -> str:
        fold = self.top_k.fold
        vectors = item_vectors(fold, self.top_k.scoring.similarity)
        history = fold.catalogue[fold.histories(np.array([self.row])).indices]
        cosines = (vectors[self.top_k.held_out.item[self.hits]] @ vectors[history].T).toarray()
        means = cosines.sum(axis=1) / max(len(history), 1)
        surprise = total((f"(1 - {mean:.3f})" for mean in means), 1 - means)
        return fraction(surprise, max(len(self.items), 1))

    def coverage(self) -> str:
        lists = variety.exposure(self.top_k)
        return f"{METRICS['item_coverage'].formula} = {fraction((lists > 0).sum(), len(lists))}"


# A metric that is not here shows its general formula.
_STEPS: dict[str, Callable[[_User], str]] = {
    "precision": lambda u: u.hits_over("K", u.top_k.k),
    "recall": lambda u: u.hits_over(r"\text{held out}", len(u.pairs)),
    "recall_repeat": lambda u: u.recall_among("recall_repeat", u.top_k.is_repeat),
    "recall_new": lambda u: u.recall_among("recall_new", ~u.top_k.is_repeat),
    "revenue": _User.revenue,
    "hr": lambda u: rf"[\text{{hits}} > 0] = [{len(u.hits)} > 0]",
    "chr": _User.cumulative,
    "rhr": lambda u: u.pooled("rhr", r"\text{hits of any rating}", r"\text{held out and rated}"),
    "ndcg": _User.ndcg,
    "dcg": lambda u: u.dcg(u.top_k.hit_position),
    "idcg": lambda u: u.dcg(accuracy.ideal_position(u.top_k)),
    "map": _User.average_precision,
    "mrr": lambda u: reciprocals(u.places[:1]),
    "arhr": lambda u: reciprocals(u.places),
    "arhr_preference": lambda u: reciprocals(ratings.preference_ranks(u.top_k)[u.hits]),
    "mpr": _User.percentile_rank,
    "auc": _User.area_under_curve,
    "item_coverage": _User.coverage,
    "user_coverage": lambda u: rf"[\text{{this {u.top_k.fold.noun} gets a list}}]",
    "diversity": _User.diversity,
    "novelty": lambda u: u.mean_over_list(variety.item_novelty(u.top_k), 2),
    "popularity": lambda u: u.mean_over_list(np.append(u.top_k.fold.item_popularity, 0), 0),
    "serendipity": _User.serendipity,
}
