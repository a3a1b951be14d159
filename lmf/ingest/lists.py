"""Another system's recommendations: a user or a query item, an item, and a rank or a score."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from lmf.data.calendar import DAY, day_of
from lmf.data.events import pair_keys
from lmf.errors import InputError
from lmf.ingest.clean.cells import is_date
from lmf.ingest.clean.ids import read_ids
from lmf.ingest.clean.numbers import read_numbers
from lmf.ingest.clean.times import read_times
from lmf.ingest.detect.profiles import profile
from lmf.ingest.detect.roles import find_roles
from lmf.ingest.formats.containers import open_table
from lmf.ingest.formats.list_shapes import PLACE, one_row_an_item
from lmf.ingest.names import WEAK_DOUBT, meaning, words
from lmf.ingest.notices import worded
from lmf.ingest.options import NO_COLUMN, AmbiguousInput, ReadOptions, naming
from lmf.ingest.source import Readable
from lmf.ingest.table import Table, as_text, listed, matches, shorten

# The first kind that a table has decides the order.
ORDER_WORDS = {
    "rank": {"rank", "ranking", "position", "pos", "rang", "순위"},
    "score": {"score", "scores", "prediction", "predicted", "pred", "est", "probability", "prob",
              "similarity", "relevance", "rating", "confidence", "weight", "value", "점수"},
    "distance": {"distance", "distances", "dist", "dissimilarity", "loss", "거리"},
}  # fmt: skip
SYSTEM_WORDS = {"algorithm", "algo", "model", "system", "method", "recommender", "variant", "run"}
# In a table for product pages, these mark the listed item, and the item whose page it is.
LISTED_WORDS = {"recommended", "recommendation", "rec", "related", "similar", "suggested",
                "neighbor", "neighbour", "consequent", "target", "to"}  # fmt: skip
QUERY_WORDS = {"query", "source", "anchor", "seed", "antecedent", "from"}
MOST_COLUMNS = 30
WITHOUT_OPTIONS = {"not_unicode": "not_unicode_fixed"}
Order = tuple[str, str | None]
"""A column that orders the lists, and its kind if its name tells."""
WINDOW_NAMES = (["window"], ["window", "start"], ["fold"], ["cut"])
DATE_WORDS = {"date", "day", "time", "timestamp", "made", "generated", "created", "computed",
              "updated", "snapshot", "list", "lists", "run", "as", "of", "at", "on"}  # fmt: skip


def read_lists(source: Readable) -> pd.DataFrame:
    """Columns user, item, rank (lower is better) or score, and perhaps window and date.

    The rows are in the file's order. Its attrs hold the notices about how it was read, and as
    `keys` what the header says that the first column holds: "user", "item", "query" or None.
    """
    try:
        with naming("the recommendations"):
            return _read(open_table(source, ReadOptions(layout="long")))
    except AmbiguousInput as doubt:
        if doubt.field == "encoding":
            raise InputError(
                "The recommendations are not text in a known encoding. Save them as UTF-8."
            ) from None
        raise InputError(
            f"{doubt.question} Save them as one table with the columns user, item and rank or "
            "score, and with plain numbers."
        ) from None


def _read(table: Table) -> pd.DataFrame:
    table.require_no_overfull_row()
    table = one_row_an_item(table, next((name for name, _ in _named_orders(table)), None))
    if not len(table):
        raise InputError("No user in the file has any item. Check that the item column is filled.")
    window = next((n for n in table.names if table.has_header and words(n) in WINDOW_NAMES), None)
    made = next((n for n in table.names if table.has_header and _is_date_made(table, n)), None)
    user, item, orders = _columns(_without(_without(table, window), made))
    keys = _kind_of_key(user) if table.has_header else None
    is_query = keys in ("item", "query")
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
            raise InputError(
                f"The {'query' if role == 'user' and is_query else role} is blank on "
                f"{table.where(rows[codes.argmin()])}. Fill it in, or remove the row."
            )
        frame[role] = pd.Series(found.texts.take(codes), dtype="str")

    if window:
        frame["window"] = _window_labels(table, window)[rows]
    if made:
        frame["date"] = _days(table, made, rows)
    name, kind = orders[0]
    values = read_numbers(table, name, None).values[rows]
    if np.isnan(values).any():
        row = int(rows[np.isnan(values).argmax()])
        raise InputError(
            f"The {kind or 'rank or score'} on {table.where(row)} is "
            f"{shorten(table.cell(name, row)) or 'blank'}, not a number. Correct it, or remove "
            "the row."
        )
    lists = frame.groupby([role for role in ("user", "window", "date") if role in frame]).ngroup()
    if kind is None and not table.has_header and len(orders) > 1:
        further = read_numbers(table, orders[1][0], None).values[rows]
        values = further if _are_ranks(lists, further) and not _are_ranks(lists, values) else values
    others = [n for n in table.names if n not in (user, item, window, made, *dict(orders))]
    repeated: dict[str, NDArray[Any]] = {"item": ids["item"].codes[rows]}
    if kind == "rank" or (kind is None and (values % 1 == 0).all() and values.min() <= 1):
        repeated["rank"] = values
    elif PLACE in table.names:
        repeated["rank"] = table[PLACE].to_numpy()[rows]
    notices = _require_one_system(table, others, rows, lists, repeated)
    kind = kind or _rank_or_score(lists, values, name)
    if kind == "distance":
        notices.append(
            f"The column {name} is read as a distance: the item with the lowest value is ranked "
            "first."
        )
    frame["score" if kind == "score" else "rank"] = values
    notices += _order_notices(table, rows, frame, lists, orders)
    # Lists have no reading options, so these notices name no flag.
    opening = [
        told | {"code": WITHOUT_OPTIONS.get(told["code"], told["code"])} for told in table.notices
    ]
    frame.attrs["keys"] = keys
    frame.attrs["notices"] = [worded(told).sentence for told in opening] + notices
    return frame


def _require_one_system(
    table: Table,
    others: list[str],
    rows: NDArray[np.intp],
    lists: pd.Series,
    repeated: dict[str, NDArray[Any]],
) -> list[str]:
    """Refuse a file with the lists of several systems. Otherwise return any notices."""
    repeats = {what: _repeats(lists, column) for what, column in repeated.items()}
    is_ranked, notices = repeats.get("rank") == 0, []
    for name in others[:MOST_COLUMNS]:
        names_systems = bool(SYSTEM_WORDS & set(words(name)))
        if not (names_systems or any(repeats.values())):
            continue
        found = read_ids(table[name])
        parts = pd.Series(pd.factorize(pair_keys(lists.to_numpy(), found.codes[rows] + 1))[0])
        examples = listed(found.texts.to_pylist(), 3)
        if parts.max() > lists.max() and not is_ranked:
            explains = any(n and _repeats(parts, repeated[w]) <= n / 10 for w, n in repeats.items())
            if "rank" in repeated:
                tops = pd.Series(repeated["rank"]).groupby(parts).min()
                explains &= bool((tops <= max(tops.min(), 1)).mean() > 0.5)
            else:
                explains &= 2 * parts.max() < len(parts) or len(found.texts) < MOST_COLUMNS
            if explains or names_systems:
                raise InputError(
                    f"Users have several lists, one for each value of {name} ({examples}). If "
                    "these are the windows of a backtest, name the column window and number them "
                    f"from 1. If they are systems, import each {name} as a separate run."
                )
        if names_systems and len(found.texts) > 1:
            notices.append(
                f"The rows of every {name} ({examples}) are evaluated together, as one system."
            )
    return notices


def _repeats(lists: pd.Series, values: NDArray[np.number]) -> int:
    return int(pd.Index(pair_keys(lists.to_numpy(), pd.factorize(values)[0])).duplicated().sum())


def _order_notices(
    table: Table,
    rows: NDArray[np.intp],
    frame: pd.DataFrame,
    lists: pd.Series,
    orders: list[Order],
) -> list[str]:
    """Notices about the order. If a second column breaks ties, `frame` gets new ranks."""
    name, kind = orders[0][0], "score" if "score" in frame else "rank"
    values = frame[kind].to_numpy()
    if kind == "score" and len(values) > 3 * (lists.max() + 1) and _steps(lists, values) > 0:
        return [
            f"The item with the highest {name} is ranked first, although the file has it last in "
            "every list. If lower is better, rename the column to distance."
        ]
    ties = _repeats(lists, values)
    for other, other_kind in orders[1:] if ties else []:
        further = read_numbers(table, other, None).values[rows]
        if other_kind and not np.isnan(further).any():
            keys = [-further if other_kind == "score" else further]
            order = np.lexsort([*keys, -values if kind == "score" else values])
            steps = (np.diff(values[order]) != 0) | (np.diff(further[order]) != 0)
            frame["rank"] = np.append(0.0, steps.cumsum())[np.argsort(order)]
            how = "keep their order" if other == PLACE else f"are ordered by {other}"
            return [f"Rows of a list with the same {name} {how}: {ties:,}."]
    tied = f"Rows of a list with the same {name} are put in an arbitrary order: {ties:,}."
    return [tied] if ties > (kind == "score") * len(values) / 20 else []


def _without(table: Table, *columns: str | None) -> Table:
    rest = [name for name in table.names if name not in columns]
    return replace(table, names=rest, columns=[table.stored(name) for name in rest])


def _is_date_made(table: Table, column: str) -> bool:
    """A name such as release_date is about the item, and not about the list."""
    named = set(words(column))
    return bool(named) and named <= DATE_WORDS and is_date(table.cell(column, 0))


def _days(table: Table, column: str, rows: NDArray[np.intp]) -> NDArray[np.object_]:
    seconds = read_times(table, column, None).seconds[rows]
    if np.isnan(seconds).any():
        row = int(rows[np.isnan(seconds).argmax()])
        raise InputError(
            f"The {column} on {table.where(row)} is {shorten(table.cell(column, row)) or 'blank'}, "
            "not a date. Correct it, or remove the row."
        )
    codes, days = pd.factorize(seconds // DAY)
    return np.array([day_of(day * DAY) for day in days], object)[codes]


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


def _named_orders(table: Table) -> list[Order]:
    """A name such as distance_score is a distance. A list's own order comes after its scores."""
    found: list[Order] = []
    for kind, known in ORDER_WORDS.items():
        for name in sorted(table.names, key=lambda name: words(name) != [kind]):
            if table.has_header and known & set(words(name)) and name not in dict(found):
                is_distance = kind == "score" and ORDER_WORDS["distance"] & set(words(name))
                found.append((name, "distance" if is_distance else kind))
    return found + [(PLACE, "rank")] * (PLACE in table.names)


def _columns(table: Table) -> tuple[str, str, list[Order]]:
    """The user, the item, and the columns that may order a list, the likeliest first."""
    orders = _named_orders(table)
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
        others = _without(
            table, *dict(orders if len(table.names) > len(orders) + 1 else orders[:1])
        )
        item = "item_id" if PLACE in table.names else None
        query, item = _two_items(others) or (None, item)
        roles = find_roles(
            others, ReadOptions(user=query, item=item, value=NO_COLUMN, event=NO_COLUMN)
        )
        unnamed: list[Order] = [(c.name, None) for c in roles.unnamed() if c.is_numeric]
        if orders := orders or unnamed * (len(unnamed) == 1):
            return str(roles.columns["user"]), str(roles.columns["item"]), orders
    has_order = bool(orders) and len(table.names) < 3
    raise InputError(
        f"A column is missing: {'the user or the item' if has_order else 'a rank or a score'}. "
        f"The columns are {listed(table.names)}."
    )


def _kind_of_key(column: str) -> str | None:
    """A query may be a user, as in a search engine's run, or the item of a product page."""
    if (named := meaning(column)).role in ("user", "item") and named.doubt < WEAK_DOUBT:
        return named.role
    return "query" if QUERY_WORDS & set(words(column)) else None


def _two_items(table: Table) -> tuple[str, str] | None:
    """The query and the listed item, in a table that names two items and no user."""
    lean = {}
    for column in profile(table):
        named, role = set(words(column.name)), column.named.role
        if role == "user" and "query" not in named:
            return None
        sides = (bool(named & LISTED_WORDS), bool(named & QUERY_WORDS))
        if role == "item" or (any(sides) and role in (None, "user")):
            lean[column] = sides[0] - sides[1]
    if len(lean) != 2:
        return None
    query, item = sorted(lean, key=lean.__getitem__)
    return None if query.mirrors(item) else (query.name, item.name)


def _are_ranks(lists: pd.Series, values: NDArray[np.float64]) -> bool:
    """Ranks are whole numbers that start at 0 or 1 and seldom tie within a list."""
    if (values % 1 != 0).any() or values.min() < 0:
        return False
    starts_low = (pd.Series(values).groupby(lists).min() <= 1).mean() > 0.5
    return bool(starts_low and _repeats(lists, values) <= 0.25 * len(values))


def _steps(lists: pd.Series, values: NDArray[np.float64]) -> int:
    """1 if the values only rise within each list, -1 if they only fall, and otherwise 0."""
    steps = pd.Series(values).groupby(lists).diff()
    return int((steps > 0).any()) - int((steps < 0).any())


def _rank_or_score(lists: pd.Series, values: NDArray[np.float64], name: str) -> str:
    """Lists are usually written best first, so numbers in the opposite order are ambiguous."""
    kind = "rank" if _are_ranks(lists, values) else "score"
    if _steps(lists, values) == (-1 if kind == "rank" else 1):
        doubt, rival = ("count down", "ranks") if kind == "rank" else ("rise", "distances")
        raise InputError(
            f"The numbers in {name} {doubt} within each list, so they may be "
            f"{rival} or scores. Name the column in a header: "
            "rank or distance if lower is better, and score if higher is better."
        )
    return kind
