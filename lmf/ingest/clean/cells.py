"""What a single cell looks like."""

import re

MISSING = frozenset(
    {"", "-", "?", "na", "n/a", "nan", "null", "none", "#n/a", "\\n", "<na>", "nat"}
)
MARKS = {"true": 1.0, "yes": 1.0, "y": 1.0, "x": 1.0, "false": 0.0, "no": 0.0, "n": 0.0}
# Each sign of a currency, and the code that it most often means.
SIGNS = {
    "$": "USD", "US$": "USD", "R$": "BRL", "C$": "CAD", "CA$": "CAD", "A$": "AUD", "AU$": "AUD",
    "NZ$": "NZD", "HK$": "HKD", "S$": "SGD", "MX$": "MXN", "NT$": "TWD", "€": "EUR", "£": "GBP",
    "¥": "JPY", "円": "JPY", "CN¥": "CNY", "元": "CNY", "₩": "KRW", "원": "KRW", "₹": "INR",
    "Rs.": "INR", "Rp": "IDR", "₽": "RUB", "₺": "TRY", "₪": "ILS", "₫": "VND", "฿": "THB",
    "₱": "PHP", "₴": "UAH", "₦": "NGN", "zł": "PLN", "Kč": "CZK", "kr": "SEK", "kr.": "DKK",
}  # fmt: skip
CODES = {
    *SIGNS.values(), "AED", "ARS", "BDT", "BGN", "CHF", "CLP", "COP", "EGP", "HUF", "ISK", "KES",
    "KZT", "MAD", "MYR", "NOK", "PEN", "PKR", "QAR", "RON", "SAR", "ZAR",
}  # fmt: skip
CURRENCY = "|".join(map(re.escape, sorted([*SIGNS, *CODES], key=len, reverse=True)))
_SIGN, _UNIT = r"[-+−(]?", f"({CURRENCY}|%)?"
_DIGITS = r"(\d[\d.,'\u00a0\u202f ]*|[.,]\d+)([eE][-+]?\d+)?"
_NUMBER = re.compile(rf"{_SIGN}{_UNIT}\s?-?{_DIGITS}\s?{_UNIT}[-)]?")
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
