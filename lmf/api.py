"""The public functions."""

import os
from collections.abc import Iterable
from typing import Any

import pandas as pd

from lmf.data.interactions import Interactions
from lmf.data.split import Split, Stage, split
from lmf.errors import require_choice
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import Readable, read_source
from lmf.ingest.samples import file_and_items
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.models.adapter import as_model
from lmf.ranking.rank import warm_up
from lmf.ranking.rankings import DEPTH
from lmf.runtime.control import progress
from lmf.study.evaluation import metric_keys, run_summary
from lmf.study.training import train

__all__ = ["evaluate", "read", "split"]


def read(
    data: str | os.PathLike[str] | pd.DataFrame,
    *,
    items: str | os.PathLike[str] | pd.DataFrame | None = None,
    test: str | os.PathLike[str] | pd.DataFrame | None = None,
    **options: Any,
) -> Interactions:
    """Read a file, a DataFrame or a sample such as "sample:movies". Options: docs/data.md."""

    def readable(given: Any) -> Any:
        return given if given is None or isinstance(given, Readable) else Source.of(given)

    chosen, titles = ReadOptions.from_json(options), readable(items)
    source, own_items = (data, None) if isinstance(data, Readable) else file_and_items(data)
    titles = own_items if titles is None else titles
    return read_source(source, chosen, items=titles, test=readable(test)).data


def evaluate(
    model: Any,
    split: Split,
    *,
    stage: Stage = "test",
    metrics: Iterable[str] | None = None,
    **scoring: Any,
) -> dict[str, Any]:
    """Fit the model and return what `lmf evaluate --json` prints.

    The model is any object with `fit` and `score`.
    Test figures come from a fit on train and validation, and validation figures from one on
    train. `scoring` takes `k`, `threshold` and the other options in docs/metrics.md.
    """
    model = as_model(model)
    require_choice("The stage", stage, ("validation", "test"))
    choices, keys, fold = Scoring(**scoring), metric_keys(metrics), split.fold(stage)
    warm_up()
    progress(f"Fitting {model.label}")
    result = train(model, fold, depth=max(DEPTH, choices.k))
    return run_summary(model, result, choices, keys)
