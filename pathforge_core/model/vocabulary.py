"""The words that names of columns and files are made of, with one list for each kind.

A name only suggests what a column is. ``inference/roles.py`` adds the test of its values.
"""

import re
from enum import IntEnum
from functools import lru_cache

from pathforge_core.model.samples import SITE_COLUMNS
from pathforge_core.model.scores import ScoreKind
from pathforge_core.model.text import normalize_name


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


# Whole names, as ``normalize_name`` writes them. Of several that fit, the earlier is taken.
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
SLIDE = ("slide", "slide_id", "wsi", "wsi_id")
PATIENT = ("patient", "patient_id", "subject", "subject_id")
CASE = ("case", "case_id")
SPLIT = ("split", "subset", "partition", "set", "phase")
#: Bookkeeping columns, which are never a label or a score.
COUNTERS = ("", "index", "unnamed:_0", "fold", "epoch", "step", "seed")
DESCRIPTIVE = frozenset((*ID, *COUNTERS, *PATIENT, *CASE, *SPLIT, *IMAGE))

# Words within a name.
TRUTH_WORDS = _words("true truth gt actual gold groundtruth ytrue")
LABEL_WORDS = _words("diagnosis outcome reference annotation").union(TARGET, LABEL)
PREDICTION_WORDS = _words(
    "pred preds predict predicted prediction predictions hat yhat ypred guess estimate top argmax"
)
CONFIDENCE_WORDS = _words("confidence conf certainty max top winscore")
PROBABILITY_WORDS = _words(
    "p pr prob probs proba probas probability probabilities softmax posterior sigmoid"
)
SCORE_WORDS = PROBABILITY_WORDS | _words(
    "score scores logit logits logprob logprobs output outputs confidence conf certainty winscore "
    "decision"
)
OUTPUT_WORDS = PREDICTION_WORDS | SCORE_WORDS
METRIC_WORDS = _words(
    "loss acc accuracy auc auroc auprc f1 precision recall kappa mcc mae mse rmse error "
    "sensitivity specificity bacc lr"
)
#: Quantities that are derived from a row's scores but are not scores themselves.
DERIVED_WORDS = _words(
    "loss entropy margin uncertainty weight correct threshold value max min mean sum std var norm "
    "diff top true idx"
)
ERROR_WORDS = _words("loss error err residual residuals diff ae se")
MEAN_WORDS = _words("mean avg average overall total sum")
SPREAD_WORDS = _words("std sd stdev se sem var lower upper median")
BOUND_WORDS = SPREAD_WORDS - {"median"} | _words("low high uncertainty")
ID_WORDS = _words("id ids uid idx no nr num number barcode")
STATUS_WORDS = _words("status state process processed done finished")

#: Columns whose values are competing methods.
RUN_WORDS = _words(
    "model method algorithm classifier learner config tuning run trial seed epoch experiment "
    "encoder backbone checkpoint arch architecture network"
)
#: Columns whose values are different questions, or different sets of samples.
TASK_WORDS = _words("task biomarker endpoint cohort dataset benchmark")
#: Further words for sets of samples, which count where no ids can show that samples differ.
COHORT_WORDS = TASK_WORDS.union(SITE_COLUMNS, _words("data target cancer gene project study"))
#: The names of public data sets and of cancer types.
KNOWN_COHORTS = _words(
    "tcga cptac camelyon panda bracs nlst ebrains dhmc bach imagenet cifar mnist internal external "
    "blca brca coad coadread crc gbm gbmlgg hnsc kirc kirp lgg lihc luad lusc nsclc paad prad rcc "
    "skcm stad ucec breast lung kidney prostate colon brain"
)
#: Words other than "fold" that a fold's or a repeat's number follows.
FOLD_WORDS = _words("cv k f cross run round iter iteration part partition")
#: Columns by which a log counts its rows.
STEP_WORDS = _words("epoch epochs step iter iteration threshold cutoff")
#: Columns that tell several rows of one sample apart, within one run.
TILE_WORDS = _words("tile tiles patch patches loc coord coords")
SUBSAMPLE_WORDS = _words("tile patch frame slice crop view rank x y")
PART_WORDS = _words(
    "slide slideid wsi stain section block region core specimen lesion side eye visit scan image "
    "tissue row col loc coord coords aug tta"
)
SIZE_WORDS = _words("size px mpp um")
SPLIT_WORDS = {
    **dict.fromkeys(("train", "training", "trn"), "train"),
    **dict.fromkeys(("val", "valid", "validation", "dev", "calibration", "cal"), "validation"),
    **dict.fromkeys(("test", "testing", "holdout"), "test"),
}

TIME_WORDS = _words(
    "time times day days month months year years duration durations futime tte fu followup follow "
    "survtime"
)
#: Times that are no survival time.
CLOCK_WORDS = _words(
    "age inference elapsed run train training wall ms sec seconds bin disc discrete index birth"
)
#: Words for a time or an event that say which endpoint it belongs to.
ENDPOINTS = {
    **dict.fromkeys(("os", "dead", "death", "deceased", "died", "vital", "alive"), "death"),
    **dict.fromkeys(("pfs", "pfi", "progression", "progressed"), "progression"),
    **dict.fromkeys(("dfs", "dfi", "rfs", "recurrence", "relapse"), "recurrence"),
    "dss": "death from the disease",
    "efs": "any event",
}
SURVIVAL_WORDS = _words("survival surv os dss pfs pfi dfs dfi rfs efs")
EVENT_WORDS = _words("event events status fustat")
CENSORED_WORDS = _words("censorship censorships censored alive")
#: Under names with these words, 1 is an event in some data sets and censored in others.
CENSORING_WORDS = _words("censor censors cens censoring")
NEGATIONS = _words("no not non free without")
RISK_WORDS = _words("risk risks hazard hazards riskscore")

#: Some tools save these under the name ``slide_id``.
TCGA_PATIENT = re.compile(r"TCGA-\w{2}-\w{4}")

_WORD = re.compile(r"[fF]1(?![0-9])|[A-Z]+(?![a-z])|[A-Z]?[a-z]+|[0-9]+")
_RUN_TOGETHER = re.compile(r"(true|actual|pred|predicted)(label|class)", re.IGNORECASE)
_FILLERS = _words("y class label positive pos log of model function")
_OWNER_ID = re.compile(
    r"(?:bcr_)?(patient|subject|case|slide|wsi|sample|image)s?[_.]?(?:submitter_)?"
    rf"(?:{'|'.join(ID_WORDS - {'idx'})}|name)"
)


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


def usual_name(name: str) -> str:
    """Fold a name, and spell ``PatientID`` or ``patient no`` as ``patient_id``."""
    return f"{match[1]}_id" if (match := _OWNER_ID.fullmatch(key := normalize_name(name))) else key


@lru_cache(4096)
def truth_name(name: str) -> TruthName:
    key, tokens = normalize_name(name), words(name)
    if key in CLEARLY_TRUTH or key.endswith("_y_true"):
        return TruthName.CLEAR
    if tokens & (OUTPUT_WORDS | {"positive", "negative", "correct"}):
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
    return bool(tokens & OUTPUT_WORDS) and not tokens & derived


def names_only_score(name: str, classes: frozenset[str] = frozenset()) -> bool:
    """Return whether a name consists only of words for a score and, optionally, of ``classes``."""
    usual = OUTPUT_WORDS | CONFIDENCE_WORDS | _FILLERS | classes
    return names_score(name) and all(word in usual or word.isdecimal() for word in words(name))


def names_model_output(name: str) -> bool:
    """Return whether a name implies a model, as ``pred`` does and ``risk_score`` does not."""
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
