"""What ``metrics`` prints for a person to read."""

import pytest

from tests.builders import small_project
from tests.conftest import cli, cli_json


@pytest.mark.parametrize(
    ("options", "keys", "averages"),
    [
        ((), "hit precision map ndcg mmv macro_f1", ["macro"]),
        (("-m", "mrr_at_5", "-m", "hit_at_5"), "mrr hit", ["macro", "micro"]),
    ],
)
def test_a_terminal_gets_one_row_for_each_run(tmp_path, options, keys, averages):
    small_project(tmp_path, "abc")
    _, *rows = cli("metrics", tmp_path, *options).stdout.splitlines()
    for row, record in zip(rows, cli_json("metrics", tmp_path, *options), strict=True):
        saved = [
            record["metrics"][f"{key}_at_5"][each] for key in keys.split() for each in averages
        ]
        assert row.split()[1:] == [*(f"{value:.4f}" for value in saved), "computed", record["run"]]


def test_a_warning_is_given_once_with_a_count(tmp_path):
    small_project(tmp_path, "abc")
    said = cli("metrics", tmp_path).stderr
    assert (said.count("exceeds the 5 hits"), "applies to 2 more runs" in said) == (1, True)
