"""Every page, on real, synthetic and broken projects."""

import json
import re
import threading
from unittest.mock import MagicMock, patch

import pytest

from pathforge_core.comparison import standings
from pathforge_core.views.pages import PAGES
from tests.builders import add_run, random_hits, small_project, write_table
from tests.conftest import cli
from tests.labs import synthetic, write_scores
from tests.pages import (
    answer,
    cards,
    figures,
    galleries,
    markup,
    opened,
    rounded,
    serve,
    settled,
    tables,
    visit,
    words,
)
from tests.problems import codes_in
from tests.views.test_linked_plan import CLASSES

VIEWS = {
    "runs": ["effects", "intervals", "grid", "curves", "definitions", "ties"],
    "compare": ["metrics", "curves", "labels", "confusion", "queries", "slices"],
    "checks": ["archive", "leakage", "site"],
    "queries": ["errors"],
    "labels": ["runs", "size", "roc", "gap", "slices", "table"],
    "thresholds": ["all", "coverage"],
    "calibration": ["nll", "sample", "unknown"],
    "details": ["saved", "siblings", "representation"],
}
EVERY_VIEW = [(page, view) for page in PAGES for view in ("", *VIEWS.get(page, ()))]


def walk(**params):
    """Open every view of every page; ``visit`` fails on any that runs into a bug."""
    for page, view in EVERY_VIEW:
        app = visit(page, view=view, **params)
        assert len(words(app.main).split()) > 5
        if page not in ("counts", "survival", "residuals", "slide"):  # They are for other things.
            yield page, app


@pytest.mark.parametrize("project", ["tissue/config.yaml", "edge", "edge/scripted", "edge/stale"])
@pytest.mark.slow
def test_every_page_opens_on_the_samples(samples, project):
    serve(samples / "pathforge" / project)
    answers = {page: answer(visit(page)) for page in ("runs", "labels", "confusion", "checks")}
    assert " Precision@" in answers["runs"]
    assert answers["labels"].startswith("Weakest by Precision@")
    assert " queries are correct" in answers["confusion"]
    assert all("nan" not in words(app).split() for _, app in walk())


def test_every_page_says_that_the_demo_is_synthetic(demo):
    serve(demo)
    assert all("synthetic" in words(app) for _, app in walk())


def test_every_page_says_what_an_empty_folder_should_hold(tmp_path):
    serve(tmp_path)
    assert all("eval_slide_retrieval" in words(app) for _, app in walk())


@pytest.mark.parametrize("file", ["manifest.json", "query_results.xlsx"])
def test_every_page_explains_an_unreadable_run(tmp_path, file):
    bad, _ = small_project(tmp_path)
    (bad / file).write_text("{")
    run = serve(tmp_path).find("a")
    assert all(file in words(app) for _, app in walk(run=run.id))


def test_without_annotations_saved_values_and_hit_lists_show(tmp_path):
    small_project(tmp_path)
    cli("metrics", tmp_path, "--write")
    (tmp_path / "annotations.csv").unlink()
    serve(tmp_path)
    assert all("--annotations" in words(app) for page, app in walk() if page != "files")
    assert tables(visit())[0]["macro Precision@5"].notna().all()
    assert len(tables(visit("labels", view="table"))[0]) == 3
    assert cards(visit("queries"))[0].results[0].hits[-1][1:] == (5, 0.5, None)


def test_the_table_ranks_by_the_linked_metric(tissue):
    serve(tissue / "config.yaml")
    files = [*tissue.rglob("*evaluation_metrics.json")]
    saved = [json.loads(file.read_text())["metrics"]["ndcg_at_3"]["micro"] for file in files]
    table = tables(visit(metric="ndcg", k="3", average="micro"))[0]
    assert list(table["micro nDCG@3"]) == rounded(sorted(saved, reverse=True))
    narrowed = tables(visit(where=["search:retccl", "features:color_texture"]))[0]
    assert len(narrowed) == 2


def test_a_control_writes_the_url(tmp_path):
    small_project(tmp_path)
    serve(tmp_path)
    app = visit()
    next(box for box in app.selectbox if box.label == "k").select("3")
    assert "Precision@3" in words(settled(app))
    assert app.query_params["k"] in ("3", ["3"])


@pytest.mark.parametrize("name", ["run", "metric", "k", "average", "label", "predicted"])
def test_a_value_that_does_not_exist_is_named(tmp_path, name):
    small_project(tmp_path)
    serve(tmp_path)
    assert f"{name} = bygone" in words(visit("confusion", **{name: "bygone"}))


def test_the_gallery_holds_as_many_queries_as_the_cell(tissue):
    serve(tissue / "config.yaml")
    label, predicted, size, _ = tables(visit("confusion"))[0].iloc[0]
    assert f"{size:.0f} of 190 queries" in words(visit("queries", label=label, predicted=predicted))


def test_labels_never_reach_markdown_or_markup(tmp_path):
    hostile = ("![x](http://127.0.0.1:9/x.png)", "<b>bold", "001")
    small_project(tmp_path, labels=hostile)
    serve(tmp_path)
    for _, app in walk(label=hostile[0], predicted=hostile[1]):
        rendered = [*app.markdown, *app.caption, *app.subheader]
        assert not any("127.0.0.1:9" in element.value for element in rendered)
        assert "<b>bold" not in markup(app)
        assert not any("<b>bold" in str(json.loads(each)) for each in figures(app).values())


@pytest.mark.slow
def test_every_page_opens_on_the_demos_classifiers(demo):
    runs = [run.id for run in serve(demo).catalog.runs if run.task.name == "classification"]
    for params in ({"task": "classification"}, {"run": runs, "thresholds": "after", "t": "2"}):
        for _, app in walk(**params):
            controls = [box.label for box in app.main.selectbox]
            controls += [option for group in app.get("button_group") for option in group.options]
            said = f"{app.title[0].value} {words(app.main)} {controls}".lower()
            assert not re.search(r"\bquer(y|ies)\b|\bhits?\b", said)
    assert galleries(visit("queries", task="classification"))[0]["hasPictures"]
    assert "AUROC" in tables(visit("calibration", task="classification", view="unknown"))[0]


@pytest.mark.parametrize(
    ("sample", "page", "line"),
    [
        ("classifiers/csv_top1_birds", "calibration", "only the top"),
        ("classifiers/csv_classnames_hpc", "calibration", "read as probabilities"),
        ("classifiers/ifcb_h5_unlabelled", "confusion", "no true labels"),
        ("classifiers/sykepic", "runs", "accept 0 of 2"),
        ("classifiers", "runs", "each group is ranked separately"),
        ("pathforge/classification", "thresholds", "only a summary"),
    ],
)
@pytest.mark.slow
def test_a_page_says_what_a_classifier_has_and_lacks(samples, sample, page, line):
    serve(samples / sample)
    assert line in words(dict(walk())[page])


def test_a_thousand_classes_show_the_most_confused(tmp_path):
    rows = [[label, label, 0.9] for label in range(1000)] + [[998, 999, 0.6]] * 3
    serve(write_table(tmp_path / "p.csv", [["true_label", "pred_label", "confidence"], *rows]))
    for params, size in (({}, 25), ({"classes": ["5", "998"]}, 2)):
        (chart,) = figures(visit("confusion", **params)).values()
        shown = json.loads(chart)["layout"]["yaxis"]["ticktext"]
        assert (len(shown), "998" in shown) == (size, True)


def test_the_runs_page_names_the_leader_its_ties_and_the_short_lists(tissue):
    serve(tissue / "config.yaml")
    app = visit(metric="map", k="10")
    tied = (tables(app)[0]["Tied with best"] == "✓").sum()
    assert f"Of the 16 other runs, {tied - 1} are not significantly different from it" in words(app)
    assert "186 of 190 lists are short: it scores 0.01, but 0.65" in words(app)


def test_the_table_does_not_wait_for_its_intervals(tmp_path, monkeypatch):
    small_project(tmp_path)
    serve(tmp_path)
    release, estimate = threading.Event(), standings.compare
    monkeypatch.setattr(standings, "compare", lambda *args: release.wait(60) and estimate(*args))
    app = opened().run()
    assert tables(app)[0]["macro Precision@5"].notna().all()
    assert set(tables(app)[0]["95% CI"]) == {""}
    release.set()
    assert tables(settled(app))[0]["95% CI"].str.startswith("[0.").all()


@pytest.mark.slow
def test_compare_makes_plain_statements_where_there_is_nothing_to_test(tmp_path):
    small_project(tmp_path, "a")
    serve(tmp_path)
    assert "needs-two" in codes_in(words(visit("compare")))
    assert "no other run" in words(visit())
    hits = random_hits([f"s{number:02}" for number in range(24)], "a")
    add_run(tmp_path, hits, "twin")
    add_run(tmp_path, {"s00": hits["s00"]}, "first")
    add_run(tmp_path, {"s01": hits["s01"]}, "second")
    add_run(tmp_path, {"s00": hits["s02"]}, "third")
    ids = {run.identity.nickname[4:]: run.id for run in serve(tmp_path).catalog.runs}
    for pair, statement in (
        (("a", "twin"), "identical"),
        (("first", "second"), "shares no query"),
        (("a", "first"), "shares only 1 query"),
        (("first", "third"), "too few data to test a difference"),
    ):
        pages = [app for page, app in walk(run=[ids[name] for name in pair]) if page == "compare"]
        assert all(statement in words(app) and "nan" not in words(app).split() for app in pages)


def test_a_slice_holds_on_every_page(tmp_path):
    small_project(tmp_path)
    serve(tmp_path)
    for page in ("runs", "compare", "confusion", "queries"):
        said = words(visit(page, slice="center:west"))
        assert ("12 queries" in said, "Only center = west" in said) == (True, True)
    assert "slice = category:A, which does not exist" in words(visit(slice="category:A"))


def test_overrides_stay_with_their_run(tmp_path):
    small_project(tmp_path)
    first, second = (run.id for run in serve(tmp_path).catalog.runs)
    link = {"thresholds": "after", "set": "A:0.99", "set_for": first}
    assert "Overridden: 1 class" in words(visit("confusion", run=first, **link))
    elsewhere = words(visit("confusion", run=second, **link))
    assert ("set for another run" in elsewhere, "Overridden" in elsewhere) == (True, False)


def test_a_leaking_run_is_called_so_wherever_it_is_shown(demo):
    leaky = next(run for run in serve(demo).catalog.runs if run.settings.get("exclusion") == "none")
    for page in ("compare", "labels", "confusion", "thresholds", "calibration", "queries"):
        assert "Leakage:" in words(visit(page, run=leaky.id))


def test_a_filter_holds_on_other_pages_and_shows_there(tmp_path):
    small_project(tmp_path, "abc")
    serve(tmp_path)
    app = visit("labels", where=["features:net_a", "features:net_c"])
    runs, where = app.main.multiselect
    assert (set(runs.options), len(where.value)) == ({"net_a", "net_c"}, 2)
    assert runs.label == "Runs"
    boxes = visit("confusion", where="features:net_c").selectbox
    assert [box.options for box in boxes if box.label == "Run"] == [["net_c"]]


@pytest.mark.parametrize(
    ("page", "link"),
    [
        ("queries", {}),
        ("queries", {"view": "errors"}),
        ("confusion", {"label": "a", "predicted": "b"}),
    ],
)
def test_a_link_opens_a_sample_that_is_not_among_the_first(tmp_path, page, link):
    rows = [[f"i{at}", "a", "b", 1 - at / 400] for at in range(100)] + [["j", "b", "a", 0.6]]
    header = ["id", "true_label", "pred_label", "confidence"]
    serve(write_table(tmp_path / "p.csv", [header, *rows]))
    linked = visit(page, zoom="i99", **link)
    assert "i99" in [card.sample.id for card in cards(linked)]
    assert "bad-link" not in codes_in(words(linked))
    assert "zoom = bygone, which does not" in words(visit(page, zoom="bygone", **link))


def test_no_message_is_empty(tmp_path):
    write_scores(tmp_path / "p.csv", CLASSES, *synthetic())
    serve(tmp_path)
    with patch("streamlit.popover", return_value=MagicMock(open=True)):
        app = visit("thresholds")
    assert "UCSC CSV" in [button.proto.label for button in app.get("download_button")]
    assert not re.search(r'class="pf-message[^>]*>\W*</p>', markup(app))
