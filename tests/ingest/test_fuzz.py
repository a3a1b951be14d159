"""Any input gives a sound result or an InputError, and sound input gives the right one."""

import csv
import json
from collections import Counter
from contextlib import suppress

import numpy as np
from hypothesis import example, given, settings
from hypothesis import strategies as st

from lmf.errors import InputError
from lmf.ingest.lists import read_lists
from tests.ingest.files import pairs, reading, source, text
from tests.ingest.test_formats import SAVED

SEEDED = settings(derandomize=True, deadline=None, max_examples=150, database=None)
WORDS = st.sampled_from(
    [
        *["user", "item", "rating", "count", "date", "time", "event", "title", "genre", "rank"],
        *["", " ", "0", "1", "2", "-3", "4.5", "1,5", "1.200", "1e400", "1700000000", "NaN"],
        *["a", "é", "view", "return", "Total", '"', "\\", "\0", "#", "::", "[1, 2]", "a b", "\n"],
        *["2024-01-31", "01/02/2024", "31/31/99", "0000-00-00", "14:30", "31 Jan 2024", "٣"],
    ]
)
OPTIONS = st.fixed_dictionaries(
    {},
    optional={
        "layout": st.sampled_from(["long", "wide", "lists"]),
        "header": st.booleans(),
        "value": st.sampled_from([2, "none"]),
        "time": st.sampled_from([2, 3]),
        "low_ratings": st.sampled_from(["seen", "shift"]),
        "half_life": st.just(1.0),
    },
)
DOCUMENTS = st.recursive(
    st.none() | st.booleans() | st.integers(-2, 5) | WORDS,
    lambda inner: st.lists(inner, max_size=4) | st.dictionaries(WORDS, inner, max_size=4),
)


def check(content, **options):
    with suppress(InputError):
        assert len(read_lists(source(content)).columns.drop("date", errors="ignore")) == 3
    with suppress(InputError):
        found = reading(content, **options)
        funnel = found.summary["funnel"]
        assert funnel["rows"] - sum(step["rows"] for step in funnel["steps"]) == len(found.data)
        assert np.isfinite(found.data.r).all() and (found.data.r > 0).all()
        json.dumps(found.summary, allow_nan=False)


@SEEDED
@given(
    st.sampled_from(["", "user,item,rating,date\n", "user,item,event,count\n", "user,a,b,c\n"]),
    st.lists(st.lists(WORDS, max_size=5), max_size=7),
    st.sampled_from(",;\t "),
    OPTIONS,
)
def test_jumbled_tables(header, rows, delimiter, options):
    lines = "\n".join(delimiter.join(row) for row in rows)
    check(header.replace(",", delimiter) + lines, **options)


@SEEDED
@given(DOCUMENTS, OPTIONS)
def test_jumbled_json(document, options):
    check(json.dumps(document), **options)


@SEEDED
@given(st.sampled_from(list(SAVED)), st.floats(0, 1), st.integers(0, 9), st.binary(max_size=4))
def test_damaged_files(way, share, lost, noise):
    content = source(SAVED[way]).content
    at = int(share * len(content))
    check(content[:at] + noise + content[at + lost :])


IDS = st.text("ab01 ,;'\"é|", min_size=1, max_size=4).filter(lambda id: id == id.strip())


@SEEDED
@given(st.lists(st.tuples(IDS, IDS, st.integers(-2, 2000)), max_size=12), st.sampled_from(",;\t|"))
@example([("11", "\"'\"'", 113)] * 2 + [('|"', "b11", 23), ("|", "\"'\"'", 113)], ";")
def test_totals_agree_with_a_counter(rows, delimiter):
    rows = [("u1", "i1", 1), *rows]
    totals = Counter()
    for user, item, count in rows:
        totals[user, item] += count
    # A bare 'a' is also how a file with single quotes writes the id a, so such ids are quoted.
    wrapped = any(len(id) > 1 and id[0] == id[-1] == "'" for pair in totals for id in pair)
    quoting = csv.QUOTE_ALL if wrapped else csv.QUOTE_MINIMAL
    assert pairs(text([("user", "item", "plays"), *rows], delimiter, quoting=quoting)) == +totals
