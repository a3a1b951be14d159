"""Titles and genres, from the interactions' own file or from a file of items."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.errors import InputError
from lmf.ingest.clean.ids import Ids, read_ids
from lmf.ingest.detect.profiles import Profile, profile
from lmf.ingest.notices import Notice, notice
from lmf.ingest.options import NO_COLUMN, Column, ReadOptions
from lmf.ingest.table import MOST_CHOICES, Cells, Table, distinct, listed

Texts = NDArray[np.object_]
GENRE_REWRITES = (
    (r"(?i)^(\(no genres listed\)|unknown|n/?a|nan|null|none|\\N)$", ""),
    (r"^[\[{(]+['\"]?|['\"]?[\]})]+$", ""),
    (r"['\"]?\s*[|,;]\s*['\"]?", "|"),
)


@dataclass(frozen=True, eq=False)
class Catalogue:
    titles: Texts | None = None
    genres: Texts | None = None
    about: dict[str, Any] = field(default_factory=dict)
    notices: list[Notice] = field(default_factory=list)


def describe(
    table: Table, ids: Ids, title: str | None, genre: str | None, wanted: pa.Array
) -> tuple[Texts | None, Texts | None]:
    """The title and the genres of each wanted item."""
    places = pc.index_in(wanted, ids.texts).fill_null(-1).to_numpy()
    titles = None if title is None else _commonest(table[title], ids, ())[places]
    genres = None if genre is None else _commonest(table[genre], ids, GENRE_REWRITES)[places]
    return titles, genres


def _commonest(cells: Cells, ids: Ids, rewrites: tuple[tuple[str, str], ...]) -> Texts:
    """Each item's commonest text, since logs hold notes such as "damaged" among the titles.

    The last entry is empty text, for the items that are not in the table.
    """
    codes, texts = distinct(cells)
    for pattern, plain in rewrites:
        texts = pc.replace_substring_regex(texts, pattern, plain)
    labels = read_ids(pa.chunked_array([texts]))
    codes, size = labels.codes[codes], max(len(labels.texts), 1)
    known = (codes >= 0) & (ids.codes >= 0)
    keys, counts = np.unique(
        ids.codes[known].astype(np.int64) * size + codes[known], return_counts=True
    )
    keys = keys[np.lexsort((-counts, keys // size))]
    items, first = np.unique(keys // size, return_index=True)
    found = np.full(len(ids.texts) + 1, "", object)
    found[items] = labels.texts.to_numpy(zero_copy_only=False)[keys[first] % size]
    return found


def read_catalogue(table: Table, wanted: pa.Array, options: ReadOptions) -> Catalogue:
    columns = profile(table)
    key, ids, matched = _key_column(table, columns, wanted)
    likely = [c for at, c in enumerate(columns) if at < MOST_CHOICES or c.named.role]
    rest = [column for column in likely if column is not key and any(column.sample)]
    texts = [c for c in rest if not c.is_numeric and not c.is_date and not _is_link(c)]
    piped = [c for c in texts if c.named.role is None and any("|" in cell for cell in c.cells)]
    genre = _pick(table, options.genre, "genre", _named(texts, "genre") + piped)
    unnamed = [c for c in texts if c.named.role in (None, "item") and c.name != genre]
    title = _pick(table, options.title, "title", _named(rest, "title") + unnamed)
    if title is None and genre is None and NO_COLUMN not in (options.title, options.genre):
        raise InputError(
            f"No column holds titles or genres. The columns are {listed(table.names)}. Add a "
            "column named title or genre."
        )
    covers_few = matched < 0.9 * len(wanted)
    notices = [notice("few_titles", matched=matched, count=len(wanted))] * covers_few
    about = {"item": key.name, "title": title, "genre": genre, "matched": matched}
    about |= {"names": table.preview()["choices"], "members": table.chosen.get("members", [])}
    return Catalogue(*describe(table, ids, title, genre, wanted), about, notices)


def _is_link(column: Profile) -> bool:
    return any(cell.startswith(("http://", "https://")) for cell in column.cells[:20])


def _named(columns: list[Profile], role: str) -> list[Profile]:
    return sorted((c for c in columns if c.named.role == role), key=lambda c: c.named.doubt)


def _pick(table: Table, given: Column | None, role: str, found: list[Profile]) -> str | None:
    if given is None:
        return found[0].name if found else None
    return None if given == NO_COLUMN else table.find(given, role)


def _key_column(table: Table, columns: list[Profile], wanted: pa.Array) -> tuple[Profile, Ids, int]:
    """The column that holds the item ids. Columns whose names suggest ids are tried first."""
    named = [c for c in columns if c.named.role == "item" or (c.named.is_id and not c.named.role)]
    for candidates in (named, columns[:12]):
        found = []
        for column in candidates:
            ids = read_ids(table[column.name])
            found.append((column, ids, pc.sum(pc.is_in(wanted, ids.texts)).as_py()))
        best = max(found, key=lambda entry: entry[2], default=None)
        if best and best[2]:
            return best
    raise InputError(
        f"No column holds the ids of the items, such as {wanted[0]}. Add a column with the same "
        "item ids as in the data."
    )
