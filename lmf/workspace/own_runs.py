"""Users' models in the dashboard: adding them to a study, and continuing when one fails."""

import logging
from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass, replace

from lmf.errors import ModelError
from lmf.models.base import Model
from lmf.runtime.cache import Cache
from lmf.study.comparison import Comparison
from lmf.study.naming import LONGEST_NAME
from lmf.study.runs import Spec
from lmf.workspace.stored_study import StoredStudy


@dataclass(frozen=True)
class Failure:
    message: str
    trace: str


# Not stored, so that a restart tries again.
_FAILURES: Cache[tuple[Hashable, str], Failure] = Cache(4, lambda failure: 500 + len(failure.trace))


def add_own_models(study: StoredStudy, models: Sequence[Model]) -> None:
    """Each is kept once, so one that somebody then deleted stays deleted."""
    for model in models:
        spec = study.spec(model.name)
        if not study.workspace.recall(f"added {spec.id}"):
            study.runs.keep(spec, study.runs.run_for(spec, spec.model_label[:LONGEST_NAME]).name)
            study.workspace.remember(f"added {spec.id}", True)


def sparing_the_others(comparison: Comparison, work: Callable[[Comparison], None]) -> None:
    """Do the work for all its runs. The failure of a user's model is noted, and not raised."""
    own = [run for run in comparison.runs if run.spec.is_own]
    work(replace(comparison, runs=[run for run in comparison.runs if run not in own]))
    for run in own:
        try:
            work(replace(comparison, runs=[run]))
        except ModelError as error:
            logging.getLogger("lmf").error("A model failed", exc_info=error)
            _FAILURES.put(
                (comparison.study.store.key, run.spec.id), Failure(str(error), error.trace)
            )


def failure_of(study: StoredStudy, spec: Spec) -> Failure | None:
    return _FAILURES.get((study.store.key, spec.id))


def forget_failure(study: StoredStudy, spec: Spec) -> None:
    _FAILURES.forget((study.store.key, spec.id))
