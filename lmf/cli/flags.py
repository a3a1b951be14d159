"""Flags that several commands share."""

import functools
from collections.abc import Callable
from dataclasses import fields
from typing import Any

import click

from lmf.cli.config import from_recipe, is_typed
from lmf.data.split_options import FALLBACKS, METHODS, PLACEMENTS, REPEATS
from lmf.errors import InputError
from lmf.handover.reproduce import NAMED_SETTINGS, setting_value
from lmf.metrics.scoring import GAINS, NOVELTY_SCALES, SIMILARITIES, Scoring
from lmf.models.confidence import CONFIDENCES
from lmf.models.importing import named_model
from lmf.models.logistic.solvers import SOLVERS
from lmf.models.registry import MODELS
from lmf.ranking.variety import require_variety
from lmf.study.evaluation import metric_keys

Command = Callable[..., Any]


def all_of(*flags: Callable[[Command], Command]) -> Callable[[Command], Command]:
    return lambda command: functools.reduce(
        lambda inner, flag: flag(inner), reversed(flags), command
    )


k_flag = click.option(
    "-k", type=int, default=10, show_default=True, help="The length of each user's list."
)
seed_flag = click.option(
    "--seed", type=int, default=0, show_default=True, help="The random seed of the model."
)
model_flag = click.option(
    "--model",
    default="lmf",
    show_default=True,
    metavar="NAME",
    help=f"One of {', '.join(MODELS)}, or your own model as package.module:Class.",
)
workspace_flag = click.option(
    "--workspace", metavar="DIR", help="The folder that stores finished runs."
)
scheduler_flag = click.option(
    "--scheduler", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler."
)
metrics_flag = click.option(
    "--metrics",
    "keys",
    metavar="A,B",
    callback=lambda _, __, given: metric_keys(
        None if given is None else [key.strip() for key in given.split(",")]
    ),
    help="Compute only these metrics, such as ndcg,recall.",
)
validation_flag = click.option(
    "--validation", is_flag=True, help="Evaluate on the validation set instead of the test set."
)
paper_only_flag = click.option(
    "--paper-only",
    is_flag=True,
    help="Tune only the hyperparameters in the LMF paper: alpha, lambda, factors and confidence.",
)
variety_flag = click.option(
    "--variety",
    type=float,
    metavar="X",
    callback=lambda _, __, given: None if given is None else require_variety(given),
    help="Re-rank each user's top 100, so that the first items are less similar to each other. X "
    "is from 0 (off) to 1.",
)
rule_flags = all_of(
    click.option(
        "--only-items",
        metavar="FILE",
        help="Recommend only the items in this file of ids or titles.",
    ),
    click.option(
        "--exclude-items",
        metavar="FILE",
        help="Never recommend the items in this file of ids or titles.",
    ),
)
lists_flags = all_of(
    click.option(
        "--lists-date",
        metavar="DATE",
        help="The day on which the lists were made, from earlier rows. A backtest needs it, unless "
        "the lists have a window or date column.",
    ),
    click.option(
        "--trust-lists",
        is_flag=True,
        help="Confirm that the lists were made without the test rows, although their hits suggest "
        "otherwise.",
    ),
)
repeats_flag = click.option(
    "--repeats",
    type=click.Choice(REPEATS),
    help="With count, items that a user already has can be recommended, and count as hits. "
    "Default: count if over a tenth of what users choose are repeats.",
)
placement_flag = click.option(
    "--placement",
    type=click.Choice(list(PLACEMENTS)),
    help="Where the list is shown. It is made from a user's history (home), one item (product), "
    "several items (cart) or the clicks so far (visit). Default: home, or visit if almost no "
    "user returns.",
)


def split_flags(command: Command) -> Command:
    """The command receives `test`, and as `splitting` the keywords of `lmf.split`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, split_seed: int | None, **given: Any) -> Any:
        names = ("method", "cut", "horizon", "windows", "repeats", "fallback", "folds", "placement")
        splitting = {name: given.pop(name) for name in (*names, "only_items", "exclude_items")}
        return command(*arguments, splitting=splitting | {"seed": split_seed}, **given)

    return all_of(
        click.option(
            "--test",
            metavar="FILE",
            help="Use this file as the test set, and train on all of the main FILE.",
        ),
        placement_flag,
        click.option(
            "--split",
            "method",
            type=click.Choice(list(METHODS)),
            help="How to divide the data into train, validation and test. Default: backtest if "
            "enough users return, and otherwise holdout.",
        ),
        click.option("--split-seed", type=int, help="The seed of a random split. Default: 0."),
        click.option(
            "--cut", metavar="DATE", help="The first day of a backtest's first test window."
        ),
        click.option(
            "--horizon",
            type=int,
            metavar="DAYS",
            help="The length of a backtest window. Default: 30, or less if the data covers a short "
            "time.",
        ),
        click.option(
            "--windows",
            type=int,
            metavar="N",
            help="The number of test windows in a backtest. Default: 3.",
        ),
        repeats_flag,
        click.option(
            "--fallback",
            type=click.Choice(FALLBACKS),
            help="Whether users with no history (cold start) get the recent bestsellers or no "
            "list. Default: recent in a backtest, and otherwise none.",
        ),
        click.option(
            "--folds",
            type=int,
            default=1,
            metavar="N",
            help="Cross-validate: repeat holdout or leave-one-out on N test sets that do not "
            "overlap.",
        ),
        rule_flags,
    )(gathered)


def scoring_flags(command: Command) -> Command:
    """The command receives them as `scoring`."""

    @functools.wraps(command)
    def gathered(*arguments: Any, **given: Any) -> Any:
        scoring = Scoring(**{field.name: given.pop(field.name) for field in fields(Scoring)})
        return command(*arguments, scoring=scoring, **given)

    def choice(flag: str, choices: tuple[str, ...], text: str) -> Callable[[Command], Command]:
        return click.option(
            flag, type=click.Choice(choices), default=choices[0], show_default=True, help=text
        )

    return all_of(
        k_flag,
        click.option(
            "--threshold",
            type=float,
            default=3.0,
            show_default=True,
            help="The lowest rating that counts for cumulative hit rate (cHR).",
        ),
        click.option(
            "--low-rated-as-misses",
            is_flag=True,
            help="In cHR, count items rated below --threshold as misses, instead of ignoring them.",
        ),
        click.option(
            "--min-score",
            type=float,
            help="For user coverage, count only items whose score is above this value.",
        ),
        choice("--gain", GAINS, "The gain of a hit in DCG: 1, its rating, or 2^rating − 1."),
        choice(
            "--similarity",
            SIMILARITIES,
            "How diversity and serendipity measure the similarity of two items.",
        ),
        choice(
            "--novelty",
            NOVELTY_SCALES,
            "Measure novelty as −log2 of popularity, or as the rank by popularity.",
        ),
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

    return all_of(
        model_flag,
        click.option(
            "--alpha",
            type=float,
            help="The weight of an observed interaction, relative to an empty cell. Default: "
            "chosen from the data.",
        ),
        click.option(
            "--regularization",
            type=float,
            help="The strength of L2 regularization (lambda). Default: chosen from the data.",
        ),
        click.option(
            "--factors", type=int, help="The number of latent factors. LMF's default: 32."
        ),
        click.option("--epochs", type=int, help="The number of training passes over the data."),
        click.option(
            "--confidence",
            type=click.Choice(CONFIDENCES),
            help="How a value r becomes a weight: alpha × r, alpha × log(1 + r), or alpha. "
            "Default: chosen from the data.",
        ),
        click.option(
            "--solver",
            type=click.Choice(list(SOLVERS)),
            help="LMF's optimizer. The paper uses adagrad. Default: newton.",
        ),
        click.option("--seed", type=int, help="The random seed of the model. Default: 0."),
        click.option(
            "--set",
            "others",
            multiple=True,
            metavar="NAME=VALUE",
            help="Set any other hyperparameter, such as neighbours=50. You can repeat this option.",
        ),
    )(gathered)


def _setting(given: str) -> tuple[str, Any]:
    name, equals, value = given.partition("=")
    if not equals:
        raise InputError(f"--set takes a name and a value, such as neighbours=50, not {given}.")
    return name, setting_value(value)


def typed_flags(*besides: str) -> list[str]:
    """The flags that were typed on the command line, except the parameters in `besides`."""
    options = click.get_current_context().command.params
    return [one.opts[0] for one in options if is_typed(str(one.name)) and one.name not in besides]
