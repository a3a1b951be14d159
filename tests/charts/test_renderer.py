import subprocess
import sys

import altair as alt
import pytest

from lmf.charts import images
from lmf.charts.renderer import Renderer
from lmf.charts.style import Figure
from lmf.errors import InputError


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_a_renderer_without_memory_costs_a_sentence_and_the_next_chart_is_drawn(monkeypatch):
    figure = Figure("A lone point", "", alt.Chart(alt.InlineData([{"x": 1}])).mark_point())
    start, limited = (
        subprocess.Popen,
        ["sh", "-c", 'ulimit -c 0; ulimit -v 2000000; exec "$@"', "sh"],
    )
    monkeypatch.setattr(images, "RENDERER", Renderer())
    with monkeypatch.context() as patch, pytest.raises(InputError, match="ulimit -v"):
        patch.setattr(subprocess, "Popen", lambda command, **how: start(limited + command, **how))
        images.to_svg(figure)
    assert images.to_png(figure).startswith(b"\x89PNG")
    images.RENDERER.close()
