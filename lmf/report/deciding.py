"""The deciding metric, and whether it was named before test was seen."""

from dataclasses import dataclass
from typing import Any

from lmf.metrics.registry import GOALS, METRICS
from lmf.metrics.scoring import Scoring
from lmf.study.comparison import Comparison
from lmf.study.runs import Spec
from lmf.study.study import Study

USUAL = "ndcg"
# A paired test needs a value for each user.
DECIDERS = tuple(key for key in GOALS if METRICS[key].per_user)


@dataclass(frozen=True)
class Naming:
    in_time: bool
    sentence: str


def choice_of(key: str, scoring: Scoring) -> dict[str, Any]:
    """The stored form. It includes K and any changed options, which also affect the result."""
    metric = METRICS[key]
    options = {name: getattr(scoring, name) for name in metric.options}
    unusual = {name: value for name, value in options.items() if value != getattr(Scoring, name)}
    return {"metric": key, "k": scoring.k if metric.cut_at_k else None, "options": unusual}


def _full_name(choice: dict[str, Any]) -> str:
    options = ", ".join(f"{name.replace('_', ' ')}: {v}" for name, v in choice["options"].items())
    return METRICS[choice["metric"]].title(choice["k"]) + (f" ({options})" if options else "")


def name_metric(study: Study, key: str, scoring: Scoring) -> None:
    """Store the choice, with the number of times that test results have been viewed so far."""
    study.store.name_metric(study.looks_at_test, choice_of(key, scoring))


def standing_metric(study: Study, on_show: str = "") -> str:
    """An accuracy metric that a page shows, or else the last one named."""
    if on_show in DECIDERS and METRICS[on_show].is_accuracy:
        return on_show
    named = study.store.deciding_metrics()
    return named[max(named)]["metric"] if named else USUAL


def look_at_test(comparison: Comparison, key: str) -> None:
    """Store the deciding metric, then count one look at test for all runs that exist now.

    All of them were made before this look, so showing another of them later is not a new look.
    """
    study, runs = comparison.study, list(comparison.runs)
    name_metric(study, key, comparison.scoring)
    if not {run.spec.id for run in runs} <= set(study.store.test_looks()):
        specs = [*(run.spec for run in runs), *study.existing_specs()]
        study.store.look_at_test(spec.id for spec in specs)


def naming(study: Study, candidate: Spec, key: str, scoring: Scoring) -> Naming:
    """Compare this choice with the one stored when the candidate's test results were first seen."""
    look, named = study.store.test_looks()[candidate.id], study.store.deciding_metrics()
    earlier = [named[looks] for looks in sorted(named) if looks < look]
    chosen, first = choice_of(key, scoring), earlier[-1] if earlier else choice_of(USUAL, Scoring())
    now, then = _full_name(chosen), _full_name(first)
    if chosen != first:
        return Naming(
            False,
            f"When test figures were first seen, the deciding metric was {then}. It has been "
            f"changed to {now}, so the result may be too optimistic.",
        )
    if earlier:
        return Naming(
            True,
            f"{now} was chosen as the deciding metric before the candidate's test figures were "
            "seen.",
        )
    return Naming(
        True, f"{now} is the default deciding metric. It was not chosen to suit this result."
    )
