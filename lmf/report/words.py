"""Phrases that the report's sections and the pages share."""

import re
from collections.abc import Mapping, Sequence
from math import isnan

from lmf.data.fold import Fold
from lmf.data.fold_facts import beyond_models, new_user_share, repeat_share
from lmf.data.split_options import CART, HOME, PRODUCT, VISIT
from lmf.metrics.certainty import Difference
from lmf.metrics.registry import METRICS, Metric
from lmf.metrics.scoring import Scoring
from lmf.study.study import Study

LONGEST_TITLE = 200
TEST_BIAS = "If you choose settings after seeing test results, those results are too optimistic."
# Names for readers who do not know the metrics. Any other metric is called by its label.
_PLAIN_NAMES = {
    "ndcg": "list quality",
    "precision": "the share of listed items that were then chosen",
    "recall": "the share of chosen items that were listed",
    "recall_repeat": "the ability to find items that the {user} chooses again",
    "recall_new": "the ability to find items that are new to the {user}",
    "hr": "the share of {user}s who chose a listed item",
    "mrr": "how early a list has its first hit",
    "mpr": "the average place of the chosen items",
    "gini": "how evenly the items are shown",
    "revenue": "spending on listed items",
    "item_coverage": "the share of the catalogue that is shown",
    "diversity": "variety within a list",
    "novelty": "the exposure of little-known items",
}
_SHOWN = {
    HOME: "on the home page, and are made from each {user}'s history",
    PRODUCT: "on a product's page, and are made from that one product",
    CART: "in the cart, and are made from the items in it",
    VISIT: "during a visit, and are made from the clicks so far",
}
_WANTED = {
    HOME: "the items that a {user} later chose are near the top of their list",
    PRODUCT: "the other items of the same order are near the top of the list",
    CART: "the rest of an order is near the top of the list",
    VISIT: "the next click is near the top of the list",
}
_CUSTOMERS = re.compile("cust|client|household|shopper|buyer", re.I)
_QUANTITIES = re.compile("quant|qty|units", re.I)


def user_noun(study: Study) -> str:
    """Customers where the data is a shop's. A basket with no user is a shopper of its own."""
    if study.options.has_cases:
        return "visitor" if study.options.placement == VISIT else "shopper"
    is_shop = study.data.spend is not None or value_noun(study) == "quantity"
    return "customer" if is_shop or _CUSTOMERS.search(_column(study, "user")) else "user"


def value_noun(study: Study) -> str:
    """What the data's value column holds."""
    kind = study.data.kind
    if kind in ("count", "amount") and _QUANTITIES.search(_column(study, "value")):
        return "quantity"
    return "value" if kind == "none" else kind


def _column(study: Study, role: str) -> str:
    return str(study.dataset.summary["columns"].get(role) or "")


def plain_name(study: Study, key: str) -> str:
    return _PLAIN_NAMES.get(key, METRICS[key].label).format(user=user_noun(study))


def meaning_of(study: Study, key: str, scoring: Scoring) -> str:
    """What a metric measures, in the words of this data."""
    value = value_noun(study)
    if key == "ndcg":
        wanted = _WANTED[study.options.placement].format(user=user_noun(study))
        return f"List quality (NDCG) runs from 0 to 1. It is higher when {wanted} of {scoring.k}."
    if key == "chr":
        return (
            f"Cumulative hit rate: of the held-out items whose {value} is {scoring.threshold:g} or "
            "more, the share that were listed."
        )
    if key == "rhr" and value != "rating":
        return f"The share of held-out items that were listed, whatever their {value}."
    if key == "arhr_preference" and value != "rating":
        return f"Each hit counts 1 over its rank among the user's own items, by {value}."
    return METRICS[key].meaning


def placement_words(study: Study) -> str:
    shown = _SHOWN[study.options.placement].format(user=user_noun(study))
    return f"The lists are shown {shown}."


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def looks_words(study: Study) -> str:
    times = study.looks_at_test
    often = {1: "once", 2: "twice"}.get(times, f"{times} times")
    return (
        f"Test results have been viewed {often}." if times else "Test results have not been viewed."
    )


def described(study: Study, noun: str = "user") -> str:
    """The data and its split, as every page and the report name them."""
    sizes = [counted(study.data.n_users, noun), counted(study.data.n_items, "item")]
    if study.options.has_cases:  # Baskets also hold the rows that have no user.
        noun = "visit" if study.options.placement == VISIT else "basket"
        sizes = [counted(len(study.split.baskets.ids), noun)]
    name = study.dataset.name + " (synthetic)" * study.dataset.is_synthetic
    parts = [name, *sizes, study.split.words]
    return " · ".join(parts + [f"item rules: {study.rules.words}"] * bool(study.rules))


def repeats_words(folds: Sequence[Fold]) -> str:
    if folds[0].placement in (PRODUCT, CART):
        return "The given items are never listed."
    fate = "they count" if folds[0].counts_repeats else "they are excluded"
    if folds[0].has_cases:
        return f"{repeat_share(folds):.0%} of the clicks repeat one of the same visit, and {fate}."
    return f"Repeats are {repeat_share(folds):.0%} of the pairs in this period, and {fate}."


def new_users_words(folds: Sequence[Fold]) -> str:
    fate = "get the recent bestsellers" if folds[0].has_fallback else "score 0"
    share = f"{new_user_share(folds):.0%}"
    if folds[0].has_cases:
        return f"{share} of the {folds[0].noun}s are given only new items, and they {fate}."
    return f"New users are {share} of the evaluated users, and they {fate}."


def beyond_models_words(study: Study, folds: Sequence[Fold], least: float = 0.0) -> str:
    """The shares that no model can change, where they reach `least` in one of these windows."""
    windows = [beyond_models(fold, study.dataset.rows_without_user) for fold in folds]
    return shares_words(windows, user_noun(study), folds[0], least)


def shares_words(
    windows: Sequence[Mapping[str, float]], noun: str, fold: Fold, least: float = 0.0
) -> str:
    fate = "get the bestsellers" if fold.has_fallback else "score 0"
    cold = f"{fold.noun}s are given only new items" if fold.has_cases else f"{noun}s are new"
    facts = {
        "new_users": f"of the {cold} and {fate}",
        "new_items": "of their choices are new items that no run can list",
        "no_user": f"of the rows have no {noun} and are left out",
    }
    parts = []
    for name, fact in facts.items():
        shares = sorted(window[name] for window in windows)
        if shares[-1] >= least and round(100 * shares[-1]):
            ends = dict.fromkeys(f"{100 * share:.0f}" for share in (shares[0], shares[-1]))
            parts.append(f"{'–'.join(ends)}% {fact}")
    return "; ".join(parts)


def shortened(title: str) -> str:
    return title if len(title) <= LONGEST_TITLE else f"{title[:LONGEST_TITLE]}…"


def joined(parts: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(parts[:-1]), *parts[-1:]]))


def change_interval(metric: Metric, test: Difference) -> str:
    if isnan(test.low):
        return ""
    low, high = metric.format_change(test.low), metric.format_change(test.high)
    return f"{low.removesuffix(' pts')} to {high}"
