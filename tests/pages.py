"""Running the app's pages without a browser."""

import html
import json
import re
from concurrent.futures import wait

import pandas as pd
import pytest
from starlette.datastructures import QueryParams
from streamlit.testing.v1 import AppTest

from pathforge_core.model.options import Options
from pathforge_core.runtime.background import Background
from pathforge_core.views.blocks.gallery import Card, Hit, Result, Sample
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
    without_styles = re.sub(
        r'<style>.*?</style>|<div class="pf-links">.*?</div>', "", markup(app), flags=re.DOTALL
    )
    return " ".join(html.unescape(re.sub(r"<[^>]*>", " ", without_styles)).split())


def links(part):
    """Return the titles of the links in the sidebar or the main part of a page."""
    return list(map(html.unescape, re.findall(r"</i>([^<]*)</a>", markup(part))))


def figures(app):
    """Return the page's figures as JSON, by their names."""
    given = (json.loads(element.proto.json or "{}") for element in app.get("bidi_component"))
    return {data["name"]: data["figure"] for data in given if "figure" in data}


def galleries(app):
    """Return the data that each of the page's galleries is given."""
    given = (json.loads(element.proto.json or "{}") for element in app.get("bidi_component"))
    return [data | json.loads(data["cards"]) for data in given if "cards" in data]


def cards(app, position=0):
    """Return all the cards of a gallery, before its filters."""
    return cards_in(galleries(app)[position])


def cards_in(data):
    samples = [Sample(*row) for row in data["samples"]]

    def result(predicted, correct, support, hits):
        return Result(predicted, correct, support, [Hit(samples[x[0]], *x[1:]) for x in hits])

    return [
        Card(samples[at], [result(*each) for each in results], *rest)
        for at, results, *rest in data["cards"]
    ]


def kept_by(app, parameter, value):
    """Return the ids that one option of a gallery's filter or sort keeps, in its order."""
    data = galleries(app)[0]
    (menu,) = (each for each in (*data["filters"], data["sort"]) if each["parameter"] == parameter)
    (rows,) = (option["rows"] for option in menu["options"] if option["value"] == value)
    ids = [card.sample.id for card in cards_in(data)]
    return ids if rows is None else [ids[row] for row in rows]


def picture(app, sample, **more):
    """Ask the server for a picture, as the page's first gallery would."""
    query = QueryParams({"source": galleries(app)[0]["source"], "sample": sample, **more})
    return hosting.current().pictures.respond(query)
