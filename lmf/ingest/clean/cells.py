"""What a single cell looks like."""

import re

MISSING = frozenset(
    {"", "-", "?", "na", "n/a", "nan", "null", "none", "#n/a", "\\n", "<na>", "nat"}
)
MARKS = {"true": 1.0, "yes": 1.0, "y": 1.0, "x": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
_SIGN, _UNIT = r"[-+−(]?", "[$€£₩¥%]?"
_DIGITS = r"(\d[\d.,'\u00a0\u202f ]*|[.,]\d+)([eE][-+]?\d+)?"
_NUMBER = re.compile(rf"{_SIGN}{_UNIT}{_DIGITS}\s?{_UNIT}[-)]?")
_MONTH = r"(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*\.?"
_DATE = re.compile(
    r"(\d{4}([-/.]|년) ?\d\d?([-/.]|월) ?\d\d?|\d\d?[-/.]\d\d?[-/.](\d{4}|\d\d)"
    rf"|(\w{{3,9}},? )?(\d\d?[- ]{_MONTH}[- ,]+\d{{2,4}}|{_MONTH} +\d\d?,? \d{{2,4}}))(?![\d-])",
    re.IGNORECASE,
)


def is_missing(cell: str) -> bool:
    return cell.lower() in MISSING


def is_date(cell: str) -> bool:
    return _DATE.match(cell) is not None


def is_number(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None and not is_date(cell)


def is_figure(cell: str) -> bool:
    return _NUMBER.fullmatch(cell) is not None or is_date(cell)
