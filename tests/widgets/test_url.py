"""What a control writes into the URL, and what a request that is out of date does not."""

import pytest

from tests.builders import small_project
from tests.labs import synthetic, write_scores
from tests.pages import galleries, serve, settled, visit, words
from tests.views.test_linked_plan import CLASSES


@pytest.fixture(autouse=True)
def _served(tmp_path):
    write_scores(tmp_path / "p.csv", CLASSES, *synthetic())
    serve(tmp_path)


def menu(app, label):
    return next(box for box in app.selectbox if box.label == label)


def link_of(app):
    return {k: [v] if isinstance(v, str) else list(v) for k, v in app.query_params.items()}


def request_of(app):
    """Return what the browser would send now: the URL, and the value of every widget."""
    return link_of(app), app._tree.get_widget_states()


def send(app, link, widgets):
    app.query_params = dict(link)
    return app._run(widgets)


def test_a_pick_clears_the_parameters_that_it_resets_and_no_others():
    app = visit("thresholds", label="cod", predicted="eel", rule="max-f1")
    menu(app, "Class").select("bib")
    assert link_of(settled(app)) == {"label": ["bib"], "rule": ["max-f1"]}


def test_a_request_that_set_out_before_the_answer_to_an_edit_changes_nothing():
    app = visit("thresholds", label="cod")
    before = app.number_input[0].value
    menu(app, "Class").select("bib")
    request = request_of(app)
    after = send(app, *request).number_input[0].value
    assert after != before
    assert link_of(send(app, *request)) == {"label": ["bib"]}
    assert (menu(app, "Class").value, app.number_input[0].value) == ("bib", after)


def test_two_edits_hold_though_the_second_set_out_before_the_first_was_answered():
    app = visit("thresholds", label="cod")
    menu(app, "Choose thresholds by").select("max-f1")
    first = request_of(app)
    menu(app, "Class").select("bib")
    second = request_of(app)
    send(app, *first)
    assert link_of(send(app, *second)) == {"label": ["bib"], "rule": ["max-f1"]}


def test_a_widget_outlasts_its_own_edit_and_follows_any_other_change():
    app = visit("thresholds", label="cod")
    key = menu(app, "Class").select("bib").key
    assert menu(settled(app), "Class").key == key
    app.query_params["label"] = "eel"
    assert menu(settled(app), "Class").value == "eel"
    assert "Overridden" not in words(app)


def test_a_link_to_a_page_of_the_gallery_opens_at_its_first_card_until_a_choice_changes(tmp_path):
    assert galleries(visit("queries", page="2"))[0]["start"] == 24
    small_project(tmp_path / "hits")
    serve(tmp_path / "hits")
    app = visit("queries", page="2")
    assert galleries(app)[0]["start"] == 8
    menu(app, "k").select("3")
    link = link_of(settled(app))
    assert (link["k"], link.keys()) == (["3"], {"k", "run", "pinned"})


def test_a_ticked_run_that_the_filter_hides_is_named_and_can_be_unticked(tmp_path):
    small_project(tmp_path / "two")
    shown, hidden = serve(tmp_path / "two").catalog.runs
    name = next(name for name in shown.settings if shown.settings[name] != hidden.settings[name])
    where = f"{name}:{shown.settings[name]}"
    app = visit(run=[hidden.id, shown.id], where=where)
    assert "The filter hides 1 ticked run, which other pages still show: " in words(app)
    next(button for button in app.button if button.label == "Untick").click()
    assert link_of(settled(app)) == {"run": [shown.id], "where": [where]}
    assert "The filter hides" not in words(app)
