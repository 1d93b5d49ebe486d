"""Retrieval metrics against hand calculations, pytrec_eval and scikit-learn."""

from collections import Counter

import numpy as np
import pytest
import pytrec_eval
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import f1_score

from pathforge_core.model.decisions import ABSTAIN
from pathforge_core.model.ranking import NO_HIT, Ranking, without
from pathforge_core.tasks.retrieval import votes
from pathforge_core.tasks.retrieval.metrics import pathforge, variants
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from tests.builders import add_run, annotate, write_table
from tests.conftest import cli, cli_json

queries = st.lists(
    st.tuples(st.integers(0, 3), st.lists(st.integers(0, 3), max_size=7), st.integers(0, 5)),
    min_size=1,
    max_size=12,
)


def ranking_of(drawn):
    """Each query is its label, its hits' labels, and how many relevant references it missed."""
    hits = np.array([found + [NO_HIT] * (7 - len(found)) for _, found, _ in drawn])
    findable = np.array([found.count(label) + missed for label, found, missed in drawn])
    return Ranking(tuple("ABCD"), np.array([label for label, _, _ in drawn]), hits, findable)


@given(queries, st.integers(1, 9))
def test_trec_metrics_agree_with_pytrec_eval(drawn, k):
    ranking = ranking_of(drawn)
    pairs = {
        f"success.{k}": pathforge.hit_at,
        f"P.{k}": pathforge.precision_at,
        f"ndcg_cut.{k}": pathforge.ndcg_at,
        f"map_cut.{k}": variants.map_trec_at,
        "recip_rank": variants.mrr_at,
    }
    for row, (label, found, missed) in enumerate(drawn):
        judged = {f"h{rank}": int(hit == label) for rank, hit in enumerate(found)}
        judged |= {f"missed{number}": 1 for number in range(missed)} | {"other": 0}
        retrieved = {f"h{rank}": -float(rank) for rank in range(len(found[:k]))} or {"other": 0.0}
        evaluator = pytrec_eval.RelevanceEvaluator({"q": judged}, set(pairs))
        theirs = evaluator.evaluate({"q": retrieved})["q"]
        for name, ours in pairs.items():
            assert ours(ranking, k)[row] == pytest.approx(theirs[name.replace(".", "_")]), name


@given(queries, st.integers(1, 9))
def test_votes_agree_with_counting(drawn, k):
    ranking = ranking_of(drawn)
    majority, plurality = [], []
    for _, found, _ in drawn:
        # Counter keeps the order of first appearance among equal counts.
        label, times = (Counter(found[:k]).most_common(1) or [(ABSTAIN, 0)])[0]
        plurality.append(label)
        majority.append(label if 2 * times > len(found[:k]) else ABSTAIN)
    assert votes.plurality_vote(ranking, k).predicted.tolist() == plurality
    assert votes.majority_vote(ranking, k).predicted.tolist() == majority
    assert pathforge.mmv_at(ranking, k).tolist() == (ranking.truth == majority).tolist()
    theirs = f1_score(ranking.truth, majority, labels=np.unique(ranking.truth), average="macro")
    assert RETRIEVAL.metrics["macro_f1"].measure(ranking, k).value("macro") == pytest.approx(theirs)


def test_average_precision_divides_by_hits_retrieved_and_trec_by_all_findable():
    ranking = ranking_of([(0, [0, 1, 0, 1, 1], 18)])
    assert pathforge.map_at(ranking, 5) == pytest.approx([0.8333], abs=1e-4)
    assert variants.map_trec_at(ranking, 5) == pytest.approx([0.0833], abs=1e-4)


def test_a_short_list_zeroes_only_pathforges_map():
    ranking = ranking_of([(0, [1, 0], 0)])
    assert pathforge.map_at(ranking, 3) == [0]
    assert pathforge.average_precision_at(ranking, 3) == [0.5]


def test_a_query_without_a_relevant_hit_stays_in_the_mean():
    ranking = ranking_of([(0, [0], 0), (0, [1], 0)])
    assert RETRIEVAL.metrics["map"].measure(ranking, 1).value("micro") == 0.5


def test_macro_f1_averages_the_query_labels_only():
    ranking = ranking_of([(0, [0], 0), (0, [0], 0), (1, [1], 0), (1, [2], 0)])
    f1 = RETRIEVAL.metrics["macro_f1"].measure(ranking, 1).value("macro")
    assert f1 == pytest.approx(0.8333, abs=1e-4)


def test_the_majority_of_a_short_list_is_as_its_sentence_says():
    ranking = ranking_of([(0, [0, 0, 1], 0), (0, [0, 1], 0), (0, [0, 0, 1, 2, 3], 0), (0, [], 0)])
    assert pathforge.mmv_at(ranking, 5).tolist() == [1, 0, 0, 0]
    assert votes.majority_vote(ranking, 5).correct.tolist() == [True, False, False, False]
    for metric in (pathforge.MMV, pathforge.MACRO_F1):
        assert "top 5 hits, or of all the hits in a shorter list" in metric.at(5).explanation


def test_trec_map_has_no_value_if_a_reference_is_listed_twice(tmp_path):
    annotate(tmp_path, {"q": "A", "a": "A", "b": "B"})
    add_run(tmp_path, {"q": ["a", "a"]})
    (run,) = cli_json("metrics", tmp_path, "-m", "map_trec_at_2", "-m", "precision_at_2")
    assert (run["metrics"]["map_trec_at_2"], run["metrics"]["precision_at_2"]["micro"]) == (None, 1)


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_a_file_that_lost_its_queries_without_hits_is_not_scored(tmp_path, suffix):
    annotate(tmp_path, {"q": "A", "a": "A", "b": "B"})
    add_run(tmp_path, {"q": ["a"]}, suffix=suffix, num_queries=2)
    assert "has 1 of the 2 queries" in cli("metrics", tmp_path, exit_code=1).stderr


def test_removing_hits_closes_the_gaps():
    hits = np.array([[5, NO_HIT, 6, 7]])
    assert without(hits, hits == 6).tolist() == [[5, 7, NO_HIT, NO_HIT]]


def measured(project, metric):
    (run,) = cli_json("metrics", project, "-m", metric)
    return run["metrics"][metric]


@pytest.mark.parametrize("scores", [("1", "1"), ("1", "9"), ("9", "1")])
def test_rank_is_the_column_whatever_the_scores(tmp_path, scores):
    annotate(tmp_path, {"q": "A", "z": "A", "b": "B"})
    run = add_run(tmp_path, {"q": ["z", "b"]})
    header = [
        "query_sample_id",
        "rank_1_sample_id",
        "rank_1_score",
        "rank_2_sample_id",
        "rank_2_score",
    ]
    write_table(run / "query_results.xlsx", [header, ["q", "z", scores[0], "b", scores[1]]])
    assert measured(tmp_path, "precision_at_1")["micro"] == 1


@pytest.mark.parametrize("suffix", ["xlsx", "csv"])
def test_ids_and_labels_stay_text(tmp_path, suffix):
    annotate(tmp_path, {"007": "None", "7": "NA", "1.10": "None", "1.1": "001", "101": "001"})
    add_run(tmp_path, {"007": ["1.10"], "1.1": ["101"], "7": []}, suffix=suffix)
    assert measured(tmp_path, "hit_at_1")["per_label"] == {"None": 1, "001": 1, "NA": 0}


def test_a_number_cell_above_a_blank_finds_its_id(tmp_path):
    annotate(tmp_path, {"q1": "A", "q2": "A", "101": "A"})
    run = add_run(tmp_path, {"q1": ["101"], "q2": []})
    write_table(
        run / "query_results.xlsx", [["query_sample_id", "rank_1_sample_id"], ["q1", 101], ["q2"]]
    )
    assert measured(tmp_path, "hit_at_1")["micro"] == 0.5


def test_an_ambiguous_number_is_not_guessed(tmp_path):
    annotate(tmp_path, {"q": "A", "01": "A", "001": "B"})
    add_run(tmp_path, {"q": ["1"]})
    (run,) = cli_json("metrics", tmp_path, "-m", "hit_at_1", exit_code=1)
    assert (run["status"], run["metrics"]) == ("saved", {"hit_at_1": None})
