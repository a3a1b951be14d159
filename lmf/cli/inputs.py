"""The files that a command reads and writes."""

import os
from pathlib import Path

import click

from lmf.api.data import read
from lmf.data.interactions import Interactions
from lmf.errors import InputError
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source

# The parameters that name a file to read.
INPUTS = ("file", "saved", "test", "items", "recommendations", "only_items", "exclude_items")


def read_data(
    file: str, options: ReadOptions, items: Source | None, test: str | None = None
) -> Interactions:
    return read(file, items=items, test=test, **options.to_json())


def writable(out: str) -> Path:
    """Check that --out can be written, before the work starts."""
    inputs = map(click.get_current_context().params.get, INPUTS)
    path = Path(out)
    if os.path.isdir(path):  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
        raise InputError(f"--out must name a file, and {out} is a folder.")
    # A pipe is written directly. A file is replaced in its folder, and the dot rules out a file.
    is_stream = os.path.exists(path) and not path.is_file()  # noqa: PTH110
    if not os.access(path if is_stream else f"{Path(os.path.realpath(path)).parent}/.", os.W_OK):
        raise InputError(f"{out} cannot be written: its folder is missing or read-only.")
    if any(given and os.path.realpath(given) == os.path.realpath(path) for given in inputs):
        raise InputError(f"--out would overwrite the input file {out}.")
    return path
