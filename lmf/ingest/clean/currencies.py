"""The currency of each row. Amounts in several currencies are never added together."""

import re

import numpy as np
import pyarrow.compute as pc
from numpy.typing import NDArray

from lmf.errors import InputError, Message
from lmf.ingest.clean.cells import CODES, CURRENCY, SIGNS
from lmf.ingest.options import AmbiguousInput
from lmf.ingest.table import Table, distinct, is_among, listed, matches


def one_currency(
    table: Table, money: str | None, stated: str | None, asked: str | None, rows: NDArray[np.int32]
) -> tuple[str | None, list[str], NDArray[np.bool_]]:
    """The currency, all that these rows have, and which of the rows are in another.

    `money` is the column of amounts, and `stated` a column of currencies.
    """
    # A name such as total_usd says that the amounts were converted.
    named = re.findall(r"[A-Z]*[^\w\s()\[\]]|[A-Z]+", (money or "").upper())
    in_name = [word for word in named if word in CODES or word in SIGNS]
    is_stated = stated is not None and not in_name
    codes, texts = distinct(table[str(stated if is_stated else money)])
    codes, marks = codes[rows], pc.utf8_normalize(texts, "NFKC")
    if not is_stated:
        marks = pc.struct_field(pc.extract_regex(marks, f"(?P<mark>{CURRENCY})"), 0).fill_null("")
    used = marks.filter(np.bincount(codes, minlength=len(marks)) > 0)
    written = sorted(filter(None, pc.unique(used).to_pylist())) or in_name[:1]
    found = {_code(mark): mark if mark in SIGNS else mark.upper() for mark in written}
    if asked is None and len(found) > 1:
        question = (
            f"The amounts are in several currencies ({listed(list(found.values()))}), which cannot "
            "be added together. Choose one, and only its rows are kept."
        )
        raise AmbiguousInput(question, "currency", list(found))
    if asked is not None and found and _code(asked) not in found:
        sentence = f"No row is in the currency {asked}. The file has {listed(list(found))}."
        raise InputError(Message(sentence, "--currency"))
    currency = (asked and _code(asked)) or next(iter(found.values()), None)
    if len(found) < 2:
        currency = None if str(currency).isdecimal() else currency
        return currency, list(found), np.zeros(len(rows), bool)
    is_other = ~is_among(marks, [mark for mark in written if _code(mark) == currency])[codes]
    # A row with no amount, such as a view, needs no currency.
    amounts, spellings = distinct(table[str(money or stated)])
    has_amount = matches(spellings, "[1-9]")[amounts[rows]]
    return currency, list(found), is_other & (matches(marks, ".")[codes] | has_amount)


def _code(mark: str) -> str:
    return SIGNS.get(mark, mark.upper())
