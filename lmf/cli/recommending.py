"""`lmf recommend`."""

import click

from lmf.cli import flags
from lmf.cli.fitting import fit_and_rank
from lmf.cli.inputs import read_sources, sources_of, writable
from lmf.cli.output import print_result
from lmf.cli.reading import reading_options
from lmf.data.fold import Fold
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.models.base import Model
from lmf.ranking.export import recommendations
from lmf.store.files import atomic_write


@click.command()
@click.argument("file")
@click.option(
    "--out", required=True, metavar="FILE", help="The CSV to write: user,item,rank,score."
)
@flags.k_flag
@flags.model_flags
@flags.scheduler_flag
@flags.json_flag
@reading_options
def recommend(
    file: str,
    out: str,
    k: int,
    model: Model,
    scheduler: str | None,
    as_json: bool,
    options: ReadOptions,
    items: Source | None,
) -> None:
    """Fit a model to all of FILE, and write everyone's top K."""
    depth, path = Scoring(k=k).k, writable(out, file)
    fold = Fold.whole(read_sources(sources_of(file, items, None), options).data)
    table = recommendations(fit_and_rank(model, fold, depth, scheduler).rankings, depth)
    with atomic_write(path) as written:
        table.to_csv(written, index=False)
    users = table["user"].nunique()
    result = {
        "model": model.name,
        "params": model.params,
        "k": k,
        "users": users,
        "rows": len(table),
    }
    print_result(result, [f"Wrote {len(table):,} rows for {users:,} users to {out}."], as_json)
