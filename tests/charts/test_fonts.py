import subprocess

import pytest

from lmf.charts.lettering import font_warning


def test_the_letters_of_the_renderer_s_own_font_need_no_warning():
    assert font_warning("Léon, α = 2 × λ, Брат, Việt, x² ↑ pᵢ") is None


@pytest.mark.parametrize("letter", ["한", "の", "電", "א", "ᚠ", "𐀀"])
def test_a_letter_is_named_exactly_when_fontconfig_has_no_font_for_it(letter):
    fonts = subprocess.check_output(["fc-list", f":charset={ord(letter):x}"])
    warning = font_warning(f"Title {letter}") or ""
    is_in_own_font = letter == "א"
    assert (letter in warning and "fonts-noto-cjk" in warning) == (not fonts and not is_in_own_font)
