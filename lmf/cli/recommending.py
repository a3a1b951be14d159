"""`lmf fit` and `lmf recommend`."""

from functools import partial
from pathlib import Path

import click

from lmf.cli import flags
from lmf.cli.fitting import cluster_for, fit_for_lists
from lmf.cli.help_sections import SectionedCommand
from lmf.cli.inputs import read_sources, rules_for, sources_of, writable
from lmf.cli.output import print_notices, print_result
from lmf.cli.reading import reading_options
from lmf.cluster.ranking import answer_sharded
from lmf.data.fold import Fold
from lmf.errors import InputError
from lmf.handover import saving
from lmf.handover.exports import write_lists
from lmf.handover.list_maker import repeats_advice, whole_fold
from lmf.ingest.item_lists import KnownItems
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model
from lmf.runtime.files import atomic_write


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
    repeats: str | None,
    variety: float | None,
    only_items: str | None,
    exclude_items: str | None,
    scheduler: str | None,
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
) -> None:
    """Train a model on all of FILE, and save it."""
    path, fold = _writable(out, file), _everything(file, options, items, repeats)
    rules = rules_for(fold.data, only_items, exclude_items)
    print_notices(saving.file_notices(model))
    with cluster_for(model, scheduler) as client:
        maker = fit_for_lists(model, fold, client).adjusted(rules, variety)
    with atomic_write(path) as written:
        saving.write(maker, written)
    users, n_items = fold.train.shape
    result = {"model": model.name, "params": model.params, "repeats": maker.repeats}
    line = f"Saved {model.label} for {users:,} users and {n_items:,} items to {out}."
    print_result(result | {"users": users, "items": n_items}, [line], as_json)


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
    repeats: str | None,
    variety: float | None,
    only_items: str | None,
    exclude_items: str | None,
    scheduler: str | None,
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
) -> None:
    """Write the top K items for every user to a file.

    The model is trained on all of FILE, or it is a saved model that you give with --from.
    """
    depth, path = Scoring(k=k).k, _writable(out, file, saved)
    if saved:
        if others := flags.typed_flags(
            "saved", "out", "k", "as_json", "config", "variety", "only_items", "exclude_items"
        ):
            raise InputError(
                f"A saved model is fitted already, so --from cannot be used with "
                f"{'FILE' if file else others[0]}."
            )
        maker = saving.read(Path(saved))
        rules = rules_for(KnownItems(maker.items.index, maker.titles), only_items, exclude_items)
        table = maker.adjusted(rules, variety).exported(depth)
    elif file:
        fold = _everything(file, options, items, repeats)
        rules = rules_for(fold.data, only_items, exclude_items)
        with cluster_for(model, scheduler) as client:
            maker = fit_for_lists(model, fold, client).adjusted(rules, variety)
            sharded = None if client is None else partial(answer_sharded, model, client)
            table = maker.exported(depth, sharded)
    else:
        raise InputError("Give a FILE to fit a model to, or a saved model with --from.")
    with atomic_write(path) as written:
        write_lists(table, out, written)
    users = table["user"].nunique()
    result = {
        "model": maker.model.name,
        "params": maker.model.params,
        "k": k,
        "users": users,
        "rows": len(table),
    }
    print_result(result, [f"Wrote {len(table):,} rows for {users:,} users to {out}."], as_json)


def _writable(out: str, *inputs: str | None) -> Path:
    given = click.get_current_context().params
    return writable(out, *inputs, given["items"], given["only_items"], given["exclude_items"])


def _everything(file: str, options: ReadOptions, items: Source | None, repeats: str | None) -> Fold:
    data = read_sources(sources_of(file, items, None, options.query), options).data
    print_notices(repeats_advice(data, repeats))
    return whole_fold(data, repeats)
