"""A run's figures as lines for a terminal."""

from collections.abc import Iterator
from typing import Any

from lmf.metrics.registry import METRICS


def figure_lines(summary: dict[str, Any], stage: str = "test") -> Iterator[str]:
    if "model" in summary:
        settings = ", ".join(f"{name} {value}" for name, value in summary["params"].items())
        yield f"{summary['model']}: {settings}; fitted in {summary['fit_seconds']:.2f} s"
    users = summary["users"]
    yield (
        f"{stage.capitalize()} figures for {users['evaluated']:,} users "
        f"({users['skipped']:,} skipped: nothing held out), with 95% intervals"
    )
    if (cold := summary["cold"]) and cold["pairs"]:
        yield (
            f"{cold['pairs']:,} held-out pairs have a user ({cold['users']:,}) or an item "
            f"({cold['items']:,}) that training lacks. MPR and AUC leave them out."
        )
    yield ""
    for key, value in summary["metrics"].items():
        metric, ends = METRICS[key], summary["intervals"].get(key, ())
        beside = summary["undefined"].get(key) or " to ".join(map(metric.format, ends))
        title = f"{metric.title(summary['k'])} {metric.arrow}"
        yield f"{title:<24}{metric.format(value):>9}   {beside}".rstrip()
    if summary["rhr"] and "rhr" in summary["metrics"]:
        yield from ("", "rHR by actual value")
        for row in summary["rhr"]:
            rate = METRICS["rhr"].format(row["rate"])
            yield f"{row['label']:<24}{rate:>9}   {row['hits']:,} of {row['count']:,}"
