import altair as alt
import pytest

from lmf.charts.dragged import Template, follow_drags
from lmf.ui import figures

_validated = set()


@pytest.fixture
def valid_charts(monkeypatch):
    """The app skips Vega-Lite's schema for speed, so each chart meets it once here."""
    show = figures.show

    def checked(figure, **options):
        if isinstance(figure.chart, Template):
            if (figure.title, Template) not in _validated:
                follow_drags(spec := figure.chart.to_dict())
                alt.LayerChart.validate(spec, alt.Root._schema)
                _validated.add((figure.title, Template))
        elif figure.title not in _validated:
            figure.chart.to_dict(validate=True)
            _validated.add(figure.title)
        return show(figure, **options)

    monkeypatch.setattr(figures, "show", checked)
