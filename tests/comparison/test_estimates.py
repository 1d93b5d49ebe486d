"""``compare``, factor effects and the audits, on whole projects."""

import json

import numpy as np
import pandas as pd
import pytest

from pathforge_core.comparison import audits, effects, side_by_side
from pathforge_core.comparison.groups import ranked_groups
from pathforge_core.comparison.standings import compare_runs
from pathforge_core.comparison.subgroups import subgroups_of
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from tests.builders import (
    add_run,
    annotate,
    random_hits,
    scored_runs_of,
    small_project,
    write_table,
)
from tests.conftest import cli, cli_json

PRECISION = RETRIEVAL.metrics["precision"].at(5)
SLIDES = [f"s{number:02}" for number in range(24)]


def compared(path, *options, metric="precision_at_5"):
    result = cli("compare", path, "-m", metric, *options, "--format", "json")
    return {
        row["path"].rpartition("run_")[2]: row for row in json.loads(result.stdout)
    }, result.stderr


def test_compare_ranks_tissue_with_pathforges_values_and_is_repeatable(tissue):
    rows, said = compared(tissue / "crc_tissue", "--baseline", "6ce08ce2")
    assert rows == compared(tissue / "crc_tissue", "--baseline", "6ce08ce2")[0]
    assert "190 queries from 74 patients" in said
    for file in (tissue / "crc_tissue").rglob("evaluation_metrics.json"):
        row, saved = rows[file.parent.name[4:]], json.loads(file.read_text())["metrics"]
        assert row["low"] < row["value"] == pytest.approx(saved["precision_at_5"]["macro"])
        assert row["difference"] == pytest.approx(row["value"] - rows["6ce08ce2"]["value"])
    assert (rows["44904dcd"]["tied_with_best"], rows["b06bb1ba"]["tied_with_best"]) == (True, False)
    assert rows["b06bb1ba"]["p"] == pytest.approx(16 * 1e-6)


def test_the_order_of_rows_changes_nothing(tmp_path):
    small_project(tmp_path, "a")
    before = compared(tmp_path)[0]
    add_run(tmp_path, dict(reversed(random_hits(SLIDES, "a").items())), "a")
    assert compared(tmp_path)[0] == before


def test_identical_runs_tie_with_a_p_of_one(tmp_path):
    small_project(tmp_path, "a")
    add_run(tmp_path, random_hits(SLIDES, "a"), "twin")
    twin = compared(tmp_path, "--baseline", "a", metric="macro_f1_at_5")[0]["twin"]
    keys = ("tied_with_best", "difference", "difference_low", "difference_high", "p")
    assert [twin[key] for key in keys] == [True, 0, 0, 0, 1]


def test_runs_that_are_only_right_on_the_same_samples_may_still_differ(tmp_path):
    for name, confidence in (("x", 0.8), ("y", 0.7)):
        rows = [[n, "ab"[n % 2], "ab"[n % 5 % 2], confidence + n / 500] for n in range(40)]
        write_table(tmp_path / f"{name}.csv", [["id", "label", "pred_label", "confidence"], *rows])
    _, twin = cli_json("compare", tmp_path, "-m", "accuracy", "--baseline", "x")
    assert twin["difference_low"] < 0 == twin["difference"] < twin["difference_high"] < 5 / 40


def test_runs_are_compared_on_the_queries_they_share(tmp_path):
    small_project(tmp_path, "a")
    add_run(tmp_path, dict(list(random_hits(SLIDES, "a").items())[:12]), "half")
    rows, said = compared(tmp_path, "--baseline", "a")
    assert (rows["half"]["difference"], rows["a"]["n"], rows["half"]["n"]) == (0, 24, 12)
    assert "the 12 queries that they share" in said
    assert len(ranked_groups(scored_runs_of(tmp_path), PRECISION)) == 2


def test_runs_without_a_shared_query_are_not_set_against_each_other(tmp_path):
    small_project(tmp_path, "")
    hits = list(random_hits(SLIDES, "a").items())
    add_run(tmp_path, dict(hits[:12]), "a")
    add_run(tmp_path, dict(hits[12:]), "b")
    rows, said = compared(tmp_path, "--baseline", "a")
    assert (rows["a"]["group"], rows["b"]["group"], rows["b"]["p"]) == ("A", "B", None)
    assert "shares no query" in said


def test_levels_and_exclusions_are_never_ranked_together(edge):
    assert "differ in aggregation level" in compared(edge / "mixed_levels")[1]
    rows, said = compared(edge / "exclusion")
    table = pd.DataFrame(rows.values())
    assert (
        table.groupby("group")["tied_with_best"].agg(["size", "any"]).to_numpy().tolist()
        == [[2, True]] * 4
    )
    assert "differ in exclusion level" in said
    assert "1 label with only one patient (lonely)" in said


def test_one_patient_gives_no_interval(tmp_path):
    annotate(tmp_path, dict.fromkeys("qrs", "A"), patient=dict.fromkeys("qrs", "p"))
    add_run(tmp_path, {"q": ["r"], "r": ["s"]})
    rows, said = compared(tmp_path, metric="hit_at_1")
    assert (rows["a"]["value"], rows["a"]["low"], rows["a"]["tied_with_best"]) == (1, None, None)
    assert "no CI" in said


def test_classifiers_are_paired_by_id_and_class_name(tmp_path):
    rows = [[f"i{n}", "ab"[n % 2], 0.8 if (n % 2 == 0) == (n < 30) else 0.3] for n in range(40)]
    write_table(
        tmp_path / "x.csv", [["id", "label", "prob_a", "prob_b"], *([*r, 1 - r[2]] for r in rows)]
    )
    turned = ([id, label, 1 - a, a] for id, label, a in reversed(rows))
    write_table(tmp_path / "y.csv", [["id", "label", "prob_b", "prob_a"], *turned])
    for metric, value in (("accuracy", 0.75), ("macro_f1", 0.75)):
        _, second = cli_json("compare", tmp_path, "-m", metric, "--baseline", "x")
        assert second["value"] == pytest.approx(value)
        assert (second["difference_high"], second["p"]) == (0, 1)


def test_lower_is_better_for_losses(demo):
    rows = [row for row in cli_json("compare", demo, "-m", "nll") if "predictions" in row["path"]]
    assert [row["value"] for row in rows] == sorted(row["value"] for row in rows)
    assert (rows[0]["tied_with_best"], rows[-1]["tied_with_best"]) == (True, False)


def test_slices_restrict_the_queries_and_add_up(tmp_path):
    small_project(tmp_path, "a")
    hits = random_hits(SLIDES, "a")
    shares = [
        np.mean([int(hit[1:]) // 2 % 3 == at // 2 % 3 for hit in hits[s]])
        for at, s in enumerate(SLIDES)
    ]
    west = compared(tmp_path, "--slice", "center=west", "--average", "micro")[0]["a"]
    assert (west["n"], west["value"]) == (12, pytest.approx(np.mean(shares[12:])))
    comparison = compare_runs(scored_runs_of(tmp_path), PRECISION.at(5, "micro"))
    means = subgroups_of(comparison, ("center",)).cells["mean"]
    assert list(means[1:]) == pytest.approx([np.mean(shares[:12]), np.mean(shares[12:])])
    cli("compare", tmp_path, "-m", "hit_at_1", "--slice", "center=north", exit_code=2)


def test_fixed_and_broken_queries(tmp_path):
    annotate(tmp_path, {**dict.fromkeys(["q1", "q2", "q3", "q4", "right"], "A"), "wrong": "B"})
    add_run(tmp_path, {"q1": ["wrong"], "q2": ["wrong"], "q3": ["right"], "q4": ["wrong"]}, "a")
    add_run(tmp_path, {"q4": ["wrong"], "q3": ["wrong"], "q2": ["right"], "q1": ["right"]}, "b")
    base, new = scored_runs_of(tmp_path)
    found = [side_by_side.changed_samples((new, base), 1, base, c) for c in side_by_side.CHANGES]
    assert found == [["q1", "q2"], ["q3"], ["q4"]]


def grid_project(folder, values):
    annotate(folder, {"q": "A", "a": "A", "b": "B"})
    for number, ((features, search), right) in enumerate(values.items()):
        hits = {"q": ["a"] * right + ["b"] * (5 - right)}
        settings = {"feature_extraction": features, "search_method": search}
        add_run(folder, hits, str(number), **settings, search_params={f"{search}_only": 1})
    return scored_runs_of(folder)


def test_effects_come_from_matched_pairs_not_group_means(tmp_path):
    runs = grid_project(tmp_path, {("weak", "s"): 1, ("weak", "t"): 2, ("strong", "s"): 5})
    table = effects.setting_effects(runs, PRECISION).set_index("setting")
    assert table.loc["search", ["value", "against", "pairs"]].tolist() == ["t", "s", 1]
    assert table.loc["search", "effect"] == pytest.approx(0.2)


def test_settings_that_only_change_together_are_called_confounded(tmp_path):
    runs = grid_project(tmp_path, {("weak", "s"): 1, ("strong", "t"): 5})
    assert effects.setting_effects(runs, PRECISION).empty
    (caution,) = effects.confounding(runs)
    assert "never changes without search" in caution


def test_leakage_follows_the_exclusion_level(edge):
    scored_runs = scored_runs_of(edge / "exclusion")
    table = audits.leakage(scored_runs, PRECISION).set_index("run")
    slides = pd.read_csv(edge / "exclusion" / "proj" / "annotations.csv", index_col="slide")
    for scored in scored_runs:
        results = pd.read_excel(
            scored.run.folder / "query_results.xlsx", engine="openpyxl", index_col=0
        )
        pairs = results.filter(like="sample_id").iloc[:, :5].stack().dropna()
        own = (
            slides.patient[pairs.index.get_level_values(0)].to_numpy()
            == slides.patient[pairs].to_numpy()
        )
        assert table.loc[scored.id, "leaked"] == pytest.approx(own.mean())
    found = table.groupby("exclusion")[["itself", "same_case", "same_patient"]].max() > 0
    assert found.sum(axis=1).to_dict() == {"none": 3, "slide": 2, "case": 1, "patient": 0}
    assert ((table["value"] > table["value_without"]) == (table["leaked"] > 0)).all()


def test_a_sites_case_mix_is_not_taken_for_bias(tmp_path):
    labels = {"q": "A", "a1": "A", "a2": "A", "a3": "A", "a4": "A", "b": "B"}
    annotate(tmp_path, labels, center=dict.fromkeys(labels, "x") | {"a4": "y", "b": "y"})
    add_run(tmp_path, {"q": ["a1", "b"]})
    (row,) = audits.site_bias(scored_runs_of(tmp_path), "center", 2).to_dict("records")
    assert (row["observed"], row["expected"]) == (0.5, (3 / 4 + 0) / 2)


def test_the_audits_find_the_demos_faults_and_no_others(demo):
    runs = {scored.id: scored.run.settings for scored in scored_runs_of(demo)}
    problems = cli_json("check", demo)
    leaky, biased = (
        [runs[p["run"]] for p in problems if p["cause"].startswith(word)]
        for word in ("Leakage", "Site bias")
    )
    assert [run["exclusion"] for run in leaky] == ["none"]
    assert [run["features"] for run in biased] == ["colour_moments"] * 8
