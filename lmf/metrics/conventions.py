"""The same lists, scored as other libraries score them."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from lmf.metrics import accuracy
from lmf.metrics.pooling import tally_over
from lmf.metrics.tally import Tally
from lmf.metrics.top_k import TopK, ratio

DIFFERENCES = {
    "LMF Lab": "IDCG and MAP assume min(K, held-out items) hits, so a perfect list gets 1.",
    "trec_eval": "MAP divides by the number of held-out items, even if that is more than K. "
    "This is trec_eval with its -c option.",
    "RecTools": "IDCG assumes K hits, and MAP divides by the number of held-out items.",
    "implicit": "Precision is all users' hits divided by all their possible hits, so it is "
    "closer to a recall.",
}


def by_convention(*windows: TopK) -> pd.DataFrame:
    """A row for each library, with binary gains. NaN where it has no such metric."""
    binary = [replace(top_k, scoring=replace(top_k.scoring, gain="binary")) for top_k in windows]
    full_ideal = accuracy.discount(np.arange(1, windows[0].k + 1)).sum()

    def figure(tally_of: Callable[[TopK], Tally]) -> float | None:
        return tally_over(binary, tally_of).value

    def ap_over_all_held_out(top_k: TopK) -> Tally:
        return top_k.mean(ratio(accuracy.summed_precisions(top_k), top_k.fold.held_out_counts))

    ours = {
        "precision": figure(accuracy.precision),
        "recall": figure(accuracy.recall),
        "ndcg": figure(accuracy.ndcg),
        "map": figure(accuracy.average_precision),
    }
    trec = ours | {"map": figure(ap_over_all_held_out)}
    rectools = trec | {
        "ndcg": figure(lambda one: one.mean(accuracy.dcg(one).numerator / full_ideal))
    }
    pooled = figure(lambda one: Tally(one.hits, one.possible_hits.astype(float)))
    implicit = ours | {"precision": pooled, "recall": None}
    table = pd.DataFrame([ours, trec, rectools, implicit], index=list(DIFFERENCES), dtype=float)
    return table.assign(difference=list(DIFFERENCES.values()))
