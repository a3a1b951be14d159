"""The benchmark's output: Markdown tables, and the plot of quality against time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median

import altair as alt

from benchmarks.speed_contenders import Trace

COLOURS = ("#0072B2", "#56B4E9", "#8E6FD8", "#D55E00", "#009E73")


def spread(values: Sequence[float], form: str = ".2f", unit: str = "") -> str:
    """The median, then the lowest and highest."""
    low, middle, high = (
        format(value, form) if math.isfinite(value) else "never"
        for value in (min(values), median(values), max(values))
    )
    return f"{middle}{unit}" + (f" ({low}–{high})" if len(values) > 1 else " (one run)")


@dataclass
class Findings:
    targets: list[tuple[str, ...]] = field(default_factory=list)
    fits: list[tuple[str, ...]] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    points: list[dict[str, str | float]] = field(default_factory=list)

    def at_least(
        self, measure: str, data: str, values: Sequence[float], target: float, form: str = ".2f"
    ) -> None:
        met = _yes(median(values) >= target)
        self.targets.append((measure, data, spread(values, form), f"≥ {target:g}", met))

    def at_most(self, measure: str, data: str, values: Sequence[float], target: float) -> None:
        met = _yes(median(values) <= target)
        self.targets.append((measure, data, spread(values), f"≤ {target:g}", met))

    def curve(self, data: str, label: str, runs: Sequence[Trace]) -> None:
        for epoch in range(len(runs[0].ndcg)):
            seconds = median(run.seconds[epoch] for run in runs)
            ndcg = median(run.ndcg[epoch] for run in runs)
            self.points.append({"data": data, "model": label, "seconds": seconds, "ndcg": ndcg})

    def markdown(self) -> str:
        tables = [
            _table(("Measure", "Data", "Median (range)", "Target", "Met"), self.targets),
            _table(("Data", "Model", "Test NDCG", "Test recall", "Fit", "Settings"), self.fits),
            "\n".join(f"- {note}" for note in self.notes),
        ]
        return "\n\n".join(filter(None, tables))

    def plot(self, path: Path) -> None:
        seconds = alt.X(
            "seconds:Q",
            title="Fit time (s, log scale)",
            scale=alt.Scale(type="log", nice=False, padding=10),
        )
        # With one domain, Vega-Lite draws colours and shapes in one legend.
        names = list(dict.fromkeys(str(point["model"]) for point in self.points))
        legend = alt.Legend(title=None, orient="bottom")
        colour = alt.Color("model:N", scale=alt.Scale(domain=names, range=COLOURS), legend=legend)
        shape = alt.Shape("model:N", scale=alt.Scale(domain=names), legend=legend)
        alt.Chart(alt.InlineData(self.points), width=280, height=240).mark_line(point=True).encode(
            seconds.axis(tickCount=4), alt.Y("ndcg:Q", title="Test NDCG"), colour, shape
        ).facet(
            column=alt.Column("data:N", title=None, sort=None, header=alt.Header(labelFontSize=13)),
            title="How good is each model after a given time? One point for each epoch",
        ).resolve_scale(x="independent", y="independent").save(path, scale_factor=2)


def _yes(met: bool) -> str:
    return "yes" if met else "**no**"


def _table(heads: tuple[str, ...], rows: list[tuple[str, ...]]) -> str:
    lines = [heads, ("---",) * len(heads), *rows] if rows else []
    return "\n".join(f"| {' | '.join(line)} |" for line in lines)
