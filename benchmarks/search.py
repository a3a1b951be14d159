"""Searched LMF beside tuned baselines. Settings are chosen on validation, and figures are on test.

    python -m benchmarks.search DATA [--part NAME] [--workspace DIR]

DATA holds lastfm/user_artists.dat, gowalla/train.txt, gowalla/test.txt and
formats/online-retail.csv.gz. Every model gets the same number of trials. Nothing here is timed.
"""

import tempfile
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import click
import pandas as pd

import lmf
from lmf.api.studies import stored_study
from lmf.data.split import divide
from lmf.data.split_options import SplitOptions
from lmf.metrics.scoring import Scoring
from lmf.study.runs import Spec
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan
from lmf.tuning.sliders import best_guess
from lmf.workspace.stored_study import StoredStudy

TRIALS, SPLITS = 20, 5
RETAIL = "formats/online-retail.csv.gz"


@dataclass(frozen=True)
class Contest:
    file: str
    splits: Sequence[SplitOptions]
    rivals: Sequence[str]
    test: str | None = None
    plan: SearchPlan = field(default_factory=SearchPlan)


HOLDOUTS = [SplitOptions(seed=seed) for seed in range(SPLITS)]
CONTESTS = {
    "retail-repeats": Contest(RETAIL, [SplitOptions("backtest", repeats="count")], ["repeat"]),
    "retail-new": Contest(RETAIL, [SplitOptions("backtest", repeats="exclude")], ["ease"]),
    "lastfm": Contest("lastfm/user_artists.dat", HOLDOUTS, ["als", "ease"]),
    "movies": Contest("sample:movies", HOLDOUTS, ["als", "ease"]),
    "gowalla": Contest(
        "gowalla/train.txt",
        HOLDOUTS[:1],
        [],
        "gowalla/test.txt",
        SearchPlan(goal="recall", scoring=Scoring(k=20), factors=(64, 64)),
    ),
}


def figures_of(study: StoredStudy, contest: Contest) -> dict[str, float]:
    """The goal on test: for LMF's defaults and best guess, and for each search's winner.

    A search's leader is the trial that would win if ties were not broken.
    """
    plan = contest.plan
    specs: dict[str, Spec] = {"best guess": study.spec("lmf", best_guess(study))}
    for model in ("lmf", *contest.rivals):
        search = Search(study, replace(plan, model=model))
        trials = search.run(Runner(study), TRIALS)
        best, leader = search.best(trials), search.leader(trials)
        assert best and leader
        specs |= {"defaults": search.spec(trials[0])} if model == "lmf" else {}
        specs |= {model: search.spec(best), f"{model}'s leader": search.spec(leader)}
        print(f"  {model}: {specs[model].settings}", flush=True)
    return {
        name: study.measure(spec, "test", plan.scoring, plan.goal).value or 0.0
        for name, spec in specs.items()
    }


@click.command(help=__doc__)
@click.argument("data", type=click.Path(exists=True, file_okay=False, path_type=Path))
@click.option(
    "--part", "parts", type=click.Choice(list(CONTESTS)), multiple=True, default=list(CONTESTS)
)
@click.option("--workspace", help="Keeps the trials, so that a stopped benchmark can go on.")
def main(data: Path, parts: list[str], workspace: str | None) -> None:
    workspace = workspace or click.get_current_context().with_resource(
        tempfile.TemporaryDirectory()
    )
    for part in parts:
        contest = CONTESTS[part]
        file = contest.file if contest.file.startswith("sample:") else str(data / contest.file)
        test = contest.test and str(data / contest.test)
        rows = lmf.read(file, test=test)
        table = pd.DataFrame(
            figures_of(stored_study(divide(rows, options), workspace), contest)
            for options in contest.splits
        )
        means = table.mean()
        print(f"{part}: " + ", ".join(f"{name} {value:.4f}" for name, value in means.items()))
        print(f"{part}: best guess ÷ searched = {means['best guess'] / means['lmf']:.3f}")
        for other in table.columns.drop(["lmf", "best guess"]):
            ratios = table["lmf"] / table[other]
            ends = f"{ratios.min():.3f}–{ratios.max():.3f}"
            print(
                f"{part}: searched ÷ {other} = {means['lmf'] / means[other]:.3f} ({ends})",
                flush=True,
            )


if __name__ == "__main__":
    main()
