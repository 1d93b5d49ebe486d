"""Hubs, duplicates, queries that always fail, and the page of one slide."""

import json
from collections import Counter

import numpy as np
import pandas as pd
import pytest

from pathforge_core import open_project
from pathforge_core.confidence.corrections import marked
from pathforge_core.export.corrections import as_annotations
from pathforge_core.tasks.retrieval.archive import most_by_chance
from pathforge_core.workspace.archive import audit_archive
from tests.builders import add_run, annotate, scored_runs_of, small_project, write_classifier
from tests.conftest import cli, cli_json
from tests.pages import answer, cards, galleries, markup, serve, tables, visit, words

SLIDES = [f"s{number:02}" for number in range(30)]
#: Even slides are alike, and so are odd ones. The first is labelled as an odd one.
LABELS = {slide: "-" if at % 2 or not at else "+" for at, slide in enumerate(SLIDES)}


@pytest.fixture
def project(tmp_path):
    """In all three runs s01 is a hub and s04 a copy of s02. One run alone confuses s10 and s12."""
    annotate(tmp_path, LABELS, Patient={slide: f"p{slide}" for slide in SLIDES})
    for name, score in (("a", float), ("b", float), ("c", lambda distance: 1 - distance / 100)):
        hits = {
            slide: {SLIDES[(at + 2 * step) % 30]: 10 + step for step in range(1, 5)}
            for at, slide in enumerate(SLIDES)
        }
        for slide in SLIDES[2:]:
            hits[slide].setdefault("s01", 20)
        hits["s02"]["s04"] = 0.5
        hits["s10"]["s12"] = 0.5 if name == "a" else 11
        add_run(tmp_path, {q: {h: score(d) for h, d in x.items()} for q, x in hits.items()}, name)
    return tmp_path


def test_hubs_count_the_lists_that_hold_each_reference(tmp_path):
    small_project(tmp_path, "a")
    (run,) = open_project(tmp_path)
    hits, hubs = run.hits().query("rank <= 3"), run.hubs(3).set_index("sample")
    assert len(hubs) == 24
    assert Counter(hubs["retrieved"].to_dict()) == Counter(hits["hit"])
    assert Counter(hubs["wrong"].to_dict()) == Counter(hits.query("label != hit_label")["hit"])
    assert hubs["retrieved"].is_monotonic_decreasing


@pytest.mark.parametrize(("queries", "references"), [(190, 190), (400, 60), (50, 900)])
def test_random_lists_seldom_exceed_the_limit_and_often_come_near_it(queries, references):
    rng = np.random.default_rng(0)
    lists = (rng.random((queries, references)).argpartition(5)[:, :5] for _ in range(300))
    counts = np.array([np.bincount(each.ravel(), minlength=references) for each in lists])
    limit = most_by_chance(pd.DataFrame({"retrieved": counts[0]}), queries)
    assert (counts.max(axis=1) > limit).mean() <= 0.06 < (counts.max(axis=1) > limit - 2).mean()


def test_the_audit_finds_what_was_planted_and_nothing_else(project):
    audit = audit_archive(scored_runs_of(project), 5)
    hub = audit.hubs[["sample", "retrieved", "wrong", "runs"]]
    assert hub.to_numpy().tolist() == [["s01", 28, 14, 3]]
    pair = audit.duplicates[["sample", "other", "differ", "runs"]]
    assert pair.to_numpy().tolist() == [["s02", "s04", "patient", 3]]
    assert audit.failing.to_numpy().tolist() == [["s00", "-", "+", 1, 0, 3]]
    found = {row["code"]: row["severity"] for row in cli_json("check", project)}
    assert [found[x] for x in ("duplicates", "hubs", "always-wrong")] == ["warning", "note", "note"]
    serve(project)
    app = visit("checks", view="archive")
    assert [table["Slide"].tolist() for table in tables(app)] == [["s02"], ["s01"], ["s00"]]
    assert markup(app).count("&#34;/&#34;: &#34;slide&#34;") == 3


def test_a_marked_correction_reads_back_with_all_other_annotations(project):
    cli("metrics", project, "--write")
    serve(project)
    (card,) = cards(visit("queries", view="errors"))
    scored = scored_runs_of(project)[0]
    back = project.parent / "labels.csv"
    back.write_bytes(as_annotations(scored, marked(scored, [card.mark])))
    table = pd.read_csv(back, keep_default_na=False)
    assert list(table) == ["dataset", "slide", "category", "Patient", "former_label"]
    assert (table["former_label"] != "").tolist() == [True] + [False] * 29
    assert "corrected-labels" in {
        row["code"] for row in cli_json("check", project, "--annotations", back)
    }
    for run in open_project(project, annotations=back):
        assert run.queries().set_index("query")["label"].to_dict() == LABELS | {"s00": "+"}


def test_a_slides_page_has_its_hits_and_the_queries_that_retrieve_it(project):
    serve(project)
    app = visit("slide", sample="s01")
    assert "28 queries, 14 of another label" in answer(app)
    assert tables(app)[0].set_index("Annotation")["Value"]["patient"] == "ps01"
    (card,) = cards(app)
    assert [[hit.sample.id for hit in result.hits] for result in card.results] == [
        SLIDES[3:10:2]
    ] * 3
    retrievers = [card.sample.id for card in cards(visit("slide", sample="s01", view="retrievers"))]
    assert retrievers == SLIDES[2::2] + SLIDES[3::2]
    assert tables(visit("slide", sample="s01", view="runs"))[1]["Retrieved by"].tolist() == [28] * 3
    assert "retrieved by 28 queries, 14 of" in answer(visit("queries", query="s01"))
    unknown = visit("slide", sample="<s99>")
    assert (galleries(unknown), "<s99>" in words(unknown)) == ([], True)


def test_a_classifiers_sample_has_a_page_too(tmp_path):
    for seed in (0, 1):
        write_classifier(tmp_path / f"m{seed}.csv", seed=seed)
    serve(tmp_path)
    id = cards(visit("queries"))[0].sample.id
    rows = {run.name: run.queries().set_index("query").loc[id] for run in open_project(tmp_path)}
    shown = tables(visit("slide", sample=id))[-1].set_index("Run")["Predicted"]
    assert shown.to_dict() == {name: row["predicted"] for name, row in rows.items()}


@pytest.mark.parametrize("task", ["survival", "regression"])
def test_a_sample_with_an_outcome_has_a_page(demo, task):
    serve(demo)
    card = cards(visit("queries", task=task))[0]
    said = answer(visit("slide", task=task, sample=card.sample.id))
    assert f"a prediction of {card.results[0].predicted}." in said


def test_a_slide_leads_to_its_patient_where_those_are_the_samples(edge):
    serve(edge / "patient_multi_slide" / "config.yaml")
    assert answer(visit("slide", sample="S11_1a")) == answer(visit("slide", sample="P11"))


def test_pathforges_runs_give_the_reference_values(tissue, samples):
    expected = json.loads((samples / "slides" / "retrieval_expected.json").read_text())
    project = open_project(tissue / "config.yaml")
    for name in expected["runs"]:
        hubs, right = project[name.removeprefix("run_")].hubs(), expected[name]["hubs_at_5"]
        top = [[row[key] for key in ("id", "label", "count", "wrong")] for row in right["top"]]
        assert hubs.head(5).to_numpy().tolist() == top
        assert (hubs["retrieved"] == 0).sum() == right["never_retrieved"]
        assert most_by_chance(hubs, 190) == right["null"]["largest_count_95"]
    audit = audit_archive(scored_runs_of(tissue / "config.yaml"), 5)
    assert sorted(audit.failing["query"]) == expected["majority_at_5"]["wrong_in_all"]
    assert audit.duplicates.empty


def test_the_demo_has_one_of_each(demo):
    audit = audit_archive(scored_runs_of(demo), 5)
    copy, mislabelled, hub = pd.read_csv(next(demo.parent.glob("*/annotations.csv")))["slide"][-3:]
    assert (audit.duplicates["other"].tolist(), audit.hubs["sample"][0]) == ([copy], hub)
    assert audit.failing.set_index("query")["predicted"][mislabelled] == "adipose"
