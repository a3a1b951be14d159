"""How well a new user's list does from three items, beside ALS and popularity, on Movies.

    python -m benchmarks.short_histories

Of the users, 30% are left out of the fit and folded in from random items of their own. NDCG@10 is
measured on their other items. The first half of them served to choose NEW_USER_EXPONENT, so the
figures come from the second half. Every model has its default settings.
"""

from collections.abc import Callable

import numpy as np
from scipy.sparse import csr_matrix

import lmf
from lmf.data.fold import Fold

GIVEN, SPLITS, K = 3, 5, 10
DISCOUNTS = 1 / np.log2(np.arange(K) + 2)


def ndcg(
    fold_in: Callable[[csr_matrix], np.ndarray], given: np.ndarray, wanted: np.ndarray
) -> float:
    scores = np.where(given > 0, -np.inf, fold_in(csr_matrix(given)))
    hits = np.take_along_axis(wanted, np.argsort(-scores, axis=1)[:, :K], 1)
    return float(np.mean(hits @ DISCOUNTS / DISCOUNTS.cumsum()[wanted.sum(axis=1).clip(1, K) - 1]))


def one_split(matrix: csr_matrix, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    new, known = np.split(rng.permutation(matrix.shape[0]), [int(0.3 * matrix.shape[0])])
    whole = matrix[new].toarray()
    place = np.argsort(np.argsort(-rng.random(whole.shape) * (whole > 0), axis=1), axis=1)
    given, wanted = whole * (place < GIVEN), (whole > 0) & (place >= GIVEN)
    test = [np.array_split(part, 2)[1] for part in (given, wanted)]

    fits = {name: lmf.make_model(name).fit(matrix[known]) for name in ("lmf", "als", "popularity")}
    figures = {name: ndcg(model.fold_in_new_users, *test) for name, model in fits.items()}
    return figures | {"lmf with no extra weight": ndcg(fits["lmf"].fold_in, *test)}


if __name__ == "__main__":
    movies = Fold.whole(lmf.read("sample:movies")).train
    splits = [one_split(movies, seed) for seed in range(SPLITS)]
    means = {name: np.mean([split[name] for split in splits]) for name in splits[0]}
    for name, mean in means.items():
        print(f"{name}: {mean:.3f}, {mean / means['als']:.3f}× ALS")
