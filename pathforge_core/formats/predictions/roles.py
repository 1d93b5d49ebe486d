"""The roles that column names suggest. Only a column's values can confirm its role."""

import re
from enum import IntEnum
from functools import lru_cache

from pathforge_core.model.column_mapping import Role
from pathforge_core.model.scores import ScoreKind
from pathforge_core.model.text import folded

#: Complete names, normalised by ``folded``, that always mean the true label.
CLEARLY_TRUTH = (
    *("true_label", "y_true", "truth", "ground_truth", "true", "true_class", "label_true"),
    *("gt", "gt_label", "obs", "observed", "actual", "true_labels"),
    *("actual_label", "actual_class", "gold", "gold_label", "true_classes", "label_ids"),
)
TARGET = ("target", "targets", "y")
#: Usually the truth, but some tools give these names to the prediction.
LABEL = ("label", "labels", "class", "category")
PREDICTED = (
    *("pred_label", "predicted_label", "pred", "predicted", "prediction", "y_pred", "y_hat"),
    *("pred_class", "predicted_class", ".pred_class", "preds", "predictions", "estimate"),
    *("yhat", "ypred", "prediction_label"),
)

IMAGE = ("image_path", "img_path", "path", "filepath", "file_path", "filename", "file", "image")
ID = (
    *("id", "sample_id", "image_id", "slide_id", "sample", "slide", "roi"),
    *("rowindex", "row_index", "row_id", ".row", "rownames", "name"),
)
BY_ROLE: dict[Role, tuple[str, ...]] = {
    "patient": ("patient", "patient_id", "subject", "subject_id"),
    "case": ("case", "case_id"),
    "split": ("split", "subset", "partition", "set", "phase"),
    "image": IMAGE,
}
#: Bookkeeping columns, which are never a label or a score.
COUNTERS = ("", "index", "unnamed:_0", "fold", "epoch", "step", "seed")
DESCRIPTIVE = frozenset((*ID, *COUNTERS)).union(*BY_ROLE.values())

#: Words within a name.
TRUTH_WORDS = frozenset(("true", "truth", "gt", "actual", "gold", "groundtruth", "ytrue"))
LABEL_WORDS = frozenset((*TARGET, *LABEL, "diagnosis", "outcome", "reference", "annotation"))
PREDICTION_WORDS = frozenset(
    ("pred", "preds", "predict", "predicted", "prediction", "predictions", "hat", "yhat", "ypred")
) | {"guess", "estimate", "top", "argmax"}
CONFIDENCE_WORDS = frozenset(("confidence", "conf", "certainty", "max", "top", "winscore"))
PROBABILITY_WORDS = frozenset(
    ("p", "pr", "prob", "probs", "proba", "probas", "probability", "probabilities", "softmax")
) | {"posterior", "sigmoid"}
SCORE_WORDS = PROBABILITY_WORDS | {
    *("score", "scores", "logit", "logits", "logprob", "logprobs", "output", "outputs"),
    *("confidence", "conf", "certainty", "winscore", "decision"),
}
METRIC_WORDS = frozenset(
    ("loss", "acc", "accuracy", "auc", "auroc", "auprc", "f1", "precision", "recall", "kappa")
) | {"mcc", "mae", "mse", "rmse", "error", "sensitivity", "specificity", "bacc", "lr"}
#: Words for quantities that are derived from a row's scores but are not scores themselves.
DERIVED_WORDS = frozenset(
    ("loss", "entropy", "margin", "uncertainty", "weight", "correct", "threshold", "value")
) | {"max", "min", "mean", "sum", "std", "var", "norm", "diff", "top", "true", "idx"}

SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "calibration", "cal"), "validation"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}
#: Words for columns whose values are competing methods.
RUN_WORDS = frozenset(
    ("model", "method", "algorithm", "classifier", "learner", "config", "tuning", "run", "trial")
) | {
    *("seed", "epoch", "experiment", "encoder", "backbone", "checkpoint", "arch", "architecture"),
    "network",
}
#: Words for columns whose values are different questions, or different sets of samples.
TASK_WORDS = frozenset(("task", "biomarker", "endpoint", "cohort", "dataset", "benchmark"))
#: Words for columns that distinguish several rows of one sample within a single run.
SUBSAMPLE_WORDS = frozenset(("tile", "patch", "frame", "slice", "crop", "view", "rank", "x", "y"))
#: Further such words, which count unless a column repeats every sample under each of its values.
PART_WORDS = frozenset(
    ("slide", "stain", "section", "block", "region", "core", "specimen", "lesion", "side", "eye")
) | {"visit", "scan", "image", "tissue", "row", "col", "loc", "coord", "aug", "tta"}
#: The titles of rows that sum others up.
MEAN_WORDS = frozenset(("mean", "avg", "average", "overall", "total", "sum"))
SPREAD_WORDS = frozenset(("std", "sd", "stdev", "se", "sem", "lower", "upper", "median"))
#: Some tools save these under the name ``slide_id``.
TCGA_PATIENT = re.compile(r"TCGA-\w{2}-\w{4}")

_WORD = re.compile(r"[fF]1(?![0-9])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_RUN_TOGETHER = re.compile(r"(true|actual|pred|predicted)(label|class)", re.IGNORECASE)
_FILLERS = frozenset(("y", "class", "label", "positive", "pos", "log", "of", "model", "function"))


class TruthName(IntEnum):
    """How strongly a name suggests the true label, strongest first."""

    CLEAR = 0
    STRONG = 1
    TARGET = 2
    LABEL = 3
    HINT = 4
    NONE = 5


@lru_cache(4096)
def words(name: str) -> frozenset[str]:
    """Split ``valAUC_f1`` into val, auc and f1."""
    return frozenset(map(str.lower, _WORD.findall(_RUN_TOGETHER.sub(r"\1_\2", name))))


@lru_cache(4096)
def truth_name(name: str) -> TruthName:
    key, tokens = folded(name), words(name)
    if key in CLEARLY_TRUTH or key.endswith("_y_true"):
        return TruthName.CLEAR
    if tokens & (PREDICTION_WORDS | SCORE_WORDS | {"positive", "negative", "correct"}):
        return TruthName.NONE
    if tokens & TRUTH_WORDS:
        return TruthName.STRONG
    if key in TARGET:
        return TruthName.TARGET
    if key in LABEL:
        return TruthName.LABEL
    return TruthName.HINT if tokens & LABEL_WORDS else TruthName.NONE


def names_prediction(name: str) -> bool:
    tokens = words(name)
    return bool(tokens & PREDICTION_WORDS) and not tokens & (SCORE_WORDS | {"correct", "time"})


def names_score(name: str) -> bool:
    """Return whether a name could be that of a model's score, as ``quality_score`` could."""
    tokens = words(name)
    derived = (METRIC_WORDS | DERIVED_WORDS | TRUTH_WORDS) - CONFIDENCE_WORDS
    return bool(tokens & (SCORE_WORDS | PREDICTION_WORDS)) and not tokens & derived


def names_only_score(name: str, classes: frozenset[str] = frozenset()) -> bool:
    """Return whether a name consists only of words for a score and, optionally, of ``classes``."""
    usual = SCORE_WORDS | PREDICTION_WORDS | CONFIDENCE_WORDS | _FILLERS | classes
    return names_score(name) and all(word in usual or word.isdecimal() for word in words(name))


def names_model_output(name: str) -> bool:
    """Return whether a name implies model output, like ``pred`` or ``prob_a`` but not
    ``risk_score``.
    """
    if names_prediction(name):
        return bool(words(name) & PREDICTION_WORDS - {"top", "estimate"})
    return names_only_score(name) or (names_score(name) and kind_named(name) is not None)


def kind_named(name: str) -> ScoreKind | None:
    tokens = words(name)
    if tokens & {"logit", "logits"}:
        return "logits"
    if tokens & {"log", "logprob", "logprobs"}:
        return "log-probabilities"
    return "probabilities" if tokens & PROBABILITY_WORDS else None
