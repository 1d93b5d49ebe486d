"""Running the app's pages without a browser."""

import html
import re
from concurrent.futures import wait

from streamlit.testing.v1 import AppTest

from pathforge_core.model.options import Options
from pathforge_core.runtime.background import Background
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.server import hosting
from pathforge_dashboard.widgets.frame import UNFORESEEN
from tests.conftest import REPOSITORY


def serve(path, **options):
    workspace = Workspace(path, Options(**options))
    hosting.install(hosting.Host(workspace, Background(workspace.refresh)))
    return workspace


def visit(page="runs", /, **params):
    """Return the page as it is once the background work that it waits for is done."""
    return settled(opened(page, **params))


def opened(page="runs", /, **params):
    app = AppTest.from_file(REPOSITORY / "tests" / "app_script.py", default_timeout=60)
    app.session_state["page_under_test"] = page
    app.query_params.update(params)
    return app


def settled(app):
    for _ in range(5):
        app.run()
        assert not app.exception
        asker = app.session_state["visit"].asker
        if not wait(asker.in_bulk | asker.single, 60).done:
            break
    assert UNFORESEEN not in words(app)
    return app


def markup(app):
    return "\n".join(element.proto.body for element in app.get("html"))


def answer(app):
    return html.unescape(re.search(r'<p class="pf-lead">(.*?)</p>', markup(app.main))[1])


def words(app):
    without_styles = re.sub(r"<style>.*?</style>", "", markup(app), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", without_styles)).split())
