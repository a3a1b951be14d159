import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from markdown_it import MarkdownIt
from streamlit.testing.v1 import AppTest

from lmf.ui.text import literal

MARKDOWN = MarkdownIt("commonmark").enable(["table", "strikethrough"])


def shown(text):
    """What an independent Markdown parser makes of it: one paragraph of text and code."""
    _, inline, _ = MARKDOWN.parse(literal(text))
    assert {token.type for token in inline.children} <= {"text", "code_inline"}
    return "".join(token.content for token in inline.children)


@settings(max_examples=400, derandomize=True, deadline=None)
@given(st.text("ab1 \n*_`[]()!<>#-+.:&;\\|~$한=", min_size=1).filter(str.strip))
def test_any_text_shows_as_itself(text):
    assert shown(text) == " ".join(text.split())


@pytest.mark.parametrize(
    "word", ["www.example.org", "https://example.org", "a@example.org", ":red[x]", ":smile:", "$x$"]
)
def test_what_streamlit_would_link_or_colour_goes_in_a_code_span(word):
    assert literal(word) == f"`{word}`"


def test_ordinary_words_stay_plain():
    sentence = "LMF α 0.85, λ 23.7 (2) wins on NDCG@10: Item-KNN has 5.5%."
    assert literal(sentence) == sentence


def test_save_warns_of_letters_that_a_png_cannot_show():
    def page(title):
        import altair as alt

        from lmf.charts.style import Figure
        from lmf.ui import figures

        chart = alt.Chart(alt.InlineData(values=[{"title": title}])).mark_text()
        figures.show(Figure("Items", "A note.", chart.encode(text="title:N")))

    def warnings(title):
        app = AppTest.from_function(page, args=(title,), default_timeout=60).run()
        assert not app.exception
        return [warning.value for warning in app.warning]

    assert warnings("Léon") == []
    # Hardly any machine has a font for Tangut.
    assert "will show boxes for letters such as 𗀀" in warnings("𗀀")[0]
