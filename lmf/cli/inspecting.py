"""`lmf inspect`."""

from typing import Any

import click

from lmf.api.studies import origin_of
from lmf.cli import flags
from lmf.cli.help_sections import SectionedCommand
from lmf.cli.inputs import read_data
from lmf.cli.output import print_result
from lmf.cli.reading import reading_options
from lmf.ingest.detect.roles import MONEY_AND_SEGMENT
from lmf.ingest.options import ReadOptions
from lmf.ingest.source import Source
from lmf.ingest.table import place_words

COUNTS = ("read", "kept", "dropped")


@click.command(cls=SectionedCommand)
@click.argument("file")
@click.option("--test", metavar="FILE", help="A separate test file.")
@flags.json_flag
@reading_options
def inspect(
    file: str, test: str | None, as_json: bool, options: ReadOptions, items: Source | None
) -> None:
    """Show how FILE is read, and which rows are dropped."""
    summary = origin_of(read_data(file, options, items, test)).summary
    print_result(_public(summary), _lines(summary), as_json)


def _public(summary: dict[str, Any]) -> dict[str, Any]:
    """The keys that programs may rely on. The rest of a summary serves the Data page."""
    chosen, test = summary["chosen"], summary["test"]
    return {
        **{key: summary[key] for key in ("layout", "encoding", "columns", *COUNTS, "notices")},
        **{key: chosen.get(key) for key in ("delimiter", "value_kind")},
        "test": test and {key: test[key] for key in COUNTS},
    }


def _lines(summary: dict[str, Any]) -> list[str]:
    chosen = summary["chosen"]
    facts = {"file": summary["name"], "layout": summary["layout"]}
    for name in ("format", "member", "encoding", "delimiter", "decimal", "date_order"):
        facts[name.replace("_", " ")] = chosen.get(name)
    facts |= {"text": chosen.get("decoded_line"), **summary["columns"]}
    for role, form in (("value", chosen["value_kind"]), ("time", chosen.get("times"))):
        facts[role] = facts[role] and f"{facts[role]} ({form})"
    facts |= {role: (summary["items"] or chosen)[role] for role in ("title", "genre")}
    facts |= {role: chosen[role] for role in MONEY_AND_SEGMENT}
    facts["weights"] = ", ".join(f"{e['event']} {e['weight']:g}" for e in summary["events"])
    lines = [f"{name.capitalize():<11}{fact}" for name, fact in facts.items() if fact]
    for account in filter(None, (summary, summary["test"])):
        funnel, kept = account["funnel"], account["kept"]
        lines += ["", f"{funnel['rows']:>12,}  rows in {account['name']}"]
        for step in funnel["steps"]:
            place = place_words(step["examples"][0])
            lines.append(f"{-step['rows']:>12,}  {step['reason']} (first on {place})")
        lines.append(
            f"{kept['pairs']:>12,}  pairs kept, of {kept['users']:,} users "
            f"and {kept['items']:,} items"
        )
    return lines
