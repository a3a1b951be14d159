"""A small shop's log, and a replay of a backtest on it in pandas alone."""

import numpy as np
import pandas as pd

START = pd.Timestamp("2024-01-01")
CUTS, HORIZON = pd.to_datetime(["2024-05-01", "2024-05-21", "2024-06-10"]), pd.Timedelta(days=20)
WINDOWS = {"cut": "2024-05-01", "horizon": 20, "windows": 3}


def shop_log(seed=0, users=70, items=40, rows=2500):
    """Purchases with repeats and returns, by users who join throughout half a year."""
    rng = np.random.default_rng(seed)
    user = rng.integers(users, size=rows)
    joined = rng.uniform(-150, 170, users).clip(0)[user]
    item = (rng.random(rows) ** 2 * items + user % 3 * 4).astype(int) % items
    return pd.DataFrame(
        {
            "user": [f"u{number:02}" for number in user],
            "item": [f"i{number:02}" for number in item],
            "quantity": rng.choice([1, 1, 1, 2, 3, 6, -1, -2], rows),
            "time": START + pd.to_timedelta((rng.uniform(joined, 181) * 86_400).astype(int), "s"),
            "price": 0.25 + item / 4,
            "country": np.array(["Korea", "Chile", "Kenya"])[user % 3],
        }
    )


def net(rows):
    totals = rows.assign(spend=rows["quantity"] * rows["price"]).groupby(["user", "item"])
    return totals[["quantity", "spend"]].sum().query("quantity > 0").reset_index()


def lists_at(log, cut, model, repeats, k):
    """Each returning user's list, and the recent bestsellers."""
    past = log[log["time"] < cut]
    train = net(past)
    bought = past[past["quantity"] > 0].merge(train[["user", "item"]])
    age = (cut - bought["time"]) / pd.Timedelta(days=1)
    items = pd.DataFrame({"popularity": train.groupby("item").size()})
    items["recent"] = (0.5 ** (age / 7)).groupby(bought["item"]).sum()
    # Equal scores follow a seeded order of the catalogue.
    items["tie"] = np.argsort(np.random.default_rng([0, 0x71E5]).permutation(len(items)))
    by = {
        name: list(items.sort_values([name, "tie"]).index[::-1])
        for name in ("popularity", "recent")
    }
    own = (0.5 ** (age / 60)).groupby([bought["user"], bought["item"]]).sum()
    lists = {}
    for user, had in train.groupby("user")["item"]:
        again = list(own[user].sort_values(ascending=False).index) if model == "repeat" else []
        order = dict.fromkeys(again + by.get(model, by["recent"]))
        lists[user] = [item for item in order if repeats == "count" or item not in set(had)][:k]
    return lists, by["recent"][:k]


def replay(log, model, repeats, fallback, k=5):
    """A row of figures for each (user, window) case."""
    cases = []
    for cut in CUTS:
        lists, bestsellers = lists_at(log, cut, model, repeats, k)
        had = net(log[log["time"] < cut]).groupby("user")["item"].agg(set)
        for user, relevant in net(log[log["time"].between(cut, cut + HORIZON, "left")]).groupby(
            "user"
        ):
            relevant = relevant.assign(again=relevant["item"].isin(had.get(user, ())))
            relevant = relevant if repeats == "count" else relevant[~relevant["again"]]
            if relevant.empty:
                continue
            listed = lists.get(user, bestsellers if fallback == "recent" else [])
            hit, discount = relevant["item"].isin(listed), 1 / np.log2(np.arange(k) + 2)
            gain = sum(discount[listed.index(item)] for item in relevant["item"][hit])
            cases.append(
                {
                    "cut": cut,
                    "user": user,
                    "new": not ((log["user"] == user) & (log["time"] < cut)).any(),
                    "hr": float(hit.any()),
                    "precision": hit.sum() / k,
                    "recall": hit.mean(),
                    "ndcg": gain / discount[: len(relevant)].sum(),
                    "revenue": relevant["spend"][hit].sum(),
                    "recall_repeat": hit[relevant["again"]].mean(),
                    "recall_new": hit[~relevant["again"]].mean(),
                }
            )
    return pd.DataFrame(cases)
