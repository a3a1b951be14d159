"""Seeded random cases against independent implementations."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
import pytrec_eval
from pytest import approx
from scipy.sparse import csr_matrix
from sklearn.metrics import roc_auc_score
from sklearn.metrics.pairwise import cosine_similarity
from sklearn.preprocessing import normalize

from lmf.metrics import similarity
from lmf.metrics.conventions import by_convention
from lmf.metrics.registry import measure
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.ranking.imported import import_lists
from tests.metrics.examples import figures, judge_scores
from tests.tables import fold_of


def messy_case(seed):
    """Short lists, tied scores, repeated rows, and users with no list or nothing held out."""
    rng = np.random.default_rng(seed)
    truth = {
        f"u{user}": {f"i{i}": int(rng.integers(1, 6)) for i in rng.choice(15, size, replace=False)}
        for user, size in enumerate([3, *rng.integers(0, 9, 11)])
    }
    rows = [
        (user, f"i{item}", float(rng.integers(4)))
        for user, size in zip(truth, [2, *rng.integers(0, 14, 11)], strict=True)
        for item in rng.integers(0, 18, size)
    ]
    held = [(user, item, grade) for user in truth for item, grade in truth[user].items()]
    fold = fold_of([(user, "seen", 1) for user in truth], held)
    lists = pd.DataFrame(rows, columns=["user", "item", "score"])
    rankings, _ = import_lists(lists, fold)

    # Only the order within a tie is taken from the code under test.
    best = lists.groupby(["user", "item"])["score"].max()
    ordered = {}
    for user, codes in zip(fold.data.user_ids, rankings.items, strict=True):
        ordered[user] = rankings.item_ids(codes[codes >= 0]).tolist()
        expected = sorted(best.get(user, []), reverse=True)
        assert [best[user, item] for item in ordered[user]] == expected
    return (
        rankings,
        {u: items for u, items in truth.items() if items},
        ordered,
        int(rng.integers(1, 12)),
    )


def trec_eval(truth, ordered, k):
    run = {u: {item: float(k - n) for n, item in enumerate(ordered[u][:k])} for u in truth}
    wanted = {f"{name}.{k}" for name in ("P", "recall", "ndcg_cut", "map_cut", "success")}
    evaluator = pytrec_eval.RelevanceEvaluator(truth, wanted | {"recip_rank"})
    found = evaluator.evaluate({user: items for user, items in run.items() if items})
    table = pd.DataFrame.from_dict(found, orient="index").reindex(list(truth)).fillna(0)
    return table.rename(columns=lambda name: name.removesuffix(f"_{k}"))


@pytest.mark.parametrize("seed", range(40))
def test_list_metrics_equal_trec_eval(seed):
    rankings, truth, ordered, k = messy_case(seed)
    oracle = trec_eval({user: dict.fromkeys(items, 1) for user, items in truth.items()}, ordered, k)
    sizes = np.array([len(items) for items in truth.values()])
    oracle["map"] = oracle["map_cut"] * sizes / np.minimum(sizes, k)
    expected = oracle[["P", "recall", "ndcg_cut", "map", "recip_rank", "success"]].mean().tolist()
    top_k = TopK(rankings, Scoring(k=k))
    found = figures(top_k, "precision", "recall", "ndcg", "map", "mrr", "hr")
    assert found == approx(expected, abs=1e-9)
    assert by_convention(top_k).loc["trec_eval", "map"] == approx(
        oracle["map_cut"].mean(), abs=1e-9
    )

    graded = figures(TopK(rankings, Scoring(k=k, gain="linear")), "ndcg")
    assert graded == approx(trec_eval(truth, ordered, k)["ndcg_cut"].mean(), abs=1e-9)

    liked = {u: {i: 1 for i in items if items[i] >= 3} for u, items in truth.items()}
    liked = {user: items for user, items in liked.items() if items}
    hits = trec_eval(liked, ordered, k)["P"].sum() * k
    assert figures(top_k, "chr") == approx(hits / sum(map(len, liked.values())), abs=1e-9)


def scored_case(seed, held_each):
    rng = np.random.default_rng(seed)
    orders = [rng.permutation(25) for _ in range(8)]
    train = [(u, f"{i:02}", 1) for u, order in enumerate(orders) for i in order[:6]]
    train += [("all", f"{i:02}", 1) for i in range(25)]
    held = [(u, f"{i:02}", 1) for u, order in enumerate(orders) for i in order[6 : 6 + held_each]]
    scores = rng.integers(6, size=(9, 25))
    return judge_scores(fold_of(train, held), scores, k=5), orders, scores


@pytest.mark.parametrize("held_each", [1, 4])
@pytest.mark.parametrize("seed", range(10))
def test_auc_and_mpr_agree_with_scikit_learn(seed, held_each):
    top_k, orders, scores = scored_case(seed, held_each)
    is_held = np.arange(19) < held_each
    expected = np.mean([roc_auc_score(is_held, scores[u, o[6:]]) for u, o in enumerate(orders)])
    assert figures(top_k, "auc") == approx(expected, abs=1e-9)
    if held_each == 1:
        assert figures(top_k, "mpr") == approx(100 * (1 - expected), abs=1e-9)


@pytest.mark.parametrize("block_cells", [30, 10**6])
def test_cosine_metrics_agree_with_scikit_learn(block_cells, monkeypatch):
    monkeypatch.setattr(similarity, "BLOCK_CELLS", block_cells)
    top_k, orders, _ = scored_case(3, held_each=8)
    cosine = cosine_similarity(top_k.fold.train.T.toarray())
    lists = top_k.top[:8]
    diversity = [1 - np.mean([cosine[pair] for pair in combinations(top, 2)]) for top in lists]
    serendipity = [
        np.mean([(item in order[6:14]) * (1 - cosine[item, order[:6]].mean()) for item in top])
        for top, order in zip(lists, orders, strict=True)
    ]
    assert measure(top_k, "diversity").tally.per_user[:8] == approx(diversity)
    assert measure(top_k, "serendipity").tally.per_user[:8] == approx(serendipity)


@pytest.mark.parametrize("additions_per_pair", [1e-9, 1e9])
def test_both_ways_to_sum_a_list_s_cosines_agree_with_the_matrix(additions_per_pair, monkeypatch):
    monkeypatch.setattr(similarity, "BLOCK_CELLS", 30)
    monkeypatch.setattr(similarity, "ADDITIONS_PER_PAIR", additions_per_pair)
    rng = np.random.default_rng(0)
    vectors = normalize(rng.random((60, 12)) < 0.15)
    lists = (rng.random((40, 60)) < np.linspace(0, 1, 40)[:, None]).astype(float)
    assert not vectors.any(axis=1).all()
    cosine = cosine_similarity(vectors) * (1 - np.eye(60))
    found = similarity.cosines_within(csr_matrix(vectors), csr_matrix(lists))
    assert found == approx(np.diag(lists @ cosine @ lists.T))
