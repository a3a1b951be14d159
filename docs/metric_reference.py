"""Rewrites the last part of metrics.md from the registry. `make docs` runs it."""

from pathlib import Path

from lmf.metrics.registry import METRICS, QUESTIONS
from lmf.study.reactions import DESCRIPTION

PAGE = Path(__file__).with_name("metrics.md")
MARK = "<!-- `make docs` writes what follows from lmf/metrics/registry.py. -->"


def renewed_page() -> str:
    lines = [PAGE.read_text("utf-8").partition(MARK)[0] + MARK]
    for group, question in QUESTIONS.items():
        lines += ["", f"### {question}", "", "| Metric | Key | Meaning | Formula | Needs |"]
        lines.append("|---|---|---|---|---|")
        lines += [
            f"| {m.label} {m.arrow} | `{m.key}` | {m.meaning} | $`{m.formula}`$ | {m.needs} |"
            for m in METRICS.values()
            if m.group == group
        ]
    return "\n".join([*lines, "", DESCRIPTION, ""])


if __name__ == "__main__":
    PAGE.write_text(renewed_page(), "utf-8")
