"""A report holds the page and the tab that it was written from, for every result of the demo."""

import html
import re
from unittest.mock import MagicMock, patch

import pytest

from pathforge_core.export import report
from pathforge_core.views.blocks.view import Chart, Link, Table, Text
from pathforge_core.views.pages import PAGES
from pathforge_core.workspace.run_set import RunSet
from pathforge_dashboard.widgets import draw, sharing
from tests.builders import small_project, write_table
from tests.pages import answer, serve, visit, words
from tests.trees import write_tree


def shown_and_writers(page, **link):
    """Return the page, the view that it drew, and its buttons' writers: plain, then pseudonyms."""
    with (
        patch.object(sharing, "st") as streamlit,
        patch.object(draw, "_blocks", wraps=draw._blocks) as drawing,
        patch.object(draw, "view_function", wraps=draw.view_function) as asking,
    ):
        streamlit.popover.return_value = MagicMock(open=True)
        streamlit.button.return_value = False
        app = visit(page, **link)
    assert drawing.called
    view = draw.view_function(*asking.call_args.args)(asking.call_args.args[1])
    return app, view, [call.args[1] for call in streamlit.download_button.call_args_list[-2:]]


def section_of(write):
    """Write the report with only the section of the page on the screen, which is quicker."""
    sections = report.sections

    def only(request, on_screen):
        return {
            name: each for name, each in sections(request, on_screen).items() if name == on_screen
        }

    with patch.object(report, "sections", only), patch.object(report, "get_plotlyjs", str):
        return html.unescape(write().decode())


def every_tab(page, link):
    app, *rest = shown_and_writers(page, **link)
    yield "", app, *rest
    if tabs := [tabs for tabs in app.get("button_group") if tabs.key.startswith("url_view_")]:
        widget = app.session_state["widgets"]["url_view_str"]
        assert list(widget.titles.values()) == tabs[0].options
        for tab in list(widget.titles)[1:]:
            yield tab, *shown_and_writers(page, view=tab, **link)


def kinds(catalog):
    """Yield a link for each task's experiments, and one for the season alone."""
    for task in catalog.tasks:
        for experiment in RunSet.of(catalog, task).experiments():
            yield {"task": task.name, "experiment": experiment}
    yield {"task": "classification", "among": ".".join(run.id[-6:] for run in catalog.series)}


@pytest.mark.parametrize("page", [page for page in PAGES if page != "files"])
@pytest.mark.slow
def test_the_report_holds_every_tab_and_with_pseudonyms_no_id(demo, page):
    checked = 0
    for link in kinds(serve(demo).catalog):
        for tab, _, view, (plain, with_pseudonyms) in every_tab(page, link):
            written, where = section_of(plain), (link, tab)
            tables = [table.sheet for table in view.all(Table) if table.rows]
            wanted = [text.words for text in view.all(Text) if text.role != "hint"]
            wanted += [cell for s in tables for name in s.numeric for cell in s.written(name)[:20]]
            wanted += [each.title for each in view.all(Link) if re.search(r"\d", each.title)]
            assert [each for each in wanted if each not in written] == [], where
            assert written.count("data-figure=") >= len(view.all(Chart)), where
            checked += len(wanted)

            hidden = section_of(with_pseudonyms)
            assert not re.search(r"\bSYNP?-?\d|IFCB\d+_\d|data:image", hidden), where
            if page == "checks":
                assert view.answer in hidden, where
    assert checked > 3


def test_pseudonyms_leave_out_a_tab_that_lists_the_values_of_a_column(tmp_path):
    header = ["id", "surname", "true_label", "pred_label"]
    rows = [
        [f"i{at}", f"Secret{'ABCDEF'[at % 6]}", "ab"[at % 4 // 2], "ab"[at % 5 // 3]]
        for at in range(60)
    ]
    serve(write_table(tmp_path / "p.csv", [header, *rows]))
    *_, (plain, with_pseudonyms) = shown_and_writers("labels", view="slices", by="surname")
    hidden = section_of(with_pseudonyms)
    assert "SecretA" in section_of(plain)
    assert ("Secret" in hidden, "is left out, as it can show ids" in hidden) == (False, True)


def test_the_report_leaves_out_the_files_page_and_follows_its_rules(tmp_path):
    header = ["id", "surname", "ann", "bob", "call"]
    rows = [
        [f"case{at}", f"Secret{at}", "ab"[at % 2], "ab"[at // 30], "ab"[at // 45]]
        for at in range(60)
    ]
    serve(write_table(tmp_path / "p.csv", [header, *rows]).parent)
    rule = '{"match":"p.csv","columns":{"label":"bob","prediction":"call"}}'
    app, _, (plain, with_pseudonyms) = shown_and_writers("files", files=rule, metric="accuracy")
    assert "Secret0" in words(app)
    with patch.object(report, "get_plotlyjs", str):
        written, hidden = plain().decode(), with_pseudonyms().decode()
    assert all(
        "Accuracy of 0.750" in each and "The start of" not in each for each in (written, hidden)
    )
    assert not re.search(r"Secret|case\d", hidden)


def test_the_report_of_pooled_folds_is_of_the_pooled_folds(tmp_path):
    write_tree(tmp_path)
    serve(tmp_path)
    app, _, (plain, _) = shown_and_writers("confusion", pool="folds")
    assert answer(app) in section_of(plain)


def test_the_report_says_by_what_its_samples_are_filtered(tmp_path):
    small_project(tmp_path)
    runs = [run.id for run in serve(tmp_path).catalog.runs]
    app, _, (plain, _) = shown_and_writers("queries", run=runs, outcome="fixed")
    written = section_of(plain)
    assert (answer(app) in written, "Outcome: Fixed by the first run." in written) == (True, True)


def test_the_report_keeps_and_states_the_id_filter_but_hides_the_id_with_pseudonyms(tmp_path):
    write_tree(tmp_path)
    run = serve(tmp_path).catalog.runs[0]
    app, _, (plain, with_pseudonyms) = shown_and_writers("queries", run=run.id, query="cptac-s1")
    assert not answer(app).startswith("40 ")
    written, hidden = section_of(plain), section_of(with_pseudonyms)
    assert (answer(app) in written, "Id: cptac-s1." in written) == (True, True)
    assert (answer(app) in hidden, "Id: (hidden)." in hidden) == (True, True)
    assert "cptac-s1" not in hidden
