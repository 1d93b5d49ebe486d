"""Which queries a table of hits is scored on, and which hits are the query itself."""

import json

import pytest

from pathforge_core import open_project
from tests.builders import annotate, random_hits, small_project, write_table
from tests.conftest import cli, cli_json
from tests.pages import serve, visit, words
from tests.problems import codes_in

SLIDES = [f"s{number:02}" for number in range(24)]
LABELS = {slide: "ABC"[at // 2 % 3] for at, slide in enumerate(SLIDES)}
HITS = random_hits(SLIDES, "a")
HEADER = ["query", "rank", "hit"]
INLINE = [*HEADER, "query_label", "hit_label"]


def write_long(path, queries, *, is_inline=False, ending=""):
    rows = [
        [query + ending, rank, hit, *([LABELS[query], LABELS[hit]] if is_inline else [])]
        for query in queries
        for rank, hit in enumerate(HITS[query], 1)
    ]
    write_table(path, [INLINE if is_inline else HEADER, *rows])


def right(queries):
    return sum(LABELS[HITS[query][0]] == LABELS[query] for query in queries)


def results(folder):
    """Return each run's number of queries, and how many have a right first hit."""
    records = cli_json("compare", folder, "-m", "hit_at_1", "--average", "micro")
    return {each["path"]: (each["n"], round(each["n"] * each["value"])) for each in records}


def scored(folder, name):
    return len(open_project(folder)[name].queries(k=1))


@pytest.mark.parametrize("average", ["macro", "micro"])
def test_the_sample_without_hits_gives_its_figures(samples, average):
    folder = samples / "faults" / "queries-without-hits"
    expected = json.loads((folder / "expected.json").read_text())["right"]
    for name in ("plain", "cautious"):
        value = open_project(folder / "input")[name].value("hit_at_1", average=average)
        assert value == pytest.approx(expected[f"{name}_{average}"], abs=5e-5)


@pytest.mark.parametrize("is_inline", [False, True])
def test_a_query_that_only_another_engine_answers_scores_0(tmp_path, is_inline):
    if not is_inline:
        annotate(tmp_path, LABELS)
    write_long(tmp_path / "early.csv", SLIDES[:18], is_inline=is_inline)
    write_long(
        tmp_path / "late.csv", SLIDES[4:], is_inline=is_inline, ending=".svs" * (not is_inline)
    )
    assert results(tmp_path) == {
        "early.csv": (24, right(SLIDES[:18])),
        "late.csv": (24, right(SLIDES[4:])),
    }
    serve(tmp_path)
    page = visit("queries", run=open_project(tmp_path)["early"].id, query="s23")
    assert "1 of 24 queries, 1 wrong" in words(page)


def test_pathforges_runs_show_which_queries_there_are(tmp_path):
    small_project(tmp_path)
    write_long(tmp_path / "engine.csv", SLIDES[:5])
    assert results(tmp_path)["engine.csv"] == (24, right(SLIDES[:5]))


def test_a_damaged_neighbour_does_no_harm(tmp_path):
    annotate(tmp_path, LABELS)
    write_long(tmp_path / "sound.csv", SLIDES)
    write_table(tmp_path / "unranked.csv", [HEADER, ["s00", "first", "s02"]])
    write_table(
        tmp_path / "unknown.csv", [HEADER, ["s00", 1, "s02"], ["s01", 1, "s02"], ["x", 1, "s02"]]
    )
    assert scored(tmp_path, "sound") == 24


@pytest.mark.parametrize(
    ("path", "other", "other_queries"),
    [
        ("part.csv", "rest.csv", SLIDES[8:]),
        ("a/part/hits.csv", "a/all/hits.csv", SLIDES),
        ("a/fold_0.csv", "a/fold_1.csv", SLIDES),
    ],
)
def test_another_cohort_or_fold_adds_no_queries(tmp_path, path, other, other_queries):
    annotate(tmp_path, LABELS)
    write_long(tmp_path / path, SLIDES[:10])
    write_long(tmp_path / other, other_queries)
    assert sorted(len(run.queries(k=1)) for run in open_project(tmp_path)) == [
        10,
        len(other_queries),
    ]


def test_a_table_of_one_subgroup_keeps_its_own_queries(tmp_path):
    annotate(
        tmp_path, LABELS, center={slide: "east" if slide < "s10" else "west" for slide in SLIDES}
    )
    write_long(tmp_path / "east.csv", SLIDES[:10])
    write_long(tmp_path / "all.csv", SLIDES)
    assert scored(tmp_path, "east") == 10
    assert "no row" not in cli("check", tmp_path).stdout


def test_a_table_by_itself_says_how_to_list_a_query_without_hits(tmp_path):
    annotate(tmp_path, LABELS)
    write_long(path := tmp_path / "hits.csv", SLIDES[:20])
    assert "give each a row with a blank hit" in cli("check", tmp_path).stdout
    path.write_text(path.read_text() + "".join(f"{slide},,\n" for slide in SLIDES[20:]))
    assert results(tmp_path) == {"hits.csv": (24, right(SLIDES[:20]))}
    assert "blank hit" not in cli("check", tmp_path).stdout


def test_the_sample_with_two_numbered_sets_gives_its_figure(samples):
    folder = samples / "faults" / "query-and-gallery-share-numbers" / "input"
    assert results(folder) == {"hits.csv": (30, 23)}


def write_numbered(path, hits, query_labels, hit_labels):
    if path.stem == "long":
        header = INLINE
        rows = [
            [query, rank, hit, query_labels[query], hit_labels[hit]]
            for query, found in enumerate(hits)
            for rank, hit in enumerate(found, 1)
        ]
    else:
        header = ["query", "query_label", "hit_1", "hit_1_label", "hit_2", "hit_2_label"]
        rows = [
            [
                query,
                query_labels[query],
                *(cell for hit in found for cell in (hit, hit_labels[hit])),
            ]
            for query, found in enumerate(hits)
        ]
    write_table(path, [header, *rows])


@pytest.mark.parametrize("name", ["long.csv", "wide.csv"])
@pytest.mark.parametrize(
    ("hits", "hit_labels", "expected"),
    [
        pytest.param([(0, 1), (1, 2), (2, 3), (3, 0)], "AABB", 2, id="each finds itself"),
        pytest.param([(0, 2), (1, 2), (3, 0), (0, 1)], "AABB", 3, id="only some find their number"),
        pytest.param([(0, 1), (1, 2), (2, 3), (3, 0)], "ABAB", 2, id="a number has two labels"),
        pytest.param([(1, 2), (2, 0), (0, 3), (0, 1)], "BAAB", 4, id="and is never its own hit"),
    ],
)
def test_a_hit_with_its_querys_number_is_dropped_only_within_one_set(
    tmp_path, name, hits, hit_labels, expected
):
    write_numbered(tmp_path / name, hits, "AABB", hit_labels)
    assert results(tmp_path) == {name: (4, expected)}


def test_own_numbers_that_may_be_either_are_refused_unless_annotations_decide(tmp_path):
    write_numbered(tmp_path / "long.csv", [(0, 1), (0, 1), (3, 2), (3, 0)], "AABB", "AABB")
    assert "unclear-numbering" in codes_in(cli("metrics", tmp_path, exit_code=1).stderr)
    sheet = annotate(tmp_path, dict(zip("0123", "AABB", strict=True)))
    run = open_project(tmp_path, annotations=sheet)["long"]
    assert run.value("hit_at_1", average="micro") == 3 / 4
