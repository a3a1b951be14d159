"""Reports whose figures can be worked out on paper, and a reader for their HTML."""

from html.parser import HTMLParser

import pandas as pd

from lmf.data.split_options import SplitOptions
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.metrics.scoring import Scoring
from lmf.report.brief import Brief
from lmf.study.comparison import Comparison
from lmf.study.runs import SAW_VALIDATION
from lmf.workspace.loading import load_dataset, with_split
from tests.conftest import csv_of, study_of

ITEMS = 30
AWKWARD = (
    "<b>x</b> & </script><img src=x>",
    "**bold** [a](b) `c` | d_e_ $x$ \\",
    "{{ 7*7 }} {% raw %} \"q\" 'r'",
    "추천 모델",
)


def user_id(user):
    return f"person{user:04}"


def item_id(item):
    return f"i{item % ITEMS:02}"


def one_item_each(workspace, users=100, rated=True, user_id=user_id, title=None):
    """User u trains on items u+1 … u+4, and holds out item u: rated 5 if u is even, else 2."""
    columns = ("user", "item", *["rating"] * rated, *["title"] * bool(title))

    def row(user, item, rating):
        return (
            user_id(user),
            item_id(item),
            *[rating] * rated,
            *([title(item % ITEMS)] if title else []),
        )

    train = [row(user, user + step, 1 + step) for user in range(users) for step in range(1, 5)]
    test = [row(user, user, 2 if user % 2 else 5) for user in range(users)]
    return study_of(workspace, csv_of(train, columns), "shop.csv", csv_of(test, columns))


def hitting(study, name, winners, place=1, user_id=user_id, depth=10):
    """Kept lists, with the held-out item at `place` for these users alone."""
    items = study.data.n_items

    def item(user, rank):
        miss = (user + 5 + (5 + rank) % (items - 5)) % items
        return item_id(user if user in winners and rank == place else miss)

    users, ranks = range(study.data.n_users), range(1, depth + 1)
    rows = [(user_id(user), item(user, rank), rank) for user in users for rank in ranks]
    return imported(study, name, rows)


def imported(study, name, rows):
    lists = pd.DataFrame(rows, columns=["user", "item", "rank"])
    return trusted(study, name, lists)


def trusted(study, name, lists):
    """Lists that are written to hit or to miss would look as if they had seen the test rows."""
    study.trust(spec := study.import_lists(lists, SAW_VALIDATION)[0])
    return study.runs.keep(spec, name)


def regulars_csv(users=60):
    """For ten months, on each 15th, user u buys staple u % 6 and an item that is new to them."""
    rows = [
        (user_id(user), item, 2, f"2024-{month:02}-15", price, "North" if user < 40 else "South")
        for user in range(users)
        for month in range(1, 11)
        for item, price in ((f"staple{user % 6}", 5), (item_id(user + month), 1))
    ]
    return csv_of(rows, ("customer", "item", "quantity", "date", "price", "region"))


def regulars(workspace, repeats="count"):
    """A backtest of September and October."""
    source = Source("orders.csv", regulars_csv())
    loaded = load_dataset(workspace, {"data": source}, ReadOptions(price="price", segment="region"))
    options = SplitOptions("backtest", cut="2024-09-01", horizon=30, windows=2, repeats=repeats)
    return with_split(loaded, options)


def staples(study, name="Staples", users=range(60)):
    """These users get their staple first, and the others a wrong one. No other place is a hit."""
    rows = [
        (user_id(user), item, rank, window)
        for user in range(60)
        for window in ("1", "2")
        for rank, item in enumerate(
            [
                f"staple{(user + (user not in users)) % 6}",
                *map(item_id, range(user + 11, user + 20)),
            ],
            1,
        )
    ]
    lists = pd.DataFrame(rows, columns=["user", "item", "rank", "window"])
    return trusted(study, name, lists)


def brief_for(study, *runs, scoring=None, **choices):
    """The first run against the second."""
    return Brief(Comparison(study, runs, "test", scoring or Scoring()), *runs[:2], **choices)


class Page(HTMLParser):
    """A document's tags, its texts, those inside its charts, and its tables' rows."""

    def __init__(self, html):
        super().__init__()
        self.tags, self.attributes, self.texts, self.drawn, self.rows = [], set(), [], [], []
        self._inside = set()
        self.feed(html)
        self.text = " ".join(self.texts)

    def handle_starttag(self, tag, attrs):
        self.tags.append(tag)
        self.attributes |= {name for name, _ in attrs}
        self._inside.add(tag)
        if tag == "tr":
            self.rows.append([])

    def handle_endtag(self, tag):
        self._inside.discard(tag)

    def handle_data(self, data):
        if text := data.strip():
            if "svg" in self._inside:
                self.drawn.append(text)
            elif "style" not in self._inside:
                self.texts.append(text)
            if "tr" in self._inside:
                self.rows[-1].append(text)
