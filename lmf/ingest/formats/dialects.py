"""How text was saved: its encoding and its CSV dialect."""

import codecs
import re
from dataclasses import dataclass

import charset_normalizer
import clevercsv

from lmf.errors import InputError
from lmf.ingest.options import DELIMITERS, ENCODINGS, AmbiguousInput
from lmf.ingest.table import shorten

DETECTED = ["utf_8", "utf_16", "utf_16_le", "cp1252", "cp949", "latin_1"]
# Parsers take one character, so this one stands in for "::".
DOUBLE_COLON = "\x1f"
SAMPLE_LINES, SAMPLE_BYTES, SAMPLE_LINE_LENGTH = 60, 2**18, 400


@dataclass(frozen=True)
class Dialect:
    delimiter: str
    quote: str | None
    escape: str | None

    @property
    def name(self) -> str:
        mark = self.delimiter.replace(DOUBLE_COLON, "::")
        return next((name for name, known in DELIMITERS.items() if known == mark), mark)


def to_utf8(content: bytes, encoding: str | None) -> tuple[bytes, str]:
    """The text as UTF-8 with no byte-order mark, and the encoding it was in."""
    encoding = _detect_encoding(content) if encoding is None else encoding
    try:
        return content.decode(encoding).encode().removeprefix(codecs.BOM_UTF8), encoding
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        question = f"Line {line:,} is not {encoding} text. Choose another encoding."
        raise AmbiguousInput(question, "encoding", list(ENCODINGS)) from None
    except (LookupError, ValueError):
        raise InputError(
            f"This file cannot be read in the encoding {encoding}. Choose another, such as utf-8."
        ) from None


def _detect_encoding(content: bytes) -> str:
    # A lower threshold rejects UTF-8 with many accents, and a much higher one accepts any bytes.
    fits = charset_normalizer.from_bytes(
        content, cp_isolation=DETECTED, threshold=2, preemptive_behaviour=False
    )
    encodings = [fit.encoding for fit in fits]
    if "utf_8" in encodings:
        return "utf_8"
    if not encodings:
        question = (
            "The file is not a table, or it is text in an encoding that was not recognised. "
            "If it is text, choose its encoding."
        )
        raise AmbiguousInput(question, "encoding", list(ENCODINGS))
    return encodings[0]


def decoded_line(text: bytes, encoding: str) -> str | None:
    """The first line that shows whether an encoding other than Unicode is the right one."""
    if codecs.lookup(encoding).name.startswith("utf") or text.isascii():
        return None
    at = len(text) - len(text.lstrip(bytes(range(128))))
    before, after = text[max(at - 30, 0) : at], text[at : at + 200]
    line = re.split(rb"[\r\n]", before)[-1] + after.splitlines()[0]
    return shorten(line.decode(errors="ignore"))


def find_dialect(text: bytes, separator: str | None) -> Dialect:
    sample = _sample(text)
    if separator in (None, "::"):
        sample = sample.replace("::", DOUBLE_COLON)
    candidates = [separator] if separator else list(DELIMITERS.values())
    candidates = [mark.replace("::", DOUBLE_COLON) for mark in candidates]
    lines = sample.splitlines()
    common = [mark for mark in candidates if 2 * sum(mark in line for line in lines) > len(lines)]
    found = clevercsv.Detector().detect(sample, delimiters=candidates)
    delimiter = (found and found.delimiter) or (common or candidates)[0]
    quote: str | None = found.quotechar if found and found.quotechar == "'" else '"'
    # Files split by tabs or colons often leave quotation marks as they stand in the text.
    if found and not found.quotechar and '"' in sample and delimiter in ("\t", DOUBLE_COLON):
        quote = None
    return Dialect(delimiter, quote, "\\" if found and found.escapechar == "\\" else None)


def _sample(text: bytes) -> str:
    """The first lines, and the first with a quote or an escaped quote, wherever those are."""
    lines = [line for line in text[:SAMPLE_BYTES].splitlines() if line.strip()][:SAMPLE_LINES]
    for mark in (b'"', b'\\"'):
        at = text.find(mark) if mark[:1] in text else -1
        if at >= 0 and not any(mark in line for line in lines):
            start = max(text.rfind(b"\n", 0, at), text.rfind(b"\r", 0, at)) + 1
            lines += text[start : start + SAMPLE_BYTES].splitlines()[:10]
    kept = [line if b'"' in line else line[:SAMPLE_LINE_LENGTH] for line in lines]
    sample = b"\n".join(kept)[: SAMPLE_BYTES // 8].decode(errors="ignore").replace("\0", "")
    # Padding and the blanks inside times would pass for delimiters.
    sample = re.sub(r" *([,;|\t]) *", r"\1", re.sub(r" +", " ", sample))
    return re.sub(r"(?<=\d\d) (?=\d\d?:\d\d)", "T", sample)
