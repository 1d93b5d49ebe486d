"""Numbers as people save them give the clean file's result, or a message that names the cause."""

import numpy as np
import pandas as pd
import pytest

from pathforge_core.formats import large_tables
from pathforge_core.formats.predictions.headers import header_rule
from pathforge_core.formats.table_files import read_table
from pathforge_core.model.bands import MISSING, Bands
from pathforge_core.model.numbers import parse_number
from pathforge_core.model.problem import InputError
from pathforge_core.model.rule import Rule
from tests.conftest import cli, cli_json
from tests.problems import codes_in

RNG = np.random.default_rng(0)
DAYS = RNG.integers(100, 3000, 60)
PREDICTED = (DAYS + RNG.normal(0, 200, 60)).round(2)
ROWS = pd.DataFrame({"id": [f"s{at}" for at in range(60)], "y_true": DAYS, "y_pred": PREDICTED})
MAE = np.abs(DAYS - PREDICTED).mean()


def value_of(path, metric, *options):
    (cell,) = cli_json("table", path, "-m", metric, *options)
    return cell["mean"]


@pytest.mark.parametrize(
    ("text", "number"),
    [
        *((text, 1234567.5) for text in ("1,234,567.5", "1.234.567,5", "1'234'567.5")),
        *((text, 1653) for text in ("1 653", "1\u202f653", "1.653,0", "1653")),
        *((text, 0.5) for text in ("0,5", ".5", "50%", "5,0e-1")),
        *((text, -0.5) for text in ("−0,5", "(0.5)", "0.5-")),
        *((text, np.nan) for text in ("1,2,3", "1.2.2020", "12 34", "")),
    ],
)
def test_a_number_that_can_be_read_in_one_way(text, number):
    np.testing.assert_equal(parse_number(text), number)


@pytest.mark.parametrize("is_large", [False, True])
@pytest.mark.parametrize(
    ("cells", "beside", "numbers"),
    [
        (["1,653", "630"], "0.25", [1653, 630]),
        (["1,653", "2,000"], "0.25", [1653, 2000]),
        (["1.653", "630"], "0,25", [1653, 630]),
        (["1,653", "6"], "0,25", [1.653, 6]),
        (["1.653", "6"], "0.25", [1.653, 6]),
        (["1,653", "630"], "0,25", None),
        (["1.653", "630"], "0.25", None),
        (["1,653", "12,5"], "0.25", [1.653, 12.5]),
        (["1,653", "1,000,000"], "7", [1653, 1e6]),
        (["1.653", "27.125"], "7", [1.653, 27.125]),
        (["1,653", "630"], "7", None),
        (["1.653", "630"], "7", None),
    ],
)
def test_the_file_decides_the_decimal_mark(tmp_path, monkeypatch, cells, beside, numbers, is_large):
    monkeypatch.setattr(large_tables, "_HEAD_BYTES", 500)
    (file := tmp_path / "p.csv").write_text(
        "y_true;y_pred\n" + "".join(f"{cell};{beside}\n" for cell in cells * 200)
    )
    table = (large_tables.read_numeric_table if is_large else read_table)(file, header_rule(Rule()))
    if numbers:
        assert table.numbers(0).tolist() == numbers * 200
    else:
        with pytest.raises(InputError, match="y_true has decimal marks or thousands separators"):
            table.numbers(0)


@pytest.mark.parametrize("marks", [",.", ".,", " ,", "'."])
def test_thousands_separators_change_no_result(tmp_path, marks):
    local = str.maketrans(",.", marks)
    true = [f"{each:,}".translate(local) for each in DAYS]
    predicted = [f"{each:,.2f}".translate(local) for each in PREDICTED]
    ROWS.assign(y_true=true, y_pred=predicted).to_csv(tmp_path / "p.csv", index=False)
    assert value_of(tmp_path, "mae") == pytest.approx(MAE)


def test_a_saved_error_in_the_thousands(tmp_path):
    (tmp_path / "summary.csv").write_text('fold,test_mae,test_r2\n0,"1,653",0.5\n1,947,0.6\n')
    assert value_of(tmp_path, "mae") == 1300


def test_a_clinical_sheet_has_its_own_decimal_mark(tmp_path):
    ROWS.to_csv(file := tmp_path / "p.csv", index=False)
    sheet = pd.DataFrame({"id": ROWS["id"], "stay": [f"{each:,}" for each in DAYS]})
    options = "-m", "mae", "--annotations", tmp_path / "sheet.csv", "--by", "stay:1000"
    sheet.to_csv(tmp_path / "sheet.csv", index=False)
    assert "unclear-decimal" in codes_in(cli("table", file, *options, exit_code=1).stderr)
    sheet.assign(weight=70.5).to_csv(tmp_path / "sheet.csv", index=False)
    sizes = {cell["group"]: cell["samples"] for cell in cli_json("table", file, *options)}
    assert (sizes["under 1000"], sizes["1000 or more"]) == (sum(DAYS < 1000), sum(DAYS >= 1000))


def test_a_code_for_a_missing_value_is_in_no_band():
    subgroups = Bands("age", (60,)).subgroups(["45", "70,5", "-999", "999", "unknown"])
    assert subgroups == ["under 60", "60 or more", MISSING, MISSING, "unknown"]


@pytest.mark.parametrize(("first", "metric"), [("auc", "auroc"), ("bacc", "balanced_accuracy")])
def test_one_blank_value_does_not_change_the_default_metric(tmp_path, first, metric):
    for method, value in (("a", ""), ("b", 0.9)):
        (tmp_path / method).mkdir()
        text = f"folds,test_{first},test_acc\n0,{value},0.5\n1,0.8,0.5\n2,0.7,0.5\n"
        (tmp_path / method / "summary.csv").write_text(text)
    means = {(cell["row"], cell["metric"]): cell["mean"] for cell in cli_json("table", tmp_path)}
    assert means == pytest.approx({("a", metric): 0.75, ("b", metric): 0.8})
    assert "fold 0" in cli("table", tmp_path).stderr


def test_an_exported_ranking_of_one_run_is_no_run(tmp_path):
    ROWS.to_csv(tmp_path / "p.csv", index=False)
    cli("runs", tmp_path, "-o", tmp_path / "out.csv")
    assert [run["path"] for run in cli_json("runs", tmp_path)] == ["p.csv"]
