"""What makes a page readable at a glance, and leaves no dead end."""

import pandas as pd
import pytest

from pathforge_core.comparison.labels import label_estimates
from pathforge_core.figures import ranking_plot
from pathforge_core.figures.style import log_axis
from tests.builders import (
    add_run,
    annotate,
    random_hits,
    scored_runs_of,
    small_project,
    write_classifier,
    write_table,
)
from tests.pages import answer, cards, kept_by, links, markup, serve, tables, visit, words

SLIDES = [f"s{number:02}" for number in range(24)]


def menu(app):
    return links(app.sidebar)


def test_cautions_fold_into_one_line_and_count_their_runs(tmp_path):
    small_project(tmp_path, "")
    for name in "abc":
        add_run(tmp_path, {slide: [slide, "s00", "s01"] for slide in SLIDES}, name)
    serve(tmp_path)
    app = visit("compare", k="5")
    assert markup(app).count("pf-cautions pf-message") == 1
    assert words(app).count("k = 5 exceeds the hits saved by 2 runs") == 1


@pytest.mark.parametrize(("order", "falls"), [("ranking:value", False), ("ranking:-value", True)])
def test_the_link_sorts_the_ranking(tmp_path, order, falls):
    small_project(tmp_path, "abcd")
    serve(tmp_path)
    values = list(tables(visit(order=order))[0]["macro Precision@5"])
    assert (len(set(values)), values) == (4, sorted(values, reverse=falls))
    assert "order = ranking:gone" in words(visit(order="ranking:gone"))


def test_pages_that_do_not_apply_leave_the_menu_and_say_why(tmp_path):
    write_table(tmp_path / "p.csv", [["id", "prob_a", "prob_b"], ["x", 0.2, 0.8], ["y", 0.7, 0.3]])
    serve(tmp_path)
    assert menu(visit()) == ["Runs", "Samples", "Thresholds", "Details", "Files", "Checks"]
    assert "no true labels" in words(visit("confusion"))


@pytest.mark.parametrize(("others", "claim"), [(1, "Too few pairs"), (4, "matters most")])
def test_a_setting_matters_most_only_with_enough_pairs(tmp_path, others, claim):
    small_project(tmp_path, "")
    own = {slide: [SLIDES[(at + 6) % 24]] * 1 for at, slide in enumerate(SLIDES)}
    for other in range(others):
        for features, hits in {"good": own, "poor": random_hits(SLIDES, str(other))}.items():
            settings = {"feature_extraction": features, "search_method": f"m{other}"}
            add_run(tmp_path, hits, f"{features}{other}", **settings)
    serve(tmp_path)
    assert claim in words(visit(k="1", view="effects"))


def test_a_label_of_three_patients_does_not_look_certain(tmp_path):
    labels = {slide: "rare" if at < 3 else "common" for at, slide in enumerate(SLIDES)}
    annotate(tmp_path, labels, patient={slide: slide for slide in SLIDES})
    alike = {s: [next(o for o in SLIDES if o != s and labels[o] == labels[s])] for s in SLIDES}
    add_run(tmp_path, alike)
    (scored,) = scored_runs_of(tmp_path)
    low = label_estimates(scored, scored.task.metrics["hit"].at(1)).set_index("label")["low"]
    assert low["rare"] < 0.6 < 0.8 < low["common"] < 1


def test_three_runs_are_set_in_order_by_name(tmp_path):
    for name, skill in {"strong": 4, "middling": 1.5, "weak": 0}.items():
        write_classifier(tmp_path / f"{name}.csv", 300, skill)
    ids = {run.identity.nickname: run.id for run in serve(tmp_path).catalog.runs}
    said = answer(visit("compare", run=list(ids.values()), baseline=ids["middling"]))
    assert said == (
        "In Macro F1, middling is significantly better than weak; "
        "it is significantly worse than strong."
    )


def test_a_vote_counts_the_hits_that_there_are(tmp_path):
    small_project(tmp_path, "")
    add_run(tmp_path, random_hits(SLIDES, "a") | {"s00": ["s06", "s12"]})
    serve(tmp_path)
    (card,) = (card for card in cards(visit("queries")) if card.sample.id == "s00")
    assert card.results[0].support == "2 of 2 hits"


def test_samples_of_no_known_class_can_be_listed(tmp_path):
    rows = [
        ["x", "a", 0.9, 0.1],
        ["y", "b", 0.2, 0.8],
        ["z", "b", 0.3, 0.7],
        ["odd", "c", 0.6, 0.4],
    ]
    write_table(tmp_path / "p.csv", [["id", "label", "prob_a", "prob_b"], *rows])
    serve(tmp_path)
    app = visit("queries", outcome="unknown")
    assert answer(app).startswith("1 sample of no class")
    assert kept_by(app, "outcome", "unknown") == ["odd"]
    assert sorted(kept_by(app, "outcome", "")) == ["x", "y", "z"]


def test_an_empty_representation_says_what_would_fill_it(tmp_path):
    small_project(tmp_path, "a")
    serve(tmp_path)
    assert "--artifacts-dir" in words(visit("details", view="representation"))


def test_a_log_axis_is_labelled_in_full():
    assert log_axis("T", [0.2, 8])["ticktext"][:6] == ["0.1", "0.2", "0.5", "1", "2", "5"]


def test_a_run_that_was_not_tested_is_not_drawn_as_significantly_different():
    columns = {"name": list("abc"), "value": 0.5, "low": 0.4, "high": 0.6}
    figure = ranking_plot(pd.DataFrame(columns | {"tied_with_best": [True, False, None]}))
    assert [(trace.name, list(trace.y)) for trace in figure.data] == [
        ("Not significantly different from the best", [0]),
        ("Significantly different from the best", [1]),
        ("Not tested", [2]),
    ]
