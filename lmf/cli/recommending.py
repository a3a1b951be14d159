"""`lmf fit` and `lmf recommend`."""

from typing import Any

import click

from lmf.api import fitting
from lmf.cli import flags
from lmf.cli.help_sections import SectionedCommand
from lmf.cli.inputs import read_data, writable
from lmf.cli.output import print_result
from lmf.cli.reading import reading_options
from lmf.errors import InputError
from lmf.handover.exports import write_lists
from lmf.handover.recommender import Recommender
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model
from lmf.report.words import counted
from lmf.runtime.files import atomic_write

_REPEATS = {
    "count": "Repeats count: a list may hold items that its user already has.",
    "exclude": "Repeats are excluded: a list holds only items that are new to its user.",
}


@click.command(cls=SectionedCommand)
@click.argument("file")
@click.option("--out", required=True, metavar="MODEL", help="The model file to write.")
@flags.model_flags
@flags.repeats_flag
@flags.variety_flag
@flags.rule_flags
@flags.scheduler_flag
@flags.json_flag
@reading_options
def fit(
    file: str,
    out: str,
    model: Model,
    variety: float | None,
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
    **choices: Any,
) -> None:
    """Train a model on all of FILE, and save it."""
    path = writable(out)
    fitted = fitting.fit(model, read_data(file, options, items), variety=variety or 0, **choices)
    fitted.save(path)
    users, n_items = len(fitted.user_ids), len(fitted.item_ids)
    line = f"Saved {model.label} for {users:,} users and {n_items:,} items to {out}."
    _print(fitted, {"users": users, "items": n_items}, line, as_json)


@click.command(cls=SectionedCommand)
@click.argument("file", required=False)
@click.option(
    "--from", "saved", metavar="MODEL", help="Use this saved model instead of training on FILE."
)
@click.option(
    "--out",
    required=True,
    metavar="FILE",
    help="The file to write, with the columns user, item, rank and score. It is CSV, or Parquet if "
    "its name ends in .parquet.",
)
@flags.k_flag
@flags.model_flags
@flags.repeats_flag
@flags.variety_flag
@flags.rule_flags
@flags.scheduler_flag
@flags.json_flag
@reading_options
def recommend(
    file: str | None,
    saved: str | None,
    out: str,
    k: int,
    model: Model,
    variety: float | None,
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
    **choices: Any,
) -> None:
    """Write the top K items for every user to a file.

    The model is trained on all of FILE, or it is a saved model that you give with --from.
    """
    depth, path = Scoring(k=k).k, writable(out)
    if saved:
        if others := flags.typed_flags(
            "saved", "out", "k", "as_json", "config", "variety", "only_items", "exclude_items"
        ):
            raise InputError(
                f"A saved model is fitted already, so --from cannot be used with "
                f"{'FILE' if file else others[0]}."
            )
        rules = (choices["only_items"], choices["exclude_items"])
        fitted = fitting.adjusted(fitting.load(saved), variety, *rules)
    elif file:
        fitted = fitting.fit(
            model, read_data(file, options, items), variety=variety or 0, **choices
        )
    else:
        raise InputError("Give a FILE to fit a model to, or a saved model with --from.")
    table = fitting.export(fitted, depth, None if saved else choices["scheduler"])
    with atomic_write(path) as written:
        write_lists(table, out, written)
    users = table["user"].nunique()
    line = f"Wrote {len(table):,} rows for {users:,} users to {out}."
    _print(fitted, {"k": k, "users": users, "rows": len(table)}, line, as_json)


def _print(fitted: Recommender, facts: dict[str, Any], line: str, as_json: bool) -> None:
    maker, lines = fitted.maker, [line, _REPEATS[fitted.repeats]]
    if len(maker.blocked):
        lines.append(f"Item rules keep {counted(len(maker.blocked), 'item')} out of every list.")
    about = {"model": maker.model.name, "params": maker.model.params}
    print_result(about | {"repeats": fitted.repeats} | facts, lines, as_json)
