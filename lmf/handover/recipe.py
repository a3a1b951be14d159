"""A run as a TOML file for --config: how to read and split the data, the model and the scoring."""

from dataclasses import replace
from typing import Any

import tomli_w

from lmf.data.split_options import BACKTEST
from lmf.data.windows import with_calendar
from lmf.errors import InputError
from lmf.handover.reproduce import (
    changed_scoring,
    file_names,
    list_choices,
    setting_text,
    split_flags,
)
from lmf.ingest.options import flag_of
from lmf.metrics.scoring import Scoring
from lmf.study.runs import IMPORTED, Spec
from lmf.study.study import Study

OPENING = """\
# A recipe of LMF Lab. Its keys are the commands' flags.
#   lmf report DATA --config recipe.toml
#   lmf fit DATA --config recipe.toml --out model.lmf
"""


def recipe(study: Study, spec: Spec, scoring: Scoring, goal: str | None = None) -> str:
    files = {role: name for role, name in file_names(study).items() if role != "data"}
    reading = study.dataset.options.to_json()
    weights = reading.pop("event_weights", None)
    has_model = spec.model != IMPORTED
    parts: dict[str, dict[str, Any]] = {
        "Reading": reading | files,
        "Split": _split(study),
        "Scoring": {"k": scoring.k} | changed_scoring(scoring) | ({"goal": goal} if goal else {}),
        "Lists": list_choices(study, spec),
        # Tables go last, since every later key would fall inside them.
        "Model": {"model": spec.model, "set": _settings(spec)} if has_model else {},
        "The weights of events": {"event_weights": weights} if weights else {},
    }
    texts = [
        f"# {title}\n{tomli_w.dumps({flag_of(name)[2:]: v for name, v in values.items()})}"
        for title, values in parts.items()
        if values
    ]
    code = ["--model"] * spec.is_own + ["--query"] * ("query" in reading)
    to_type = f"# Code counts only when you type it, so add {' and '.join(code)} yourself.\n"
    return "\n".join([OPENING + to_type * bool(code), *texts])


def _settings(spec: Spec) -> dict[str, Any] | list[str]:
    """TOML has no null, and for a user's model a missing setting may not mean None."""
    if spec.is_own and None in spec.params.values():
        return [f"{name}={setting_text(value)}" for name, value in spec.params.items()]
    return {name: value for name, value in spec.params.items() if value is not None}


def _split(study: Study) -> dict[str, Any]:
    # `fit` has no split to take the placement and the rule for repeats from.
    chosen = split_flags(study)
    chosen |= {"placement": study.options.placement, "repeats": study.options.repeats_rule}
    if study.method == BACKTEST and _ends_with_the_data(study):
        del chosen["cut"]  # On newer data the windows should be the latest ones again.
    return chosen


def _ends_with_the_data(study: Study) -> bool:
    try:
        return with_calendar(study.data.log, replace(study.options, cut=None)) == study.options
    except InputError:
        return False
