"""Cut-offs on scores, and ties, against sums worked out here and the samples' reference values."""

import json
from itertools import permutations, product

import numpy as np
import pytest

from pathforge_core import InputError, open_project
from pathforge_core.confidence.score_cutoffs import FirstHits, first_hits
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from tests.builders import add_run, annotate, scored_runs_of
from tests.conftest import cli
from tests.pages import answer, serve, tables, visit, words

LABELS = {"a1": "A", "a2": "A", "a3": "A", "b1": "B", "b2": "B", "b3": "B"}
#: Each query's hits with their distances. One finds itself first, and one finds nothing.
DISTANCES = {
    "a1": {"a1": 0, "a2": 1, "b1": 1, "b2": 3},
    "a2": {"b1": 2, "a1": 2, "a3": 2},
    "a3": {"b2": 4, "a1": 5},
    "b1": {"b2": 1, "a1": 6, "b3": 6},
    "b2": {"b1": 2, "a3": 3},
    "b3": {},
}


@pytest.fixture(scope="module")
def expected(samples):
    return json.loads((samples / "slides" / "retrieval_expected.json").read_text())


def project_with(folder, score=lambda distance: distance):
    annotate(folder, LABELS)
    add_run(folder, {q: {h: score(d) for h, d in hits.items()} for q, hits in DISTANCES.items()})
    return folder


@pytest.mark.parametrize(("sign", "name"), [(1, "distance"), (-1, "similarity")])
def test_cutoffs_follow_the_direction_of_the_ranks(tmp_path, sign, name):
    (run,) = open_project(project_with(tmp_path, lambda distance: sign * distance))
    rows = [[sign * 1, 2 / 6, 1], [sign * 2, 4 / 6, 3 / 4], [sign * 4, 5 / 6, 3 / 5]]
    np.testing.assert_allclose(run.score_cutoffs(), rows)
    serve(tmp_path)
    app = visit("thresholds", score=str(sign * 1))
    assert f"a {name} of {sign}" in words(app)
    assert list(tables(app)[0]["Accuracy"][:2]) == [0.6, 1]
    assert list(tables(visit("thresholds"))[0]["Coverage"][:2]) == [0.833, 0.667]


def test_scores_that_follow_no_order_give_no_cutoff(tmp_path):
    (run,) = open_project(project_with(tmp_path, lambda distance: distance % 2))
    with pytest.raises(InputError) as raised:
        run.score_cutoffs()
    assert raised.value.problem.code == "unordered-scores"
    serve(tmp_path)
    app = visit("thresholds")
    assert (answer(app), len(app.text_input)) == (raised.value.problem.finding, 0)


def test_hits_without_scores_open_on_their_votes(tmp_path):
    serve(project_with(tmp_path, lambda distance: ""))
    assert "thresholds accept" in answer(visit("thresholds"))


def test_a_cutoff_is_never_fitted_on_the_patients_that_it_is_tested_on():
    """Only one patient has good scores, so a cut-off that is as strict answers nobody else."""
    units = np.repeat(np.arange(10), [30, *[2] * 9])
    hits = FirstHits(np.where(units, 2.0, 1.0), units == 0, units, 0 * units, -1, "distance")
    assert hits.outcome(hits.reach(hits.fit()))[:2] == (30 / 48, 1)
    assert hits.cross_validated()[:2] == (32 / 48, 30 / 32)


def test_scores_that_say_nothing_are_seldom_said_to_help():
    rng, units = np.random.default_rng(0), np.arange(150) // 3

    def helps():
        # A patient's slides have like scores and like outcomes.
        scores, skill = rng.normal(size=50)[units] + rng.normal(0, 0.3, 150), rng.random(50)[units]
        hits = FirstHits(scores, rng.random(150) < skill, units, units % 3, 1, "similarity")
        return hits.cross_validated().low > 0

    assert sum(helps() for _ in range(200)) <= 10


@pytest.mark.parametrize("key", ["hit_at_1", "precision_at_2", "mrr_at_3", "mmv_at_1", "ndcg_at_3"])
def test_the_range_over_ties_is_that_of_every_possible_order(tmp_path, key):
    (scored,) = scored_runs_of(project_with(tmp_path / "saved"))
    orders = [
        [x for x in permutations(hits) if sorted(map(hits.get, x)) == list(map(hits.get, x))]
        for hits in DISTANCES.values()
    ]
    annotate(tmp_path / "all", LABELS)
    for number, lists in enumerate(product(*orders)):
        add_run(
            tmp_path / "all", dict(zip(DISTANCES, lists, strict=True)), str(number), suffix="csv"
        )
    values = [run.value(key) for run in open_project(tmp_path / "all")]
    assert min(values) < max(values)
    ends = scored.hit_scores().range_over_ties(RETRIEVAL.parse(key))
    assert ends == pytest.approx((min(values), max(values)))


@pytest.mark.parametrize("name", ["run_44904dcd", "run_33f74d1f"])
def test_pathforges_runs_give_the_reference_values(tissue, expected, name):
    (scored,) = (each for each in scored_runs_of(tissue / "config.yaml") if name in each.run.path)
    hits, ties = first_hits(scored), expected[name]["hit_at_1_under_ties"]
    assert hits.sign == {"lower": -1, "higher": 1}[expected[name]["direction"]["better"]]
    for row in expected[name]["cutoffs"]:
        answered = hits.outcome(hits.reach(row["cutoff"]))
        assert answered[:2] == pytest.approx((row["coverage"], row["accuracy"]))
    ends = scored.hit_scores().range_over_ties(RETRIEVAL.parse("hit_at_1", "micro"))
    assert ends == pytest.approx((ties["worst"], ties["best"]))
    serve(tissue / "config.yaml")
    assert ("does not help" in answer(visit("thresholds", run=scored.id))) == (
        "retccl" in scored.name
    )


def test_the_ranking_and_the_command_give_the_leaders_range(tmp_path):
    serve(project_with(tmp_path))
    app = visit(metric="hit", k="1", average="micro", view="ties")
    assert tables(app)[0].iloc[0, 1:].tolist() == [0.5, 0.333, 0.667]
    printed = cli("compare", tmp_path, "-m", "hit_at_1", "--average", "micro").stderr
    assert all("from 0.333 to 0.667" in " ".join(text.split()) for text in (words(app), printed))
