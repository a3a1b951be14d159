"""`lmf fit` and `lmf recommend`."""

from typing import Any

import click

from lmf.api import fitting
from lmf.cli import flags
from lmf.cli.command import data_command
from lmf.cli.output import print_notices, print_result, writable
from lmf.cli.reading import Reader
from lmf.data.default_split import default_placement
from lmf.data.split_options import HOME, PLACEMENTS, VISIT
from lmf.errors import InputError
from lmf.handover import saving
from lmf.handover.exports import write_lists
from lmf.handover.list_maker import require_table
from lmf.handover.recommender import Recommender
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model
from lmf.report.words import counted
from lmf.runtime.files import atomic_write

_REPEATS = {
    "count": "Repeats count: a list may hold items that its {0} already has.",
    "exclude": "Repeats are excluded: a list holds only items that are new to its {0}.",
}


@data_command
@click.argument("file")
@click.option("--out", required=True, metavar="MODEL", help="The model file to write.")
@flags.model_flags
@flags.placement_flag
@flags.repeats_flag
@flags.variety_flag
@flags.rule_flags
@flags.scheduler_flag
def fit(
    file: str,
    out: str,
    model: Model,
    variety: float | None,
    as_json: bool,
    reader: Reader,
    **choices: Any,
) -> None:
    """Train a model on all of FILE, and save it."""
    path = writable(out)
    fitted = fitting.fit(model, reader.read(file), variety=variety or 0, **choices)
    with atomic_write(path) as written:
        saving.write(fitted.maker, written)
    print_notices(saving.file_notices(fitted.maker))
    users, n_items = len(fitted.user_ids), len(fitted.item_ids)
    whom = f"{users:,} users" if users else f"the {PLACEMENTS[fitted.placement]}"
    line = f"Saved {model.label} for {whom} and {n_items:,} items to {out}."
    _print(fitted, {"users": users, "items": n_items}, line, as_json)


@data_command
@click.argument("file", required=False)
@click.option(
    "--from", "saved", metavar="MODEL", help="Use this saved model instead of training on FILE."
)
@click.option(
    "--out",
    required=True,
    metavar="FILE",
    help="The file to write, with the columns user (query for the product page), item, rank and "
    "score. It is CSV, or Parquet if its name ends in .parquet.",
)
@flags.k_flag
@flags.model_flags
@flags.placement_flag
@flags.repeats_flag
@flags.variety_flag
@flags.rule_flags
@flags.scheduler_flag
def recommend(
    file: str | None,
    saved: str | None,
    out: str,
    k: int,
    model: Model,
    variety: float | None,
    as_json: bool,
    reader: Reader,
    **choices: Any,
) -> None:
    """Write the top K items for every user or product page to a file.

    The model is trained on all of FILE, or it is a saved model that you give with --from.
    """
    depth, path = Scoring(k=k).k, writable(out)
    if saved:
        usable = ("saved", "out", "k", "as_json", "config", "variety", "placement")
        if others := flags.typed_flags(*usable, "only_items", "exclude_items"):
            raise InputError(
                f"A saved model is fitted already, so --from cannot be used with "
                f"{'FILE' if file else others[0]}."
            )
        rules = (choices["only_items"], choices["exclude_items"])
        fitted = fitting.adjusted(fitting.load(saved), variety, *rules)
        if (wanted := choices["placement"]) not in (None, fitted.placement):
            raise InputError(
                f"{saved} was fitted for the {PLACEMENTS[fitted.placement]}, and not for the "
                f"{PLACEMENTS[wanted]}. Fit it again with --placement {wanted}."
            )
    elif file:
        data = reader.read(file)
        require_table(choices["placement"] or default_placement(data))
        fitted = fitting.fit(model, data, variety=variety or 0, **choices)
    else:
        raise InputError("Give a FILE to fit a model to, or a saved model with --from.")
    table = fitting.export(fitted, depth, None if saved else choices["scheduler"])
    with atomic_write(path) as written:
        write_lists(table, out, written)
    count, noun = table.iloc[:, 0].nunique(), "users" if fitted.placement == HOME else "products"
    line = f"Wrote {len(table):,} rows for {count:,} {noun} to {out}."
    _print(fitted, {"k": k, noun: count, "rows": len(table)}, line, as_json)


def _print(fitted: Recommender, facts: dict[str, Any], line: str, as_json: bool) -> None:
    maker, lines = fitted.maker, [line]
    if whose := {HOME: "user", VISIT: "visit"}.get(fitted.placement):
        lines.append(_REPEATS[fitted.repeats].format(whose))
    if len(maker.blocked):
        lines.append(f"Item rules keep {counted(len(maker.blocked), 'item')} out of every list.")
    about = {"model": maker.model.name, "params": maker.model.params, "placement": maker.placement}
    print_result(about | {"repeats": fitted.repeats} | facts, lines, as_json)
