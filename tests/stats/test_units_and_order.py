"""Splits and intervals keep a patient whole, say what they moved, and ignore the order of rows."""

import numpy as np
import pytest
from scipy.special import softmax

from pathforge_core.confidence.split import split_of
from pathforge_core.model.problem import InputError
from tests import pages
from tests.builders import add_run, annotate, random_hits, scored_runs_of, write_table
from tests.conftest import cli, cli_json
from tests.reports import all_of

SIZE = 180
CLASSES = np.array(["a", "b", "c"])
TRUTH = np.repeat([0, 1, 2], [90, 60, 30])
AS_WRITTEN, SHUFFLED = np.arange(SIZE), np.random.default_rng(0).permutation(SIZE)
NAMES = {
    "id": [f"s{row}" for row in range(SIZE)],
    "patient": [f"p{row // 3}" for row in range(SIZE)],
    "case": [f"c{row // 2}" for row in range(SIZE)],
}


def predictions(path, columns, rows=AS_WRITTEN, *, seed=1, scores=True):
    """Scores are in tenths, so that many rows share a confidence and differ in the rest."""
    logits = np.random.default_rng(seed).normal(size=(SIZE, 3)) + np.eye(3)[TRUTH]
    tenths = np.random.default_rng(seed).multinomial(7, softmax(logits, axis=1)) + 1
    answers = {f"prob_{name}": tenths[:, at] / 10 for at, name in enumerate(CLASSES)}
    answers = answers if scores else {"prediction": CLASSES[tenths.argmax(axis=1)]}
    table = columns | {"label": CLASSES[TRUTH]} | answers
    return write_table(
        path, [list(table), *([each[row] for each in table.values()] for row in rows)]
    )


def named(*columns):
    return {column: NAMES[column] for column in columns}


def split(file, holdout):
    (scored,) = scored_runs_of(file)
    return split_of(scored, 0, holdout)


def contents(predictions):
    return sorted(np.column_stack([predictions.decisions.truth, predictions.scores.raw()]).tolist())


def figures(folder, *options):
    rows = cli_json("compare", folder, *options)
    return {row["path"]: {k: v for k, v in row.items() if k != "run"} for row in rows}


LAYOUTS = pytest.mark.parametrize(
    "columns", [(), ("id",), ("patient",), ("id", "patient"), ("case",)]
)


@LAYOUTS
def test_the_holdout_and_the_folds_ignore_the_order_of_rows(tmp_path, columns):
    files = [
        predictions(tmp_path / name / "x.csv", named(*columns), rows)
        for name, rows in (("written", AS_WRITTEN), ("shuffled", SHUFFLED))
    ]
    first, second = (split(file, True) for file in files)
    assert contents(first.fit) == contents(second.fit)
    assert np.bincount(first.fit.decisions.truth).tolist() == [18, 12, 6]
    first, second = ([contents(fit) for fit, _ in split(file, False).rounds()] for file in files)
    assert len(first) == 5
    assert first == second


@LAYOUTS
@pytest.mark.parametrize(("metric", "scores"), [("nll", True), ("macro_f1", False)])
def test_intervals_and_tests_ignore_the_order_of_rows(tmp_path, columns, metric, scores):
    found = []
    for name, rows in (("written", AS_WRITTEN), ("shuffled", SHUFFLED)):
        for seed, file in enumerate(("x.csv", "y.csv")):
            predictions(tmp_path / name / file, named(*columns), rows, seed=seed, scores=scores)
        found.append(figures(tmp_path / name, "-m", metric, "--baseline", "x.csv"))
    values = [[row.pop("value") for row in rows.values()] for rows in found]
    assert values[0] == pytest.approx(values[1], rel=1e-14)
    assert found[0] == found[1]
    assert found[0]["y.csv"]["difference_low"] < found[0]["y.csv"]["difference_high"]


def test_a_run_without_ids_has_one_interval_alone_and_beside_others(tmp_path):
    predictions(tmp_path / "x.csv", {}, seed=0)
    (alone,) = cli_json("compare", predictions(tmp_path / "y.csv", {}), "-m", "accuracy")
    beside = figures(tmp_path, "-m", "accuracy")["y.csv"]
    assert (beside["low"], beside["high"]) == pytest.approx((alone["low"], alone["high"]))


@pytest.mark.parametrize(
    ("columns", "said"),
    [
        (named("patient"), "each patient whole"),
        (named("case"), "each case whole"),
        ({"patient": [f"p{row % 20}" for row in range(SIZE)]}, "each patient whole"),
        ({"patient": NAMES["patient"][:120] + [""] * 60}, "each known patient whole"),
    ],
)
def test_no_patient_is_on_both_sides(tmp_path, columns, said):
    file = predictions(tmp_path / "x.csv", columns, SHUFFLED)
    (owners,) = (np.array(column)[SHUFFLED] for column in columns.values())
    held, folded = split(file, True), split(file, False)
    assert len(held.fit) == SIZE / 5
    assert set(owners[held.rows]) & set(np.delete(owners, held.rows)) <= {""}
    assert all(len(set(folded.folds[owners == owner])) == 1 for owner in set(owners) - {""})
    assert said in held.description
    assert said in folded.description


def test_one_patient_cannot_be_split(tmp_path):
    file = predictions(tmp_path / "x.csv", {"patient": ["p"] * SIZE})
    with pytest.raises(InputError, match="No class has patients enough"):
        split(file, True)
    assert "one patient cannot be cross-validated" in split(file, False).description


SLIDES = [f"s{number:02}" for number in range(24)]
PAIRS = {slide: f"u{at // 2}" for at, slide in enumerate(SLIDES)}


@pytest.mark.parametrize(
    ("columns", "source", "moved"),
    [
        ({}, "24 queries; the bootstrap resamples them", "single queries"),
        ({"case": PAIRS}, "24 queries from 12 cases;", "whole cases"),
        ({"patient": PAIRS}, "24 queries from 12 patients;", "whole patients"),
        (
            {"patient": dict(list(PAIRS.items())[:20])},
            "from 14 groups (10 patients, 4 queries with no patient or case)",
            "whole patients and single queries",
        ),
    ],
)
def test_what_was_resampled_is_called_by_its_name(tmp_path, columns, source, moved):
    project = tmp_path / "project"
    annotate(project, {slide: "ABC"[at // 2 % 3] for at, slide in enumerate(SLIDES)}, **columns)
    for name in "ab":
        add_run(project, random_hits(SLIDES, name), name)
    assert source in cli("compare", project, "-m", "hit_at_1").stderr
    cli("report", project, "-o", tmp_path / "report.html")
    report = all_of((tmp_path / "report.html").read_text("utf-8"))
    assert source in report
    assert f"bootstrap of {moved}," in report
    pages.serve(project)
    assert f"bootstrap of {moved}," in pages.words(pages.visit("compare", view="metrics"))
