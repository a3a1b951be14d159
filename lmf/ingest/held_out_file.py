"""Reads a separate test file with the same options as its training file."""

from dataclasses import replace
from typing import Any

import pandas as pd

from lmf.ingest.detect.roles import MONEY_AND_SEGMENT
from lmf.ingest.formats.containers import open_table
from lmf.ingest.options import NO_COLUMN, AmbiguousInput, ReadOptions
from lmf.ingest.parsing import ROW_ROLES, Parsed, parse
from lmf.ingest.source import Source
from lmf.ingest.table import Table


def parse_like(test: Source | pd.DataFrame, train: Parsed, options: ReadOptions) -> Parsed:
    """Where the test file is ambiguous, the choice made for the training file is used."""
    options = replace(options, member=options.test_member, skip_rows=None, title=None, genre=None)
    options = replace(options, encoding=options.test_encoding or options.encoding)
    answers = {"layout": train.table.layout} | train.chosen
    while True:
        try:
            opened = open_table(test, options)
            return parse(opened, replace(options, **_roles_like(train, opened, options)))
        except AmbiguousInput as doubt:
            answer: Any = answers.get(doubt.field)
            if doubt.field == "member" or answer is None or getattr(options, doubt.field):
                raise
            options = replace(options, **{doubt.field: answer})


def _roles_like(train: Parsed, test: Table, options: ReadOptions) -> dict[str, Any]:
    """The training file's roles, as far as the test file has the same columns."""
    if not test.layout == train.table.layout == "long":
        return dict.fromkeys(MONEY_AND_SEGMENT, NO_COLUMN)
    names = train.table.names
    if test.has_header and train.table.has_header:
        twins = {name: name for name in names if name in test.names}
    else:
        twins = dict(zip(names, test.names, strict=True)) if len(names) == len(test.names) else {}
    if test.has_header and not train.table.has_header:
        twins = {}
    roles: dict[str, Any] = {}
    for role in ROW_ROLES:
        name = train.columns[role]
        # A test file may judge pairs by a value even where training has none.
        unused = name is None and (role != "value" or options.value == NO_COLUMN)
        roles[role] = NO_COLUMN if unused else twins.get(str(name))
    money = {role: twins.get(str(train.columns[role]), NO_COLUMN) for role in ("price", "revenue")}
    return roles | money | {"segment": NO_COLUMN}
