"""Shops whose truth is planted, and the right decision in each. A benchmark runs many of them."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

import lmf

START, DAYS, LISTS_DATE = pd.Timestamp("2024-01-01"), 240, "2024-07-29"


def orders(seed, *, taste=12.0, again=0.0, returning=1.0, users=300, items=150):
    """A user likes one of five groups of items `taste` times more than the others.

    They choose one of their earlier items with the chance `again`, and otherwise a new one. Users
    who are not `returning` come on one day only.
    """
    rng = np.random.default_rng(seed)
    popularity, group, rows = rng.lognormal(0, 0.7, items), rng.integers(5, size=items), []
    for user in range(users):
        weight, count = popularity * np.where(group == user % 5, taste, 1), rng.integers(6, 30)
        fresh = list(rng.choice(items, count, replace=False, p=weight / weight.sum()))
        days = np.sort(rng.integers(DAYS, size=count if rng.random() < returning else 1))
        had = []
        for day in np.resize(days, count):
            had.append(rng.choice(had) if had and rng.random() < again else fresh.pop())
            rows.append((f"u{user}", f"i{had[-1]}", START + pd.Timedelta(days=day)))
    return pd.DataFrame(rows, columns=["user", "item", "time"])


def lists_from(rows, model, **choices):
    return lmf.fit(model, lmf.read(rows), **choices).recommend(k=20)[["user", "item", "rank"]]


@dataclass(frozen=True)
class Case:
    name: str
    right: tuple
    """Each right pair of a decision and the run that it advises."""
    shop: dict
    production: object = None
    """The model behind the imported lists."""
    made_from_all_rows: bool = False
    lists_date: str | None = None
    method: str = "backtest"
    candidate: object = "lmf"

    def compared(self, seed):
        rows = orders(seed, **self.shop)
        parts, runs = lmf.split(lmf.read(rows), self.method), {"Candidate": self.candidate}
        if self.production:
            seen = rows if self.made_from_all_rows else rows[rows["time"] < LISTS_DATE]
            runs["Production"] = lists_from(
                seen, self.production, repeats=parts.options.repeats_rule
            )
        return lmf.compare(runs, parts, stage="test", metrics=["ndcg"], lists_date=self.lists_date)


NO_DECISION = (("withheld", None), ("undecided", None))
WITHHELD, GAIN = (("withheld", None),), (("test", "Candidate"),)
RULES = tuple(("keep", rule) for rule in ("Popularity", "Recent bestsellers", "Buy again"))
REPEATS = {"taste": 1, "again": 0.5}
FIXED = {"alpha": 8, "regularization": 20}

NO_GAIN = [
    Case("A model against its own lists", NO_DECISION, {}, "lmf", lists_date=LISTS_DATE),
    Case("The same, with fixed settings and another seed", NO_DECISION, {},
         lmf.LogisticMF(**FIXED, seed=1), lists_date=LISTS_DATE, candidate=lmf.LogisticMF(**FIXED)),
    Case("Today's lists without known items, in a holdout", WITHHELD, {}, "ease", True,
         method="holdout"),
    Case("The same in a backtest, with a false date", WITHHELD, {}, "ease", True, LISTS_DATE),
    Case("Today's lists with known items, with no date", WITHHELD, REPEATS, "repeat", True),
    Case("The same with a false date", WITHHELD, REPEATS, "repeat", True, LISTS_DATE),
    Case("Users buy again, and have no tastes", RULES, REPEATS,
         candidate=lmf.LogisticMF(repeat_weight=4)),
    Case("Users all have the same taste", RULES, {"taste": 1}),
    Case("Almost no user returns", WITHHELD, {"returning": 0.003, "users": 900}),
]  # fmt: skip
LARGE_GAIN = [
    Case("Users have tastes, and nothing is imported", GAIN, {}),
    Case("Users have tastes, and production shows bestsellers", GAIN, {}, "popularity",
         lists_date=LISTS_DATE),
    Case("Production knows the tastes, and the candidate does not", (("keep", "Production"),), {},
         "lmf", lists_date=LISTS_DATE, candidate=lmf.LogisticMF(regularization=1e4)),
]  # fmt: skip
