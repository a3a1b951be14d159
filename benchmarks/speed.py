"""Speed and quality beside `implicit`, in one run and on the same threads.

    python -m benchmarks.speed DATA --cache settings.json --plot speed.png

DATA holds lastfm/user_artists.dat, gowalla/train.txt and gowalla/test.txt. Every contender's
settings come from the same number of trials on validation data. Figures are then taken on test
data, with a new seed for each run. Curves and times to a quality use a fixed sample of users;
final figures use everyone.
"""

import sys
import tempfile
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median

import click

from benchmarks import speed_machine as machine
from benchmarks.speed_contenders import PEER_ALS, PEER_LMF, Fit, fit_ours, quality, trace
from benchmarks.speed_search import DATA_SETS, SAMPLED_USERS, Searches, Task, load
from benchmarks.speed_table import Findings, spread
from lmf.models.base import Params
from lmf.models.registry import make_model
from lmf.ranking.rank import rank, warm_up
from lmf.runtime.parallel import thread_count

PARTS = ("compile", "dense", *DATA_SETS, "large", "scale")
LARGE_FACTORS = 512
DEFAULT, TUNED, GROWN = "LMF Lab, defaults", "LMF Lab, paper only", "LMF Lab, searched"
LMF, ALS = "implicit LMF, tuned", "implicit ALS, tuned"


def _settings(params: Params) -> str:
    unsaid = ("epochs", "solver", "seed", "dense")
    return ", ".join(f"{n} {v}" for n, v in params.items() if v and n not in unsaid)


def race(task: Task, searches: Searches, runs: int, found: Findings) -> None:
    entries: dict[str, tuple[Fit, Params]] = {
        DEFAULT: (fit_ours, task.fixed),
        TUNED: (fit_ours, searches.of_ours(task, growing=False)),
        GROWN: (fit_ours, searches.of_ours(task, growing=True)),
        LMF: (PEER_LMF.fit, searches.of_peer(PEER_LMF, task)),
        ALS: (PEER_ALS.fit, searches.of_peer(PEER_ALS, task)),
    }
    name, k, fold = task.name, task.k, task.study.fold("test")
    sample = fold.sample(SAMPLED_USERS // 2)
    # Contenders take turns, so that a slow spell of the machine falls on all of them.
    rounds = [
        {label: trace(*entry, sample, k, seed) for label, entry in entries.items()}
        for seed in range(runs)
    ]
    ndcg, recall = {}, {}
    for label, (_, params) in entries.items():
        traces = [turn[label] for turn in rounds]
        finals = [quality(run.model, fold, k) for run in traces]
        ndcg[label], recall[label] = (
            [final[key] for final in finals] for key in ("ndcg", "recall")
        )
        figures = (spread(ndcg[label], ".4f"), spread(recall[label], ".4f"))
        seconds = spread([run.seconds[-1] for run in traces], unit=" s")
        found.fits.append((name, label, *figures, seconds, _settings(params)))
        found.curve(f"{name}, NDCG@{k}", label, traces)

    def ratios(ours: str, peer: str) -> list[float]:
        return [a / b for a, b in zip(ndcg[ours], ndcg[peer], strict=True)]

    sooner = [t[LMF].seconds[-1] / t[DEFAULT].seconds_to(t[LMF].ndcg[-1]) for t in rounds]
    settled = [
        t[DEFAULT].seconds_to(0.98 * t[DEFAULT].ndcg[-1]) / t[ALS].seconds[-1] for t in rounds
    ]
    wanted = 10 if name == "Gowalla" else 5
    found.at_least("Tuned implicit LMF's fit ÷ our time to its NDCG", name, sooner, wanted, ".1f")
    found.at_least("NDCG at our defaults ÷ tuned implicit LMF's", name, ratios(DEFAULT, LMF), 1.15)
    found.at_least(
        "NDCG after a paper-only search ÷ tuned ALS's", name, ratios(TUNED, ALS), 0.98, ".3f"
    )
    found.at_least("The same with every setting", name, ratios(GROWN, ALS), 0.98, ".3f")
    found.at_most("Time to 98% of our final NDCG ÷ tuned ALS's fit", name, settled, 1)
    if name == "Gowalla":
        found.at_least("Recall@20, 64 factors, defaults", name, recall[DEFAULT], 0.158, ".4f")
        found.at_least("Recall@20, 64 factors, tuned", name, recall[TUNED], 0.165, ".4f")
    ranking = [machine.seconds_of(partial(rank, t[DEFAULT].model, fold)) for t in rounds]
    found.notes.append(f"{name}: ranking every user takes {spread(ranking, unit=' s')}.")


def large_fit(task: Task, searches: Searches, found: Findings) -> None:
    """Many factors, and λ growing with a row's pairs. The search runs at half the size."""
    smaller = replace(task, trials=8, fixed={"factors": LARGE_FACTORS // 2})
    params = searches.of_ours(smaller, growing=True) | {"factors": LARGE_FACTORS}
    fold = task.study.fold("test")
    model = make_model("lmf", params)
    seconds = machine.seconds_of(lambda: model.fit(fold.train))
    final = quality(model, fold, task.k)
    measure = f"Recall@20, {params['factors']} factors, λ growing with a row's pairs"
    found.at_least(measure, task.name, [final["recall"]], 0.193, ".4f")
    als = machine.seconds_of(lambda: make_model("als", task.fixed).fit(fold.train))
    found.at_most("That fit's time ÷ that of ALS with 64 factors", task.name, [seconds / als], 10)
    found.notes.append(f"That fit takes {seconds:.0f} s, with {_settings(params)}.")


def dense_rate(runs: int, found: Findings) -> None:
    for factors in (32, 64):
        shares, peaks = zip(*(machine.dense_share(factors) for _ in range(3 * runs)), strict=True)
        measure = "Dense pass ÷ the float32 matrix-product rate"
        found.at_least(measure, f"{factors} factors", shares, 0.7)
    found.notes.append(f"Large float32 products run at {spread(peaks, '.0f', ' GFLOP/s')}.")


def growth(runs: int, found: Findings) -> None:
    matrices = [machine.synthetic(pairs) for pairs in (10**6, 10**7)]
    rounds = [[machine.fit_at_scale(matrix) for matrix in matrices] for _ in range(runs)]
    for what, index in (("Fit time", 0), ("Peak memory", 1)):
        ratios = [large[index] / small[index] for small, large in rounds]
        found.at_most(f"{what}, 10 million interactions ÷ 1 million", "Synthetic", ratios, 12)
    peaks = [large[1] for _, large in rounds]
    found.at_most("Peak memory in GB, 10 million interactions", "Synthetic", peaks, 4)
    for matrix, fits in zip(matrices, zip(*rounds, strict=True), strict=True):
        seconds, gigabytes = zip(*fits, strict=True)
        found.notes.append(
            f"{matrix.nnz:,} interactions, {matrix.shape[0]:,} users, {matrix.shape[1]:,} items: "
            f"{spread(seconds, '.1f', ' s')} and {median(gigabytes):.2f} GB at the defaults."
        )


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option("--cache", type=click.Path(path_type=Path), help="Keeps the searches' settings.")
@click.option("--plot", type=click.Path(path_type=Path), help="A .png or .svg file to write.")
@click.option("--part", "parts", type=click.Choice(PARTS), multiple=True, default=PARTS)
@click.option("--runs", type=click.IntRange(1), default=3, show_default=True)
def main(data: Path, cache: Path | None, plot: Path | None, parts: list[str], runs: int) -> None:
    found, searches = Findings(), Searches(cache)
    found.notes.append(f"{thread_count()} threads. No other time includes compiling.")
    warm_up()
    scratch = click.get_current_context().with_resource(tempfile.TemporaryDirectory())
    for part in parts:
        print(f"Measuring: {part}", file=sys.stderr)
        if part == "compile":
            cold, warm = machine.compile_seconds()
            found.notes.append(f"Compiling takes {cold:.1f} s once, and {warm:.1f} s when cached.")
        elif part == "dense":
            dense_rate(runs, found)
        elif part == "large":
            large_fit(load("Gowalla", data, scratch), searches, found)
        elif part == "scale":
            growth(runs, found)
        else:
            race(load(part, data, scratch), searches, runs, found)
    print(found.markdown())
    if plot and found.points:
        found.plot(plot)


if __name__ == "__main__":
    main()
