"""Lets the browser put another run's figures into the main charts, without asking the server.

All runs of a stage have the same rows in these charts, so a run is a few columns of numbers.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import groupby
from math import isnan
from typing import Any

from lmf.metrics import breakdowns
from lmf.metrics.ratings import hit_rate_by_rating
from lmf.study.comparison import Comparison

Columns = dict[str, list[float | None]]
# Each chart's table, and the columns that differ between runs. No two charts share a name.
_TABLES: list[tuple[Any, dict[str, str], tuple[str, ...]]] = [
    (hit_rate_by_rating, {}, ("rate", "low", "high", "hits")),
    (breakdowns.as_k_grows, {"key": "item_coverage"}, ("value",)),
    (breakdowns.novelty_distribution, {}, ("share",)),
    (breakdowns.mean_gain_by_position, {}, ("dcg",)),
]
# The page sets the body's value to the Columns of each run by name, and the `top` of each axis.
_DRAGGED = {"name": "dragged", "value": None, "bind": {"element": "body", "event": "dragged"}}


def columns_of(one_run: Comparison) -> Columns:
    has_ratings = one_run.measured(one_run.runs[0], "rhr").value is not None
    columns = {}
    for breakdown, options, fields in _TABLES if has_ratings else _TABLES[1:]:
        table = one_run.cached_breakdown(breakdown, **options)
        for field in fields:
            values = table[field].to_numpy(float).tolist()
            columns[field] = [None if isnan(value) else float(f"{value:.7g}") for value in values]
    return columns


@dataclass(frozen=True)
class Template:
    """A main chart as Vega-Lite. Filling it with other runs is far quicker than drawing it."""

    spec: dict[str, Any]

    def filled(self, runs: dict[str, Columns]) -> "Template":
        datasets = {
            name: [
                row | {field: runs[row["run"]][field][place] for field in _fields(row)}
                if row.get("run") in runs
                else row
                for place, row in _placed(rows)
            ]
            for name, rows in self.spec["datasets"].items()
        }
        return Template(self.spec | {"datasets": datasets})

    def to_dict(self, **_: Any) -> dict[str, Any]:
        return json.loads(json.dumps(self.spec))


def _fields(row: dict[str, Any]) -> list[str]:
    return [field for *_, fields in _TABLES for field in fields if field in row]


def _placed(rows: list[dict[str, Any]]) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each row, with its place among those of its run."""
    for _, of_one_run in groupby(rows, lambda row: row.get("run")):
        yield from enumerate(of_one_run)


def follow_drags(spec: dict[str, Any]) -> None:
    """Change one of the main charts, as Vega-Lite, so that it shows the columns that it is sent."""
    spec["params"] = [*spec.get("params", []), _DRAGGED]
    _follow(spec, spec["datasets"])


def _follow(part: dict[str, Any], datasets: dict[str, list[dict[str, Any]]]) -> None:
    rows = datasets.get(part.get("data", {}).get("name"), [])
    if rows and (fields := _fields(rows[0])):
        for place, row in _placed(rows):
            # Vega overwrites the field, so the chart needs a copy to return to.
            row |= {f"own_{field}": row[field] for field in fields} | {"place": place}
        sent = "dragged && dragged[datum.run] ? dragged[datum.run].{0}[datum.place] : datum.own_{0}"
        swaps = [{"calculate": sent.format(field), "as": field} for field in fields]
        part["transform"] = [*swaps, *part.get("transform", [])]
    y = part.get("encoding", {}).get("y", {})
    if "axis" in y and y["field"] != "dcg":  # The ideal DCG holds its axis still.
        y["scale"] = {"domainRaw": {"expr": f"dragged ? [0, dragged.top.{y['field']}] : null"}}
    for layer in part.get("layer", []):
        _follow(layer, datasets)
