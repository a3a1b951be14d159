"""Time zones that are written as a name, such as KST, GMT+9 or Europe/London."""

import re
from contextlib import suppress
from datetime import timedelta, timezone, tzinfo
from zoneinfo import ZoneInfo

# A clock, and then its zone.
ZONED = (
    r"(?P<clock>\d:\d\d(?::\d\d(?:\.\d+)?)?(?: ?[AaPp][Mm])?) ?"
    r"(?P<zone>(?:GMT|UTC) ?[-+]\d\d?(?::?\d\d)?|[A-Z][a-z]+/[\w/]+|[A-Z]{1,4}T|UTC|MSK|WIB)\b"
)
# IST and CST are missing, since each is the name of zones that are hours apart.
HOURS = {
    "UTC": 0, "GMT": 0, "WET": 0, "BST": 1, "WEST": 1, "CET": 1, "CEST": 2, "EET": 2, "SAST": 2,
    "EEST": 3, "MSK": 3, "WIB": 7, "ICT": 7, "SGT": 8, "HKT": 8, "AWST": 8, "KST": 9, "JST": 9,
    "ACST": 9.5, "AEST": 10, "ACDT": 10.5, "AEDT": 11, "NZST": 12, "NZDT": 13, "BRT": -3,
    "EDT": -4, "EST": -5, "CDT": -5, "MDT": -6, "MST": -7, "PDT": -7, "PST": -8, "AKDT": -8,
    "AKST": -9, "HST": -10,
}  # fmt: skip


def zone_named(name: str, others: list[str]) -> tzinfo | None:
    """`others` are the zones in the same column."""
    hours = -6 if name == "CST" and "CDT" in others else HOURS.get(name)
    if offset := re.fullmatch(r"... ?([-+])([01]?\d):?([0-5]\d)?", name):
        hours = int(f"{offset[1]}1") * (int(offset[2]) + int(offset[3] or 0) / 60)
    if hours is not None:
        return timezone(timedelta(hours=hours))
    with suppress(KeyError, ValueError, OSError):
        return ZoneInfo(name) if "/" in name else None
    return None


def zone_advice(cell: str) -> str:
    """A sentence, if the zone is the reason why this cell is not read."""
    found = re.search(ZONED, cell)
    if not found or zone_named(found["zone"], []):
        return ""
    return (
        f" The time zone {found['zone']} is unknown or has several meanings. Write it as an "
        "offset, such as +05:30."
    )
