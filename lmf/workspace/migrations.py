"""The steps from each format of the workspace to the next.

They spell out the old format's words themselves, since the rest of the code may reword them.
"""

import json
import re
import sqlite3
from contextlib import suppress
from typing import Any

from lmf.data.events import Reason

_FORMAT_1_METRICS = {
    "Precision": "precision", "Recall": "recall", "HR": "hr", "cHR": "chr", "rHR": "rhr",
    "NDCG": "ndcg", "DCG": "dcg", "MAP": "map", "MRR": "mrr", "ARHR": "arhr",
    "Preference ARHR": "arhr_preference", "MPR": "mpr", "AUC": "auc",
    "User coverage": "user_coverage", "Diversity": "diversity", "Novelty": "novelty",
    "Mean popularity": "popularity", "Serendipity": "serendipity",
}  # fmt: skip
# From format 3 on, these notices are made from the data and the row counts when they are shown.
_DERIVED_NOTICE = re.compile(
    r"% of (users|items) have only one|so few pairs|of all items on average|usually bots"
    r"|(^|file: )(Rows dropped because|Pairs that are in both files)"
)


def _to_format_2(connection: sqlite3.Connection) -> None:
    connection.execute("ALTER TABLE runs ADD COLUMN version INTEGER NOT NULL DEFAULT 1")
    connection.execute("ALTER TABLE runs ADD COLUMN variety REAL NOT NULL DEFAULT 0")
    connection.execute("ALTER TABLE splits ADD COLUMN options TEXT NOT NULL DEFAULT '{}'")
    # A record that was damaged before stays as it is, and is reported when it is read.
    for key, text in connection.execute("SELECT key, value FROM state").fetchall():
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            new_key, value = _choice_by_key(key, json.loads(text))
            query = "UPDATE state SET key = ?, value = ? WHERE key = ?"
            connection.execute(query, (new_key, json.dumps(value), key))


def _choice_by_key(key: str, value: Any) -> tuple[str, Any]:
    """Format 1 stored some choices as the words on the page, and a split as a pair."""
    name = key.rpartition(" ")[0]
    if name == "deciding metrics":
        return key, {looks: _deciding_metric(title) for looks, title in value.items()}
    if name == "split":
        return key, {"method": value[0], "seed": value[1]}
    if name in ("tune view", "budget"):
        return key, value.lower()
    return key.lower() if name in ("budget of Trials", "budget of Seconds") else key, value


def _deciding_metric(title: str) -> dict[str, Any]:
    """From words such as cHR@10 (threshold: 4.0, low rated as misses: True)."""
    name, _, listed = title.removesuffix(")").partition(" (")
    label, _, k = name.partition("@")
    options: dict[str, Any] = {}
    for option, text in (part.split(": ") for part in listed.split(", ") if part):
        is_number = option in ("threshold", "min score")
        options[option.replace(" ", "_")] = float(text) if is_number else text == "True" or text
    return {"metric": _FORMAT_1_METRICS[label], "k": int(k) if k else None, "options": options}


def _to_format_3(connection: sqlite3.Connection) -> None:
    _mark_leaking_splits(connection)
    _store_split_with_its_data(connection)
    for dataset_id, text in connection.execute("SELECT id, summary FROM datasets").fetchall():
        query = "UPDATE datasets SET summary = ? WHERE id = ?"
        connection.execute(query, (summary_with_codes(text), dataset_id))


def summary_with_codes(text: str) -> str:
    """A data set's summary in format 3. Copies of its row on disk may still be in format 2."""
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        summary = json.loads(text)
        bare = [re.sub(r" \(--[\w -]+\)", "", sentence) for sentence in summary["notices"]]
        sentences = summary.pop("notices_without_flags", bare)  # Format 1 has no such key.
        for account in filter(None, (summary, summary["test"])):
            account["notices"] = []
            del account["dropped"]  # Format 3 has none, so its summary is left as it is.
            for step in account["funnel"]["steps"]:
                step["reason"] = Reason(step["reason"]).name  # The words are public, and stay.
        own = [sentence for sentence in sentences if not _DERIVED_NOTICE.search(sentence)]
        summary["notices"] = [{"code": "text", "text": sentence} for sentence in own]
        is_cut = any(step["reason"] == "OUTSIDE_DATES" for step in summary["funnel"]["steps"])
        has_period = not is_cut and summary["chosen"].get("times") != "numbers"
        summary["period"] = summary["times"] if has_period else None
        summary |= {"money": None, "largest_user": None}
        return json.dumps(summary)
    return text


def _store_split_with_its_data(connection: sqlite3.Connection) -> None:
    """The choice of the current data set held its split too. Format 1 may have it only there."""
    for (text,) in connection.execute("SELECT value FROM state WHERE key = 'current'").fetchall():
        with suppress(ValueError, LookupError, TypeError, AttributeError):
            options = json.loads(text)
            dataset_id = options.pop("dataset_id")
            for key, value in (("current", dataset_id), (f"split {dataset_id}", options)):
                connection.execute("REPLACE INTO state VALUES (?, ?)", (key, json.dumps(value)))


def _mark_leaking_splits(connection: sqlite3.Connection) -> None:
    """Splits in time that were made from pairs, after all the rows were merged or filtered."""
    connection.execute("ALTER TABLE splits ADD COLUMN leaks INTEGER NOT NULL DEFAULT FALSE")
    connection.execute(
        """UPDATE splits SET leaks = TRUE
        WHERE method IN ('time', 'leave-last-out') AND options NOT LIKE '%"by_rows": true%'
        AND dataset IN (
            SELECT id FROM datasets WHERE options LIKE '%"half_life"%'
            OR summary LIKE '%"reason": "repeat of a pair, merged"%'
            OR summary LIKE '%"reason": "% has too %')"""
    )


MIGRATIONS = {2: _to_format_2, 3: _to_format_3}
