"""The real app under AppTest."""

import pandas as pd
import pyarrow as pa
from streamlit.testing.v1 import AppTest

from lmf.paths import APP_ROOT
from lmf.ui import session
from lmf.ui.compare.tabs import OPEN_TAB
from lmf.ui.data.drafts import JOB


def open_page(address, **query):
    app = AppTest.from_file(str(APP_ROOT / "app.py"), default_timeout=180)
    app.switch_page(f"pages/{address}.py")
    app.query_params.update(query)
    return run(app)


def open_tune(view):
    """Straight on a view, so that no landscape starts first."""
    session.study().choices.tune_view.set(view)
    return open_page("tune")


def run(app_or_widget):
    app = app_or_widget.run()
    assert not app.exception, (app.exception[0].message, app.exception[0].stack_trace)
    return app


def click(app, label):
    return run(next(button for button in app.button if button.label == label).click())


def labelled(widgets, label):
    """By the whole label, or by the name before its explanation."""
    return next(one for one in widgets if label in (one.label, one.label.partition(":")[0]))


def words(app):
    """All the prose on the page."""
    kinds = (app.markdown, app.caption, app.error, app.warning, app.info, app.success)
    return "\n".join(element.value for kind in kinds for element in kind)


def settled(app):
    """Once the background jobs have ended."""
    for job in session.workspace().jobs.running().values():
        assert job.wait(120)
    return run(app)


def view(app, name):
    app.session_state[OPEN_TAB] = name
    return run(app)


def table(app):
    """Compare's table of all metrics."""
    shown = view(app, "All metrics").get("html")
    return next(html.body for html in shown if 'lmf-table"' in html.body)


def chart_titles(app):
    return [chart.proto.alt for chart in app.get("vega_lite_chart")]


def chart_rows(app, title):
    """Each table of the chart with this title, one below another."""
    (chart,) = (c for c in app.get("vega_lite_chart") if c.proto.alt.startswith(title))
    return pd.concat(
        pa.ipc.open_stream(one.data.data).read_pandas() for one in chart.proto.datasets
    )


def after(widget):
    """Run the page, and again once the reading that it started has ended."""
    app = run(widget)
    if job := session.workspace().jobs.get(JOB):
        assert job.wait(60)
    return run(app)


def upload(app, content, name="new.csv", label="Upload your own"):
    return after(labelled(app.file_uploader, label).upload(name, content))
