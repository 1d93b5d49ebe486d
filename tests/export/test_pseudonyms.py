"""A report with pseudonyms holds no id, or is not written."""

import json
import re

import pytest

from pathforge_core.export.identifiers import names_ids, without_ids
from pathforge_core.export.pseudonyms import IdRedactor
from pathforge_core.model.problem import Problem
from tests.builders import add_run, annotate, random_hits, write_table
from tests.conftest import cli
from tests.problems import codes_in
from tests.reports import all_of
from tests.seasons import write_bin, write_season

ROWS = range(24)
SLIDES = [f"SECRET-s{row:02}" for row in ROWS]
PATIENTS = [f"SECRET-{row // 3}" for row in ROWS]
TRUTH = ["AB"[row // 3 % 2] for row in ROWS]
PREDICTED = ["A", "A", "B", *TRUTH[3:]]


def classifier(path, **columns):
    columns = {"true_label": TRUTH, "pred_label": PREDICTED} | columns
    return write_table(path, [list(columns), *zip(*columns.values(), strict=True)])


def retrieval(project, labels=TRUTH, **columns):
    by_slide = {name: dict(zip(SLIDES, each, strict=True)) for name, each in columns.items()}
    annotate(project, dict(zip(SLIDES, labels, strict=True)), **by_slide)
    add_run(project, random_hits(SLIDES, "a"))
    return project


def refusal(tmp_path, *arguments):
    file = tmp_path / "report.html"
    result = cli("report", *arguments, "--pseudonyms", "-o", file, exit_code=1)
    assert not file.exists()
    return result.stderr


def written(tmp_path, *arguments):
    cli("report", *arguments, "--pseudonyms", "-o", file := tmp_path / "report.html")
    return all_of(file.read_text())


@pytest.mark.parametrize(
    "column", ["patient", "patient_id", "Subject", "slide_id", "case", "id", "PatientID", "who"]
)
def test_a_classifiers_labels_may_not_be_ids(tmp_path, column):
    path = classifier(tmp_path / "p.csv", **{column: PATIENTS})
    refusal(tmp_path, path, "--label-column", column)


def test_predicted_ids_are_refused_though_some_are_right(tmp_path):
    guesses = [PATIENTS[-1], *PATIENTS[1:]]
    path = classifier(tmp_path / "p.csv", true_label=PATIENTS, pred_label=guesses, patient=PATIENTS)
    assert "look like ids" in refusal(tmp_path, path)


@pytest.mark.parametrize(
    ("column", "values"),
    [
        ("donor", PATIENTS),
        ("copy", [f"{patient}_tumour" for patient in PATIENTS]),
        ("surname", [f"Secret{'abcdefgh'[row // 3]}" for row in ROWS]),
    ],
)
def test_ids_under_another_name_are_neither_labels_nor_slices(tmp_path, column, values):
    project = retrieval(tmp_path / "proj", patient=PATIENTS, **{column: values})
    table = classifier(tmp_path / "p.csv", patient=PATIENTS, **{column: values})
    assert "ids-as-labels" in codes_in(refusal(tmp_path, project, "--label-column", column))
    for path in (project, table):
        assert "subgroup by" in refusal(tmp_path, path, "--slice", f"{column}={values[0]}")


def test_one_id_among_the_labels_is_refused(tmp_path):
    project = retrieval(tmp_path / "proj", [PATIENTS[0], *TRUTH[1:]], patient=PATIENTS)
    assert "look like ids" in refusal(tmp_path, project)


def test_a_setting_that_names_a_patient_is_refused(tmp_path):
    for fold in (0, 3):
        folder = classifier(tmp_path / "runs" / f"fold{fold}" / "p.csv", patient=PATIENTS).parent
        (folder / "manifest.json").write_text(json.dumps({"left_out": PATIENTS[fold]}))
    assert "setting left_out" in refusal(tmp_path, tmp_path / "runs")


def test_no_id_is_in_the_name_of_a_run_or_of_the_project(tmp_path):
    folder = tmp_path / "about SECRET-2"
    classifier(folder / "without SECRET-1.csv", patient=PATIENTS)
    assert "secret" not in written(tmp_path, folder).lower()
    small = retrieval(tmp_path / "proj", patient=PATIENTS)
    (small / "dashboard.yaml").write_text("version: 2\nnames: {net_a: as SECRET-3}")
    assert "secret" not in written(tmp_path, small).lower()


def test_numbered_classes_and_sites_are_no_ids(tmp_path):
    path = classifier(
        tmp_path / "p.csv",
        id=list(ROWS),
        patient=PATIENTS,
        true_label=[row % 6 for row in ROWS],
        pred_label=[row % 6 if row else 1 for row in ROWS],
        site_id=[row // 12 for row in ROWS],
    )
    report = written(tmp_path, path, "--slice", "site_id=0")
    assert "Only samples with site_id = 0" in report
    assert "SECRET" not in report


def test_nothing_is_quoted_from_a_file_that_could_not_be_read(tmp_path):
    classifier(tmp_path / "runs" / "good.csv")
    write_table(tmp_path / "runs" / "bad.csv", [["true_label", "SECRET-1", "SECRET-1"], [1, 2]])
    report = written(tmp_path, tmp_path / "runs")
    assert "The run could not be read" in report
    assert "SECRET" not in report


def test_a_known_id_is_taken_out_of_a_cause_and_a_remedy():
    problem = Problem("odd", "The label 'P-01' is odd", "Give --ignore-label P-01.", detail="P-01")
    cleaned = IdRedactor(frozenset({"P-01"}), frozenset()).cleaned(problem)
    assert str(cleaned) == "The label '(hidden)' is odd. Give --ignore-label (hidden)."
    ids = {"P1", "P1-S1", "3", "unknown", "1234567"}
    assert (
        without_ids("3 unknown: P1-S1, P12, 1234567", ids) == "3 unknown: (hidden), P12, (hidden)"
    )


def test_columns_are_known_for_ids_by_their_names():
    assert all(map(names_ids, ["bcr_patient_barcode", "MRN", "Case No", "patient.id", "wsi_name"]))
    assert not any(map(names_ids, ["class_id", "label_ids", "is_case", "sample_type", "thyroid"]))


@pytest.mark.parametrize("has_labels", [False, True])
def test_no_bins_id_is_in_a_seasons_report(tmp_path, has_labels):
    names = list(write_season(season := tmp_path / "season"))
    files = [next(season.rglob(f"{name}.prob.csv")) for name in names]
    files[0].write_text("roi,Alpha,Alpha_long,Beta\n2,0.5")
    write_bin(files[1].parent, names[1], classes=["Alpha", "Gamma"])
    (season / files[2].name.lower()).write_bytes(files[2].read_bytes())
    files[3].with_name(f"{names[3]}.hdr").unlink()
    write_bin(season, "D20249999T000000_IFCB9")
    for name, file in zip(names, files, strict=True) if has_labels else ():
        labels = (f"{roi},{('Alpha', 'Beta')[roi % 2]}\n" for roi in range(2, 22))
        file.with_name(f"{name}.select.csv").write_text("".join(labels))
    report = written(tmp_path, season)
    assert "Particles per ml" in report
    assert "bin-twice" in codes_in(report)
    assert not re.findall(r"(?i).{0,60}_IFCB9", report)


def test_a_samples_id_is_hidden_in_a_problems_file():
    problem = Problem("odd", "The picture is damaged", "", file="thumbnails/P007_s1.png")
    cleaned = IdRedactor(frozenset({"P007_s1"}), frozenset()).cleaned(problem)
    assert cleaned.file == "thumbnails/(hidden).png"


@pytest.mark.slow
def test_the_samples_reports_hold_no_id_and_no_picture(tissue, edge, tmp_path):
    annotate(tmp_path / "gaps", {"SECRET-1": "A", "SECRET-2": "B"})
    add_run(tmp_path / "gaps", {"SECRET-1": ["SECRET-2"], "SECRET-2": ["SECRET-3"]})
    for path, ids in (
        (tissue / "config.yaml", r"\bP\d{3}\b"),
        (edge / "no_case_column", r"\bS\d\d_\d"),
        (tmp_path / "gaps", r"SECRET"),
    ):
        cli("report", path, "-o", file := tmp_path / "plain.html")
        assert re.search(ids, all_of(file.read_text()))
        assert not re.search(f"{ids}|data:image", written(tmp_path, path))
    (tmp_path / "report.html").unlink()
    assert "labels are patient ids" in refusal(tmp_path, tissue, "--label-column", "patient")


@pytest.mark.slow
def test_the_demos_report_holds_no_id_and_no_picture(demo, tmp_path):
    assert not re.search(r"(?i)\bSYNP?-?\d|IFCB\d+_\d|data:image", written(tmp_path, demo))
