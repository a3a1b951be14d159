"""The same lists, scored as other libraries score them."""

from dataclasses import replace

import numpy as np
import pandas as pd

from lmf.metrics import accuracy
from lmf.metrics.judged import Judged, ratio
from lmf.metrics.tally import Tally

DIFFERENCES = {
    "LMF Lab": "Ideal DCG and AP allow for min(K, held-out) hits, so a perfect list scores 1.",
    "trec_eval": "AP divides by all held-out items, even when K cannot hold them. As run with -c.",
    "RecTools": "Ideal DCG fills all K places, and AP divides by all held-out items.",
    "implicit": "Its precision is all hits over all possible hits, so it is nearer to a recall.",
}


def by_convention(judged: Judged) -> pd.DataFrame:
    """A row for each library, with binary gains. NaN where it has no such metric."""
    judged = replace(judged, scoring=replace(judged.scoring, gain="binary"))
    ours = {
        "precision": accuracy.precision(judged).value,
        "recall": accuracy.recall(judged).value,
        "ndcg": accuracy.ndcg(judged).value,
        "map": accuracy.average_precision(judged).value,
    }
    over_all_held_out = ratio(accuracy.summed_precisions(judged), judged.fold.held_out_counts)
    trec = ours | {"map": judged.mean(over_all_held_out).value}
    full_ideal = accuracy.discount(np.arange(1, judged.k + 1)).sum()
    rectools = trec | {"ndcg": judged.mean(accuracy.dcg(judged).numerator / full_ideal).value}
    pooled = Tally(judged.hits, judged.possible_hits.astype(float))
    implicit = ours | {"precision": pooled.value, "recall": None}
    table = pd.DataFrame([ours, trec, rectools, implicit], index=list(DIFFERENCES), dtype=float)
    return table.assign(difference=list(DIFFERENCES.values()))
