"""What each row was worth in money, from a unit price or from the row's total."""

import numpy as np

from lmf.data.events import Rows, ValueKind, Values
from lmf.errors import InputError, Message
from lmf.ingest.clean.numbers import read_numbers
from lmf.ingest.parsing import Parsed
from lmf.ingest.table import shorten


def read_spend(parsed: Parsed, rows: Rows, kind: ValueKind, decimal: str | None) -> Values | None:
    role = "price" if parsed.columns["price"] else "revenue"
    name, table = parsed.columns[role], parsed.table
    if name is None or not len(rows):
        return None
    is_sale = np.ones(len(rows), bool)
    if parsed.is_sale is not None and parsed.is_sale.any():
        is_sale = parsed.is_sale[rows.source]
    elif parsed.is_sale is not None:
        parsed.notices.append(
            f"No event type was recognised as a purchase, so every row's {role} counts as revenue."
        )

    numbers = read_numbers(table, name, decimal)
    money, blank = numbers.values[rows.source], numbers.blank[rows.source]
    unread = is_sale & np.isnan(money)
    wrong = unread if unread[is_sale].all() else unread & ~blank
    if wrong.any():
        row = int(rows.source[wrong].min())
        sentence = (
            f"The {role} on {table.where(row)} is {shorten(table.cell(name, row)) or 'blank'}, "
            f"which is not a number. Correct the column {name}, or choose another."
        )
        raise InputError(Message(sentence, f"--{role}"))
    if unread.any():
        first = table.where(int(rows.source[unread].min()))
        parsed.notices.append(
            f"Rows with a blank {role} count as a revenue of 0: {unread.sum():,}, the first on "
            f"{first}."
        )

    money = np.where(is_sale & ~unread, money, 0.0)
    if kind == "rating":
        return money
    if role == "price" and rows.value is not None:
        money *= np.abs(rows.value)
    # A return is negative if its quantity, event or money is. Two minus signs do not cancel.
    return np.where(rows.worth() < 0, -np.abs(money), money)
