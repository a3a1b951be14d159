"""Users' text in the places where Streamlit reads Markdown."""

import re

import streamlit as st

from lmf.errors import InputError, without_flag

# Words of letters, digits and harmless punctuation. Anything else could be markup or a link.
_PLAIN = re.compile(
    r"""(?!.*www\.)(?:[^\x00-\x7f]|[A-Za-z0-9,.;'"%?!()/]|(?<=\w)-|(?<=[A-Za-z0-9])_+(?=[A-Za-z0-9])|@(?=\d+\W*$))+:?""",
    re.I,
)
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
    fence = "`" * (1 + max(map(len, re.findall("`+", word)), default=0))
    return f"{fence} {word} {fence}" if "`" in word else f"`{word}`"


def show_error(error: Exception | str) -> None:
    text = error.message if isinstance(error, InputError) else str(error)
    st.error(literal(without_flag(text)), icon=":material/error:")


def show_notice(notice: str) -> None:
    st.warning(literal(without_flag(notice)), icon=":material/warning:")


def show_hint(hint: str) -> None:
    """An empty state, or why something does not apply."""
    st.info(literal(hint), icon=":material/info:")
