"""A table that leaves the screen says which runs and samples it is about."""

import io
from unittest.mock import MagicMock, patch

import pytest
from docx import Document

from pathforge_dashboard.widgets import downloads
from tests import trees
from tests.conftest import cli
from tests.pages import serve, visit


@pytest.fixture
def results(tmp_path):
    for name in ("test", "external"):
        rows = trees.cohort(name, 60).drop(columns="fold").assign(site=["R&D"] * 30 + ["b"] * 30)
        for method, skill in trees.SKILLS.items():
            trees.save(tmp_path / method / f"{name}.csv", trees.predicted(rows, skill, method))
    return tmp_path


def downloaded(page, **link):
    """Return the page's first table in each format, by the format's ending."""
    with patch.object(downloads, "st") as streamlit:
        streamlit.popover.return_value = MagicMock(open=True)
        visit(page, **link)
    calls = reversed(streamlit.download_button.call_args_list)
    return {
        call.args[2].rpartition(".")[2]: call.args[1]()
        for call in calls
        if "ranking" in call.args[2]
    }


def test_a_downloaded_ranking_states_its_filter_and_subgroup(results):
    serve(results)
    files = downloaded("runs", where="cohort:test", slice="site:R&D")
    scope = "Only samples with site = R&D are scored. Only runs with cohort = test are shown."
    assert Document(io.BytesIO(files["docx"])).paragraphs[0].text == scope
    assert scope.replace("&", r"\&") in files["tex"].decode()
    assert scope.replace("&", r"\&") in files["md"].decode()
    assert downloaded("runs")["tex"].decode().endswith("\\end{tabular}\n")


def test_the_compare_command_states_its_subgroup(results):
    printed = cli("compare", results, "-m", "auroc", "--slice", "site=b", "--format", "latex")
    assert "Only samples with site = b are scored." in printed.stdout
