"""The public functions."""

import os
import warnings
from collections.abc import Iterable
from datetime import date
from functools import partial
from typing import Any

import pandas as pd

from lmf.data.interactions import Interactions
from lmf.data.notices import advice
from lmf.data.split import Split, Stage, divide
from lmf.data.split_options import SplitOptions
from lmf.errors import DataWarning, require_choice
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import Readable, read_source
from lmf.ingest.samples import file_and_items
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.models.adapter import as_model
from lmf.ranking.rank import warm_up
from lmf.ranking.rankings import DEPTH
from lmf.study.evaluation import fit_and_summarize, metric_keys
from lmf.study.training import train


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


def split(
    data: Interactions,
    method: str = "holdout",
    seed: int = 0,
    *,
    cut: str | date | None = None,
    horizon: int | None = None,
    windows: int | None = None,
    repeats: str | None = None,
    fallback: str | None = None,
    folds: int = 1,
) -> Split:
    """Divide the data into train, validation and test. The options are in docs/splits.md."""
    day = None if cut is None else str(cut)
    options = SplitOptions(method, seed, day, horizon, windows, repeats, fallback, folds)
    divided = divide(data, options)
    for notice in advice(divided, options):
        warnings.warn(notice, DataWarning, stacklevel=2)
    return divided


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
    choices, keys, folds = Scoring(**scoring), metric_keys(metrics), split.folds(stage)
    warm_up()
    return fit_and_summarize(
        model, folds, choices, keys, partial(train, depth=max(DEPTH, choices.k))
    )
