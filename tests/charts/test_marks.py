import altair as alt
import pandas as pd
import pytest

from lmf.charts.marks import base, layered


@pytest.mark.parametrize("shared", [True, False])
def test_layered_gives_the_spec_that_altair_gives(shared):
    chart = base(pd.DataFrame({"a": [1, 2]}), 90).encode(x=alt.X("a:Q"))
    other = chart if shared else base(pd.DataFrame({"a": [3]}), 90).encode(x=alt.X("a:Q"))

    def spec(layer):
        return layer(layer(chart.mark_line(), chart.mark_point()), other.mark_rule()).to_dict()

    before = chart.mark_line().to_dict()
    assert spec(layered) == spec(alt.layer)
    assert chart.mark_line().to_dict() == before
