"""`lmf.evaluate`."""

from collections.abc import Iterable
from functools import partial
from typing import Any, Unpack

import pandas as pd

from lmf.api.feedback import progress_bar, warn
from lmf.api.keywords import ScoringKeywords, keywords_of, scoring_of
from lmf.api.studies import in_memory, require_split
from lmf.cluster.fitting import train_sharded
from lmf.data.split import Split, Stage
from lmf.errors import require_choice
from lmf.ingest.lists import read_lists
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.models.registry import model_of
from lmf.ranking.rank import warm_up
from lmf.ranking.rankings import DEPTH
from lmf.ranking.variety import require_variety
from lmf.study.evaluation import metric_keys, summary
from lmf.study.fairness import run_faults
from lmf.study.fits import FitsInPlace
from lmf.study.runs import Spec
from lmf.study.store import MemoryStore
from lmf.study.study import Study
from lmf.study.training import train


@keywords_of(Scoring)
def evaluate(
    model: Any,
    split: Split,
    *,
    stage: Stage = "test",
    metrics: Iterable[str] | None = None,
    variety: float = 0.0,
    scheduler: str | None = None,
    **scoring: Unpack[ScoringKeywords],
) -> dict[str, Any]:
    """Fit the model and return what `lmf evaluate --json` prints.

    The model is a name such as "lmf", or any object with `fit` and `score`. It can also be a
    DataFrame of another system's lists, as in `lmf score`.

    For the stage "test" the model is trained on train and validation, and for "validation" on train
    alone. The stage "sample" is validation on the sample of users that the dashboard's sliders use.
    `variety`, from 0 to 1, re-ranks each user's top 100 so that the first items are less similar.

    The fitted model's rows and columns are only the users and items that it was trained on, and
    not all those in the data. Their ids are `split.user_ids(stage)` and `split.item_ids(stage)`.
    `lmf.fit` gives a recommender that keeps track of them.
    """
    require_choice("The stage", stage, ("validation", "test", "sample"))
    given = read_lists(model) if isinstance(model, pd.DataFrame | Source) else model_of(model)
    choices, keys, variety = scoring_of(scoring), metric_keys(metrics), require_variety(variety)
    depth = max(choices.k, DEPTH) if variety else choices.k
    trainer = train if scheduler is None else partial(train_sharded, scheduler=scheduler)
    with progress_bar():
        fits = FitsInPlace(require_split(split).fold(stage), depth, trainer)
        study = in_memory(split, MemoryStore(), fits)
        if isinstance(given, pd.DataFrame):
            spec = study.import_for(stage, given).with_variety(variety)
            return _lists_summary(study, spec, stage, choices, keys)
        warn(given.notices(split.fold(stage, 0)))
        warm_up()
        spec = study.spec_of(given).with_variety(variety)
        with given.fixed_at(spec.params):
            return summary(study, spec, stage, choices, keys)


def _lists_summary(
    study: Study, spec: Spec, stage: Stage, scoring: Scoring, keys: list[str]
) -> dict[str, Any]:
    faults = run_faults(study, spec, stage, scoring.k)
    warn(notice for result in study.results(spec, stage) for notice in result.notices)
    warn(fault.message for fault in faults)
    return summary(study, spec, stage, scoring, keys) | {"warnings": [f.to_json() for f in faults]}
