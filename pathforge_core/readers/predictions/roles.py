"""The names that columns and arrays go by, ``folded`` and most telling first."""

import re

CLEARLY_TRUTH = (
    *("true_label", "y_true", "truth", "ground_truth", "true", "true_class", "label_true"),
    *("gt", "gt_label", "obs", "observed", "actual", "true_labels"),
    *("actual_label", "actual_class", "gold", "gold_label", "true_classes", "label_ids"),
)
USUALLY_TRUTH = ("label", "labels", "target", "targets", "y", "class", "category")
PREDICTED = (
    *("pred_label", "predicted_label", "pred", "predicted", "prediction", "y_pred", "y_hat"),
    *("pred_class", "predicted_class", ".pred_class", "preds", "predictions", "estimate"),
    *("yhat", "ypred"),
)
CONFIDENCE = ("confidence", "conf", "max_prob", "prob_max", "max_score", "top1_prob")
ONE_SCORE = ("score", "prob", "probability", "proba", "p", "y_score", "y_prob", "y_proba", "logit")

IMAGE = ("image_path", "img_path", "path", "filepath", "file_path", "filename", "file", "image")
ID = ("id", "sample_id", "image_id", "slide_id", "sample", "slide", "roi", "rownames", "name")
BY_ROLE = {
    "patient": ("patient", "patient_id", "subject", "subject_id"),
    "case": ("case", "case_id"),
    "split": ("split", "subset", "partition", "set", "phase"),
    "image": IMAGE,
}
#: Numeric columns that are never a class's score.
BOOKKEEPING = ("", "loss", "entropy", "margin", "index", "unnamed:_0", "fold", "epoch", "weight")

#: A prefix and a class: ``prob_cat``, ``logit cat``, ``p_0``, ``score0``, ``grade-y_pred1``.
SCORE_COLUMN = re.compile(
    r"(?P<prefix>log[ _]?probs?|logits?|probabilit(?:y|ies)|prob[as]?|scores?|softmax|output"
    r"|(?:.+-)?y[ _]?(?:pred|prob|score)|\.?pred|p)(?:[ _.:-]|(?=[0-9]+$))(?P<name>.+)",
    re.IGNORECASE,
)
#: What follows such a prefix in a column that summarises the scores.
SUMMARIES = (
    *("max", "min", "mean", "sum", "std", "var", "norm", "margin", "entropy", "diff"),
    *("top1", "true", "correct", "pred", "value", "class", "label", "idx"),
)
