"""The deciding metric, and whether it was named before test was seen."""

from dataclasses import dataclass

from lmf.metrics.registry import GOALS, METRICS
from lmf.metrics.scoring import Scoring
from lmf.study.runs import Spec
from lmf.study.study import Study

USUAL = "ndcg"
# Coverage and Gini have no value for each user, so no test can decide on them.
DECIDERS = tuple(key for key in GOALS if key not in ("item_coverage", "gini"))
_OPTIONS = {
    "ndcg": ("gain",),
    "dcg": ("gain",),
    "chr": ("threshold", "low_rated_as_misses"),
    "user_coverage": ("min_score",),
    "diversity": ("similarity",),
    "serendipity": ("similarity",),
    "novelty": ("novelty",),
}


@dataclass(frozen=True)
class Naming:
    in_time: bool
    sentence: str


def full_name(key: str, scoring: Scoring) -> str:
    """With K and any unusual option, since those could be picked afterwards too."""
    unusual = [
        f"{option.replace('_', ' ')}: {getattr(scoring, option)}"
        for option in _OPTIONS.get(key, ())
        if getattr(scoring, option) != getattr(Scoring(), option)
    ]
    return METRICS[key].title(scoring.k) + (f" ({', '.join(unusual)})" if unusual else "")


def name_metric(study: Study, candidate: Spec, key: str, scoring: Scoring) -> None:
    """Put the choice on record. Once the candidate's test figures are seen, the record stands."""
    if candidate.id not in study.shelf.test_looks():
        study.workspace.remember(_record(candidate), full_name(key, scoring))


def naming(study: Study, candidate: Spec, key: str, scoring: Scoring) -> Naming:
    now, named = full_name(key, scoring), study.workspace.recall(_record(candidate))
    first = named or full_name(USUAL, Scoring())
    if now != first:
        return Naming(
            False,
            f"{now} was made the deciding metric after test figures had been seen, so it may "
            f"flatter the result. Before that it was {first}.",
        )
    how = "was named before the candidate's test figures were seen" if named else "is the default"
    return Naming(True, f"The deciding metric, {now}, {how}.")


def _record(candidate: Spec) -> str:
    return f"deciding metric {candidate.id}"
