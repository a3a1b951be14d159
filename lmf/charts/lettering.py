"""Users' text in a chart that is to become a picture."""

import re
import textwrap
import unicodedata
from collections.abc import Iterator
from functools import lru_cache
from math import ceil
from typing import Any

from rich.cells import cell_len

from lmf.charts.marks import RUN_COPY

# XML cannot hold these, and the renderer aborts the whole process if it meets one.
UNWRITABLE = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
# Emoji and the like. The renderer fails if it cuts a label short in the middle of one.
TWO_UNITS = re.compile("[\U00010000-\U0010ffff]")
# The renderer brings its own font for Latin, Greek and Cyrillic, and for common signs.
_BEYOND_OWN_FONT = re.compile(r"[^\W\d\x00-\u052f\u1d00-\u2bff]")
_IN_NO_FONT = "\u0378"  # Unicode assigns no letter here.
_LETTER_PIXELS, _SYMBOL_PIXELS, _LINE_PIXELS = 6, 40, 13
_CENTRED = {"expr": f"(1 - length(split(datum.value, '\\n'))) * {_LINE_PIXELS / 2}"}


def without(letters: re.Pattern[str], part: Any) -> Any:
    if isinstance(part, dict):
        return {key: without(letters, value) for key, value in part.items()}
    if isinstance(part, list):
        return [without(letters, value) for value in part]
    return letters.sub("\ufffd", part) if isinstance(part, str) else part


def lines_of(text: str, letters: int) -> list[str]:
    """Lines as wide as this many Latin letters. Korean and emoji take twice the room."""
    return textwrap.wrap(text, max(1, letters * len(text) // max(cell_len(text), 1)))


def wrap_run_names(spec: dict[str, Any], width: int) -> None:
    """A picture has no tooltip to finish a name that was cut short, so none is."""
    channels = [part for part in _parts(spec) if part.get("field") in ("run", RUN_COPY)]
    on_axis = any(channel.get("axis") for channel in channels)
    letters = (min(width * 2 // 5, 220) if on_axis else width - 110) // _LETTER_PIXELS

    def wrapped(name: str) -> str:
        return "\n".join(lines_of(name, letters))

    for part in _parts(spec):
        if isinstance(part.get("run"), str):
            part["run"] = wrapped(part["run"])
    for channel in channels:
        scale = channel.get("scale") or {}
        if names := scale.get("domain"):
            names = scale["domain"] = list(map(wrapped, names))
        if axis := channel.get("axis"):
            axis |= {"labelLimit": 0, "labelLineHeight": _LINE_PIXELS, "labelOffset": _CENTRED}
        if (legend := channel.get("legend")) and names:
            legend |= {"labelLimit": 0, **_columns(names, width)}


def _columns(names: list[str], width: int) -> dict[str, int]:
    """With a spare pixel a letter, in case the reader's font is wider than the one measured."""
    longest = max(cell_len(line) for name in names for line in name.split("\n"))
    fitting = max(1, (width - 50) // (_SYMBOL_PIXELS + (_LETTER_PIXELS + 1) * longest))
    return {"columns": ceil(len(names) / ceil(len(names) / fitting)), "columnPadding": 14 + longest}


def _parts(part: Any) -> Iterator[dict[str, Any]]:
    if isinstance(part, dict):
        yield part
    for inner in part.values() if isinstance(part, dict) else part:
        if isinstance(inner, dict | list):
            yield from _parts(inner)


def font_warning(text: str) -> str | None:
    """Which letters no font on this machine has. One letter of each script is tried."""
    letters = sorted(set(_BEYOND_OWN_FONT.findall(text)))
    by_script = {unicodedata.name(letter, "?").split()[0]: letter for letter in letters}
    missing = [letter for letter in by_script.values() if _drawn(letter) == _drawn(_IN_NO_FONT)]
    if not missing:
        return None
    return (
        f"The PNG will show boxes for letters such as {', '.join(missing[:3])}, because the "
        "server has no font for them. Save the SVG, or install the Noto fonts (fonts-noto and "
        "fonts-noto-cjk on Debian and Ubuntu) and restart LMF Lab."
    )


@lru_cache(256)
def _drawn(letter: str) -> bytes:
    import vl_convert  # It is large, and most visits never need it.

    return vl_convert.svg_to_png(
        '<svg xmlns="http://www.w3.org/2000/svg" width="24" height="24">'
        f'<text y="18" font-size="16" font-family="Liberation Sans">{letter}</text></svg>'
    )
