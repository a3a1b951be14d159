"""Every model on the product page, the cart and the visit, and what a placement costs.

    python -m benchmarks.placements DATA [--part NAME]

DATA holds formats/online-retail.csv.gz and formats/yoochoose.txt. Every model gets the same number
of trials on validation, and figures are on test. The part "cost" takes under two minutes. It counts
CPU time, so other work on the machine changes it little.
"""

import time
import tracemalloc
import warnings
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from statistics import median

import click
import numpy as np
import pandas as pd

import lmf
from benchmarks.search import RETAIL
from lmf.api.studies import in_memory
from lmf.data.interactions import Interactions
from lmf.data.split import Split
from lmf.metrics.scoring import Scoring
from lmf.ranking.rank import warm_up
from lmf.study.store import MemoryStore
from lmf.tuning.baselines import opponents
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan

GROCERIES, CLICKS = "sample:groceries", "formats/yoochoose.txt"
CONTESTS = {
    "retail-product": (RETAIL, "product", None),
    "retail-cart": (RETAIL, "cart", None),
    "groceries-cart": (GROCERIES, "cart", None),
    "clicks-repeats": (CLICKS, "visit", "count"),
    "clicks-new": (CLICKS, "visit", "exclude"),
}
TRIALS, MOVES, BASKETS, ITEMS = 6, 3, 5000, 2000


@cache
def read(folder: Path, file: str) -> Interactions:
    return lmf.read(file if file == GROCERIES else str(folder / file))


def show_accuracy(part: str, split: Split) -> None:
    study = in_memory(split, MemoryStore())
    specs = {"popularity": study.spec("popularity"), "lmf's defaults": study.spec()}
    for model in ("lmf", *opponents(study)):
        search = Search(study, SearchPlan(model))
        best = search.best(search.run(Runner(study), TRIALS))
        assert best
        specs[model] = search.spec(best)
    found = {}
    for name, spec in specs.items():
        found[name] = study.measure(spec, "test", Scoring(), "ndcg").value or 0.0
        print(f"{part}: {name} {found[name]:.4f}  ({spec.settings})", flush=True)
    rival = max(opponents(study), key=found.__getitem__)
    cases = sum(len(fold.audience) for fold in study.folds("test"))
    print(f"{part}: lmf ÷ {rival} = {found['lmf'] / found[rival]:.3f}, on {cases:,} cases")


def cpu_seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


@cache
def move_seconds(data: Interactions, placement: str, repeats: str | None) -> float:
    """What a slider waits for: a fit near the defaults, its learning curve and its lists."""
    study = in_memory(lmf.split(data, placement=placement, repeats=repeats), MemoryStore())
    usual = study.spec().params["alpha"]
    specs = [study.spec("lmf", {"alpha": usual * 1.25**step}) for step in range(MOVES)]
    return median(cpu_seconds(partial(study.compute, spec, study.live_stage)) for spec in specs)


def made_up_clicks(sizes: np.ndarray) -> pd.DataFrame:
    """Baskets of these sizes, over 100 days. A basket's items are near each other."""
    rng, basket = np.random.default_rng(0), np.repeat(np.arange(len(sizes)), sizes)
    theme = (ITEMS * rng.random(len(sizes)) ** 2).astype(int)
    item = (theme[basket] + rng.integers(30, size=len(basket))) % ITEMS
    place = np.arange(len(basket)) - np.searchsorted(basket, basket)
    seconds = 1.7e9 + 100 * 86_400 * rng.random(len(sizes))[basket] + place
    return pd.DataFrame({"user": basket, "item": item, "time": pd.to_datetime(seconds, unit="s")})


def cost_of(rows: pd.DataFrame, placement: str) -> np.ndarray:
    """CPU seconds and peak bytes, from the table to LMF's NDCG on validation."""

    def work() -> None:
        data = lmf.read(rows.assign(basket=rows["user"]), user="user", item="item", basket="basket")
        split = lmf.split(data, "time", placement=placement)
        lmf.evaluate(lmf.LogisticMF(dense="sampled"), split, stage="validation", metrics=["ndcg"])

    seconds = cpu_seconds(work)
    tracemalloc.start()  # In a run of its own, because tracing is slow.
    work()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return np.array([seconds, peak])


def show_costs(folder: Path) -> None:
    warm_up()
    for part, (file, placement, repeats) in CONTESTS.items():
        own = move_seconds(read(folder, file), placement, repeats)
        home = move_seconds(read(folder, file), "home", None)
        print(f"{part}: a move takes {own:.2f} s ÷ {home:.2f} s on home = {own / home:.2f}")
    usual = np.full(BASKETS, 5)
    for name, placement, few, many in (
        ("ten times the carts", "cart", usual, np.tile(usual, 10)),
        ("ten times the visits", "visit", usual, np.tile(usual, 10)),
        ("a bot's 50,000 clicks ÷ 5,000", "visit", [*usual, 5000], [*usual, 50_000]),
    ):
        small, large = (cost_of(made_up_clicks(np.array(n)), placement) for n in (few, many))
        seconds, memory = large / small
        print(f"{name}: {seconds:.1f} times the time, and {memory:.1f} times the memory")


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--part", "parts", type=click.Choice([*CONTESTS, "cost"]), multiple=True)
def main(data: Path, parts: list[str]) -> None:
    warnings.simplefilter("ignore", lmf.DataWarning)
    for part in parts or [*CONTESTS, "cost"]:
        if part == "cost":
            show_costs(data)
            continue
        file, placement, repeats = CONTESTS[part]
        show_accuracy(part, lmf.split(read(data, file), placement=placement, repeats=repeats))


if __name__ == "__main__":
    main()
