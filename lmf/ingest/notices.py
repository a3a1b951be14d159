"""Notices about a reading. Each is stored as a code with arguments, and worded when it is shown."""

import re
from typing import Any

from lmf.errors import Message

Notice = dict[str, Any]
"""The `code` and its arguments. `flag` gives the other reading, and `file` names a second file."""

_NOT_UNICODE = "The text is not Unicode. Read as {encoding}, it has the line “{line}”."
_UNNAMED = "The column names do not say which column is which, so LMF Lab uses"
SENTENCES = {
    # A notice of an earlier release, which stored its words.
    "text": "{text}",
    # Files.
    "not_unicode": _NOT_UNICODE + " If that looks wrong, choose another encoding.",
    "not_unicode_fixed": _NOT_UNICODE + " If that looks wrong, save the file as UTF-8.",
    "joined": "{count:,} {noun}s are read as one table: {names}.",
    "skipped": "These are not read, since they do not seem to be parts of the table: {names}.",
    "empty_parts": "These have no rows: {names}.",
    "copies": "These have the same rows as another part, so they are not read again: {names}.",
    "other_sheet": "{name} has no sheet {asked}, so its sheet {sheet} is read.",
    "few_titles": "The items file covers only {matched:,} of the {count:,} items. The others are "
    "shown by their ids.",
    "in_both_files": "Pairs that are in both files are used only for training, and not for test: "
    "{count:,}.",
    # Layouts.
    "idle": "{noun}s with no interactions are left out: {count:,}, the first on {place}.",
    "lines_are_users": "Each line starts with the number of its items, so each line is one user, "
    "numbered from 0. If the first column holds users, choose the long layout.",
    "rows_are_users": "No column seems to hold ids, so each row is read as one user, numbered "
    "from 0. If a column holds the user ids, choose it.",
    "not_items": "These hold text or totals, so they are left out: {names}.",
    # Columns.
    "visit_is_user": "No user column was found, so each visit ({column}) is treated as one user. "
    "If a column holds the users, choose it.",
    "basket_is_user": "No user column was found, so each basket ({column}) is treated as one "
    "user. If a column holds the users, choose it.",
    "guessed_ids": _UNNAMED + " {user} as the user and {item} as the item. If that is wrong, "
    "swap them.",
    "guessed_id": _UNNAMED + " {column} as the {role}. You can choose another column.",
    "few_ids": "There are only {count} different values in {column}, which is very few for "
    "{role}s.",
    "no_dates": "The column {column} seems to hold no dates, so it is not used. If it does, "
    "choose it as the time.",
    "other_times": "Times come from {column}. You can choose {names} instead.",
    "guessed_event": "The column {column} is read as event types, each with its own weight. To "
    "give all rows the same weight, choose no event column.",
    "guessed_value": "The column {column} is taken as the value. To count every row once, choose "
    "no value column.",
    "no_value": "Every row counts once. To give the rows different weights, choose a value column "
    "from {names}.",
    "ones_count": "Rows where {column} is 1 or true count like any other row. If they are not real "
    "interactions, remove them from the file.",
    "zeros_count": "Rows where {column} is 0 or false also count as interactions. To drop them, "
    "choose that column as the value.",
    "state_counts": "Rows where {column} is {state} count like any other row. To give them another "
    "weight, choose that column as the event.",
    # Cells.
    "rounded_ids": "Some {role} ids are in scientific notation, such as {id}. A spreadsheet has "
    "rounded them, so different {role}s may have become one. Export the column again as text.",
    "placeholder": "The {role} {id} has {count:,} rows. It is read as one {role}, but it may be a "
    "placeholder for all unknown {role}s. If so, remove its rows from the file.",
    "guests": "The user {names} stands for many unknown users, so its rows are dropped: {count:,}.",
    "cancelled": "Rows that {column} marks as cancelled or returned are dropped: {count:,}, the "
    "first on {place}. To count them, choose no status column.",
    "other_currency": "Rows that are not in {currency} are dropped: {count:,}.",
    "unknown_events": "These events are not known, so their weights are guesses: {names}. You can "
    "set each weight.",
    "no_time": "Rows with no readable time are dropped: {count:,} ({place} has {cell}). To keep "
    "them, choose no time column.",
    "stray_time": "Rows with a date far from all the others are dropped: {count:,} ({place} has "
    "{cell}). To keep them, set a date range that includes them.",
    "returns": "The home page subtracts negative rows, such as returns, from the other rows of the "
    "same user and item: {count:,}. Baskets leave out all negative rows.",
    "low_seen": "Ratings of 0 or less ({count:,}) are kept as seen but unrated, with r = {r:g}.",
    "low_shifted": "The scale is shifted so that a rating of {lowest:g} has r = 1.",
    "negative_dropped": "The rating scale goes down to {lowest:g}. Ratings of 0 or less "
    "({count:,}) are dropped as dislikes. To keep them, shift the scale.",
    "zeros_dropped": "Ratings of 0 ({count:,}) are dropped. If 0 means that the user saw the item "
    "but did not rate it, keep them as seen.",
    "blank_money": "Rows with a blank {role} count as a revenue of 0: {count:,}, the first on "
    "{place}.",
    "only_in_baskets": "Rows with no user are dropped for the home page: {count:,} of {rows:,}, "
    "the first on {place}. They still count in their baskets.",
    "dropped": "Rows dropped because {cause}: {count:,} of {rows:,}, the first on {place}.",
}


def notice(code: str, **arguments: str | float) -> Notice:
    return {"code": code, **arguments}


def worded(told: Notice) -> Message:
    sentence, flag = SENTENCES[told["code"]].format_map(told), told.get("flag")
    if file := told.get("file"):
        # The test file and the items file have their own flags for the encoding and the member.
        flag = flag and re.sub(r"^--(?=encoding|member)", f"--{file}-", flag)
        sentence = f"In the {file} file: {sentence}"
    return Message(sentence, flag)
