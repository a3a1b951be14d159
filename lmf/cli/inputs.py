"""From a command's FILE to data, or to a study in a workspace."""

import os
from pathlib import Path

from lmf.cli.output import print_notices
from lmf.data.interactions import Interactions
from lmf.data.item_rules import NO_RULES, ItemRules
from lmf.data.notices import advice, split_notices
from lmf.data.split import Split, Stage, divide
from lmf.data.split_options import SplitOptions
from lmf.errors import InputError
from lmf.ingest.item_lists import KnownItems, read_rules
from lmf.ingest.options import ReadOptions
from lmf.ingest.reading import Reading, read_source
from lmf.ingest.samples import file_and_items, sample_name
from lmf.ingest.source import Source
from lmf.workspace.stored_study import StoredStudy
from lmf.workspace.workspace import Workspace, default_root


def sources_of(
    file: str, items: Source | None, test: str | None, query: str | None = None
) -> dict[str, Source | None]:
    held_out = None if test is None else Source.of(test)
    source, own_items = file_and_items(file, query)
    return {"data": source, "items": items or own_items, "test": held_out}


def read_sources(sources: dict[str, Source | None], options: ReadOptions) -> Reading:
    assert sources["data"]
    reading = read_source(sources["data"], options, items=sources["items"], test=sources["test"])
    print_notices(reading.summary["notices"])
    return reading


def split_with_notices(data: Interactions, options: SplitOptions, *needed: Stage) -> Split:
    """Split the data and print the notices. Raises InputError if a needed stage is empty."""
    divided = divide(data, options)
    for stage in needed:
        divided.folds(stage)
    print_notices([*split_notices(divided), *advice(divided, options)])
    return divided


def rules_for(data: Interactions | KnownItems, only: str | None, exclude: str | None) -> ItemRules:
    if not (only or exclude):
        return NO_RULES
    known = data if isinstance(data, KnownItems) else KnownItems.of(data)
    rules, notices = read_rules(known, only, exclude)
    print_notices([*notices, f"Item rules apply to every list: {rules.words}."])
    return rules


def open_study(
    file: str,
    options: ReadOptions,
    items: Source | None,
    test: str | None,
    splitting: SplitOptions,
    workspace: str | None,
    only_items: str | None = None,
    exclude_items: str | None = None,
) -> StoredStudy:
    """Read FILE into the workspace that the dashboard uses too."""
    place = Workspace(Path(workspace) if workspace else default_root())
    print_notices(place.take_notices())
    sources = sources_of(file, items, test, options.query)
    reading = read_sources(sources, options)
    divided = split_with_notices(reading.data, splitting, "test", "validation")
    divided = divided.with_rules(rules_for(reading.data, only_items, exclude_items))
    sample = sample_name(file)
    dataset = place.datasets.add(
        sample or reading.summary["name"], reading, options, sources, sample
    )
    study = StoredStudy.of(place, dataset.id, divided)
    study.folds("validation")  # Reads the stored split, and repairs it if need be.
    print_notices(place.take_notices())
    return study


def writable(out: str, *inputs: str | None) -> Path:
    """Check that --out can be written, before the work starts."""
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
