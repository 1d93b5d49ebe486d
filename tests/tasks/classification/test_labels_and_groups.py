"""Labels from other files, corrections to them, and classes in groups."""

import io
import shlex
import zipfile

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import accuracy_score, average_precision_score, log_loss

from pathforge_core import open_project
from pathforge_core.confidence.corrections import marked
from pathforge_core.export.corrections import as_annotations, for_irfcb
from tests.builders import annotate, scored_runs_of, small_project, write_classifier, write_table
from tests.conftest import cli, cli_json
from tests.pages import answer, cards, serve, visit, words
from tests.problems import codes_in
from tests.seasons import write_season

GROUPS = [["class", "group"], ["a", "ab"], ["b", "ab"]]


def test_a_table_is_joined_by_id_and_brings_patients_and_slices(tmp_path):
    write_classifier(whole := tmp_path / "whole.csv")
    rows = pd.read_csv(whole)
    rows.filter(regex="^id|prob").to_csv(bare := tmp_path / "bare.csv", index=False)
    labels = rows[["id", "patient", "center"]].assign(
        id=rows["id"] + ".png", Diagnosis=rows["label"]
    )
    labels.assign(predicted="a").sample(frac=1, random_state=0).to_excel(
        tmp_path / "l.xlsx", index=False
    )
    asked = "-m", "auroc", "--slice", "center=c1"
    (right,) = cli_json("compare", whole, *asked)
    for more in ([], ["--label-column", "diagnosis"]):
        (found,) = cli_json("compare", bare, *asked, "--annotations", tmp_path / "l.xlsx", *more)
        assert [found[key] for key in ("n", "value", "low")] == [
            right[key] for key in ("n", "value", "low")
        ]


def test_annotations_are_never_joined_by_position(tmp_path):
    write_table(path := tmp_path / "p.csv", [["prob_a", "prob_b"], [0.9, 0.1], [0.2, 0.8]])
    write_table(labels := tmp_path / "l.csv", [["id", "label"], ["1", "a"], ["2", "b"]])
    assert cli_json("classify", path, "--annotations", labels)[0]["status"] == "unlabelled"
    assert "ids-unmatched" in codes_in(cli("classify", path, "--annotations", labels).stderr)


def test_a_column_of_slices_does_not_replace_the_truth(tmp_path):
    write_classifier(path := tmp_path / "p.csv")
    write_table(labels := tmp_path / "l.csv", [["id", "stain"], ["i0", "HE"], ["i1", "PAS"]])
    with_labels = cli_json("classify", path, "--annotations", labels)[0]
    assert with_labels["accuracy"] == cli_json("classify", path)[0]["accuracy"]


def test_a_groups_probability_is_the_sum_of_its_classes(tmp_path):
    truth, chances = write_classifier(path := tmp_path / "p.csv")
    file = write_table(tmp_path / "map.csv", GROUPS)
    summed = np.column_stack([chances[:, :2].sum(axis=1), chances[:, 2]])
    (record,) = cli_json("classify", path, "--class-map", file)
    assert record["accuracy"] == pytest.approx(accuracy_score(truth == 2, summed.argmax(axis=1)))
    assert record["nll"] == pytest.approx(log_loss(truth == 2, summed))
    assert "leaves them as they are: c" in cli("classify", path, "--class-map", file).stderr


def test_given_thresholds_decide_first_and_then_group(tmp_path):
    truth, chances = write_classifier(path := tmp_path / "p.csv")
    (limits := tmp_path / "t.txt").write_text("a 0.5\nb 0.7\nc 0.4\n")
    top = chances.argmax(axis=1)
    right = (chances.max(axis=1) >= np.array([0.5, 0.7, 0.4])[top]) & ((top == 2) == (truth == 2))
    options = "--class-map", write_table(tmp_path / "map.csv", GROUPS), "--thresholds", limits
    (row,) = cli_json("compare", path, "-m", "accuracy", "--with-thresholds", *options)
    assert row["value"] == pytest.approx(right.mean())
    assert cli_json("thresholds", path, *options)[0]["thresholds"] == {"a": 0.5, "b": 0.7, "c": 0.4}
    assert set(cli_json("classify", path, *options)[0]["accepted"]) == {"ab", "c"}


def test_a_class_map_relabels_retrieval_as_other_annotations_would(tmp_path):
    small_project(tmp_path / "p", "a", labels=("a", "b", "ab_long"))
    file = write_table(tmp_path / "map.csv", GROUPS)
    (run,) = open_project(tmp_path / "p", class_map=file)
    found = run.labels("precision_at_5").set_index("label")["value"].to_dict()
    rows = pd.read_csv(tmp_path / "p/annotations.csv").set_index("slide")
    annotate(tmp_path / "p", rows["category"].replace({"a": "ab", "b": "ab"}).to_dict())
    (right,) = open_project(tmp_path / "p")
    assert found == right.labels("precision_at_5").set_index("label")["value"].to_dict()
    assert set(found) == {"ab", "ab_long"}


def test_corrections_go_from_the_link_to_files_that_read_back(tmp_path):
    bins = write_season(season := tmp_path / "season")
    name, scores = next(iter(bins.items()))
    labels, surest = scores.idxmax(axis=1), scores.max(axis=1).nlargest(3).index
    right = labels[surest].tolist()
    labels[surest] = ["Beta" if each != "Beta" else "Alpha" for each in right]
    given = write_table(
        tmp_path / "l.csv", [["bin", "roi", "class"], *([name, *row] for row in labels.items())]
    )
    before = {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}
    serve(season, annotations=given)
    app = visit("queries", view="errors")
    assert answer(app).startswith("The prediction disagrees with 3 labels")
    marks = [card.mark for card in cards(app) if card.mark][:2]
    app = visit("queries", view="errors", fix=marks)
    assert "Marked: 2 corrections" in words(app)
    assert [card.mark for card in cards(app)][:2] == marks
    assert before == {path: path.stat().st_mtime_ns for path in tmp_path.rglob("*")}

    (entry,) = scored_runs_of(season, annotations=given)
    (back := tmp_path / "back.csv").write_bytes(as_annotations(entry, done := marked(entry, marks)))
    (record,) = cli_json("classify", season, "--annotations", back)
    assert (record["n"], record["accuracy"]) == (30, pytest.approx(29 / 30))
    archive = zipfile.ZipFile(io.BytesIO(for_irfcb(done)))
    lines = archive.read(f"{right[0]}.txt").decode().splitlines()
    assert lines[0] == "class_folder\timage_filename"
    assert f"{labels[surest[0]]}\t{name}_{surest[0]:05}.png" in lines


@pytest.mark.parametrize(
    ("ours", "theirs", "matches"),
    [
        ("slide{slide}/tile{tile}.png", "slide{slide}/tile{tile}.png", 120),
        ("/data/s{slide}/t{at}.png", "s{slide}\\t{at}.jpg", 120),
        ("b/t{at}.png", "a/t{at}.png", None),
        ("1.{at}", "1.{at}", 120),
        ("{at:04}", "{at}", 120),
    ],
)
def test_ids_match_as_paths_and_numbers(tmp_path, ours, theirs, matches):
    write_classifier(path := tmp_path / "p.csv")
    rows = pd.read_csv(path)
    for form, table, file in (
        (ours, rows.filter(like="prob"), path),
        (theirs, rows[["label"]], tmp_path / "l.csv"),
    ):
        ids = [form.format(at=at, slide=at // 115, tile=at % 115) for at in range(120)]
        table.assign(id=ids).to_csv(file, index=False)
    (row,) = open_project(path, annotations=tmp_path / "l.csv").runs().to_dict("records")
    assert row["status"] == ("computed" if matches else "unlabelled")
    if matches:
        assert cli_json("classify", path, "--annotations", tmp_path / "l.csv")[0]["n"] == matches


def test_a_mistyped_label_column_is_refused(tmp_path):
    name = next(iter(write_season(tmp_path / "s")))
    labels = write_table(
        tmp_path / "l.csv", [["id", "label", "consensus"], [f"{name}_2", "Beta", "Alpha"]]
    )
    options = "--annotations", labels, "--label-column", "concensus"
    assert "no column 'concensus'" in cli("classify", tmp_path / "s", *options, exit_code=1).stderr


def test_options_may_name_a_group(tmp_path):
    truth, chances = write_classifier(path := tmp_path / "p.csv")
    grouping = "--class-map", write_table(tmp_path / "map.csv", GROUPS)
    (record,) = cli_json("classify", path, *grouping, "--positive-class", "ab")
    assert record["pr_auc"] == pytest.approx(
        average_precision_score(truth < 2, chances[:, :2].sum(axis=1)), abs=2e-3
    )
    assert cli_json("classify", path, *grouping, "--ignore-label", "ab")[0]["n"] == 40


def test_labels_by_group_make_figures_by_class_doubtful(tmp_path):
    write_classifier(path := tmp_path / "p.csv")
    rows = pd.read_csv(path)[["id", "label"]].replace({"a": "ab", "b": "ab"})
    rows.to_csv(labels := tmp_path / "l.csv", index=False)
    (limits := tmp_path / "t.txt").write_text("a 0.5\nb 0.7\nc 0.4\n")
    options = "--annotations", labels, "--class-map", write_table(tmp_path / "map.csv", GROUPS)
    assert (
        "leave out 80 samples" in cli("thresholds", path, *options, "--thresholds", limits).stderr
    )


def test_irfcb_reads_two_fields_whatever_a_class_is_called():
    labels = ["Dinophysis acuminata", "Nitzschia's", "type#2", 'a "b"', "", "-x", "c\\", "Plain"]
    keys = [f"D20240504T010000_IFCB9_{roi:05}" for roi in range(len(labels))]
    packed = for_irfcb(pd.DataFrame({"key": keys, "label": labels, "to": "Beta"}))
    lines = zipfile.ZipFile(io.BytesIO(packed)).read("Beta.txt").decode().splitlines()
    # As R's read.table does, a shell splits on white space, and knows both quotes and comments.
    classes, files = zip(*(shlex.split(line, comments=True) for line in lines[1:]), strict=True)
    assert list(files) == [f"{key}.png" for key in keys]
    assert list(classes[:3]) == labels[:3]
