"""`lmf inspect`."""

from typing import Any

import click

from lmf.api.studies import origin_of
from lmf.cli.command import data_command
from lmf.cli.output import print_result
from lmf.cli.reading import Reader
from lmf.data.calendar import day_of
from lmf.ingest.options import MONEY_AND_SEGMENT
from lmf.ingest.reading import Reading
from lmf.ingest.summary import Summary, dropped_rows, steps_of, understood
from lmf.ingest.table import place_words


@data_command
@click.argument("file")
@click.option("--test", metavar="FILE", help="A separate test file.")
def inspect(file: str, test: str | None, as_json: bool, reader: Reader) -> None:
    """Show how FILE is read, and which rows are dropped."""
    data = reader.read(file, test)
    reading = Reading(data, origin_of(data).summary)
    print_result(_public(reading), _lines(reading.summary), as_json)


def _public(reading: Reading) -> dict[str, Any]:
    """The keys that programs may rely on. The rest of a summary serves the Data page."""
    summary, period = reading.summary, reading.summary["period"]
    return {
        **{key: summary[key] for key in ("layout", "encoding", "columns")},
        **_counts(summary),
        "notices": reading.notices,
        **{key: summary["chosen"].get(key) for key in ("delimiter", "value_kind", "basket")},
        "period": period and {"start": day_of(period["lowest"]), "end": day_of(period["highest"])},
        "baskets": summary["baskets"],
        "test": summary["test"] and _counts(summary["test"]),
    }


def _counts(account: Summary) -> dict[str, Any]:
    return {"read": account["read"], "kept": account["kept"], "dropped": dropped_rows(account)}


def _lines(summary: Summary) -> list[str]:
    chosen = summary["chosen"]
    facts = {"file": summary["name"], "layout": summary["layout"]}
    for name in ("format", "member", "encoding", "delimiter", "decimal", "date_order"):
        facts[name.replace("_", " ")] = chosen.get(name)
    facts |= {"text": chosen.get("decoded_line"), **summary["columns"]}
    for role, form in (("value", chosen["value_kind"]), ("time", chosen.get("times"))):
        facts[role] = facts[role] and f"{facts[role]} ({form})"
    facts |= {role: (summary["items"] or chosen)[role] for role in ("title", "genre")}
    facts |= {role: chosen[role] for role in ("basket", *MONEY_AND_SEGMENT, "status")}
    lines = [f"{name.capitalize():<14}{fact}" for name, fact in facts.items() if fact] + [""]
    for label, texts in understood(summary).items():
        lines += [f"{label * (at == 0):<14}{text}" for at, text in enumerate(texts)]
    for account in filter(None, (summary, summary["test"])):
        funnel, kept = account["funnel"], account["kept"]
        lines += ["", f"{funnel['rows']:>12,}  rows in {account['name']}"]
        for step in steps_of(account):
            place = place_words(step["examples"][0])
            lines.append(f"{-step['rows']:>12,}  {step['reason']} (first on {place})")
        lines.append(
            f"{kept['pairs']:>12,}  pairs kept, of {kept['users']:,} users "
            f"and {kept['items']:,} items"
        )
    return lines
