"""Flags that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from lmf.cli.config import from_recipe, is_typed
from lmf.data.split_options import FALLBACKS, METHODS, REPEATS, SplitOptions
from lmf.errors import InputError
from lmf.metrics.scoring import GAINS, NOVELTY_SCALES, SIMILARITIES, Scoring
from lmf.models.confidence import CONFIDENCES
from lmf.models.importing import named_model
from lmf.models.logistic.solvers import SOLVERS
from lmf.models.registry import MODELS
from lmf.ranking.variety import require_variety
from lmf.study.evaluation import metric_keys
from lmf.study.reproduce import NAMED_SETTINGS, setting_value

Command = Callable[..., Any]


def _all_of(*flags: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(
        lambda inner, flag: flag(inner), reversed(flags), command
    )


json_flag = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")
k_flag = click.option("-k", type=int, default=10, show_default=True, help="The length of a list.")
seed_flag = click.option("--seed", type=int, default=0, show_default=True, help="The model's seed.")
model_flag = click.option(
    "--model",
    default="lmf",
    show_default=True,
    metavar="NAME",
    help=f"{', '.join(MODELS)}, or your own as package.module:Class.",
)
workspace_flag = click.option("--workspace", metavar="DIR", help="Where finished runs are kept.")
scheduler_flag = click.option("--scheduler", metavar="ADDRESS", help="A Dask scheduler to work on.")
metrics_flag = click.option(
    "--metrics",
    "keys",
    metavar="A,B",
    callback=lambda _, __, given: metric_keys(
        None if given is None else [key.strip() for key in given.split(",")]
    ),
    help="Only these metrics, such as ndcg,recall.",
)
validation_flag = click.option(
    "--validation", is_flag=True, help="Give validation figures, and leave test unseen."
)
paper_only_flag = click.option(
    "--paper-only", is_flag=True, help="Keep LMF's search to the settings of its paper."
)
variety_flag = click.option(
    "--variety",
    type=float,
    metavar="X",
    callback=lambda _, __, given: None if given is None else require_variety(given),
    help="From 0 to 1: re-rank each top 100, so that its first items are less alike.",
)
rule_flags = _all_of(
    click.option("--only-items", metavar="FILE", help="List no items but these: ids or titles."),
    click.option("--exclude-items", metavar="FILE", help="Never list these items."),
)
repeats_flag = click.option(
    "--repeats",
    type=click.Choice(REPEATS),
    help="Whether items that a user already had are listed and counted. Default: exclude.",
)


def split_flags(command: Command) -> Command:
    """The command receives `test`, and the rest as `splitting`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, method: str, split_seed: int, **given: Any) -> Any:
        names = ("cut", "horizon", "windows", "repeats", "fallback", "folds")
        splitting = SplitOptions(method, split_seed, **{name: given.pop(name) for name in names})
        return command(*arguments, splitting=splitting, **given)

    return _all_of(
        click.option(
            "--test", metavar="FILE", help="A separate test file. All of FILE is trained on."
        ),
        click.option(
            "--split",
            "method",
            type=click.Choice(list(METHODS)),
            default="holdout",
            show_default=True,
        ),
        click.option(
            "--split-seed", type=int, default=0, show_default=True, help="The split's seed."
        ),
        click.option("--cut", metavar="DATE", help="The first day of a backtest's first window."),
        click.option("--horizon", type=int, metavar="DAYS", help="The length of a window (30)."),
        click.option("--windows", type=int, metavar="N", help="The number of test windows (3)."),
        repeats_flag,
        click.option(
            "--fallback",
            type=click.Choice(FALLBACKS),
            help="The list for new users. Default: recent in a backtest, and otherwise none.",
        ),
        click.option(
            "--folds",
            type=int,
            default=1,
            metavar="N",
            help="Repeat holdout or leave-one-out on N disjoint test parts.",
        ),
    )(gathered)


def scoring_flags(command: Command) -> Command:
    """The command receives them as `scoring`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, **given: Any) -> Any:
        scoring = Scoring(**{field.name: given.pop(field.name) for field in fields(Scoring)})
        return command(*arguments, scoring=scoring, **given)

    def choice(flag: str, choices: tuple[str, ...], text: str) -> Callable[[Command], Command]:
        return click.option(flag, type=click.Choice(choices), default=choices[0], help=text)

    return _all_of(
        k_flag,
        click.option(
            "--threshold", type=float, default=3.0, help="The lowest rating that cHR counts (3)."
        ),
        click.option("--low-rated-as-misses", is_flag=True, help="Keep them in cHR's denominator."),
        click.option("--min-score", type=float, help="User coverage counts only items above this."),
        choice("--gain", GAINS, "What a hit is worth to DCG."),
        choice("--similarity", SIMILARITIES, "The space for diversity and serendipity."),
        choice("--novelty", NOVELTY_SCALES, "Novelty as −log2 of popularity, or as its rank."),
    )(gathered)


def model_flags(command: Command) -> Command:
    """The command receives an unfitted `model`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, model: str, others: tuple[str, ...], **given: Any) -> Any:
        named = {name: given.pop(name) for name in NAMED_SETTINGS}
        params = {name: value for name, value in named.items() if value is not None}
        typed = dict(map(_setting, others)) if is_typed("others") else {}
        settings = dict(map(_setting, from_recipe("others")))
        settings |= {
            name: v for name, v in params.items() if name not in settings or is_typed(name)
        }
        return command(*arguments, model=named_model(model, settings | typed), **given)

    return _all_of(
        model_flag,
        click.option(
            "--alpha", type=float, help="The weight of an interaction. Default: from the data."
        ),
        click.option("--regularization", type=float, help="Lambda. Default: from the data."),
        click.option("--factors", type=int),
        click.option("--epochs", type=int),
        click.option("--confidence", type=click.Choice(CONFIDENCES)),
        click.option("--solver", type=click.Choice(list(SOLVERS))),
        click.option("--seed", type=int, help="The model's seed. Default: 0."),
        click.option(
            "--set",
            "others",
            multiple=True,
            metavar="NAME=VALUE",
            help="Any other setting of the model.",
        ),
    )(gathered)


def _setting(given: str) -> tuple[str, Any]:
    name, equals, value = given.partition("=")
    if not equals:
        raise InputError(f"--set takes a name and a value, such as neighbours=50, not {given}.")
    return name, setting_value(value)


def typed_flags(*besides: str) -> list[str]:
    """Those on the command line itself, apart from the parameters with these names."""
    options = click.get_current_context().command.params
    return [one.opts[0] for one in options if is_typed(str(one.name)) and one.name not in besides]
