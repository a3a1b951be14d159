"""The same lists, scored as other libraries score them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lmf.metrics import accuracy
from lmf.metrics.tally import Tally
from lmf.metrics.top_k import TopK, ratio

DIFFERENCES = {
    "LMF Lab": "Ideal DCG and AP allow for min(K, held-out) hits, so a perfect list scores 1.",
    "trec_eval": "AP divides by all held-out items, even when K cannot hold them. As run with -c.",
    "RecTools": "Ideal DCG fills all K places, and AP divides by all held-out items.",
    "implicit": "Its precision is all hits over all possible hits, so it is nearer to a recall.",
}


def by_convention(top_k: TopK) -> pd.DataFrame:
    """A row for each library, with binary gains. NaN where it has no such metric."""
    top_k = replace(top_k, scoring=replace(top_k.scoring, gain="binary"))
    ours = {
        "precision": accuracy.precision(top_k).value,
        "recall": accuracy.recall(top_k).value,
        "ndcg": accuracy.ndcg(top_k).value,
        "map": accuracy.average_precision(top_k).value,
    }
    over_all_held_out = ratio(accuracy.summed_precisions(top_k), top_k.fold.held_out_counts)
    trec = ours | {"map": top_k.mean(over_all_held_out).value}
    full_ideal = accuracy.discount(np.arange(1, top_k.k + 1)).sum()
    rectools = trec | {"ndcg": top_k.mean(accuracy.dcg(top_k).numerator / full_ideal).value}
    pooled = Tally(top_k.hits, top_k.possible_hits.astype(float))
    implicit = ours | {"precision": pooled.value, "recall": None}
    table = pd.DataFrame([ours, trec, rectools, implicit], index=list(DIFFERENCES), dtype=float)
    return table.assign(difference=list(DIFFERENCES.values()))
