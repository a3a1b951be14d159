"""What a finished run holds, and the same as arrays to store or to send."""

import json
from dataclasses import dataclass, field, fields, replace
from typing import Any

import numpy as np

from lmf.data.fold import Fold
from lmf.ranking.rankings import Rankings
from lmf.ranking.reactions import Reactions

_RANKING_ARRAYS = ("items", "scores", "candidates", "position", "midrank")


@dataclass(frozen=True, eq=False)
class Result:
    rankings: Rankings
    fit_seconds: float | None = None
    curve: list[dict[str, float | None]] = field(default_factory=list)
    """For each epoch that was watched, any `objective` and, on validation, its `ndcg`."""
    estimated: bool = False
    """Whether the objective comes from a sample of the cells."""
    training_ndcg: float | None = None
    personal_share: float | None = None
    """How much of a user's scores' spread comes from the factors, and not the item biases."""
    notices: list[str] = field(default_factory=list)
    is_reweighted: bool = False
    """Whether it comes from another run's fit, with no new one. The curve is then that run's."""

    @property
    def is_traced(self) -> bool:
        """Whether every epoch has its NDCG, and not just the last."""
        return all(epoch["ndcg"] is not None for epoch in self.curve)


def result_arrays(result: Result) -> dict[str, Any]:
    """A result without its fold: what is stored, and what a worker sends back."""
    facts = {f.name: getattr(result, f.name) for f in fields(result) if f.name != "rankings"}
    facts |= {"foreign_ids": result.rankings.foreign_ids, "reranked": result.rankings.is_reranked}
    arrays = {name: getattr(result.rankings, name) for name in _RANKING_ARRAYS}
    return arrays | {"facts": np.frombuffer(json.dumps(facts).encode(), np.uint8)}


def result_from(arrays: dict[str, Any], fold: Fold) -> Result:
    facts = json.loads(arrays["facts"].tobytes())
    stored = {name: arrays[name] for name in _RANKING_ARRAYS}
    foreign_ids, is_reranked = tuple(facts.pop("foreign_ids")), facts.pop("reranked", False)
    rankings = Rankings(fold, foreign_ids=foreign_ids, is_reranked=is_reranked, **stored)
    if (len(rankings.items), len(rankings.position)) != (len(fold.audience), len(fold.held_out)):
        raise ValueError("The lists are for other users.")
    return Result(rankings, **facts)


def reactions_from(arrays: dict[str, Any]) -> Reactions:
    return replace(Reactions(**arrays), skipped=str(arrays.get("skipped", "")))
