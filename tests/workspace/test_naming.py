"""A run's name and colour."""

import re
from datetime import datetime

import pytest

from pathforge_core.figures.colors import PALETTE
from tests.builders import add_run, random_hits, run_set_of, small_project
from tests.conftest import cli, cli_json
from tests.pages import answer, figures, markup, serve, settled, tables, visit

SLIDES = [f"s{number:02}" for number in range(24)]


@pytest.fixture
def grid(tmp_path):
    small_project(tmp_path, "")
    for features in ("uni2", "virchow"):
        for search in ("yottixel", "retccl"):
            name, settings = features + search, {"feature_extraction": features}
            add_run(tmp_path, random_hits(SLIDES, name), name, search_method=search, **settings)
    return tmp_path


def ids(grid, **settings):
    return [run.id for run in run_set_of(grid).runs if settings.items() <= run.settings.items()]


def test_a_run_has_one_name_on_every_page(grid):
    serve(grid)
    assert set(tables(visit(where="features:uni2"))[0]["Run"]) == {
        "uni2 · retccl",
        "uni2 · yottixel",
    }
    pair = visit("compare", run=ids(grid, search="retccl"))
    assert list(tables(pair)[0].columns[1:]) == ["uni2 · retccl (baseline)", "virchow · retccl"]
    add_run(grid, random_hits(SLIDES, "z"), "z", feature_extraction="third", search_method="retccl")
    serve(grid)
    assert set(tables(visit("table"))[0]["Run"]) == set(tables(visit())[0]["Run"])


def test_runs_that_are_newer_than_a_link_are_marked_once_they_are_shown(grid):
    *known, newest = serve(grid).catalog.runs
    app = visit(among=".".join(run.id[-6:] for run in known))
    next(button for button in app.button if button.label == "Show all runs").click()
    finished = tables(settled(app))[0].set_index("Run")["Finished"]
    time = datetime.fromtimestamp(newest.results.path.stat().st_mtime)
    assert finished[finished.str.contains("new")].to_dict() == {
        run_set_of(grid).names[newest.id]: f"{time:%Y-%m-%d %H:%M} (new)"
    }


def test_a_name_keeps_the_method_whose_parameter_varies(tmp_path):
    small_project(tmp_path, "")
    for at, limit in enumerate((0.7, 0.8, None)):
        search = {"feature_extraction": "net", "search_method": "retccl" if limit else "yottixel"}
        search |= {"search_params": {"limit": limit} if limit else {}}
        add_run(tmp_path, random_hits(SLIDES, str(at)), str(at), **search)
    names = set(run_set_of(tmp_path).names.values())
    assert names == {"retccl · limit=0.7", "retccl · limit=0.8", "yottixel"}


def test_a_lab_names_values_and_runs_everywhere(grid, tmp_path_factory):
    (own,) = ids(grid, features="virchow", search="retccl")
    (grid / "dashboard.yaml").write_text(f"version: 1\nnames: {{uni2: UNI2, {own}: <b>Ours}}")
    expected = {"UNI2 · retccl", "UNI2 · yottixel", "virchow · yottixel", "<b>Ours"}
    serve(grid)
    assert set(tables(visit())[0]["Run"]) == expected
    assert {row["name"] for row in cli_json("compare", grid, "-m", "hit_at_1")} == expected
    cli("report", grid, "-o", report := tmp_path_factory.mktemp("out") / "report.html")
    assert "&lt;b&gt;Ours" in report.read_text()


@pytest.mark.parametrize(
    ("names", "doubt"),
    [("{uni2: virchow}", "two values of a setting look the same"), ("{uni3: X}", "match no run")],
)
def test_a_name_that_cannot_be_used_is_named(grid, names, doubt):
    (grid / "dashboard.yaml").write_text(f"version: 1\nnames: {names}")
    assert doubt in cli("check", grid).output
    assert "uni2 · retccl" in run_set_of(grid).names.values()


def test_a_run_keeps_its_colour_from_page_to_page_and_beside_other_runs(grid):
    first, second, third, _ = (run.id for run in serve(grid).catalog.runs)

    def colors(app):
        return re.findall(r'pf-dot" style="background: (#\w+)', markup(app))

    _, own = colors(visit("compare", run=[first, third]))
    assert colors(visit("compare", run=[third, second]))[0] == own
    assert own in figures(visit("labels", run=third))["labels"]
    assert re.search(rf'value="{third}"(?:(?!</tr>).)*color: {own}', markup(visit()))


def test_no_run_is_red_or_green():
    for color in PALETTE:
        red, green, blue = bytes.fromhex(color[1:])
        assert red < 1.8 * max(green, blue)
        assert green <= max(red, blue)


def test_groups_are_named_by_what_sets_them_apart(grid):
    add_run(grid, random_hits(SLIDES, "z"), "z", exclusion_level="case")
    serve(grid)
    app = visit()
    assert "in its group (patient exclusion)" in answer(app)
    assert re.findall(r'class="heading"><td[^>]*>(.*?)<', markup(app)) == [
        "patient exclusion",
        "case exclusion",
    ]
