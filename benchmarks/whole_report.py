"""The whole of `lmf report`, beside the same command of another checkout.

    python -m benchmarks.whole_report PEER_CHECKOUT FILE [OPTIONS OF lmf report]

Each side first makes a small report, which compiles its solver, and then starts in a new workspace.
"""

import os
import resource
import subprocess
import sys
import tempfile
import time
from pathlib import Path


def report_seconds(checkout: Path, arguments: list[str]) -> tuple[float, float]:
    """On the clock, and of processor time."""
    with tempfile.TemporaryDirectory() as scratch:
        places = ["--workspace", scratch, "--out", f"{scratch}/report.html"]
        started, used = time.perf_counter(), _processor_seconds()
        subprocess.run(
            [sys.executable, "-P", "-m", "lmf", "report", *arguments, *places],
            env=os.environ | {"PYTHONPATH": str(checkout)},
            stdout=subprocess.DEVNULL,
            check=True,
        )
    return time.perf_counter() - started, _processor_seconds() - used


def _processor_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


if __name__ == "__main__":
    sides = []
    for checkout in (Path(__file__).parents[1], Path(sys.argv[1]).resolve()):
        report_seconds(checkout, ["sample:shop", "--trials", "1"])
        sides.append(report_seconds(checkout, sys.argv[2:]))
    for clock, ours, peer in zip(("Elapsed", "Processor"), *sides, strict=True):
        print(f"{clock} time: {ours:.0f} s, and the peer {peer:.0f} s: {ours / peer:.2f}×")
