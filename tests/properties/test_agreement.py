"""The page, the command, Python and the report give one answer, whichever way a metric points."""

import html
import re

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from pathforge_core import open_project
from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.blocks.view import Download
from pathforge_core.views.compare.page import compare
from pathforge_core.views.shared.request import Request
from tests.builders import add_run, random_hits, run_set_of, small_project
from tests.conftest import cli, cli_json
from tests.pages import answer, markup, rounded, serve, tables, visit, words
from tests.properties.studies import class_map, study, written

GROUPS = {"a": "x", "b": "x", "c": "y", "d": "z"}
#: Whether the metric's best value is its highest.
DIRECTIONS = {"accuracy": True, "auroc": True, "nll": False, "brier": False}


def marked_cells(page):
    """Return each cell of the paper's table in a page or a report: its mark and its text."""
    grid = re.search(r'data-name="summary".*?</table>', page, re.DOTALL)[0]
    found = re.findall(r'<td class="figure ?(\w*)">(.*?)</td>', grid, re.DOTALL)
    return [(mark, html.unescape(re.sub("<[^>]*>", "", text))) for mark, text in found]


@settings(max_examples=5)
@given(st.integers(0, 2**16), st.sampled_from(list(DIRECTIONS)), st.booleans(), st.booleans())
def test_every_front_end_gives_the_same_table(tmp_path, seed, metric, is_sliced, is_grouped):
    root = written(study(seed), tmp_path)
    options = {"class_map": class_map(root, GROUPS)} if is_grouped else {}
    flags = ["-m", metric, *(["--class-map", options["class_map"]] if is_grouped else [])]
    flags += ["--slice", "site=north"] if is_sliced else []
    cells = pd.DataFrame(cli_json("table", root, *flags))
    expected = [
        (
            "best" if cell.best else "tied" if cell.tied_with_best else "",
            f"{cell.mean:.3f} ± {cell.sd:.3f} [{cell.low:.3f}, {cell.high:.3f}]",
        )
        for cell in cells.itertuples()
    ]
    assert ("80 slides from 40" if is_sliced else "128 slides from 64") in cells["caption"][0]

    serve(root, **options)
    page = visit("table", metric=metric, slice=["site:north"] if is_sliced else [])
    cli("report", root, *flags, "-o", report := root.parent / "report.html")
    assert marked_cells(markup(page)) == marked_cells(report.read_text()) == expected
    assert cells["caption"][0] in words(page)
    project = open_project(root, **options)
    in_python = (project.slice(site="north") if is_sliced else project).summary_table(metric)
    pd.testing.assert_frame_equal(in_python, cells.astype(in_python.dtypes))


@settings(max_examples=4)
@given(st.integers(0, 2**16), st.sampled_from(list(DIRECTIONS)))
def test_every_front_end_gives_the_same_comparison(tmp_path, seed, metric):
    root = written(study(seed).assign(fold=0), tmp_path)
    ids = {run.settings["method"]: run.id for run in serve(root).catalog.runs}
    flags = "-m", metric, "--baseline", ids["strong"], "--run", ids["fair"]
    row = next(row for row in cli_json("compare", root, *flags) if row["run"] == ids["fair"])
    interval = f"(95% CI {row['difference_low']:+z.3f} to {row['difference_high']:+z.3f})"
    figures = f"{row['difference']:+z.3f} {interval}"
    link = {"metric": [metric], "run": [ids["strong"], ids["fair"]]}

    said = answer(visit("compare", **link))
    assert figures in said
    excludes_zero = row["difference_low"] > 0 or row["difference_high"] < 0
    assert excludes_zero == (row["p"] < 0.05) == ("not significantly" not in said)
    cli("report", root, *flags, "-o", report := root.parent / "report.html")
    assert said in html.unescape(report.read_text())
    (download,) = compare(Request.linked(run_set_of(root), Choices(link))).all(Download)
    keys = ["value", "low", "high", "difference", "difference_low", "difference_high", "p"]
    assert list(download.sheet().frame.loc[1, keys]) == pytest.approx([row[key] for key in keys])

    ranking, shown = cli_json("compare", root, "-m", metric), tables(visit(metric=metric))[0]
    assert list(shown["95% CI"]) == [f"[{r['low']:.3f}, {r['high']:.3f}]" for r in ranking]
    assert list(shown["Tied with best"] == "✓") == [r["tied_with_best"] for r in ranking]


@pytest.mark.parametrize(("metric", "higher_is_better"), DIRECTIONS.items())
def test_best_ties_and_ranks_follow_the_direction_of_the_metric(tmp_path, metric, higher_is_better):
    root = written(rows := study(1), tmp_path)
    cells = pd.DataFrame(cli_json("table", root, "-m", metric)).set_index("row")
    order = cells["mean"].sort_values(ascending=not higher_is_better).index
    assert order[-1] == "weak"
    marks = cells.loc[order, ["best", "tied_with_best", "mean_rank"]].to_numpy().tolist()
    assert marks == [[True, True, 1], [False, True, 2], [False, False, 3]]

    runs = cli_json("compare", whole := written(rows.assign(fold=0), tmp_path), "-m", metric)
    assert [(row["name"] == "weak", row["tied_with_best"]) for row in runs] == [
        *[(False, True)] * 2,
        (True, False),
    ]
    bold = re.findall(
        r"\*\*(\S+) ", cli("compare", whole, "-m", metric, "--format", "markdown").stdout
    )
    assert bold == [f"{runs[0]['value']:.3f}"]


@pytest.mark.parametrize(
    ("form", "best", "tied", "legend"),
    [
        ("latex", r"\textbf{%s", r"\underline{%s", ("Bold", "Underlined")),
        ("markdown", "**%s", "<ins>%s", ("Bold", "Underlined")),
        ("table", "%s ± %s*", "%s ± %s~", ("*", "~")),
    ],
)
def test_the_caption_explains_the_marks_that_the_cells_have(tmp_path, form, best, tied, legend):
    root = written(study(1), tmp_path)
    cells = cli_json("table", root, "-m", "nll")
    text = cli("table", root, "-m", "nll", "--format", form).stdout
    for cell, mark in zip(cells, (best, tied), strict=False):
        assert mark % (f"{cell['mean']:.3f}", f"{cell['sd']:.3f}")[: mark.count("%")] in text
    assert f"{legend[0]}, best in its column. {legend[1]}, " in text


@pytest.mark.parametrize("k", ["", "2"])
def test_the_list_of_problems_and_the_audits_give_the_same_figures(demo, k):
    serve(demo)
    listed = words(visit("checks", k=k))
    leaks = tables(visit("checks", view="leakage", k=k))[0].iloc[0]
    own_patient = re.search(rf"of the top {k or 5} hits are .*? its patient \((.*?)%", listed)
    assert float(own_patient[1]) / 100 == rounded(leaks["Same patient"])
    biased = tables(visit("checks", view="site", k=k))[0].query("Biased == '✓'")
    shares = re.findall(rf"Site bias: ([0-9.]+)% of the top {k or 5} hits", listed)
    assert sorted(float(share) / 100 for share in shares) == rounded(sorted(biased["Observed"]))
    assert shares
    assert k or all(f"{share}% of the top 5" in cli("check", demo).stdout for share in shares)


def test_a_leak_below_the_cutoff_is_still_listed(tmp_path):
    small_project(tmp_path, "")
    hits = random_hits([f"s{at:02}" for at in range(24)], "a")
    add_run(tmp_path, {query: [*found, "s01"] for query, found in hits.items() if query == "s00"})
    assert "16.7% of the top 6 hits" in cli("check", tmp_path).stdout


def test_an_effect_on_many_pairs_is_not_hidden_by_a_larger_one_on_few(tmp_path):
    small_project(tmp_path, "")
    slides = [f"s{at:02}" for at in range(24)]
    alike = {query: [slides[(at + 6) % 24]] for at, query in enumerate(slides)}
    unlike = {query: [slides[(at + 2) % 24]] for at, query in enumerate(slides)}
    for net in "abcd":
        for search, misses in (("exact", 0), ("fast", 3)):
            hits = alike | dict(list(unlike.items())[:misses])
            add_run(tmp_path, hits, net + search, feature_extraction=net, search_method=search)
    add_run(tmp_path, unlike, "poor", feature_extraction="poor", search_method="exact")
    serve(tmp_path)
    said = words(visit(metric="hit", k="1", view="effects"))
    assert re.search(r"search: \w+ over \w+ \+0.125", said)
    assert re.search(r"search matters most: .*? by [+-]0.125, over 4 pairs", said)
    assert "poor instead of a changes macro Hit@1 by -1.000, over 1 pair of runs, which" in said


def test_a_copied_link_leaves_out_the_runs_that_came_later(tmp_path):
    small_project(tmp_path, "abc")
    among = ".".join(run.id[-6:] for run in serve(tmp_path).catalog.runs[:2])
    assert sorted(tables(page := visit(among=among))[0]["Run"]) == ["net_a", "net_b"]
    assert "leaves out 1 newer run" in words(page)
