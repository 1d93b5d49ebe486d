"""What must not change a result: the order of rows or classes, their names, or a trivial map."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, f1_score, log_loss, roc_auc_score

from pathforge_core import open_project
from pathforge_core.tasks.classification.task import CLASSIFICATION
from tests.pages import rounded, serve, tables, visit
from tests.properties.studies import CLASSES, class_map, few_examples, study, top_class, written

#: Quadratic kappa takes the classes' order for their grades, and the others need two classes.
LEFT_OUT = ("kappa_quadratic", "sensitivity", "specificity", "ppv", "npv")
METRICS = [name for name in CLASSIFICATION.metrics if name not in LEFT_OUT]
FIGURES = ["row", "metric", "n", "samples", "mean", "sd", "best", "mean_rank"]
DRAWN = ["low", "high", "tied_with_best"]
seeds = st.integers(0, 2**16)
names = st.lists(st.text("xyzé7", min_size=1, max_size=5), min_size=4, max_size=4, unique=True).map(
    lambda texts: {old: f"k{new}" for old, new in zip(CLASSES, texts, strict=True)}
)


def results(root, columns=FIGURES, **options):
    project = open_project(root, **options)
    cutoffs = project["weak/fold_0.csv"].thresholds(rule="max-f1")["threshold"]
    return project.summary_table(METRICS)[columns], sorted(cutoffs)


def assert_same(found, expected):
    pd.testing.assert_frame_equal(found[0], expected[0], atol=1e-9)
    assert found[1] == expected[1]


def with_classes_shuffled(rng):
    """Give each file an order of its own."""

    def change(rows):
        scores = list(rows.filter(like="prob_"))
        return rows[[*rows.columns.drop(scores), *rng.permutation(scores)]]

    return change


@few_examples
@given(seeds)
@pytest.mark.slow
def test_the_order_of_rows_and_of_class_columns_changes_no_figure_or_interval(tmp_path, seed):
    rows, rng = study(seed), np.random.default_rng(seed)
    expected = results(written(rows, tmp_path), FIGURES + DRAWN)
    for change in (lambda own: own.sample(frac=1, random_state=rng), with_classes_shuffled(rng)):
        assert_same(results(written(rows, tmp_path, change), FIGURES + DRAWN), expected)


@few_examples
@given(seeds, names)
@pytest.mark.slow
def test_renaming_classes_in_the_files_or_by_a_class_map_changes_no_figure(tmp_path, seed, new):
    rows = study(seed)
    expected = results(root := written(rows, tmp_path))
    columns = {f"prob_{old}": f"prob_{name}" for old, name in new.items()}
    renamed = rows.assign(label=rows["label"].map(new)).rename(columns=columns)
    assert_same(results(written(renamed, tmp_path)), expected)
    assert_same(results(root, class_map=class_map(root, new)), expected)


@few_examples
@given(seeds, st.permutations(["x", "x", "y", "z"]) | st.permutations(["w", "x", "y", "z"]))
def test_a_class_map_applies_to_predicted_labels_as_to_true_ones(tmp_path, seed, groups):
    rows, groups = study(seed), dict(zip(CLASSES, groups, strict=True))
    rows = rows.assign(pred_label=top_class(rows)).drop(columns=rows.filter(like="prob_").columns)
    root, own = written(rows, tmp_path), rows.query("method == 'fair' and fold == 1")
    run = open_project(root, class_map=class_map(root, groups))["fair/fold_1.csv"]
    expected = f1_score(own["label"].map(groups), own["pred_label"].map(groups), average="macro")
    assert run.value("macro_f1") == pytest.approx(expected)
    assert len(run.queries()) == len(own)


@few_examples
@given(seeds)
def test_pooled_folds_are_scored_as_one_file_whatever_their_class_order(tmp_path, seed):
    rows = study(seed)
    serve(written(rows, tmp_path, with_classes_shuffled(np.random.default_rng(seed))))
    shown = tables(visit(pool="folds", metric="auroc", show=["nll", "accuracy"]))[0]
    for method, own in rows.groupby("method"):
        truth, chances = own["label"], own.filter(like="prob_")
        expected = [
            roc_auc_score(truth, chances, multi_class="ovr"),
            log_loss(truth, chances),
            accuracy_score(truth, top_class(own)),
        ]
        found = shown.set_index("Run").loc[method, ["AUROC", "NLL", "Accuracy"]]
        assert list(found) == rounded(expected)
