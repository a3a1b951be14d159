"""The data sets that come with the app."""

import os
from dataclasses import dataclass

from lmf.errors import require_choice
from lmf.ingest.formats.database import run_query
from lmf.ingest.source import Source
from lmf.paths import APP_ROOT


@dataclass(frozen=True)
class Sample:
    description: str
    credit: str
    synthetic: bool
    source: Source
    items: Source


def _file(name: str, **columns: str) -> Source:
    return Source(name, APP_ROOT / "sample_data" / name, columns)


_GENERATED = (
    "The data was generated from simulated preferences. It describes no real people or products."
)

SAMPLES = {
    "Movies": Sample(
        "This sample has real film ratings in half stars, with times, titles and genres.",
        "It is MovieLens data from GroupLens (Harper and Konstan 2015). Their terms apply to it, "
        "and this program's licence does not: you must acknowledge them, share it only under the "
        "same terms, and get their permission for commercial use.",
        synthetic=False,
        source=_file("movies.csv.gz"),
        items=_file("movies-items.csv.gz"),
    ),
    "Groceries": Sample(
        "This sample has a year of real supermarket purchases, with baskets, times, repeat "
        "purchases, spend and household size.",
        "It comes from The Complete Journey by 84.51°, under the CC0 licence.",
        synthetic=False,
        source=_file("groceries.csv.gz", value="none", revenue="spend", segment="household_size"),
        items=_file("groceries-items.csv.gz"),
    ),
    "Music": Sample(
        "This sample has synthetic play counts with a heavy-tailed distribution.",
        _GENERATED,
        synthetic=True,
        source=_file("music.csv.gz"),
        items=_file("music-items.csv.gz"),
    ),
    "Shop": Sample(
        "This sample has a year of synthetic view, cart and purchase events.",
        _GENERATED,
        synthetic=True,
        source=_file("shop.csv.gz"),
        items=_file("shop-items.csv.gz"),
    ),
}


def sample_name(file: object) -> str | None:
    """The key in SAMPLES that a FILE such as sample:movies stands for."""
    if not (isinstance(file, str) and file.startswith("sample:")):
        return None
    names = {f"sample:{name.lower()}": name for name in SAMPLES}
    require_choice("A sample", file.lower(), names)
    return names[file.lower()]


def file_and_items(
    file: str | os.PathLike[str], query: str | None = None
) -> tuple[Source, Source | None]:
    """What a FILE names: with a query, a database. Only a sample comes with a file of items."""
    if query is not None:
        return run_query(file, query), None
    if name := sample_name(file):
        return SAMPLES[name].source, SAMPLES[name].items
    return Source.of(file), None
