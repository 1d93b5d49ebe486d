"""The table's page and files, and what folds mean on the other pages."""

import html
import io
import json
import re

import pandas as pd
import pytest
from openpyxl import load_workbook
from sklearn.metrics import accuracy_score

from pathforge_core.comparison.summary import cells
from pathforge_core.runtime import cache, parallel, prefetch
from tests import trees
from tests.conftest import cli, cli_json
from tests.pages import answer, markup, rounded, serve, tables, visit, words
from tests.problems import codes_in


@pytest.fixture
def values(tmp_path):
    found = trees.write_tree(tmp_path / "tree")
    serve(tmp_path / "tree")
    return found.set_index(["method", "cohort", "fold"])["value"].sort_index()


def ticks(app):
    return re.findall(r'type="checkbox" id="[^"]*" value="([^"]*)"', markup(app))


def test_the_page_answers_and_a_cell_leads_to_its_runs(values):
    app = visit("table", metric="auroc")
    ranks = values.groupby(["method", "cohort"]).mean().unstack().rank(ascending=False).mean(axis=1)
    assert f"mean rank of {ranks.min():.1f} over 2 columns" in answer(app)
    weak = values["weak", "tcga"]
    assert tables(app)[0]["tcga"].iloc[-1].startswith(f"{weak.mean():.3f} ± {weak.std():.3f}")
    changes = json.loads(
        html.unescape(re.findall(r'<(?!a )[^<>]*data-changes="([^"]*)"', markup(app))[-1])
    )
    ranking = tables(visit(metric="auroc", where=changes["where"]))[0]
    assert sorted(ranking["AUROC"]) == rounded(sorted(weak))


def test_sorting_takes_each_rows_checkbox_marks_and_links_along(values):
    def rows(**link):
        return re.findall(r"<tr class.*?</tr>", markup(visit("table", metric="auroc", **link)))

    usual, rising = rows(), rows(order="summary:auroc:tcga")
    assert ">weak<" in usual[-1]
    assert rising[0] == usual[-1]
    assert sorted(rising) == sorted(usual)


def test_the_caption_states_the_level_the_size_and_the_interval(tmp_path):
    for method, skill in trees.SKILLS.items():
        rows = trees.predicted(trees.cohort("tcga"), skill, method).drop(columns="fold")
        trees.save(tmp_path / f"{method}.csv", rows)
    caption = cli_json("table", tmp_path, "-m", "auroc", "--level", "patient")[0]["caption"]
    assert re.match(r"AUROC.*, at the patient level\. Brackets give the 95% confidence", caption)
    assert "Evaluated on 100 patients. " in caption
    assert "bootstrap resamples of patients. " in caption


def test_two_rows_are_paired_on_the_folds_that_both_have(values, tmp_path):
    (tmp_path / "tree" / "weak" / "tcga" / "fold_0.csv").unlink()
    serve(tmp_path / "tree")
    names = tables(app := visit("table", metric="auroc"))[0]["Method"]
    rows = dict(zip(names, ticks(app), strict=True))
    app = visit("compare", metric="auroc", row=[rows["weak"], rows["strong"]])
    assert answer(app) == "In AUROC, strong is significantly better than weak on cptac and tcga."
    differences = (values["strong"] - values["weak"]).drop(("tcga", 0)).groupby("cohort").mean()
    assert list(tables(app)[0]["Difference"]) == rounded(list(differences))
    assert "unpaired-runs" in codes_in(words(app))


def test_the_pattern_can_be_changed_in_the_link(values):
    app = visit("table", pattern="{encoder}/tcga/fold_{fold}.csv")
    assert list(tables(app)[0]) == ["Encoder", "Macro F1"]
    assert "15 files not matched" in words(app)
    assert "no partner" in words(visit("table", pattern="{oops"))


def test_runs_names_the_winner_of_the_table_and_not_of_one_fold(values):
    winner, _, notice = answer(visit()).partition(" 30 of these runs ")
    assert winner == answer(visit("table"))
    assert notice.startswith("are folds or seeds of 6 results")
    assert "tcga, fold 3" in words(visit(more="ranking:30"))


def test_disjoint_folds_pool(values, tmp_path):
    run = serve(tmp_path / "tree").find("weak/tcga/fold_3.csv")
    rows = pd.concat(map(pd.read_csv, (tmp_path / "tree" / "weak" / "tcga").iterdir()))
    right = accuracy_score(rows["label"], rows["prob_1"] > 0.5, normalize=False)
    assert answer(visit("confusion", run=run.id, pool="folds")).startswith(f"{right:.0f} of 200")
    assert "200 samples from 100 patients" in words(visit(pool="folds"))
    assert "does not exist" not in words(visit("labels", run=run.id, pool="folds"))


def test_overlapping_folds_do_not_pool(tmp_path):
    trees.write_clam(tmp_path)
    serve(tmp_path)
    assert "partial-overlap" in codes_in(words(visit("confusion", pool="folds")))


def test_every_format_has_the_figures_and_the_caption(tmp_path):
    values = trees.write_tree(tmp_path / "t", "=A&{method}/{cohort}_%/fold_{fold}.csv")
    means = values.groupby(["cohort", "method"])["value"].agg(["mean", "std"]).loc["tcga"]
    (best, sd), (second, _) = means.sort_values("mean", ascending=False).to_numpy()[:2]

    def written(suffix, *more):
        cli("table", tmp_path / "t", "-m", "auroc", *more, "-o", path := tmp_path / f"t.{suffix}")
        return path.read_bytes()

    tex = written("tex", "-m", "accuracy").decode()
    assert rf"\textbf{{{best:.3f} $\pm$ {sd:.3f}}}" in tex
    assert rf"\underline{{{second:.3f}" in tex
    assert r"\multicolumn{2}{c}{tcga\_\%}" in tex
    assert r"=A\&weak" in tex
    assert f"**{best:.3f} ± {sd:.3f}**" in written("md").decode()
    assert "'=A&weak" in set(pd.read_csv(io.BytesIO(written("csv")))["Row"])
    sheet = load_workbook(io.BytesIO(written("xlsx")))["Table"]
    bold = [cell.value for row in sheet.rows for cell in row if cell.font.b]
    assert pytest.approx(best) in bold
    assert sheet["A2"].data_type == "s"
    assert "over 5 folds" in sheet.cell(sheet.max_row, 1).value
    for suffix in ("tex", "md", "csv", "json", "txt"):
        assert b"200 samples from 100 patients in each of" in written(suffix)
    cli("report", tmp_path / "t", "-m", "auroc", "-o", tmp_path / "r.html")
    assert f"{best:.3f} ± {sd:.3f}" in (tmp_path / "r.html").read_text()


@pytest.mark.parametrize("forks", [True, False])
@pytest.mark.slow
def test_workers_change_no_figure_and_leave_no_bootstrap_to_do(tmp_path, monkeypatch, forks):
    trees.write_tree(tmp_path)
    alone = cli_json("table", tmp_path, "-m", "auroc")
    cache.forget_all()
    monkeypatch.setattr(parallel, "can_fork", lambda: forks)
    monkeypatch.setattr(prefetch, "MANY_FILES", 0)
    monkeypatch.setattr("joblib.cpu_count", lambda: 2)
    resampled_here, bootstrap = [], cells.CellBootstrap
    monkeypatch.setattr(
        cells, "CellBootstrap", lambda *given: resampled_here.append(given) or bootstrap(*given)
    )
    assert cli_json("table", tmp_path, "-m", "auroc") == alone
    assert resampled_here == []
