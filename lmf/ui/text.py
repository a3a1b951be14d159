"""Notices, formulas and small tables. Users' text stays text where Streamlit reads Markdown."""

import re
from collections.abc import Sequence
from typing import Literal

import pandas as pd
import streamlit as st

from lmf.errors import InputError, without_flag

# Words of letters, digits and harmless punctuation. Anything else could be markup or a link.
_PLAIN = re.compile(
    r"""(?!.*www\.)(?:[^\x00-\x7f]|[A-Za-z0-9,.;'"%?!()/]|(?<=\w)-|(?<=[A-Za-z0-9])_+(?=[A-Za-z0-9])|@(?=\d+\W*$))+:?""",
    re.I,
)
_DOLLARS = re.compile(r"\([A-Z]{0,2}\$\)[:,.]?")
_LIST_NUMBER = re.compile(r"\d+[.)]")


def literal(text: str) -> str:
    """Markdown that shows as the text itself: each word that could be more goes in a code span.

    Backslashes would not do, since they leave addresses linked.
    """
    words = str(text).split()
    plain = [bool(_PLAIN.fullmatch(word)) for word in words]
    if words and _LIST_NUMBER.fullmatch(words[0]):
        plain[0] = False
    return " ".join(word if safe else _code(word) for word, safe in zip(words, plain, strict=True))


def _code(word: str) -> str:
    if _DOLLARS.fullmatch(word):  # The currency in a metric's title.
        return word.replace("$", r"\$")
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    return f"{fence} {word} {fence}" if "`" in word else f"`{word}`"


def show_error(error: Exception | str) -> None:
    text = error.message if isinstance(error, InputError) else str(error)
    st.error(literal(without_flag(text)), icon=":material/error:")


def show_notice(notice: str) -> None:
    st.warning(literal(without_flag(notice)), icon=":material/warning:")


def scroll_to(key: str, occasion: object) -> None:
    """Bring the container with this key into view, once for each `occasion`."""
    place = f"document.querySelector('.st-key-{key}')"
    script = f"/* {hash(occasion)} */ {place}?.scrollIntoView({{block: 'nearest'}})"
    st.container(key=f"unseen-{key}").html(
        f"<script>{script}</script>", unsafe_allow_javascript=True
    )


def show_hint(hint: str) -> None:
    """An empty state, or why something does not apply."""
    st.info(literal(hint), icon=":material/info:")


def show_formulas(
    formulas: Sequence[str], height: Literal["content", "stretch"] = "content"
) -> None:
    """Side by side where they fit. Inline maths can break at a sign where they do not."""
    if formulas:
        with st.container(
            border=True, horizontal=True, vertical_alignment="center", gap="small", height=height
        ):
            for formula in formulas:
                st.markdown(rf"$\displaystyle {formula} \quad$", width="content")


def show_table(table: pd.DataFrame, *, header: bool = True) -> None:
    """It keeps the page's type size, also on a projector."""
    html = table.rename_axis(index=None, columns=None).to_html(
        header=header, classes="lmf-table", border=0
    )
    st.html(f'<div class="lmf-scroll">{html}</div>')
