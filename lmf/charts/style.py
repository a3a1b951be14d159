"""What every chart shares: the colours, a run's look, and the words around the chart."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from lmf.study.runs import Run

# Okabe and Ito's colour-blind-safe hues, at shades that read on white and on near-black.
PALETTE = ("#1F83C9", "#E69F00", "#009E73", "#CC79A7", "#D55E00", "#56B4E9", "#8E6FD8", "#A6A016")
ACCENT, GOOD, BAD, MUTED = PALETTE[0], "#009E73", "#D55E00", "#8A929C"
# Text and rules take the colour of the page around them, so one chart serves light and dark.
INK = "currentColor"

_SHAPES = ("circle", "square", "diamond", "triangle-up", "triangle-right", "triangle-left")
_MUTED_BASELINES = {
    "popularity": ("#7C848E", "cross", (6, 3)),
    "random": ("#AEB4BC", "M-1,-1L1,1M-1,1L1,-1", (2, 3)),
    "recent": ("#8C9A5B", "triangle-left", (1, 3, 6, 3)),
    "repeat": ("#6B4F8A", "M0,-1L.3,-.3L1,0L.3,.3L0,1L-.3,.3L-1,0L-.3,-.3Z", (12, 2, 2, 2)),
    "together": ("#B5733C", "M0,-1L1,0L0,1L-1,0Z", (8, 3, 1, 3)),
    "viewed": ("#8A4F6D", "M-1,-1L1,0L-1,1L-.4,0Z", (3, 3, 9, 3)),
    "itemknn": ("#A98F6B", "triangle-down", (8, 2, 2, 2)),
    "ease": ("#6F9E94", "M0,-1L.95,-.3L.6,.8L-.6,.8L-.95,-.3Z", (10, 3)),
    "als": ("#9889B8", "M-1,-.5H1V.5H-1Z", (4, 2)),
    "bpr": ("#B9848C", "M-.5,-1H.5V1H-.5Z", (2, 2, 6, 2)),
}


@dataclass(frozen=True)
class Look:
    """No chart relies on colour alone: each run has a shape too, and each baseline a dash."""

    colour: str
    shape: str = "circle"
    dash: tuple[int, ...] = (1, 0)


Looks = dict[str, Look]
FAINT = Look(f"{MUTED}88")


@dataclass(frozen=True)
class Figure:
    title: str
    """What is plotted, with the name of its metric."""
    note: str
    """How to read it."""
    chart: Any


def look_of(run: Run) -> Look:
    if run.spec.model in _MUTED_BASELINES:
        return Look(*_MUTED_BASELINES[run.spec.model])
    slot = run.slot or 0
    return Look(PALETTE[slot % len(PALETTE)], _SHAPES[slot % len(_SHAPES)])


def looks_of(runs: Sequence[Run]) -> Looks:
    return {run.name: look_of(run) for run in runs}
