"""Slow work that the views wait for: a run's fitted model, and its map."""

from collections.abc import Hashable

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.split import Stage
from lmf.explain import one_item
from lmf.models.base import Model
from lmf.runtime.cache import Cache
from lmf.ui import jobs
from lmf.ui.inspect.controls import Choices

_MAPS: Cache[tuple[Hashable, str, Stage, int], pd.DataFrame] = Cache(
    4, lambda layout: int(layout.memory_usage().sum())
)


def fitted_model(choices: Choices) -> Model | None:
    """None if the fit was stopped. Models are not stored, so after a restart it runs again."""
    study, spec, stage = choices.comparison.study, choices.run.spec, choices.comparison.stage

    def fit(_: object) -> None:
        # The model is not returned, because the job would keep it after the cache has dropped it.
        study.model(spec, stage, choices.window)

    if study.model_in_memory(spec, stage, choices.window) is None:
        jobs.wait_for(f"model {spec.id} {stage} {choices.window}", "Fitting", fit)
    return study.model_in_memory(spec, stage, choices.window)


def map_layout(choices: Choices, unit: NDArray[np.float64]) -> pd.DataFrame | None:
    study, spec, stage = choices.comparison.study, choices.run.spec, choices.comparison.stage
    name = (study.store.key, spec.id, stage, choices.window)

    def lay_out(_: object) -> None:
        _MAPS.put(name, one_item.lay_out(choices.comparison.fold, unit))

    if _MAPS.get(name) is None:
        jobs.wait_for(f"map {spec.id} {stage} {choices.window}", "Drawing the map", lay_out)
    return _MAPS.get(name)
