"""Other search engines' tables of hits."""

import json
import random
import shutil

import pytest

from pathforge_core import open_project
from tests.builders import annotate, random_hits, small_project, write_table
from tests.conftest import cli, cli_json
from tests.pages import answer, cards, serve, tables, visit, words
from tests.problems import codes_in

SLIDES = [f"s{number:02}" for number in range(24)]
HEADER = ["query", "rank", "hit", "score"]


def long_rows(hits, first=1):
    rows = [
        [q, at, hit, 9 - at % 3] for q, found in hits.items() for at, hit in enumerate(found, first)
    ]
    return random.Random(0).sample(rows, len(rows))


def figures(folder, *options):
    (record,) = cli_json("metrics", folder, *options)
    return {key: {a: m[a] for a in ("micro", "macro")} for key, m in record["metrics"].items() if m}


@pytest.mark.parametrize(
    ("case", "key", "options"),
    [
        ("long-hits", "right", ()),
        ("wide-ret", "right", ()),
        ("wide-ret", "right", ("--label-column", "diagnosis")),
        ("wide-ret", "right_by_site", ("--label-column", "Query Site")),
    ],
)
def test_the_samples_give_their_figures(samples, case, key, options):
    folder = samples / "other-tools" / case
    right, found = (
        json.loads((folder / "expected.json").read_text())[key],
        figures(folder, *options),
    )
    for name in right.keys() - {"n"}:
        assert found[name] == pytest.approx(right[name])
    assert "ndcg_at_5" not in found


@pytest.mark.parametrize(
    ("name", "header", "first"),
    [
        ("hits.csv", HEADER, 1),
        ("nn.tsv", ["Query ID", "Position", "Neighbour ID", "Distance"], 0),
        ("found.xlsx", ["query_slide", "k", "retrieved_slide", "similarity"], 1),
    ],
)
def test_an_engine_ranks_with_pathforges_runs(tmp_path, name, header, first):
    small_project(tmp_path)
    write_table(
        tmp_path / "sish" / name, [["A title"], header, *long_rows(random_hits(SLIDES, "a"), first)]
    )
    records = {each["name"]: each for each in cli_json("compare", tmp_path, "-m", "map_at_5")}
    assert {each["group"] for each in records.values()} == {"A"}
    assert [records["sish"][key] for key in ("value", "low")] == pytest.approx(
        [records["net_a"][key] for key in ("value", "low")], rel=1e-14
    )
    assert set(open_project(tmp_path).table("map_at_5")["group"]) == {"A"}


def test_engines_in_a_project_are_read_alike_from_the_folder_above_it(tmp_path):
    small_project(project := tmp_path / "study")
    (project / "project.json").write_text("{}")
    for engine in ("sish", "retccl"):
        write_table(
            project / engine / "hits.csv", [HEADER, *long_rows(random_hits(SLIDES, engine))]
        )
    for folder in (project, tmp_path):
        settings = [each["settings"] for each in cli_json("runs", folder) if "hits" in each["path"]]
        assert sorted(each["engine"] for each in settings) == ["retccl", "sish"]
        assert not any("cohort" in each for each in settings)


def test_inline_labels_pair_with_the_same_labels_under_another_name(tmp_path):
    small_project(tmp_path)
    label = {slide: "ABC"[at // 2 % 3] for at, slide in enumerate(SLIDES)}
    header = [
        "query_name",
        "query_dx",
        *(f"ret_{at}_{part}" for at in range(1, 6) for part in ("name", "dx")),
    ]
    rows = (
        [cell for id in (q, *hits) for cell in (id, label[id])]
        for q, hits in random_hits(SLIDES, "a").items()
    )
    write_table(tmp_path / "wide.csv", [header, *rows])
    records = {each["name"]: each for each in cli_json("compare", tmp_path, "-m", "hit_at_1")}
    assert (records["wide"]["group"], records["wide"]["value"]) == ("A", records["net_a"]["value"])


def test_a_trees_levels_become_settings_and_a_files_name_its_label(samples, tmp_path):
    for path in ("sish/brain/sub_type.csv", "sish/brain/site.csv", "retccl/lung/sub_type.csv"):
        (tmp_path / path).parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(samples / "other-tools" / "wide-ret" / "sub_type.csv", tmp_path / path)
    records = {each["path"]: each for each in cli_json("runs", tmp_path)}
    by_site = records["sish/brain/site.csv"]
    assert by_site["settings"] == {"engine": "sish", "cohort": "brain", "table": "site"}
    assert by_site["value"] == pytest.approx(0.8413105413105414)
    assert records["retccl/lung/sub_type.csv"]["value"] == pytest.approx(0.7360795454545455)
    assert by_site["group"] != records["retccl/lung/sub_type.csv"]["group"]


@pytest.mark.parametrize(
    ("rows", "cause"),
    [
        ([["query", "hit", "score"], ["a", "b", 1]], "no column of ranks"),
        ([HEADER, ["a", 1, "b", 0], ["a", 1, "c", 0]], "Different hits share a rank for 1 query"),
        ([HEADER, ["a", 0.5, "b", 0]], "values that are no ranks (0.5)"),
        ([HEADER, ["a", 10**7, "b", 0]], "over the limit"),
        ([HEADER, ["a", 1, "z", 0]], "missing from annotations.csv"),
        ([["query", "hit_1", "hit_3"], ["a", "b", "c"]], "rank 2 are missing"),
        (
            [["query", "query_x", "query_y", "hit_1", "hit_1_x", "hit_1_y"], [*"axybxy"]],
            "could be the label (x, y)",
        ),
        ([["query", "query_x", "hit_1", "hit_1_x"], [*"axbx"], [*"byay"]], "several values of x"),
    ],
)
def test_a_table_that_is_unclear_says_why(tmp_path, rows, cause):
    annotate(tmp_path, {"a": "A", "b": "A", "c": "B"})
    write_table(tmp_path / "hits.csv", rows)
    assert cause in cli("metrics", tmp_path, exit_code=1).stderr


def test_padding_is_no_hit_and_a_skipped_rank_is_named(tmp_path):
    annotate(tmp_path, {"a": "A", "b": "A", "c": "B"})
    rows = [
        ["a.svs", 1, "c", 0],
        ["a.svs", 3, "b", 0],
        ["b", 1, "a.svs", 0],
        ["b", 2, "-1", 0],
        ["c", "", "", ""],
    ]
    write_table(tmp_path / "hits.csv", [HEADER, *rows])
    assert figures(tmp_path, "-m", "precision_at_2")["precision_at_2"]["micro"] == pytest.approx(
        1 / 3
    )
    assert "A rank is skipped for 1 query" in cli("check", tmp_path).stdout


def test_a_large_table_reads_as_a_small_one_does(tmp_path):
    ids, rng = [f"slide_{number:05}" for number in range(4000)], random.Random(1)
    labels = {id: rng.choice("AB") for id in ids}
    hits = {id: rng.sample(ids, 10) for id in ids}
    annotate(tmp_path, labels)
    assert write_table(tmp_path / "hits.csv", [HEADER, *long_rows(hits)]).stat().st_size > 2**20
    right = [
        labels[hit] == labels[id] for id in ids for hit in [h for h in hits[id] if h != id][:3]
    ]
    found = figures(tmp_path, "-m", "precision_at_3")["precision_at_3"]
    assert found["micro"] == pytest.approx(sum(right) / len(right))


def test_predictions_beside_a_table_of_hits_stay_a_classifier(tmp_path):
    annotate(tmp_path, {"a": "A", "b": "A"})
    write_table(tmp_path / "hits.csv", [HEADER, ["a", 1, "b", 0]])
    write_table(tmp_path / "mine.csv", [["query", "label", "prediction"], [*"aAA"], [*"bBB"]])
    assert [each["task"] for each in cli_json("runs", tmp_path)] == ["retrieval", "classification"]


@pytest.mark.parametrize("case", ["long-hits", "wide-ret"])
def test_every_page_works(samples, case):
    serve(samples / "other-tools" / case)
    for page in ("runs", "labels", "confusion", "thresholds", "calibration", "queries", "details"):
        assert answer(visit(page))
    assert cards(visit("queries"))[0].results[0].hits[0].score is not None
    assert "no-pool" in codes_in(words(visit(metric="ndcg")))
    assert "could not be audited" not in words(visit("checks", view="leakage"))


def test_patho_benchs_definitions_and_the_winner_that_they_change(tmp_path):
    annotate(
        tmp_path,
        dict.fromkeys(("q", "a1", "a2", "a3"), "A") | {"b1": "B", "b2": "B", "c1": "C", "c2": "C"},
    )
    lists = {"early": ["a1", "b1", "a2", "b2", "c1"], "many": ["b1", "a1", "a2", "a3", "c1"]}
    for name, hits in lists.items():
        write_table(tmp_path / f"{name}.csv", [HEADER, *long_rows({"q": hits})])
    early = open_project(tmp_path)["early"]
    assert early.value("map_pathobench_at_5") == pytest.approx((1 + 2 / 3) / 5)
    assert (early.value("mmv_pathobench_at_5"), early.value("mmv_at_5")) == (1, 0)
    assert open_project(tmp_path)["many"].value("mmv_pathobench_at_1") == 0
    serve(tmp_path)
    page = visit(metric="map", view="definitions")
    assert "early by mAP@5 and Lenient mAP@5; many by Patho-Bench mAP@5" in words(page)
    assert "TREC mAP@5" not in set(tables(page)[0]["Metric"])
