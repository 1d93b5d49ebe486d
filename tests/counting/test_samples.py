"""The labs' real files, against the figures that their own code gave."""

import io
import json
import shutil

import numpy as np
import pytest
from PIL import Image

from pathforge_core import open_project
from pathforge_core.counting.bins import volume_of
from pathforge_core.formats.ifcb.adc import read_adc
from pathforge_core.model.options import Options
from pathforge_core.sources.plankton.series import Bin
from pathforge_core.sources.predictions.joining import LabelSource
from pathforge_core.sources.raw_files import particle_png
from pathforge_core.workspace.workspace import Workspace
from tests.builders import run_set_of
from tests.conftest import cli, cli_json
from tests.seasons import nonzero

RULES = {"top": "smhi", "sykepic": "sykepic", "cencoos": "cencoos", "whoi": "whoi_matlab"}
CENCOOS_GROUPS = "season/groups/class_names_matched_to_WoRMS_cencoos_classifier_20240412.csv"


@pytest.fixture
def ifcb(samples):
    return samples / "ifcb"


def expected(folder):
    return json.loads((folder / "expected.json").read_text())


def ucsc(samples):
    (file,) = (samples / "classifiers/thresholds_ucsc").glob("*.csv")
    scores = samples / "classifiers/ifcb_h5_unlabelled"
    return scores, "--thresholds", file, "--raw-dir", samples / "ifcb/season"


@pytest.mark.parametrize("rule", RULES)
def test_each_labs_rule_gives_its_counts(samples, ifcb, rule):
    right = expected(ifcb / "season")
    found = cli_json("counts", ifcb / "season/syke", "--decision", rule)
    found += cli_json("counts", *ucsc(samples), "--decision", rule)
    bins = right["syke"]["bins"] | right["ucsc"]["bins"]
    assert [row["period"] for row in found] == list(bins)
    for row, own in zip(found, bins.values(), strict=True):
        assert nonzero(row["counts"]) == own["counts"][RULES[rule]]
        assert row["volume_ml"] == pytest.approx(own["volume"]["ml_header"])


def test_a_day_is_summed_counts_over_summed_volume(ifcb):
    right = expected(ifcb / "season")["syke"]["day_2018_07_03_sykepic_rule"]
    (day,) = cli_json("counts", ifcb / "season/syke", "--decision", "sykepic", "--per", "day")
    assert (day["period"], day["bins"]) == ("2018-07-03T00:00:00Z", 2)
    assert day["volume_ml"] == pytest.approx(right["ml"])
    assert nonzero(day["per_ml"]) == pytest.approx(right["per_ml_pooled"])


@pytest.mark.parametrize("rule", ["top", "sykepic"])
def test_a_class_without_a_threshold(ifcb, tmp_path, rule):
    lines = (ifcb / "season/syke/confidence_thresholds.txt").read_text().splitlines()
    (file := tmp_path / "t.txt").write_text("\n".join(x for x in lines if "Pyramimonas" not in x))
    found = cli_json("counts", ifcb / "season/syke", "--decision", rule, "--thresholds", file)
    for row, own in zip(found, expected(ifcb / "season")["syke"]["bins"].values(), strict=True):
        right = own["if_Pyramimonas_sp_is_missing_from_the_threshold_file"][RULES[rule]]
        assert [row["counts"][name] for name in ("Pyramimonas_sp", "Unclassified")] == [
            *right.values()
        ]


def test_whois_summary_opens_as_saved_counts(ifcb):
    right, project = expected(ifcb / "season")["mvco"], open_project(ifcb / "season/mvco")
    days = project.counts("day").set_index("period")
    assert (days["bins"].sum(), len(days)) == (right["n_bins"], right["n_days"])
    assert len(project.counts("hour")) == right["n_hours"]
    assert days["volume_ml"].sum() == pytest.approx(right["ml_total"])
    assert (
        sum(own["Guinardia"] for own in days["counts"])
        == right["totals"]["classcountTB"]["Guinardia"]
    )
    for day, own in right["days_classcountTB"].items():
        found = days.loc[f"{day}T00:00:00Z", "per_ml"]["Chaetoceros"]
        assert found == pytest.approx(own["Chaetoceros"]["per_ml_pooled"])


def test_the_random_forests_files(ifcb, tmp_path):
    right = expected(ifcb / "v1_mat")["bins"]
    found = [row for row in cli_json("counts", ifcb / "v1_mat") if "summary" not in row["series"]]
    assert len({row["run"] for row in found}) == 2
    assert {row["period"]: nonzero(row["counts"]) for row in found} == {
        name: own["counts_after"] for name, own in right.items()
    }
    inferred = right[name := "D20230810T113059_IFCB134"]["inferred_thresholds"]
    (file := tmp_path / "t.txt").write_text(
        "\n".join(f"{k} {v!r}" for k, v in inferred["values"].items())
    )
    for rule, lab in RULES.items():
        path = ifcb / "v1_mat" / f"{name}_class_v1.mat"
        (row,) = cli_json("counts", path, "--thresholds", file, "--decision", rule)
        assert nonzero(row["counts"]) == inferred["counts"][lab]
        assert row["volume_ml"] == pytest.approx(right[name]["volume"]["ml_header"])


def test_volumes_and_pixels_of_both_schemas(ifcb):
    raw = Workspace(ifcb / "raw").catalog.raw

    def pixels(name, roi):
        return np.array(Image.open(io.BytesIO(particle_png(raw, f"{name}_{roi:0>5}"))))

    origins = []
    for name, own in expected(ifcb / "raw")["bins"].items():
        rois = read_adc(raw[name].adc.path).particles()
        assert rois.tolist() == own["roi_numbers"]
        water, volume = volume_of(Bin(name, None, raw[name]), rois), own["volume"]
        assert water.ml == pytest.approx(
            volume.get("ml_two_percent_rule") or volume["ml_old_schema"]
        )
        origins.append(water.origin)
        stitched = own.get("stitched", {"pairs": []})
        for roi, right in own["rois"].items():
            found = pixels(name, roi)
            if any(int(roi) == first for first, _ in stitched["pairs"]):
                right = {
                    "shape": stitched["shape"],
                    "pixel_sum": stitched["pyifcb_pixel_sum_filled"],
                }
            else:
                assert found[0, :5].tolist() == right["first_row_first_5"]
            assert (list(found.shape), found.sum()) == (right["shape"], right["pixel_sum"])
    assert origins == ["header, checked", "2% rule", "old rule"]


def test_given_thresholds_decide_before_classes_are_grouped(samples, ifcb):
    options = *ucsc(samples), "--decision", "cencoos", "--class-map", ifcb / CENCOOS_GROUPS
    assert "Name one with --group-column" in cli("counts", *options, exit_code=1).stderr
    (row,) = cli_json("counts", *options, "--group-column", "grouping")
    (right,) = expected(ifcb / "season")["ucsc"]["bins"].values()
    assert nonzero(row["counts"]) == right["cencoos_counts_by_Grouping"]


def test_classes_that_the_map_lacks_are_named(ifcb):
    options = "--class-map", ifcb / "season/groups/taxa_lookup.csv", "--group-column", "name"
    said = cli("counts", ifcb / "raw", *options).stderr
    named = said.partition("leaves them as they are: ")[2].partition(". Add")[0].split(", ")
    assert set(named) == set(
        expected(ifcb / "season")["groups"]["classes_of_the_raw_h5_missing_from_taxa_lookup"]
    )


def test_manual_labels_join_by_bin_and_number(ifcb, tmp_path):
    right = expected(ifcb / "manual")
    own = right["bins"][name := "D20220522T000439_IFCB134"]
    scores = ifcb / "raw" / f"{name}_class.h5"
    shutil.copytree(ifcb / "manual", tmp_path / "manual/2022/D20220522")
    (record,) = cli_json("classify", scores, "--annotations", tmp_path / "manual")
    assert (record["n"], record["n_out_of_distribution"]) == (own["equal_names"], 3)
    renames = ["old,new", *map(",".join, right["class2use_renamed"].values())]
    (file := tmp_path / "renamed.csv").write_text("\n".join(renames))
    (run,) = open_project(scores, annotations=ifcb / "manual", class_map=file)
    found = run.queries().set_index("query")
    assert found["correct"].sum() == own["equal_names_using_renamed_list"]
    assert found["label"].to_dict() == {
        roi: row["label_in_renamed_list"] for roi, row in own["joined"].items() if roi != "4"
    }
    said = cli("classify", scores, "--annotations", ifcb / "manual").stderr
    assert "No prediction matches 186 of the 193 annotated ids" in said


def test_a_folder_of_classes_gives_labels_and_pictures(ifcb, tmp_path):
    right = expected(ifcb / "manual")["png"]
    shutil.copytree(ifcb / "manual/png" / right["label"], tmp_path / f"{right['label']}_005")
    run_set = run_set_of(ifcb / "v1_mat" / f"{right['bin']}_class_v1.mat", annotations=tmp_path)
    evaluation = (run := run_set.runs[0]).evaluate()
    assert evaluation.samples.ids() == [str(right["roi"])]
    assert [evaluation.labels[code] for code in evaluation.truth] == [right["label"]]
    picture = Image.open(io.BytesIO(run_set.pictures(run).small(str(right["roi"]), 1000).data))
    assert [picture.height, picture.width] == right["shape"]


def test_an_ecotaxa_export(ifcb):
    path = ifcb / "manual/ecotaxa_example_table_ifcb.tsv"
    labels = LabelSource.of(Options(annotations=path)).load()
    found = dict(zip(labels.ids, labels.columns["label"], strict=True))
    assert found == expected(ifcb / "manual")["ecotaxa"]["labels"]
