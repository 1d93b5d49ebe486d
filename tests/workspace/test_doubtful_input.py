"""Input that is scored as it stands, with a warning wherever its figures appear."""

import json
import re

import pytest

from pathforge_core.model.labels import name_doubts
from pathforge_core.model.text import look_alikes
from tests.builders import add_run, annotate, random_hits, write_table
from tests.conftest import cli, cli_json
from tests.pages import serve, visit, words

PAGES_WITH_FIGURES = ("runs", "labels", "confusion", "thresholds", "queries", "details")
SLIDES = [f"s{number:02}" for number in range(24)]
LABELS = ["Adenoma.", *["Adenoma"] * 11, *["Normal"] * 12]
BOTH = "'Adenoma' / 'Adenoma.'", "'Adenoma.' / 'Adenoma'"


@pytest.mark.parametrize(
    "names",
    [
        *(("Adenoma", f"Adenoma{mark}") for mark in ".,;:?*'-_。"),
        *(("Adenoma", odd) for odd in ('"Adenoma"', "(Adenoma)", "- Adenoma", "Adeno.ma")),
        *(
            ("Adenoma", odd)
            for odd in ("<b>Adenoma</b>&nbsp;", "\x1b[32mAdenoma\x1b[0m", "Adenoma\0")
        ),
        ("high-grade", "High grade"),
        ("high–grade", "high_grade"),
        ("E. coli", "E coli"),
        ("HER2+", "HER2+."),
        ("HER2-", "HER2 -"),
        ("P-001", "P001"),
        ("P1-11", "P1_11"),
        ("3+4", "3 + 4"),
        ("1", "1."),
        ("01", "1.0"),
        ("Ödem", "ödem"),
    ],
    ids=ascii,
)
def test_a_stray_mark_makes_look_alikes(names):
    assert look_alikes(["other", *names]) == [" / ".join(map(ascii, names))]


@pytest.mark.parametrize(
    "names",
    [
        ("HER2+", "HER2-", "HER2"),
        ("ER+", "ER-", "ER", "ER−/PR+", "ER+/PR−"),
        ("CD4-CD8-", "CD4-CD8+", "CD4+CD8-"),
        ("-1", "1", "class_-1", "class_1", "score -2", "score 2"),
        ("1.5", "15", "1-5", "1/5", ".5", "5", "-.5"),
        ("P1-11", "P11-1", "P111"),
        ("P1_11", "P11_1", "P1 12", "P11 2", "P1.13", "P11.3"),
        ("<5", ">5", "5", "5%"),
        ("?", ".", "-", "+"),
    ],
    ids=ascii,
)
def test_marks_with_a_meaning_keep_names_apart(names):
    assert look_alikes(names) == []


def test_long_look_alikes_are_named_in_full():
    name = "Invasive breast carcinoma of no special type, with medullary pattern"
    (problem,) = name_doubts([name, f"{name}."], "label")
    assert f"'{name}' / '{name}.'" in str(problem)


@pytest.mark.parametrize("command", ["metrics", "classify"])
def test_a_mistyped_label_is_named_in_commands_and_on_pages(tmp_path, command):
    if command == "metrics":
        annotate(tmp_path, dict(zip(SLIDES, LABELS, strict=True)))
        add_run(tmp_path, random_hits(SLIDES, "a"))
    else:
        rows = zip(LABELS, ["Adenoma"] * 14 + ["Normal"] * 10, [0.8] * 24, strict=True)
        write_table(tmp_path / "p.csv", [["true_label", "pred_label", "confidence"], *rows])
    metric = "hit_at_1" if command == "metrics" else "accuracy"
    said = [
        cli(*arguments, tmp_path).output
        for arguments in ([command], ["check"], ["compare", "-m", metric], ["thresholds"])
    ]
    serve(tmp_path)
    for text in said + [words(visit(page)) for page in PAGES_WITH_FIGURES]:
        assert any(pair in text for pair in BOTH)


def test_a_repeated_hit_counts_as_in_pathforge_and_is_named(samples):
    project = samples / "other-tools" / "repeated-hit"
    right = json.loads((project / "expected.json").read_text())["right"]
    (run,) = cli_json("metrics", project)
    for key in right.keys() - {"n", "warning"}:
        assert run["metrics"][key]["counts"]["num_queries"] == right["n"]
        for figure, value in right[key].items():
            assert run["metrics"][key][figure] == pytest.approx(value, abs=1e-12)
    serve(project)
    said = [cli(command, project).output for command in ("metrics", "check")]
    for text in said + [words(visit(page)) for page in PAGES_WITH_FIGURES]:
        assert "listed twice or more for 1 query" in text
        assert "query s031 has hit s032" in text


def test_only_hits_that_count_are_repeats_and_the_page_says_whose(tmp_path):
    annotate(tmp_path, {"q": "A", "r": "A", "a": "A", "b": "B"})
    add_run(tmp_path, {"q": ["q", "q", "a", "b"], "r": ["a"]}, "clean")
    assert "twice" not in cli("metrics", tmp_path).stderr
    add_run(tmp_path, {"q": ["a"], "r": ["b", "a", "q", "b"]}, "odd")
    assert "(query r has hit b)" in cli("metrics", tmp_path).stderr
    serve(tmp_path)
    assert re.search(r"A hit is listed twice.*?\(net_odd\)", words(visit()))
