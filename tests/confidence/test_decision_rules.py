"""Verdicts, sweeps and fits under each decision rule, against the labs' rules as plain loops."""

import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import loadmat
from scipy.special import softmax

import pathforge_core as pf
from pathforge_core.confidence import fitting
from pathforge_core.confidence.decision_rules import Decider
from pathforge_core.confidence.fitting import fitter
from pathforge_core.confidence.out_of_distribution import out_of_distribution_of
from pathforge_core.confidence.predicted_labels import DecisionConfig
from pathforge_core.confidence.sweeps import GRID, Sweep
from pathforge_core.confidence.threshold_config import ThresholdConfig
from pathforge_core.confidence.thresholds import coverage, thresholds_of
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.problem import InputError
from pathforge_core.model.ranking import Ranking
from pathforge_core.model.scores import ClassPredictions, Scores
from pathforge_core.stats.calibration import tempered, top_class, top_probability
from pathforge_core.tasks.retrieval.votes import majority_vote, plurality_vote
from tests.builders import add_run, annotate, scored_runs_of, small_project, write_table
from tests.conftest import cli, cli_json
from tests.labs import RULES, predicted_labels, synthetic, write_scores

CLASSES = ["eel", "cod", "ray", "bib", "dab"]
LABS = RULES[1:]
seeds = st.integers(0, 10_000)


def forecast_of(values, truth, kind="probabilities"):
    scores = Scores(np.asarray(values), kind, np.arange(len(values)))
    labels = tuple(map(str, range(scores.class_count)))
    top = top_class(scores), top_probability(scores)
    return ClassPredictions(Decisions(labels, np.asarray(truth), *top), scores)


def entry_of(path, **options):
    (scored,) = scored_runs_of(path, **options)
    return scored


def fitted(scores, truth, decision, rule, target=0.9, fixed=None):
    fit = fitter(forecast_of(scores, truth), Decider(decision), rule, target, fixed or {})
    return fit(np.ones(len(truth), bool))


def with_one(thresholds, code, value):
    return [value if at == code else each for at, each in enumerate(thresholds)]


@pytest.mark.parametrize("rule", RULES)
@given(seed=seeds)
def test_verdicts_equal_the_labs_loop(rule, seed):
    scores, truth = synthetic(seed, rows=80)
    thresholds = np.random.default_rng(seed).integers(0, 70, 5) / 100
    ours = Decider(rule).after(forecast_of(scores, truth), thresholds)
    assert ours.predicted.tolist() == predicted_labels(rule, scores, thresholds).tolist()


@pytest.mark.parametrize(
    ("rule", "expected"),
    [
        ("top", [-1, -1, -1]),
        ("sykepic", [1, 1, 1]),
        ("cencoos", [1, 1, -1]),
        ("whoi", [0, 1, -1]),
    ],
)
def test_two_pass_one_passes_and_one_is_equal(rule, expected):
    scores = [[0.4, 0.35, 0.25], [0.6, 0.35, 0.05], [0.6, 0.3, 0.1]]
    after = Decider(rule).after(forecast_of(scores, [0] * 3), np.array([0.9, 0.3, 0.2]))
    assert after.predicted.tolist() == expected


@pytest.mark.parametrize(
    ("rule", "lab"),
    [("top", "smhi"), ("sykepic", "sykepic"), ("cencoos", "cencoos"), ("whoi", "whoi_matlab")],
)
def test_a_real_bin_gets_each_labs_counts(samples, tmp_path, rule, lab):
    folder, name = samples / "ifcb" / "v1_mat", "D20230810T113059_IFCB134"
    answers = json.loads((folder / "expected.json").read_text())["bins"][name]
    answers = answers["inferred_thresholds"]
    saved = loadmat(folder / f"{name}_class_v1.mat", simplify_cells=True)
    file = write_scores(tmp_path / "p.csv", saved["class2useTB"][:-1], saved["TBscores"])
    write_table(tmp_path / "thresholds.csv", [["Class", "Threshold"], *answers["values"].items()])
    (record,) = cli_json("classify", file, "--decision", rule)
    counts = {label: times for label, times in record["accepted"].items() if times}
    assert counts | {"unclassified": record["n"] - sum(counts.values())} == answers["counts"][lab]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
def test_scores_are_compared_as_stored_in_float64(rule, dtype):
    scores = np.array([[0.7, 0.31], [0.69, 0.29], [0.7, 0.3], [0.71, 0.32]], dtype)
    after = Decider(rule).after(forecast_of(scores, [0] * 4), np.array([0.7, 0.7]))
    assert after.predicted.tolist() == predicted_labels(rule, scores, [0.7, 0.7]).tolist()
    assert after.predicted[[1, 3]].tolist() == [ABSTAIN, 0]


@pytest.mark.parametrize(
    ("row", "kind", "compared"),
    [
        ([57.0, 43.2], "probabilities", 0.57),
        ([7, 3], "probabilities", 0.7),
        ([0.9, 0.8], "probabilities", 0.9),
        ([np.log(3), 0], "logits", pytest.approx(0.75)),
    ],
)
def test_what_a_threshold_is_compared_with(row, kind, compared):
    assert Decider().before(forecast_of([row], [0], kind)).confidence[0] == compared


def test_the_runs_own_prediction_and_abstention_hold():
    predictions = forecast_of([[0.8, 0.2], [0.8, 0.2]], [0, 0])
    own = replace(
        predictions.decisions, predicted=np.array([1, ABSTAIN]), confidence=np.array([0.2, 0])
    )
    predictions = replace(predictions, decisions=own)
    assert tempered(predictions, 2).confidence == pytest.approx([1 / 3, 0])
    assert Decider().after(predictions, np.array([0, 0.2])).predicted.tolist() == [1, ABSTAIN]
    assert Decider().after(predictions, np.array([0, 0.3])).predicted.tolist() == [ABSTAIN] * 2
    for rule in LABS:
        assert Decider(rule).after(predictions, np.zeros(2)).predicted.tolist() == [0, ABSTAIN]


@pytest.mark.parametrize("rule", RULES)
@pytest.mark.parametrize("seed", range(3))
def test_a_class_sweep_equals_trying_each_threshold(rule, seed):
    scores, truth = synthetic(seed, rows=60)
    thresholds = np.random.default_rng(seed).integers(5, 60, 5) / 100
    sweep = Decider(rule).class_sweep(forecast_of(scores, truth), thresholds, seed)
    got = [predicted_labels(rule, scores, with_one(thresholds, seed, t)) == seed for t in GRID]
    assert sweep.accepted[0].tolist() == [rows.sum() for rows in got]
    assert sweep.right[0].tolist() == [(truth[rows] == seed).sum() for rows in got]


@pytest.mark.parametrize("rule", LABS)
@pytest.mark.parametrize("free_rounds", [0, 20])
@given(seed=seeds, target=st.sampled_from([0.7, 0.9, 1.0]), by_hand=st.booleans())
def test_each_class_reaches_the_target_or_is_flagged(rule, free_rounds, seed, target, by_hand):
    scores, truth = synthetic(seed, rows=150, classes=7)
    fixed = {3: 0.0} if by_hand else {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(fitting, "_UNCONSTRAINED_ROUNDS", free_rounds)
        thresholds, remarks = fitted(scores, truth, rule, "precision", target, fixed)
    predicted = predicted_labels(rule, scores, thresholds)
    for code in set(range(7)) - fixed.keys():
        right = truth[predicted == code] == code
        reached = len(right) and right.mean() >= target - 1e-12
        assert remarks[code] == ("" if reached else "short of the target")
        assert reached or thresholds[code] == 0.99


@pytest.mark.parametrize("rule", LABS)
@pytest.mark.parametrize("fit", ["max-f1", "knee", "first-drop", "precision"])
def test_each_threshold_is_its_rules_choice_given_the_others(rule, fit):
    scores, truth = synthetic(1, rows=150, classes=3, skill=1.2)
    thresholds, remarks = fitted(scores, truth, rule, fit, 0.85)
    assert remarks == [""] * 3
    for code in range(3):
        got = [
            predicted_labels(rule, scores, with_one(thresholds, code, t)) == code for t in GRID[1:]
        ]
        right, accepted = np.array([(sum(truth[rows] == code), sum(rows)) for rows in got]).T
        f1 = 2 * right / (accepted + sum(truth == code))
        wanted = {
            "max-f1": [f1.argmax()],
            "knee": np.flatnonzero(f1 >= f1.max() - 0.005)[::-1],
            "first-drop": np.flatnonzero(-np.diff(f1) > 0.005),
            "precision": np.flatnonzero(right >= 0.85 * accepted),
        }
        assert thresholds[code] == GRID[1:][wanted[fit][0]]


def test_a_class_that_is_never_right_takes_in_no_rejected_row():
    scores, truth = synthetic()
    thresholds, remarks = fitted(scores, truth.clip(max=3), "cencoos", "max-f1")
    assert (thresholds[4], remarks[4]) == (0.99, "without a true positive")


def test_thresholds_still_moving_at_the_end_are_flagged(monkeypatch):
    scores, truth = synthetic()
    monkeypatch.setattr(fitting, "_UNCONSTRAINED_ROUNDS", 0)
    assert fitting.UNSETTLED in fitted(scores, truth, "sykepic", "max-f1").remarks


def test_a_fitting_past_its_limit_is_refused(monkeypatch):
    monkeypatch.setattr(fitting, "MAX_WORK", 100)
    with pytest.raises(InputError, match="Too many scores"):
        fitted(*synthetic(), "whoi", "knee")


@pytest.mark.parametrize("rule", RULES)
def test_every_view_counts_under_the_chosen_rule(tmp_path, rule):
    scores, truth = synthetic()
    strangers, _ = synthetic(1, rows=50, skill=0)
    write_scores(tmp_path / "p.csv", CLASSES, [*scores, *strangers], [*truth, *[5] * 50])
    scored, threshold_config = entry_of(tmp_path, decision=rule), ThresholdConfig("precision")
    chosen = thresholds_of(scored, 0, threshold_config)
    predicted = predicted_labels(rule, scores, chosen.values)
    totals = chosen.totals().set_index("stage")
    assert totals["kept"]["after"] == np.mean(predicted >= 0)
    assert totals["accuracy"]["after"] == np.mean(predicted == truth)
    cells = (
        DecisionConfig(0, threshold_config)
        .confusion(scored)
        .cells("count", CLASSES)["count"]
        .tolist()
    )
    assert cells == [
        sum((truth == t) & (predicted == p)) for t in range(5) for p in [*range(5), -1]
    ]
    rejected = out_of_distribution_of(scored, threshold_config).summary()["rejected_unknown"]
    assert rejected == np.mean(predicted_labels(rule, strangers, chosen.values) < 0)
    at_half = coverage({scored: chosen}).set_index("threshold")["kept"][0.5]
    assert at_half == np.mean(predicted_labels(rule, scores, [0.5] * 5) >= 0)
    curve = chosen.curves("cod").set_index("threshold")
    assert curve["precision"][chosen.values[1]] == np.mean(truth[predicted == 1] == 1)
    kept = np.mean(predicted[scores.argmax(axis=1) == 1] == 1)
    assert curve["kept"][chosen.values[1]] == chosen.per_class()["kept"][1] == kept
    for fold in range(5):
        held = chosen.split.folds == fold
        others = fitted(scores[~held], truth[~held], rule, "precision").thresholds
        theirs = predicted_labels(rule, scores[held], others)
        assert chosen.cross_validated.predicted[held].tolist() == theirs.tolist()


def test_python_takes_the_projects_rule_or_its_own(tmp_path):
    scores, truth = synthetic()
    write_scores(tmp_path / "p.csv", CLASSES, scores, truth)
    (run,) = pf.open_project(tmp_path, decision="whoi")
    for rule, table in (("whoi", run.thresholds()), ("top", run.thresholds(decision="top"))):
        predicted = predicted_labels(rule, scores, table["threshold"])
        assert list(table["recall"]) == [np.mean(predicted[truth == c] == c) for c in range(5)]
    with pytest.raises(ValueError, match="decision must be"):
        run.thresholds(decision="smhi")


def test_a_temperature_applies_before_a_labs_rule():
    logits = np.random.default_rng(0).normal(size=(100, 4)) * 3
    thresholds = [0.6, 0.2, 0.4, 0.3]
    after = Decider("cencoos", 2.5).after(forecast_of(logits, [0] * 100, "logits"), thresholds)
    assert list(after.predicted) == list(
        predicted_labels("cencoos", softmax(logits / 2.5, 1), thresholds)
    )


@pytest.mark.parametrize("rule", LABS)
def test_a_top_score_alone_cannot_follow_a_labs_rule(tmp_path, rule):
    rows = [["true_label", "pred_label", "confidence"], ["a", "a", 0.9], ["b", "c", 0.6]]
    file = write_table(tmp_path / "p.csv", rows)
    said = cli("thresholds", file, "--decision", rule, exit_code=1).stderr
    assert f"{rule} needs a score for every class" in said


def test_a_retrieval_run_follows_the_option(tmp_path):
    small_project(tmp_path, "a")
    scored = entry_of(tmp_path, decision="sykepic")
    chosen = thresholds_of(scored, 5, ThresholdConfig("flat", flat=0.9, overrides=(("B", 0.2),)))
    has_b = (scored.evaluate().ranking.hits == 1).any(axis=1)  # One vote scores (1 + 1/3) / 6.
    assert (chosen.after.predicted == 1).tolist() == has_b.tolist()


@pytest.mark.parametrize("vote", [majority_vote, plurality_vote])
def test_votes_for_25000_labels_are_swept(vote):
    truth = np.array([0, 328, 24_999])
    ranking = Ranking(
        tuple(map(str, range(25_000))), truth, truth[:, None].astype(np.int16), np.ones(3)
    )
    assert np.flatnonzero(Sweep.of(vote(ranking, 1)).right[:, -1]).tolist() == truth.tolist()


@pytest.mark.parametrize("rule", ["top", "cencoos"])
def test_a_run_with_1000_labels_gets_thresholds(tmp_path, rule):
    annotate(tmp_path, {f"{side}{n}": f"L{n}" for side in "qr" for n in range(1000)})
    add_run(tmp_path, {f"q{n}": [f"r{n}"] for n in range(1000)}, suffix="csv")
    (record,) = cli_json("thresholds", tmp_path, "-k", 1, "--decision", rule)
    assert list(record["thresholds"].values()) == [0.5] * 1000  # A lone vote scores 1.001 / 2.
