"""The Files page, and the rules that it puts in a link."""

import threading
from unittest.mock import MagicMock, patch

import numpy as np
import pytest
import yaml

from pathforge_core.views.blocks.choices import Choices
from pathforge_core.views.files import page
from pathforge_core.views.shared.linked_layout import linked_catalog
from pathforge_core.workspace.workspace import Workspace
from pathforge_dashboard.widgets import layout_controls
from tests.formats.test_reading_by_evidence import COIN, NOISE, RATER, WORDS
from tests.pages import answer, links, markup, opened, rounded, serve, settled, tables, visit, words
from tests.tasks.classification.test_folders import ACCURACY, CLEAR, UNCLEAR, accuracies, save

BY_RATER = np.mean(WORDS.guess == RATER)


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "new.csv", CLEAR | {"bob": RATER})
    save(tmp_path / "old" / "a.csv", UNCLEAR)
    return tmp_path


@pytest.fixture
def study(tmp_path):
    """One file has other columns than the rest, though the pattern of those matches it."""
    for method in ("cnn", "vit", "mil"):
        for cohort in ("east", "west"):
            other = {"ann": COIN} if (method, cohort) == ("mil", "west") else {}
            columns = {"y_true": WORDS.truth, "y_pred": WORDS.guess} if other else CLEAR
            ids = {"id": [f"{cohort}{row}" for row in range(len(RATER))]}
            save(tmp_path / method / f"{cohort}.csv", ids | columns | {"bob": RATER} | other)
    serve(tmp_path)
    return tmp_path


def labelled(widgets, label):
    return next(widget for widget in widgets if widget.label == label)


def choose(app, label, value):
    labelled(app.selectbox, label).select(value)
    return settled(app)


def press(app, label):
    labelled(app.button, label).click()
    return settled(app)


def link(app):
    values = app.query_params.get("files", [])
    return [values] if isinstance(values, str) else values


def rules(app):
    return list(map(yaml.safe_load, link(app)))


def downloaded(**params):
    with patch.object(layout_controls.st, "download_button") as button:
        visit("files", **params)
    return button.call_args.args[1]()


def with_options():
    return patch("streamlit.expander", return_value=MagicMock(open=True))


def layout_under(folder, values):
    return linked_catalog(Workspace(folder).catalog, Choices({"files": values})).files.layout


def test_an_answer_is_for_its_files_and_the_link_keeps_it(folder):
    _, old = serve(folder).catalog.runs
    app = visit("files", metric="accuracy")
    assert answer(app) == "2 files make 2 runs. 1 question is open."
    assert "bob" in words(app)
    assert labelled(app.selectbox, "True label").value is None
    labelled(choose(app, "True label", "bob").selectbox, "Prediction").select("call")
    press(app, "Apply")
    assert rules(app) == [{"match": "*/*.csv", "columns": {"label": "bob", "prediction": "call"}}]
    assert answer(app) == "2 files make 2 runs. No question is open."
    first_rows = next(table for table in tables(app) if "True label" in table)
    assert first_rows["True label"].tolist() == ["bob", *WORDS.truth[:4]]
    table = tables(visit(metric="accuracy", files=link(app)))[0]
    assert table["Accuracy"].tolist() == rounded([ACCURACY] * 2)
    assert tables(visit(metric="accuracy"))[0]["Accuracy"].isna().sum() == 1
    assert "True label: bob" in words(visit("details", run=old.id, files=link(app)))
    (folder / "dashboard.yaml").write_text(downloaded(files=link(app)))
    assert accuracies(folder)["old/a.csv"] == pytest.approx(ACCURACY)


def test_files_in_question_can_be_left_out(folder):
    serve(folder)
    app = press(visit("files"), "Do not read these files")
    assert answer(app) == "1 file makes 1 run, and 1 makes none. No question is open."
    assert tables(app)[-1]["Paths"].tolist() == ["old/a.csv"]


def test_an_old_link_still_answers(folder):
    _, old = serve(folder).catalog.runs
    read = [f"{old.id}:label:bob", f"{old.id}:prediction:call"]
    table = tables(visit(metric="accuracy", read=read))[0]
    assert table["Accuracy"].tolist() == rounded([ACCURACY] * 2)
    assert "1 question" in answer(press(visit("files", read=read), "Reset"))


def test_an_old_link_to_one_of_several_targets_changes_only_that(tmp_path):
    columns = {"age_true": NOISE, "age_pred": NOISE + 1, "bmi_true": NOISE, "bmi_pred": NOISE + 2}
    save(tmp_path / "a.csv", columns | {"other": NOISE + 5})
    age, _ = serve(tmp_path).catalog.runs
    app = visit("table", metric="mae", read=f"{age.id}:prediction:other")
    assert ("5.000" in words(app), "2.000" in words(app)) == (True, True)
    assert "does not exist" not in words(app)


@pytest.mark.parametrize("given", ["gone:label:bob", "{}:colour:bob", "{}:score_kind:odds", "{}"])
def test_an_answer_that_makes_no_sense_is_named(folder, given):
    given = given.format(serve(folder).catalog.runs[1].id)
    assert f"read = {given}, which does not exist" in words(visit(read=given))


def test_an_edit_spares_other_groups_replaces_the_last_and_clears_what_is_stale(study):
    app = choose(visit("files", label="fern", metric="accuracy"), "True label", "bob")
    assert ("label" in app.query_params, "metric" in app.query_params) == (False, True)
    layout = layout_under(study, link(app))
    labels = [layout.of(f"mil/{cohort}.csv").rule.label for cohort in ("east", "west")]
    assert labels == ["bob", "y_true"]
    assert layout.of("vit/west.csv").settings == {"method": "vit", "cohort": "west"}
    choose(choose(app, "Patient", "id"), "True label", "true_label")
    assert [rule["columns"] for rule in rules(app)] == [{"label": "true_label", "patient": "id"}]
    assert "metric" not in choose(app, "Task", "regression").query_params


def test_a_group_that_cannot_be_read_says_why(study):
    app = visit("files", files='{"match":"cnn/*","columns":{"label":"gone"}}')
    assert answer(app) == "6 files make 6 runs. 2 runs cannot be read."
    assert "There is no column 'gone'" in words(app)


def test_a_pattern_names_the_settings_and_survives_other_edits(study):
    app = visit("files", rows="method")
    for pattern in ("{net}/{cohort}.csv", "{encoder}/{cohort}.csv"):
        labelled(app.text_input, "Pattern of the paths").input(pattern)
        press(app, "Use pattern")
    assert (rules(app), "rows" in app.query_params) == ([{"match": pattern}], False)
    choose(choose(app, "The files hold", "nothing"), "The files hold", "predictions")
    assert list(tables(app)[0]) == ["Path", "encoder", "cohort"]
    assert len(rules(app)) == 2


@pytest.mark.parametrize(("pattern", "said"), [("{oops", "no partner"), ("x/{a}", "no setting")])
def test_a_pattern_that_does_not_fit_is_refused_and_stays_in_its_box(study, pattern, said):
    app = visit("files")
    labelled(app.text_input, "Pattern of the paths").input(pattern)
    assert (said in words(press(app, "Use pattern")), link(app)) == (True, [])
    assert labelled(app.text_input, "Pattern of the paths").value == pattern


def test_the_rule_as_text_gives_the_link_only_what_changed(study):
    with with_options():
        app = visit("files")
        text = app.text_area[0].value
        app.text_area[0].input(f"{text}\nignore_lable: [fern]")
        assert ("ignore_lable" in words(press(app, "Use rule")), link(app)) == (True, [])
        app.text_area[0].input(f"{text.replace('id: id, ', '')}\nignore_label: [fern]")
        (rule,) = rules(press(app, "Use rule"))
    assert rule == {"match": rule["match"], "columns": {"id": "none"}, "ignore_label": ["fern"]}


def test_the_downloaded_file_gives_the_table_of_the_link(study):
    app = choose(visit("files"), "True label", "bob")
    labelled(app.text_input, "Pattern of the paths").input("{cohort}/{method}.csv")
    values = link(press(app, "Use pattern"))
    linked = tables(visit("table", metric="accuracy", files=values))[0]
    assert not linked.equals(tables(visit("table", metric="accuracy"))[0])
    (study / "dashboard.yaml").write_text(downloaded(files=values))
    serve(study)
    assert tables(visit("table", metric="accuracy"))[0].equals(linked)
    assert f"{BY_RATER:.3f}" in linked.to_string()


def test_a_grid_is_answered_though_it_has_no_run(tmp_path):
    cells = {f"set_{name}": NOISE[at : at + 4] % 1 for at, name in enumerate("abcd")}
    save(tmp_path / "leaderboard.csv", {"model": ["cnn", "vit", "mil", "knn"], **cells})
    serve(tmp_path)
    assert "Answer that on the Files page" in links(visit("table"))
    app = choose(visit("files"), "Metric", "auroc")
    assert answer(app) == "1 file makes 16 runs. No question is open."


def test_text_that_is_no_table_yet_shows_its_first_lines(tmp_path):
    lines = (f"{score:.3f}__{label}" for score, label in zip(NOISE, COIN, strict=True))
    (tmp_path / "scores_test.txt").write_text("\n".join(lines))
    serve(tmp_path)
    assert f"{NOISE[0]:.3f}__{COIN[0]}" in words(visit("files"))


def test_names_and_cells_stay_text(tmp_path):
    hostile = "![x](y.png)<b>bold"
    save(tmp_path / hostile / "a.csv", UNCLEAR | {hostile: RATER, "note": hostile})
    serve(tmp_path)
    with with_options():
        app = visit("files")
    widgets = (*app.selectbox, *app.multiselect, *app.button, *app.text_input, *app.text_area)
    rendered = [x.value for x in (*app.markdown, *app.caption)] + [x.label for x in widgets]
    assert hostile in words(app)
    assert "<b>bold" not in markup(app)
    assert not any("y.png" in text for text in rendered)


def test_the_page_does_not_wait_for_a_slow_read(study, monkeypatch):
    release, read = threading.Event(), page._rules_in_use
    monkeypatch.setattr(page, "_rules_in_use", page.cached(lambda x: release.wait(60) and read(x)))
    app = opened("files").run()
    assert "question" not in answer(app)
    assert labelled(app.text_input, "Pattern of the paths").value
    release.set()
    assert "No question is open" in answer(settled(app))
