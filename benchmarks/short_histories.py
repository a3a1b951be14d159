"""How well a new user's list does from a few items, beside ALS and popularity, on Movies.

    python -m benchmarks.short_histories

Of the users, 30% are left out of the fit and folded in from random items of their own. NDCG@10 is
measured on their other items. Half of them choose the activity exponent, and the others give the
figures. The other settings are the defaults.
"""

import numpy as np
from scipy.sparse import csr_matrix

import lmf
from lmf.data.fold import Fold
from lmf.models.base import Model

GIVEN, SPLITS, K = 3, 5, 10
EXPONENTS = (0, 0.25, 0.5, 0.75, 1)
DISCOUNTS = 1 / np.log2(np.arange(K) + 2)


def ndcg(model: Model, given: np.ndarray, wanted: np.ndarray) -> float:
    scores = np.where(given > 0, -np.inf, model.fold_in(csr_matrix(given)))
    hits = np.take_along_axis(wanted, np.argsort(-scores, axis=1)[:, :K], 1)
    return float(np.mean(hits @ DISCOUNTS / DISCOUNTS.cumsum()[wanted.sum(axis=1).clip(1, K) - 1]))


def one_split(matrix: csr_matrix, seed: int) -> dict[str, float]:
    rng = np.random.default_rng(seed)
    new, known = np.split(rng.permutation(matrix.shape[0]), [int(0.3 * matrix.shape[0])])
    whole = matrix[new].toarray()
    place = np.argsort(np.argsort(-rng.random(whole.shape) * (whole > 0), axis=1), axis=1)
    given, wanted = whole * (place < GIVEN), (whole > 0) & (place >= GIVEN)
    validation, test = zip(np.array_split(given, 2), np.array_split(wanted, 2), strict=True)

    fits = {e: lmf.LogisticMF(activity_exponent=e).fit(matrix[known]) for e in EXPONENTS}
    chosen = max(fits, key=lambda exponent: ndcg(fits[exponent], *validation))
    print(f"  Split {seed} chose the exponent {chosen}")
    models: dict[str, Model] = {"LMF, chosen": fits[chosen], "LMF, defaults": fits[0]}
    models |= {name: lmf.make_model(name).fit(matrix[known]) for name in ("als", "popularity")}
    return {name: ndcg(model, *test) for name, model in models.items()}


if __name__ == "__main__":
    movies = Fold.whole(lmf.read("sample:movies")).train
    splits = [one_split(movies, seed) for seed in range(SPLITS)]
    means = {name: np.mean([split[name] for split in splits]) for name in splits[0]}
    for name, mean in means.items():
        print(f"{name}: {mean:.3f}, {mean / means['als']:.3f}× ALS")
