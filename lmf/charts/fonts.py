"""Which letters a PNG would show as boxes, because no font on this machine has them."""

import re
import unicodedata
from functools import lru_cache

# The renderer brings its own font for Latin, Greek and Cyrillic, and for common signs.
_BEYOND_OWN_FONT = re.compile(r"[^\W\d\x00-\u052f\u1d00-\u2bff]")
_IN_NO_FONT = "\u0378"  # Unicode assigns no letter here.


def font_warning(text: str) -> str | None:
    """One letter of each script in the text is tried."""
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
