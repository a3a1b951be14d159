"""A report's content, and that content as one HTML file or as slides."""

import base64
import hashlib
from dataclasses import asdict, dataclass
from datetime import date
from pathlib import Path
from typing import Any

import jinja2
from altair.utils.schemapi import debug_mode

from lmf.charts import images
from lmf.charts.style import Figure, look_of
from lmf.errors import without_flag
from lmf.report.brief import SECTIONS, Brief
from lmf.report.findings import findings_of
from lmf.report.method import OFFLINE, Method, credit_of, method_of
from lmf.report.opening import Opening, opening_of
from lmf.report.people import People, people_of
from lmf.report.scorecard import KEYS, WHERE_THEY_APPLY, Question, scorecard_of
from lmf.report.words import described
from lmf.runtime.control import progress
from lmf.runtime.files import atomic_write
from lmf.study.study import Study
from lmf.study.verdict import outcome_words

_FOLDER = Path(__file__).with_name("templates")
_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(_FOLDER),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)


@dataclass(frozen=True)
class Report:
    """A section that is switched off is empty."""

    brief: Brief
    verdict: Opening
    scorecard: list[Question]
    findings: dict[str, Figure]
    people: People | None
    method: Method | None

    @property
    def figures(self) -> list[Figure]:
        by_user = [self.people.outcomes, *self.people.by_segment] if self.people else []
        return [*self.findings.values(), *by_user]

    def to_json(self) -> dict[str, Any]:
        """What `lmf report --json` prints."""
        brief, verdict, comparison = self.brief, self.verdict, self.brief.comparison
        rule, advised = brief.decision.simple_rule, brief.decision.advised
        return {
            "decision": verdict.decision,
            "verdict": verdict.outcome,
            "split": brief.study.options.described(),
            "goal": brief.key,
            "k": brief.k,
            "candidate": brief.candidate.name,
            "reference": brief.reference.name,
            "simple_rule": rule and rule.name,
            "advised": advised and advised.name,
            "runs": {
                run.name: comparison.measured(run, brief.key).value for run in comparison.runs
            },
            "cut_short": {model: trials for model, trials in brief.cuts.items() if trials},
            "left_out": [*brief.refusals, *(name for name, n in brief.cuts.items() if not n)],
            "warnings": [str(doubt) for doubt in verdict.doubts],
            "live_test": verdict.live_test and asdict(verdict.live_test),
        }


def usual_title(study: Study) -> str:
    return f"Recommendations on {study.dataset.name}"


def compose(brief: Brief) -> Report:
    brief.finish()
    comparison, keys = brief.comparison, [*KEYS, *WHERE_THEY_APPLY, brief.key]
    specs = [run.spec for run in comparison.without_random.runs]
    with (
        brief.study.holding_figures(specs, "test", comparison.scoring, keys),
        debug_mode(False),  # Altair would check each part of a chart against its schema.
    ):
        progress("Writing the report")
        return Report(
            brief,
            opening_of(brief),
            scorecard_of(brief) if "scorecard" in brief.sections else [],
            findings_of(brief) if "charts" in brief.sections else {},
            people_of(brief) if "people" in brief.sections else None,
            method_of(brief) if "method" in brief.sections else None,
        )


def to_html(report: Report) -> str:
    """A self-contained file: it has no script, and loads nothing else."""
    return _render("report.html", report)


def to_slides(report: Report) -> str:
    """One finding on each slide. Only the script that changes the slide is allowed to run."""
    script = (_FOLDER / "slides.js").read_text("utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return _render("slides.html", report, script=script, digest=digest)


def save(report: Report, path: Path) -> None:
    """If this fails, a file already at `path` stays as it was."""
    # A command line can contain bytes that are not valid text.
    content = to_html(report).encode(errors="replace")
    with atomic_write(path) as file:
        file.write(content)


def _render(template: str, report: Report, **more: str) -> str:
    brief, study, today = report.brief, report.brief.comparison.study, date.today()
    return _TEMPLATES.get_template(template).render(
        **vars(report),
        **more,
        title=brief.title.strip() or usual_title(study),
        context=f"{described(study, brief.user_noun)} · {today.day} {today:%B %Y}",
        pair=[(run.name, look_of(run).colour) for run in brief.pair.runs],
        sections=SECTIONS,
        offline=OFFLINE,
        credit=credit_of(study),
        outcome_words=outcome_words,
        svg=images.to_bare_svg,
        without_flag=without_flag,
    )
