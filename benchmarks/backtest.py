"""What a backtest costs, and whether another system's lists get the figure that pandas gives.

    python -m benchmarks.backtest online-retail.csv.gz

The file is the UCI Online Retail data as CSV.
"""

import os
import sys
import tempfile
import warnings
from pathlib import Path
from statistics import median

import numpy as np
import pandas as pd

import lmf
from benchmarks.dashboard import move_seconds, on_show
from benchmarks.speed_machine import seconds_of
from benchmarks.speed_table import spread
from lmf.ingest.lists import read_lists
from lmf.metrics.registry import measure
from lmf.metrics.top_k import TopK
from lmf.ranking.imported import import_lists
from lmf.ranking.rank import warm_up
from tests.browser.driver import Server, chromium, new_page, visit

NOVEMBER = pd.Timestamp("2011-11-01")
MONTH = pd.Timedelta(days=30)


def bought(rows: pd.DataFrame) -> pd.DataFrame:
    """The rows of the pairs that were not returned in full, without the returns."""
    net = rows.groupby(["CustomerID", "StockCode"])["Quantity"].transform("sum")
    return rows[(net > 0) & (rows["Quantity"] > 0)]


def widget(file: str) -> None:
    """Up to five of a customer's own items, then the last 30 days' bestsellers."""
    log = pd.read_csv(file, dtype={"StockCode": str}, parse_dates=["InvoiceDate"])
    log = log.dropna(subset="CustomerID").astype({"CustomerID": int})
    past = bought(log[log["InvoiceDate"] < NOVEMBER])
    best = list(
        past[past["InvoiceDate"] >= NOVEMBER - MONTH]["StockCode"].value_counts().index[:15]
    )
    lists = {
        user: list(dict.fromkeys([*items.value_counts().index[:5], *best]))[:10]
        for user, items in past.groupby("CustomerID")["StockCode"]
    }
    decay = 0.5 ** ((NOVEMBER - past["InvoiceDate"]) / pd.Timedelta(days=7))
    fallback = list(decay.groupby(past["StockCode"]).sum().nlargest(10).index)
    window = bought(log[log["InvoiceDate"].between(NOVEMBER, NOVEMBER + MONTH, "left")])
    by_user = window.groupby("CustomerID")["StockCode"]
    expected = np.mean([items.isin(lists.get(user, fallback)).any() for user, items in by_user])

    rows = [(user, *place) for user, items in lists.items() for place in enumerate(items, 1)]
    table = read_lists(pd.DataFrame(rows, columns=["user", "rank", "item"]))
    parts = lmf.split(lmf.read(file), "backtest", cut="2011-11-01", windows=1, repeats="count")
    found = measure(TopK(import_lists(table, parts.fold("test"))[0]), "hr").value
    print(f"The widget's HR@10 in November: {found:.6f} imported, and {expected:.6f} by pandas")


def windows(file: str) -> None:
    data = lmf.read(file)

    def seconds(count: int) -> float:
        def run() -> None:
            parts = lmf.split(data, "backtest", windows=count, repeats="count")
            lmf.evaluate(
                lmf.LogisticMF(), parts, metrics=["ndcg", "hr", "item_coverage", "diversity"]
            )

        return seconds_of(run)

    rounds = [{count: seconds(count) for count in (1, 3, 6)} for _ in range(3)]
    for count in (3, 6):
        ratios = [times[count] / count / times[1] for times in rounds]
        print(f"{count} windows ÷ ({count} × one): {spread(ratios)}")


def slider(file: str, server: Server) -> None:
    moves: dict[str, list[float]] = {"holdout": [], "backtest": []}
    with chromium() as browser:
        page = new_page(browser)
        for method in [*moves] * 2:
            on_show(
                file,
                server.workspace,
                method=method,
                repeats="count" if method == "backtest" else None,
            )
            visit(page, server.url)
            moves[method] += [
                move_seconds(page, ("Lambda (λ)", "Alpha (α)")[n % 2]) for n in range(4)
            ][1:]
    for method, seconds in moves.items():
        print(f"A slider's move under {method}: {spread(seconds, unit=' s')}")
    print(f"Backtest ÷ holdout: {median(moves['backtest']) / median(moves['holdout']):.2f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", lmf.DataWarning)
    warm_up()
    os.environ["LMF_CURVE_SECONDS"] = "0"  # So that each move is to a new stop.
    widget(sys.argv[1])
    windows(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch, Server(Path(scratch) / "workspace") as running:
        slider(sys.argv[1], running)
