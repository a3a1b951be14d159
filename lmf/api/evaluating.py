"""`lmf.evaluate`, and the same for another system's lists."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import partial
from typing import Any, Unpack

import pandas as pd

from lmf.api.data import split as split_data
from lmf.api.feedback import progress_bar, warn
from lmf.api.keywords import ScoringKeywords, keywords_of, scoring_of
from lmf.api.studies import in_memory, require_split
from lmf.cluster.fitting import train_sharded
from lmf.data.interactions import Interactions
from lmf.data.split import Split, Stage
from lmf.data.split_options import BACKTEST
from lmf.errors import require_choice
from lmf.ingest.lists import read_lists
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.models.registry import model_of
from lmf.ranking.list_windows import dated, require_backtest_for, split_for
from lmf.ranking.rank import warm_up
from lmf.ranking.rankings import DEPTH
from lmf.ranking.variety import require_variety
from lmf.study.evaluation import metric_keys, summary
from lmf.study.fairness import run_faults
from lmf.study.fits import Fits, FitsInPlace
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

    The model is a name such as "lmf", or any object with `fit` and `score`.

    For the stage "test" the model is trained on train and validation, and for "validation" on train
    alone. The stage "sample" is validation on the sample of users that the dashboard's sliders use.
    `variety`, from 0 to 1, re-ranks each user's top 100 so that the first items are less similar.

    The fitted model's rows and columns are only the users and items that it was trained on, and
    not all those in the data. Their ids are `split.user_ids(stage)` and `split.item_ids(stage)`.
    `lmf.fit` gives a recommender that keeps track of them.
    """
    require_choice("The stage", stage, ("validation", "test", "sample"))
    given = model_of(model)
    choices, keys, variety = scoring_of(scoring), metric_keys(metrics), require_variety(variety)
    depth = max(choices.k, DEPTH) if variety else choices.k
    trainer = train if scheduler is None else partial(train_sharded, scheduler=scheduler)
    with progress_bar():
        fits = FitsInPlace(require_split(split).fold(stage), depth, trainer)
        study = in_memory(split, MemoryStore(), fits)
        warn(given.notices(split.fold(stage, 0)))
        warm_up()
        spec = study.spec_of(given).with_variety(variety)
        with given.fixed_at(spec.params):
            return summary(study, spec, stage, choices, keys)


@dataclass(frozen=True, eq=False)
class GivenLists:
    """Another system's lists, and what the user has said about them."""

    name: str
    table: pd.DataFrame
    day: str | None
    is_trusted: bool

    @classmethod
    def read(cls, file: str, day: str | None, is_trusted: bool) -> "GivenLists":
        source = Source.of(file)
        return cls(source.name, dated(read_lists(source), day), day, is_trusted)

    def split_of(self, data: Interactions, **options: Any) -> Split:
        """A date implies a backtest, whose windows move to fit it."""
        method = options.pop("method") or (BACKTEST if self.day else None)
        require_backtest_for(self.day, parts := split_data(data, method, **options))
        return split_for(self.table, parts)

    def imported(self, study: Study, stage: Stage) -> Spec:
        study.trust(spec := study.import_for(stage, self.table), self.is_trusted)
        warn(
            notice
            for result in study.results(spec, stage, is_seen=False)
            for notice in result.notices
        )
        return spec


def score(
    lists: GivenLists, parts: Split, stage: Stage, scoring: Scoring, keys: list[str], variety: float
) -> dict[str, Any]:
    """What `lmf score --json` prints."""
    study = in_memory(parts, MemoryStore(), Fits(max(scoring.k, DEPTH)))
    spec = lists.imported(study, stage).with_variety(variety)
    faults = run_faults(study, spec, stage, scoring.k)
    warn(fault.message for fault in faults)
    return summary(study, spec, stage, scoring, keys) | {"warnings": [f.to_json() for f in faults]}
