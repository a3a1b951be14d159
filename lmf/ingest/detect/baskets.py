"""The column that names each row's order or visit."""

import numpy as np
from numpy.typing import NDArray

from lmf.errors import InputError
from lmf.ingest.clean.ids import PLACEHOLDER, Ids, read_ids
from lmf.ingest.detect.profiles import Profile
from lmf.ingest.detect.roles import Roles
from lmf.ingest.names import ID_WORDS, NOUNS, words
from lmf.ingest.table import MOST_CHOICES, matches

VISITS = ("session", "visit", "sid", "세션")
ORDERS = ("cart", "checkout", "ticket", "bill", "txn", "trans", "订单", "注文")


def find_baskets(roles: Roles, users: Ids, items: Ids) -> Ids | None:
    """Those of the chosen column, or of a guessed one. It is the last role, and moves no other."""
    if "basket" in roles.columns:
        name = roles.columns["basket"]
        if name == roles.columns["item"]:
            raise InputError(
                f"The column {name} cannot be both the item and the basket. Choose another column "
                "for one of them."
            )
        return None if name is None else _read(roles, name, users)
    user = roles.profiles["user"]
    named = [column for column in [user, *roles.free[:MOST_CHOICES]] if _is_named(column)]
    roles.columns["basket"] = None
    for column in sorted(named, key=_doubt):
        baskets = _read(roles, column.name, users)
        if column is user or _are_baskets(baskets.codes, users.codes, items.codes):
            roles.columns["basket"] = column.name
            return baskets
    return None


def _noun(column: Profile) -> str:
    nouns = [word for word in words(column.name) if word not in ID_WORDS]
    return nouns[-1] if nouns else ""


def _is_named(column: Profile) -> bool:
    noun = _noun(column)
    is_order = noun in ORDERS or NOUNS.get(noun) == ("order", 0)
    return (is_order or noun in VISITS) and column.could_be_id


def _doubt(column: Profile) -> tuple[bool, bool, bool]:
    """In a log of clicks, only the purchases have an order. In a log of orders, all rows have."""
    return column.filled < 0.9, _noun(column) in VISITS, not column.named.is_id


def _read(roles: Roles, name: str, users: Ids) -> Ids:
    """A cell such as NULL is blank: it must not join its rows into one basket."""
    ids = users if name == roles.columns["user"] else read_ids(roles.table[name])
    is_blank = matches(ids.texts, PLACEHOLDER)
    if not is_blank.any():
        return ids
    return Ids(np.where(is_blank[ids.codes], np.int32(-1), ids.codes), ids.texts)


def _are_baskets(
    basket: NDArray[np.int32], user: NDArray[np.int32], item: NDArray[np.int32]
) -> bool:
    """A row's own id never has two items. A counter such as order_number has many users."""
    has_items = _is_mixed(basket, item).any()
    is_own = (basket >= 0) & ~_is_mixed(basket, user)[basket]
    return bool(has_items and 2 * np.count_nonzero(is_own) > len(basket))


def _is_mixed(basket: NDArray[np.int32], codes: NDArray[np.int32]) -> NDArray[np.bool_]:
    """For each basket, whether its rows have different codes. Blanks do not count."""
    one = np.full(basket.max() + 2, -1, np.int32)
    known = (basket >= 0) & (codes >= 0)
    one[basket[known]] = codes[known]
    return np.bincount(basket[known & (one[basket] != codes)], minlength=len(one)) > 0
