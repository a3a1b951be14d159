"""Our LMF and its peers from `implicit`, each fitted by its own loop under one stopwatch."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, cast

import numpy as np
from implicit.cpu.als import AlternatingLeastSquares
from implicit.cpu.lmf import LogisticMatrixFactorization
from scipy.sparse import csr_matrix

from lmf.data.fold import Fold
from lmf.metrics.registry import measure
from lmf.metrics.scoring import Scoring
from lmf.metrics.top_k import TopK
from lmf.models.base import Model, Params
from lmf.models.baselines.als import ALS
from lmf.models.confidence import confidence_matrix, default_confidence, unit_alpha
from lmf.models.registry import make_model
from lmf.models.settings import Range, SearchSpace
from lmf.ranking.rank import rank
from lmf.runtime.parallel import thread_count

Space = SearchSpace
AfterEpoch = Callable[[Model], None]
Fit = Callable[[csr_matrix, Params, int, AfterEpoch], Model]


@dataclass(frozen=True)
class Peer:
    label: str
    fit: Fit
    space: Callable[[csr_matrix], Space]
    first_guess: Callable[[csr_matrix], Params]


@dataclass(frozen=True)
class Trace:
    model: Model
    seconds: list[float]
    """Fit time at the end of each epoch, set-up included and evaluation left out."""
    ndcg: list[float]

    def seconds_to(self, ndcg: float) -> float:
        reached = (t for t, value in zip(self.seconds, self.ndcg, strict=True) if value >= ndcg)
        return next(reached, float("inf"))


def quality(model: Model, fold: Fold, k: int) -> dict[str, float]:
    top_k = TopK(rank(model, fold, k, positions=False), Scoring(k=k))
    return {key: measure(top_k, key).value or 0.0 for key in ("ndcg", "recall")}


def trace(fit: Fit, params: Params, fold: Fold, k: int, seed: int) -> Trace:
    seconds, ndcg, origin = [], [], time.perf_counter()

    def after_epoch(model: Model) -> None:
        nonlocal origin
        seconds.append(time.perf_counter() - origin)
        ndcg.append(quality(model, fold, k)["ndcg"])
        origin = time.perf_counter() - seconds[-1]

    return Trace(fit(fold.train, params, seed, after_epoch), seconds, ndcg)


@dataclass(frozen=True)
class _PeerScores:
    peer: Any

    def score(self, users: np.ndarray) -> np.ndarray:
        return self.peer.user_factors[users] @ self.peer.item_factors.T

    def shared_scores(self) -> None:
        return None


def fit_ours(matrix: csr_matrix, params: Params, seed: int, after_epoch: AfterEpoch) -> Model:
    model = make_model("lmf", params | {"seed": seed})
    for _ in model.fit_epochs(matrix):
        after_epoch(model)
    return model


def _peer_fit(peer_class: type, base_weight: float) -> Fit:
    """Peers get the same confidence forms and α as ours, and their library's number of epochs."""

    def fit(matrix: csr_matrix, params: Params, seed: int, after_epoch: AfterEpoch) -> Model:
        settings = dict(params)
        weights = confidence_matrix(matrix, default_confidence(matrix), settings.pop("alpha"))
        weights.data += base_weight
        peer = peer_class(**settings, num_threads=thread_count(), random_state=seed)
        model = cast(Model, _PeerScores(peer))
        peer.fit(weights.astype("f"), show_progress=False, callback=lambda *_: after_epoch(model))
        return model

    return fit


def _unit(matrix: csr_matrix) -> float:
    return unit_alpha(matrix, default_confidence(matrix))


def _peer_lmf_space(matrix: csr_matrix) -> Space:
    return {
        "factors": Range(16, 128, whole=True),
        "alpha": Range(_unit(matrix) / 2, _unit(matrix) * 5),
        "regularization": Range(1, 10),
        "learning_rate": Range(0.5, 2),
        "neg_prop": Range(6, 40, whole=True),
    }


def _peer_als_space(matrix: csr_matrix) -> Space:
    return {name: span for name, span in ALS().search_space(matrix).items() if name != "confidence"}


def _peer_lmf_guess(matrix: csr_matrix) -> Params:
    return {"alpha": _unit(matrix), "regularization": 3.0, "learning_rate": 1.0, "neg_prop": 30}


PEER_LMF = Peer(
    "implicit LMF", _peer_fit(LogisticMatrixFactorization, 0), _peer_lmf_space, _peer_lmf_guess
)
PEER_ALS = Peer(
    "implicit ALS",
    _peer_fit(AlternatingLeastSquares, 1),
    _peer_als_space,
    lambda matrix: ALS(epochs=1).fit(matrix).params,
)
