"""Synthetic seasons: series, periods, damage, and the page."""

import gzip
import json
import re
from collections import Counter

import pandas as pd
import pytest
from scipy.stats import chi2

from pathforge_core import open_project
from pathforge_core.counting.periods import Periods, series_table
from pathforge_core.counting.rule import CountingRule
from pathforge_core.counting.season import season_of
from pathforge_core.formats import limits
from pathforge_core.workspace.workspace import Workspace
from tests.conftest import cli, cli_json
from tests.pages import answer, cards, figures, picture, serve, tables, visit, words
from tests.problems import codes_in
from tests.seasons import counted, nonzero, write_bin, write_season

FIRST, SECOND = "D20240504T010000_IFCB9", "D20240504T130000_IFCB9"


def test_each_classifier_is_one_series_whose_id_lasts(tmp_path):
    write_season(tmp_path / "resnet")
    write_season(tmp_path / "vit")
    before = {row["name"]: row["run"] for row in cli_json("runs", tmp_path)}
    assert list(before) == ["resnet", "vit"]
    write_bin(tmp_path / "vit/2025/D20250101", "D20250101T000000_IFCB9")
    assert {row["name"]: row["run"] for row in cli_json("runs", tmp_path)} == before


def test_a_link_to_a_single_bin_still_works(tmp_path):
    write_bin(tmp_path, FIRST, 30)
    (alone,) = Workspace(tmp_path).catalog.runs
    write_bin(tmp_path, SECOND, 50)
    assert len(serve(tmp_path).catalog.runs) == 1
    for link in ({"run": alone.id}, {"among": alone.id[-6:]}):
        app = visit("queries", **link)
        assert answer(app).startswith("30 samples")
        assert "does not exist" not in words(app)
    assert len(open_project(tmp_path)[alone.id].queries()) == 30


@pytest.mark.parametrize(
    ("per", "periods"),
    [
        ("hour", ["2024-05-04T01:00:00Z", "2024-05-04T13:00:00Z"]),
        ("day", ["2024-05-04T00:00:00Z", "2024-05-05T00:00:00Z"]),
        ("week", ["2024-04-29T00:00:00Z", "2024-05-06T00:00:00Z"]),
    ],
)
def test_periods_pool_their_bins(tmp_path, per, periods):
    bins = list(write_season(tmp_path).values())
    rows = cli_json("counts", tmp_path, "--per", per)
    assert [row["period"] for row in rows[:2]] == periods
    size = {"hour": 1, "day": 2, "week": 4}[per]
    right, ml = counted(pd.concat(bins[:size])), sum(2 + at / 4 for at in range(size))
    assert (rows[0]["bins"], nonzero(rows[0]["counts"])) == (size, right)
    assert nonzero(rows[0]["per_ml"]) == pytest.approx({k: n / ml for k, n in right.items()})


def cut(path, keep=0.5):
    path.write_bytes((data := path.read_bytes())[: int(len(data) * keep)])


def keep_lines(path, lines):
    path.write_text("".join(path.read_text().splitlines(keepends=True)[:lines]))


def append(path, text):
    path.write_text(path.read_text() + text)


DAMAGE = {
    "no header": ("hdr", lambda path: path.unlink()),
    "header without times": ("hdr", lambda path: path.write_text("runType: NORMAL\n")),
    "bead run": ("hdr", lambda path: append(path, "runBeads: True\n")),
    "fast run": ("hdr", lambda path: append(path, "runSampleFast: 1\t\r\n")),
    ".adc of the wrong length": ("adc", lambda path: keep_lines(path, 20)),
    "damaged .hdr or .adc": ("adc", lambda path: path.write_bytes(b"\xff\x00,1\n2")),
}


@pytest.mark.parametrize("flag", DAMAGE)
def test_a_bin_without_a_usable_volume_stays_out_of_both_sums(tmp_path, flag):
    bins, (ending, damage) = write_season(tmp_path), DAMAGE[flag]
    damage(next(tmp_path.rglob(f"{FIRST}.{ending}")))
    day, *others = cli_json("counts", tmp_path, "--per", "day")
    assert (day["flags"], day["volume_ml"]) == ([flag], 2.25)
    assert Counter(nonzero(day["counts"])) == Counter(counted(bins[FIRST])) + Counter(
        counted(bins[SECOND])
    )
    assert nonzero(day["per_ml"]) == pytest.approx(
        {k: n / 2.25 for k, n in counted(bins[SECOND]).items()}
    )
    assert not any(row["flags"] for row in others)
    assert cli_json("counts", tmp_path)[0]["per_ml"] is None
    assert "Left out of concentrations: 1 bin" in cli("counts", tmp_path).stderr


def test_scores_that_end_early_do_not_lower_a_concentration(tmp_path):
    write_season(tmp_path)
    keep_lines(next(tmp_path.rglob(f"{FIRST}.prob.csv")), 15)
    assert cli_json("counts", tmp_path)[0]["flags"] == [".adc of the wrong length"]


def test_a_cut_off_roi_file_loses_only_pictures(tmp_path):
    write_season(tmp_path)
    cut(next(tmp_path.rglob(f"{FIRST}.roi")))
    first = cli_json("counts", tmp_path)[0]
    assert (first["flags"], first["volume_ml"]) == (["cut-off .roi"], 2)
    serve(tmp_path)
    page = visit("queries")
    assert picture(page, f"{FIRST}_00002").media_type == "image/png"
    assert picture(page, f"{FIRST}_00030").status_code == 404


@pytest.mark.parametrize(
    "damage",
    [
        lambda path: write_bin(path.parent, FIRST, classes=["Alpha", "Gamma"]),
        lambda path: path.write_text(""),
        lambda path: path.write_text("roi,Alpha,Alpha_long,Beta\n2,0.5,0.2"),
        lambda path: append(path, "2,0.1,0.1,0.8\n"),
        lambda path: path.write_bytes(bytes(range(256))),
    ],
)
def test_a_bin_that_cannot_be_counted_is_left_out_alone(tmp_path, damage):
    names = list(write_season(tmp_path))
    damage(next(tmp_path.rglob(f"{FIRST}.prob.csv")))
    assert [row["period"] for row in cli_json("counts", tmp_path)] == names[1:]
    assert re.search(f"1 bin left out.*{FIRST}", said := cli("counts", tmp_path).stderr)
    assert "Left out altogether: 1 bin" in said


def test_a_packed_file_past_the_limit_is_refused(tmp_path, monkeypatch):
    monkeypatch.setattr(limits, "BIN_BYTES", 2**20)
    (tmp_path / f"{FIRST}.csv.gz").write_bytes(gzip.compress(b"roi,a\n" + b"1,1\n" * 2**20))
    assert "over-limit" in codes_in(cli("counts", tmp_path, exit_code=1).stderr)


def test_bins_as_people_save_them_count_alike(tmp_path):
    scores = write_season(tmp_path)[FIRST]
    clean, path = cli_json("counts", tmp_path), next(tmp_path.rglob(f"{FIRST}.prob.csv"))
    text = scores[scores.columns[::-1]].rename_axis("ROI").to_csv(sep=";", decimal=",")
    path.write_text(f"Scores\n\n{text}\n", "utf-8-sig", newline="\r\n")
    assert cli_json("counts", tmp_path) == clean


def test_a_bin_with_no_particle_still_adds_its_water(tmp_path):
    write_bin(tmp_path, FIRST, 0, ml=3)
    scores = write_bin(tmp_path, SECOND, ml=1)
    (day,) = cli_json("counts", tmp_path, "--per", "day")
    assert day["per_ml"]["Beta"] == counted(scores)["Beta"] / 4


def test_the_series_has_gaps_and_exact_poisson_intervals(tmp_path):
    bins = write_season(tmp_path)
    (run,) = Workspace(tmp_path).catalog.series
    table = series_table(Periods.of(season_of(run, CountingRule()), "day"), ["Beta"])
    assert table["value"].isna().tolist() == [False, False, False, True, False]
    n = counted(pd.concat([bins[FIRST], bins[SECOND]]))["Beta"]
    right = [chi2.ppf(0.025, 2 * n) / 2 / 4.25, chi2.ppf(0.975, 2 * n + 2) / 2 / 4.25]
    assert table.loc[0, ["low", "high"]].tolist() == pytest.approx(right)


def test_the_page_answers_and_a_point_leads_to_its_particles(tmp_path):
    bins = write_season(tmp_path)
    (tmp_path / "thresholds.txt").write_text("Alpha 0.6\nAlpha_long 0.6\nBeta 0.6\n")
    (tmp_path / "genus.csv").write_text("Alpha,A\nAlpha_long,A\n")
    (tmp_path / "dashboard.yaml").write_text("version: 1\nclass_map: genus.csv\n")
    serve(tmp_path)
    everything = pd.concat(bins.values())
    before, after = counted(everything), counted(everything[everything.max(axis=1) >= 0.6])
    assert answer(visit()).startswith("A was the most abundant")
    effects = tables(visit("counts", groups="-"))[-1].set_index("Class")
    assert effects.loc["Beta", ["By top class", "With thresholds"]].tolist() == [
        before["Beta"],
        after["Beta"],
    ]
    app = visit("counts", period=FIRST, label="A")
    own = (bins[FIRST][["Alpha", "Alpha_long"]] >= 0.6).sum(axis=None)
    assert f"A in {FIRST}: {own} particles" in words(app)
    assert [picture(app, x.sample.id).media_type for x in cards(app)] == ["image/png"] * own
    assert "Effect of the thresholds" not in words(visit("counts", cut="none"))
    assert "the thresholds of the Thresholds page" in words(
        visit("counts", cut="page", rule="flat")
    )


def test_the_table_has_real_numbers(tmp_path):
    bins = write_season(tmp_path / "s")
    cli("counts", tmp_path / "s", "-o", tmp_path / "c.xlsx")
    first = pd.read_excel(tmp_path / "c.xlsx", engine="calamine").iloc[0]
    assert [first["Beta"], first["Beta per ml"]] == [n := counted(bins[FIRST])["Beta"], n / 2]


def test_thresholds_in_the_years_folders_count_if_they_agree(tmp_path):
    scores = write_bin(tmp_path / "2024", FIRST)
    write_bin(tmp_path / "2025", "D20250101T000000_IFCB9")
    for year in ("2024", "2025"):
        (tmp_path / year / "thresholds.txt").write_text("Alpha 0.8\nAlpha_long 0.8\nBeta 0.8\n")
    assert cli_json("counts", tmp_path)[0]["counts"]["Unclassified"] == sum(
        scores.max(axis=1) < 0.8
    )
    append(tmp_path / "2025/thresholds.txt", "Gamma 0.1\n")
    assert "2 files of thresholds" in cli("counts", tmp_path, exit_code=1).stderr


def test_an_old_bin_that_lacks_scores_has_no_concentration(tmp_path):
    write_bin(tmp_path, name := "IFCB1_2006_157_181359", 25)
    lines = (f"{at},0,0,0,0,0,0,{at},{at + 1},0,0,{4 * (at > 0)},3,1,0,\n" for at in range(41))
    (tmp_path / f"{name}.adc").write_text("".join(lines))
    assert cli_json("counts", tmp_path)[0]["flags"] == [".adc of the wrong length"]


@pytest.mark.parametrize("lost", [("adc", "roi"), ("adc",), ()])
def test_a_score_file_without_rows_does_not_dilute_the_day(tmp_path, lost):
    write_bin(tmp_path, FIRST, ml=3)
    scores = write_bin(tmp_path, SECOND, ml=1)
    keep_lines(tmp_path / f"{FIRST}.prob.csv", 1)
    keep_lines(tmp_path / f"{FIRST}.adc", 0)
    for ending in lost:
        (tmp_path / f"{FIRST}.{ending}").unlink()
    (day,) = cli_json("counts", tmp_path, "--per", "day")
    assert (day["flags"], day["per_ml"]["Beta"]) == (["empty score file"], counted(scores)["Beta"])


def test_a_run_without_a_trigger_still_adds_its_water(tmp_path):
    write_bin(tmp_path, FIRST, 0, ml=3)
    write_bin(tmp_path, SECOND, ml=1)
    keep_lines(tmp_path / f"{FIRST}.adc", 0)
    (day,) = cli_json("counts", tmp_path, "--per", "day")
    assert (day["flags"], day["volume_ml"]) == ([], 4)


def test_counts_under_another_rule_than_the_files_say_so(tmp_path):
    write_season(tmp_path)
    (tmp_path / "thresholds_top_T1.txt").write_text("Alpha 0.6\nAlpha_long 0.3\nBeta 0.6\n")
    assert "The file is for" not in cli("counts", tmp_path).stderr
    assert "rule top, not sykepic" in cli("counts", tmp_path, "--decision", "sykepic").stderr


@pytest.mark.parametrize("pattern", [f"{FIRST}.prob.csv", "*.hdr", "D2024*"])
def test_names_in_lower_case_count_alike(tmp_path, pattern):
    write_season(tmp_path)
    before = cli_json("counts", tmp_path)
    for path in sorted(tmp_path.rglob(pattern), reverse=True):
        path.rename(path.with_name(path.name.lower()))
    assert cli_json("counts", tmp_path) == before


def test_every_picked_class_is_drawn_and_tabulated(tmp_path):
    classes = [f"Taxon_{letter}" for letter in "abcdefghijkl"]
    bins = [write_bin(tmp_path, name, 200, ml=2, classes=classes) for name in (FIRST, SECOND)]
    serve(tmp_path)
    app = visit("counts", classes=classes, per="day")
    traces = json.loads(figures(app)["counts"])["data"]
    assert [trace["name"] for trace in traces] == classes
    assert len({(each["marker"]["color"], each["marker"]["symbol"]) for each in traces}) == 12
    bars = json.loads(list(figures(app).values())[1])["data"]
    assert len({bar["marker"]["color"] for bar in bars}) == len(bars)
    table = tables(app)[0]
    assert table[["Time (UTC)", "Volume (ml)"]].to_numpy().tolist() == [["2024-05-04", 4]]
    for name, n in counted(pd.concat(bins)).items():
        low, high = chi2.ppf(0.025, 2 * n) / 8, chi2.ppf(0.975, 2 * n + 2) / 8
        at = table.columns.get_loc(name)
        assert table.iloc[0, at : at + 2].tolist() == [n / 4, f"[{low:.2f}, {high:.2f}]"]
