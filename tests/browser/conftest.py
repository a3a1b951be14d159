import pytest

from tests.browser.driver import Server, chromium, new_page
from tests.browser.hurry import Link


@pytest.fixture(scope="module")
def browser():
    # A test's page is closed before the optimising compiler has repaid its work.
    with chromium("--js-flags=--no-turbofan") as running:
        yield running


@pytest.fixture
def page(browser):
    opened = new_page(browser)
    yield opened
    opened.context.close()


@pytest.fixture
def server(workspace_root):
    """On the same workspace as the `workspace` and `study` fixtures."""
    with Server(workspace_root) as running:
        yield running
    assert "Traceback" not in running.log.read_text()


@pytest.fixture
def link(server):
    """Visit `link.url`, and then act inside `with link.delayed(page):`."""
    with Link(server) as opened:
        yield opened
