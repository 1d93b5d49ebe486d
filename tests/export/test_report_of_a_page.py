"""A report holds the page and the tab that it was written from, for every result of the demo."""

import re
from functools import partial
from unittest.mock import MagicMock, patch

import pytest

from pathforge_core.export.report.document import Report, write_report
from pathforge_core.views.blocks.view import Chart, Link, Table, Text
from pathforge_core.views.pages import PAGES
from pathforge_core.workspace.run_set import RunSet
from pathforge_dashboard.widgets import draw, sharing
from tests.builders import small_project, write_table
from tests.pages import answer, serve, visit, words
from tests.reports import all_of, data_of, only_the_first_screens_of, screen_of
from tests.trees import write_tree


def shown_and_writers(page, **link):
    """Return the page, the view that it drew, and its button's writers: plain, then pseudonyms."""
    with (
        patch.object(sharing, "st") as streamlit,
        patch.object(sharing, "export_button"),
        patch.object(sharing, "write_report", return_value=Report(b"", "")) as writing,
        patch.object(draw, "view_function", wraps=draw.view_function) as asking,
    ):
        streamlit.popover.return_value = MagicMock(open=True)
        app = visit(page, **link)
    view = draw.view_function(*asking.call_args.args)(asking.call_args.args[1])
    write = partial(
        write_report, *writing.call_args.args, on_screen=writing.call_args.kwargs["on_screen"]
    )
    return app, view, [write, partial(write, pseudonyms=True)]


def file_of(write):
    page = write.keywords["on_screen"]
    with only_the_first_screens_of("runs" if page == "files" else page):
        return write().html.decode()


def section_of(write):
    return all_of(file_of(write))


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


@pytest.mark.parametrize("page", [page for page in PAGES if page not in ("files", "slide")])
@pytest.mark.slow
def test_the_report_holds_every_tab_and_with_pseudonyms_no_id(demo, page):
    checked = 0
    for link in kinds(serve(demo).catalog):
        for tab, _, view, (plain, with_pseudonyms) in every_tab(page, link):
            written, where = section_of(plain), (link, tab)
            tables = [table.sheet for table in view.all(Table) if table.rows]
            wanted = [text.words for text in view.all(Text) if text.role != "hint"]
            wanted += [
                cell
                for sheet in tables
                for name in sheet.numeric.intersection(sheet.main_columns)
                for cell in sheet.written(name)[:20]
            ]
            wanted += [each.title for each in view.all(Link) if re.search(r"\d", each.title)]
            assert [each for each in wanted if each not in written] == [], where
            assert written.count("data-figure=") >= len(view.all(Chart)), where
            checked += len(wanted)

            hidden = section_of(with_pseudonyms)
            assert not re.search(r"\bSYNP?-?\d|IFCB\d+_\d|data:image", hidden), where
            if page == "checks" and tab != "archive":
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


def test_a_report_names_its_subgroup_with_the_answer(tmp_path):
    small_project(tmp_path)
    serve(tmp_path)
    for link, is_named in (({"slice": "center:east"}, True), ({}, False)):
        *_, (plain, _) = shown_and_writers("confusion", **link)
        leads = re.findall(r'class="pf-lead">(.*?)<', section_of(plain))
        assert ("Only center = east is scored here." in leads) == is_named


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
    written, hidden = (all_of(write().html.decode()) for write in (plain, with_pseudonyms))
    assert all(
        "Accuracy of 0.750" in each and "The start of" not in each for each in (written, hidden)
    )
    assert not re.search(r"Secret|case\d", hidden)


def test_the_report_of_pooled_folds_is_of_the_pooled_folds(tmp_path):
    write_tree(tmp_path)
    serve(tmp_path)
    app, _, (plain, _) = shown_and_writers("confusion", pool="folds")
    assert answer(app) in section_of(plain)


def test_the_report_opens_with_the_gallerys_filters_but_hides_the_id_with_pseudonyms(tmp_path):
    write_tree(tmp_path)
    run = serve(tmp_path).catalog.runs[0]
    *_, (plain, with_pseudonyms) = shown_and_writers(
        "queries", run=run.id, query="cptac-s1", outcome="wrong"
    )
    opening = data_of(file_of(plain))["opening"]
    assert opening["page"] == "queries"
    assert opening["state"].items() >= {"query": ["cptac-s1"], "outcome": ["wrong"]}.items()
    assert answer(visit("queries", run=run.id)) in screen_of(file_of(plain), "queries")
    assert "cptac-s1" not in section_of(with_pseudonyms)


def test_a_slides_page_is_in_its_report_unless_ids_are_hidden(tmp_path):
    small_project(tmp_path)
    serve(tmp_path)
    app, _, (plain, with_pseudonyms) = shown_and_writers("slide", sample="s07")
    assert (answer(app) in section_of(plain), "s07" in section_of(with_pseudonyms)) == (True, False)
