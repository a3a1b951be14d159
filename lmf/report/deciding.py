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


def name_metric(study: Study, key: str, scoring: Scoring) -> None:
    """Put the choice on record, under the number of looks at test so far."""
    looks = str(study.shelf.times_test_was_seen())
    record = study.workspace.recall(_record(study), {}) | {looks: full_name(key, scoring)}
    study.workspace.remember(_record(study), record)


def naming(study: Study, candidate: Spec, key: str, scoring: Scoring) -> Naming:
    """Holds the choice against the one that stood at the candidate's first look."""
    look, record = (
        study.shelf.test_looks()[candidate.id],
        study.workspace.recall(_record(study), {}),
    )
    earlier = [record[looks] for looks in sorted(record, key=int) if int(looks) < look]
    now, then = full_name(key, scoring), earlier[-1] if earlier else full_name(USUAL, Scoring())
    if now != then:
        return Naming(
            False,
            f"When test figures were first seen, the deciding metric was {then}. It has been "
            f"changed to {now}, which may flatter the result.",
        )
    if earlier:
        return Naming(True, f"{now} was named before the candidate's test figures were seen.")
    return Naming(True, f"{now} decides by default, and was not picked for this result.")


def _record(study: Study) -> str:
    return f"deciding metrics {study.id}"
