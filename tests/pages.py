"""Running the app's pages without a browser."""

import html
import re
from concurrent.futures import wait

import pandas as pd
import pytest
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
        executor = app.session_state["visit"].executor
        if not wait(executor.in_bulk | executor.single, 60).done:
            break
    assert UNFORESEEN not in words(app)
    return app


def markup(app):
    return "\n".join(element.proto.body for element in app.get("html"))


def tables(app):
    """Return the page's tables as they are written, with numbers as numbers."""

    def cells(row):
        found = re.findall(r'<t[dh] class="(?!box|plot)[^>]*>(.*?)</t[dh]>', row, re.DOTALL)
        return [html.unescape(re.sub(r"<[^>]*>|[↑↓]", "", cell)).strip() for cell in found]

    frames = []
    for table in re.findall(r"<table.*?</table>", markup(app), re.DOTALL):
        head, *rows = map(cells, re.findall(r'<tr(?! class="heading).*?</tr>', table, re.DOTALL))
        frames.append(pd.DataFrame([list(map(_number, row)) for row in rows], columns=head))
    return frames


def rounded(expected):
    """Match numbers that are written with three decimals."""
    return pytest.approx(expected, abs=5.001e-4, nan_ok=True)


def _number(text):
    return float(text.replace("–", "nan")) if re.fullmatch(r"-?\d+(\.\d+)?|–", text) else text


def answer(app):
    return html.unescape(re.search(r'<p class="pf-lead">(.*?)</p>', markup(app.main))[1])


def words(app):
    without_styles = re.sub(r"<style>.*?</style>", "", markup(app), flags=re.DOTALL)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", without_styles)).split())
