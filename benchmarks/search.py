"""Whether 25 trials on validation beat the defaults, there and on test.

    python -m benchmarks.search DATA

DATA holds lastfm/user_artists.dat.
"""

import sys
import tempfile
from pathlib import Path

from lmf.cli.inputs import open_study
from lmf.data.split_options import SplitOptions
from lmf.ingest.reading import GUESS_ALL
from lmf.metrics.scoring import Scoring
from lmf.tuning.runner import Runner
from lmf.tuning.search import Search, SearchPlan

TRIALS = 25


def row(name: str, file: str, workspace: str) -> str:
    study = open_study(file, GUESS_ALL, None, None, SplitOptions(seed=0), workspace)
    search = Search(study, SearchPlan())
    trials = search.run(Runner(study), TRIALS)
    specs = [search.spec(trial) for trial in (trials[0], search.best(trials)) if trial]
    cells = [name]
    for stage in ("validation", "test"):
        usual, best = (study.measure(spec, stage, Scoring(), "ndcg").value or 0 for spec in specs)
        cells += [f"{usual:.4f}", f"{best:.4f} ({best / usual - 1:+.1%})"]
    return f"| {' | '.join(cells)} |"


if __name__ == "__main__":
    files = {"Movies": "sample:movies", "Last.fm": f"{Path(sys.argv[1])}/lastfm/user_artists.dat"}
    print("| NDCG@10 | Validation, defaults | Searched | Test, defaults | Searched |")
    print("|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:
        for data, path in files.items():
            print(row(data, path, scratch))
