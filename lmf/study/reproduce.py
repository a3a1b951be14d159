"""The command, and the lines of Python, that repeat a run."""

import shlex
from dataclasses import asdict

from lmf.ingest.options import flag_of
from lmf.metrics.scoring import Scoring
from lmf.study.runs import IMPORTED, Spec
from lmf.study.study import Study

NAMED_SETTINGS = ("alpha", "regularization", "factors", "epochs", "confidence", "solver", "seed")


def data_arguments(study: Study) -> list[str]:
    """FILE, and the flags that read and split it as this study did."""
    files = _file_names(study)
    words = [files.pop("data"), *study.dataset.options.flags()]
    for role, name in files.items():
        words += [f"--{role}", name]
    words += ["--split", study.method] if study.method != "holdout" else []
    words += ["--split-seed", str(study.seed)] if study.seed else []
    for name, value in study.options.keywords().items():
        words += [flag_of(name), str(value)]
    return words


def scoring_arguments(scoring: Scoring) -> list[str]:
    words = []
    for name, value in _changed(scoring).items():
        flag = "-k" if name == "k" else flag_of(name)
        words += [flag] if value is True else [flag, str(value)]
    return words


def command(study: Study, spec: Spec, stage: str, scoring: Scoring) -> str:
    if spec.model == IMPORTED:
        parts = [*data_arguments(study), "--recommendations", "lists.csv"]
        parts += ["--validation"] if stage != "test" else []
        return shlex.join(["lmf", "score", *parts, *scoring_arguments(scoring)])
    words = ["lmf", "evaluate", *data_arguments(study)]
    words += ["--model", spec.model]
    for name, value in spec.params.items():
        if value is not None:
            named = name in NAMED_SETTINGS
            words += [f"--{name}", str(value)] if named else ["--set", f"{name}={value}"]
    words += ["--validation"] if stage != "test" else []
    return shlex.join([*words, *scoring_arguments(scoring)])


def python(study: Study, spec: Spec, stage: str, scoring: Scoring) -> str:
    files = _file_names(study)
    reading = [repr(files.pop("data")), *_keywords(files | study.dataset.options.to_json())]
    model = f"lmf.make_model({spec.model!r}, {spec.params!r})"
    splitting = _keywords({"seed": study.seed} | study.options.keywords())
    judging = _keywords({"stage": "test" if stage == "test" else "validation"} | _changed(scoring))
    return "\n".join(
        [
            "import lmf\n",
            f"data = lmf.read({', '.join(reading)})",
            f"parts = lmf.split(data, {study.method!r}, {', '.join(splitting)})",
            f"model = {model}",
            f"figures = lmf.evaluate(model, parts, {', '.join(judging)})",
        ]
    )


def _file_names(study: Study) -> dict[str, str]:
    names = {role: name for role, (name, _) in study.dataset.files.items()}
    if sample := study.dataset.sample:
        names["data"] = f"sample:{sample.lower()}"
        names.pop("items", None)
    return names


def _changed(scoring: Scoring) -> dict[str, object]:
    usual = asdict(Scoring())
    return {name: value for name, value in asdict(scoring).items() if value != usual[name]}


def _keywords(values: dict[str, object]) -> list[str]:
    return [f"{name}={value!r}" for name, value in values.items()]
