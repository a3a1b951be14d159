"""The command, and the lines of Python, that repeat a run."""

import json
import shlex
from dataclasses import asdict
from typing import Any

from lmf.ingest.options import flag_of
from lmf.ingest.source import as_argument
from lmf.metrics.scoring import Scoring
from lmf.study.runs import IMPORTED, Spec
from lmf.study.study import Study

NAMED_SETTINGS = ("alpha", "regularization", "factors", "epochs", "confidence", "solver", "seed")
ALLOWED_FILE, BLOCKED_FILE = "allowed-items.csv", "blocked-items.csv"
STAGE_FLAGS = {"test": [], "validation": ["--validation"], "sample": ["--validation-sample"]}


def data_arguments(study: Study) -> list[str]:
    """FILE, and the flags that read and split it as this study did."""
    files = file_names(study)
    words = [files.pop("data"), *study.dataset.options.flags()]
    for role, name in files.items():
        words += [f"--{role}", name]
    for name, value in (split_flags(study) | rule_files(study)).items():
        words += [flag_of(name), str(value)]
    return words


def split_flags(study: Study) -> dict[str, Any]:
    """By name, with the method and any rule for repeats, whose defaults depend on the data."""
    keywords = study.options.keywords()
    renamed = {"split_seed" if name == "seed" else name: v for name, v in keywords.items()}
    return {"split": study.method, **renamed}


def rule_files(study: Study) -> dict[str, str]:
    """By keyword, the names under which the page offers the item rules."""
    files = {} if study.rules.only is None else {"only_items": ALLOWED_FILE}
    return files | ({"exclude_items": BLOCKED_FILE} if study.rules.exclude else {})


def list_choices(study: Study, spec: Spec) -> dict[str, Any]:
    return rule_files(study) | ({"variety": spec.variety} if spec.variety else {})


def scoring_arguments(scoring: Scoring) -> list[str]:
    words = []
    for name, value in changed_scoring(scoring).items():
        flag = "-k" if name == "k" else flag_of(name)
        words += [flag] if value is True else [flag, str(value)]
    return words


def model_arguments(spec: Spec) -> list[str]:
    words = ["--model", spec.model]
    for name, value in (spec.params if spec.is_own else spec.shown_params).items():
        if spec.is_own:  # Its settings may share a name with ours, and mean something else.
            words += ["--set", f"{name}={setting_text(value)}"]
        else:
            named = name in NAMED_SETTINGS
            words += [f"--{name}", str(value)] if named else ["--set", f"{name}={value}"]
    return words


def setting_text(value: object) -> str:
    """What `setting_value` reads back."""
    is_bare = isinstance(value, str) and setting_value(value) == value
    return str(value) if is_bare else json.dumps(value)


def setting_value(text: str) -> Any:
    """A number, true, false, null or quoted text as in JSON. Anything else is text."""
    try:
        value = json.loads(text)
    except ValueError:
        return text
    return text if isinstance(value, list | dict) else value


def command(study: Study, spec: Spec, stage: str, scoring: Scoring) -> str:
    if spec.model == IMPORTED:
        words = ["lmf", "score", *data_arguments(study), "--recommendations", "lists.csv"]
        first, last = spec.params.get("made_on", ("", None))
        words += ["--lists-date", first] * (first == last) + ["--trust-lists"] * study.is_trusted(
            spec
        )
    else:
        words = ["lmf", "evaluate", *data_arguments(study), *model_arguments(spec)]
    words += ["--variety", f"{spec.variety:g}"] if spec.variety else []
    return shlex.join([*words, *STAGE_FLAGS[stage], *scoring_arguments(scoring)])


def python(study: Study, spec: Spec, stage: str, scoring: Scoring) -> str:
    files = file_names(study)
    reading = [repr(files.pop("data")), *_keywords(files | study.dataset.options.to_json())]
    splitting = [repr(study.method), *_keywords(study.options.keywords() | rule_files(study))]
    evaluating = _keywords(
        {"stage": stage}
        | ({"variety": spec.variety} if spec.variety else {})
        | changed_scoring(scoring)
    )
    module, _, kind = spec.model.partition(":")
    settings = _keywords(spec.params)
    if spec.is_own:
        imports = [] if module == "__main__" else [f"from {module} import {kind.split('.')[0]}"]
        model = f"{kind}(**{spec.params!r})"
    else:
        imports, model = [], f"lmf.make_model({', '.join([repr(spec.model), *settings])})"
    return "\n".join(
        [
            "import lmf",
            *imports,
            "",
            f"data = lmf.read({', '.join(reading)})",
            f"parts = lmf.split(data, {', '.join(splitting)})",
            f"model = {model}",
            f"figures = lmf.evaluate(model, parts, {', '.join(evaluating)})",
            'for metric, value in figures["metrics"].items():',
            "    print(metric, value)",
        ]
    )


def file_names(study: Study) -> dict[str, str]:
    names = {role: _as_path(as_argument(name)) for role, (name, _) in study.dataset.files.items()}
    if sample := study.dataset.sample:
        names["data"] = f"sample:{sample.lower()}"
        names.pop("items", None)
    return names


def _as_path(name: str) -> str:
    """A command would take -march.csv for a flag, and sample:a.csv for a sample."""
    return f"./{name}" if name.lower().startswith(("-", "sample:")) else name


def changed_scoring(scoring: Scoring) -> dict[str, object]:
    usual = asdict(Scoring())
    return {name: value for name, value in asdict(scoring).items() if value != usual[name]}


def _keywords(values: dict[str, object]) -> list[str]:
    return [f"{name}={value!r}" for name, value in values.items()]
