"""Another system's recommendations: user, item, and a rank or a score."""

from dataclasses import replace

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.calendar import day_of
from lmf.errors import InputError, prefixed
from lmf.ingest.cells import is_date
from lmf.ingest.clean.ids import read_ids
from lmf.ingest.clean.numbers import read_numbers
from lmf.ingest.clean.times import read_times
from lmf.ingest.detect.profiles import profile
from lmf.ingest.detect.roles import find_roles
from lmf.ingest.formats.containers import open_table
from lmf.ingest.names import words
from lmf.ingest.options import NO_COLUMN, AmbiguousInput, ReadOptions
from lmf.ingest.source import Source
from lmf.ingest.table import Table, as_text, listed, matches

ORDER_WORDS = {
    "rank": {"rank", "ranking", "position", "pos", "rang", "순위"},
    "score": {"score", "scores", "prediction", "predicted", "pred", "est", "probability", "prob",
              "similarity", "relevance", "rating", "confidence", "weight", "value", "점수"},
}  # fmt: skip


WINDOW_NAMES = (["window"], ["window", "start"], ["fold"], ["cut"])


def read_lists(source: Source | pd.DataFrame) -> pd.DataFrame:
    """Columns user, item, rank (lower is better) or score, and perhaps window; in file order."""
    try:
        return _read(open_table(source, ReadOptions(layout="long")))
    except AmbiguousInput as doubt:
        raise InputError(
            f"In the recommendations: {doubt.question} Save them as one table with the columns "
            "user, item and rank or score, and with plain numbers."
        ) from None
    except InputError as error:
        raise InputError(prefixed("In the recommendations: ", error.message)) from error


def _read(table: Table) -> pd.DataFrame:
    table.require_no_overfull_row()
    window = next((n for n in table.names if table.has_header and words(n) in WINDOW_NAMES), None)
    user, item, orders = _columns(_without(table, window))
    ids = {"user": read_ids(table[user]), "item": read_ids(table[item])}
    filled = (ids["user"].codes >= 0) | (ids["item"].codes >= 0)
    if not filled.all():
        filled |= matches(as_text(table[orders[0][0]]), ".")
    rows = np.flatnonzero(filled)
    if not len(rows):
        raise InputError("The file has no rows.")
    frame = pd.DataFrame()
    for role, found in ids.items():
        codes = found.codes[rows]
        if (codes < 0).any():
            raise InputError(f"The {role} is blank on {table.where(rows[codes.argmin()])}.")
        frame[role] = pd.Series(found.texts.take(codes), dtype="str")

    if window:
        frame["window"] = _window_labels(table, window)[rows]
    candidates: dict[str, NDArray[np.float64]] = {}
    for name, kind in orders:
        values = read_numbers(table, name, None).values[rows]
        if np.isnan(values).any():
            row = int(rows[np.isnan(values).argmax()])
            raise InputError(
                f"The {kind or 'rank or score'} on {table.where(row)} is "
                f"{table.cell(name, row) or 'blank'}, not a number."
            )
        candidates.setdefault(kind or _rank_or_score(frame, values), values)
    kind = min(candidates)
    return frame.assign(**{kind: candidates[kind]})


def _without(table: Table, column: str | None) -> Table:
    rest = [name for name in table.names if name != column]
    return replace(table, names=rest, columns=[table.stored(name) for name in rest])


def _window_labels(table: Table, column: str) -> NDArray[np.object_]:
    """Numbers and words as they are, and dates in any form as ISO dates."""
    found = read_ids(table[column])
    labels = np.array([*found.texts.to_pylist(), ""], object)
    if dated := [place for place, label in enumerate(labels) if is_date(label)]:
        seconds = np.full(len(labels), np.nan)
        seconds[found.codes] = read_times(table, column, None).seconds
        for place in dated:
            labels[place] = labels[place] if np.isnan(seconds[place]) else day_of(seconds[place])
    return labels[found.codes]


def _columns(table: Table) -> tuple[str, str, list[tuple[str, str | None]]]:
    """The user, the item, and the columns that may order a list, each with its kind if named."""
    orders: list[tuple[str, str | None]] = [
        (name, kind)
        for kind, known in ORDER_WORDS.items()
        for name in sorted(table.names, key=lambda name: words(name) != [kind])
        if table.has_header and known & set(words(name))
    ]
    del orders[1:]
    if not table.has_header:
        # Run files for trec_eval pad each line with Q0 and the run's name.
        columns = profile(table)
        names = [
            column.name
            for position, column in enumerate(columns)
            if position == 0 or len(columns) <= 3 or not column.is_constant or column.is_numeric
        ]
        if len(names) >= 3:
            return names[0], names[1], [(name, None) for name in names[2:4]]
    elif len(table.names) >= 3:
        others = _without(table, orders[0][0] if orders else None)
        roles = find_roles(others, ReadOptions(value=NO_COLUMN, event=NO_COLUMN))
        orders = orders or [(c.name, None) for c in roles.unnamed() if c.is_numeric]
        if len(orders) == 1:
            return str(roles.columns["user"]), str(roles.columns["item"]), orders
    has_order = bool(orders) and len(table.names) < 3
    raise InputError(
        f"A column is missing: {'the user or the item' if has_order else 'a rank or a score'}. "
        f"The columns are {listed(table.names)}."
    )


def _rank_or_score(frame: pd.DataFrame, values: NDArray[np.float64]) -> str:
    """Ranks are whole numbers that start at 0 or 1 and seldom tie within a list."""
    lists = pd.Series(values).groupby([frame[name] for name in ("user", "window") if name in frame])
    if (values % 1 != 0).any() or values.min() < 0 or (lists.min() <= 1).mean() <= 0.5:
        return "score"
    if lists.nunique().sum() < 0.75 * len(values):
        return "score"
    steps = lists.diff().dropna()
    if len(steps) and (steps < 0).all():
        raise InputError(
            "The numbers count down within each list, so they may be ranks or scores. "
            "Add a header: user, item, and rank or score."
        )
    return "rank"
