import pytest

from lmf.ui import figures

_validated = set()


@pytest.fixture
def valid_charts(monkeypatch):
    """The app skips Vega-Lite's schema for speed, so each chart meets it once here."""
    show = figures.show

    def checked(figure, **options):
        if figure.title not in _validated:
            figure.chart.to_dict(validate=True)
            _validated.add(figure.title)
        return show(figure, **options)

    monkeypatch.setattr(figures, "show", checked)
