"""Counting a season with thresholds that are for groups of classes."""

import pandas as pd
import pytest

from tests.builders import write_table
from tests.conftest import cli, cli_json
from tests.labs import RULES, predicted_labels
from tests.pages import serve, tables, visit
from tests.seasons import write_season


def totals(*arguments):
    counts = pd.DataFrame(record["counts"] for record in cli_json("counts", *arguments))
    return counts.sum().drop("Unclassified").to_dict()


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("group", ["Alphas", "Alpha"])
def test_a_groups_scores_are_summed_before_its_threshold(tmp_path, rule, group):
    scores = pd.concat(write_season(season := tmp_path / "season").values())
    groups, thresholds = {"Alpha": group, "Alpha_long": group}, {group: 0.8, "Beta": 0.45}
    class_map = write_table(tmp_path / "map.csv", [["class", "genus"], *groups.items()])
    file = write_table(tmp_path / "t.csv", [["Class Name", "Threshold"], *thresholds.items()])
    summed = pd.DataFrame({group: scores[list(groups)].sum(axis=1), "Beta": scores["Beta"]})
    codes = predicted_labels(rule, summed.to_numpy(), list(thresholds.values()))
    expected = {name: sum(codes == code) for code, name in enumerate(thresholds)}
    options = "--thresholds", file, "--decision", rule
    assert totals(season, "--class-map", class_map, *options) == expected

    serve(season, class_map=class_map, thresholds=file, decision=rule)
    effects = tables(visit("counts"))[-1].set_index("Class")["With thresholds"]
    assert effects.drop("Unclassified", errors="ignore").to_dict() == expected


def test_thresholds_for_groups_are_refused_without_the_groups(tmp_path):
    write_season(tmp_path)
    (tmp_path / "thresholds.txt").write_text("Alphas 0.8\nBeta 0.45\n")
    stopped = cli("counts", tmp_path, "--decision", "sykepic", exit_code=1)
    assert "If those are groups, choose the class map's groups" in stopped.stderr


def test_an_export_for_the_demos_groups_counts_its_diatoms(demo, tmp_path):
    season, file = demo.parent / "synthetic_demo" / "plankton", tmp_path / "fitted.txt"
    options = "--class-map", season.with_name("plankton_groups.csv"), "--decision", "sykepic"
    cli("thresholds", season, *options, "--rule", "precision", "--format", "sykepic", "-o", file)
    thresholds = {name: float(value) for name, value in map(str.split, file.open())}
    scores = pd.concat(pd.read_csv(bin_, index_col=0) for bin_ in season.rglob("*.prob.csv"))
    groups = pd.read_csv(options[1], index_col=0).iloc[:, 0]
    summed = scores.T.groupby(groups).sum().T[list(thresholds)]
    shares = summed.div(summed.sum(axis=1), axis=0).to_numpy()
    codes = predicted_labels("sykepic", shares, list(thresholds.values()))
    found = totals(season, *options, "--thresholds", file)
    assert found == {name: sum(codes == code) for code, name in enumerate(thresholds)}
    assert found["Diatoms"] > 0
