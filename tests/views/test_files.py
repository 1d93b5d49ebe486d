"""The Files page, and the rules that it puts in a link."""

import pytest

from tests.pages import rounded, serve, settled, tables, visit, words
from tests.tasks.classification.test_folders import (
    ACCURACY,
    CLEAR,
    RATER,
    UNCLEAR,
    WORDS,
    accuracies,
    save,
)


@pytest.fixture
def folder(tmp_path):
    save(tmp_path / "new.csv", CLEAR | {"bob": RATER})
    save(tmp_path / "old" / "a.csv", UNCLEAR)
    return tmp_path


def test_the_form_answers_for_one_run_and_the_link_keeps_it(folder):
    _, old = serve(folder).catalog.runs
    app = visit(metric="accuracy")
    assert tables(app)[1]["bob"].tolist() == list(WORDS.truth[:5])
    for label, column in {"True label": "bob", "Prediction": "call"}.items():
        next(box for box in app.selectbox if box.label == label).select(column)
    next(button for button in app.button if button.label == "Apply").click()
    link = settled(app).query_params["read"]
    assert link == [f"{old.id}:label:bob", f"{old.id}:prediction:call"]
    table = tables(visit(metric="accuracy", read=link))[0]
    assert table["Accuracy"].tolist() == rounded([ACCURACY] * 2)
    assert tables(visit(metric="accuracy"))[0]["Accuracy"].isna().sum() == 1
    details = visit("details", run=old.id, read=link)
    assert "True label: bob" in words(details)
    (folder / "dashboard.yaml").write_text(details.code[0].value)
    assert accuracies(folder)["old/a.csv"] == pytest.approx(ACCURACY)


@pytest.mark.parametrize("given", ["gone:label:bob", "{}:colour:bob", "{}:score_kind:odds", "{}"])
def test_an_answer_that_makes_no_sense_is_named(folder, given):
    given = given.format(serve(folder).catalog.runs[1].id)
    assert f"read = {given}, which does not exist" in words(visit(read=given))
