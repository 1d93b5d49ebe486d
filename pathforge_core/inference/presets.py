"""What is known of the files of some tools, from the code that writes them.

PathForge's projects, Patho-Bench's results and IFCB bins have sources of their own.
"""

import re
from collections.abc import Sequence

from pathforge_core.inference.column import Column
from pathforge_core.model.rule import Rule
from pathforge_core.model.settings import FOLD

#: The files that accompany results, with what each holds.
COMPANIONS = {
    r"annotations\.\w+|.*\.select\.csv": Rule(holds="labels"),
    r"(benchmark|distributed|optimization)_results\.\w+": Rule(reason="a table of PathForge's"),
    r"class(es|_distribution|_names|_counts)\.\w+|class2use.*\.mat": Rule(
        reason="a list of classes"
    ),
}
#: The names of files that can only hold metrics.
SUMMARY_FILE = re.compile(r"(metrics|history|confusion_matrix|flat_metrics.*)\.\w+", re.IGNORECASE)
#: What the JSON results of WHOI's and SMHI's classifiers hold.
IFCB_KEY = b'"class_labels"'

#: CLAM's folder of one result, whose name is free text.
CLAM_RESULT = "EVAL_"

STAMP_RISK = "pred_score"
STAMP_FOLD = rf"^patient-preds[-_](?P<{FOLD}>[0-9]+)$"
#: Despite its name, this file holds the mean of the models' predictions.
STAMP_MEAN = "patient-preds_95_confidence_interval"

SLIDEFLOW_NUMBER = re.compile(r"[0-9]{5}-(?=.)")
SLIDEFLOW_LEVEL = (
    r"(?:^|(?<=^ensemble_))(?P<level>tile|slide|patient)_predictions(?:_val|_eval)?"
    rf"(?:_kfold(?P<{FOLD}>[0-9]+))?(?:_epoch(?P<epoch>[0-9]+))?$"
)
#: The file of a multiple-instance model, whose level only its id column shows.
SLIDEFLOW_MIL = re.compile(r"(.*/)?mil(_eval)?/(.*/)?predictions\.[^/]*")
_SLIDEFLOW_MEMBER = re.compile(r"_ens[0-9]+$")


def stamp_survival(columns: Sequence[Column]) -> Rule | None:
    """STAMP writes the patient, a Cox score, the time and the event, and perhaps its cut-off.

    The time and the event have the user's names, and 1 is an event whatever those say.
    """
    if len(columns) != 4 + bool(stamp_cut_off(columns[4:])) or columns[1].name != STAMP_RISK:
        return None
    _, risk, time, event = columns[:4]
    if not (time.is_numeric and len(time.labels) > 2 and set(event.labels) <= {"0", "1"}):
        return None
    return Rule(task="survival", risk=risk.name, time=time.name, event=event.name)


def stamp_cut_off(columns: Sequence[Column]) -> str:
    """Name the empty column whose header holds the median risk of the training samples."""
    return next((column.name for column in columns if column.name.startswith("cut_off=")), "")


def slideflow_members(header: Sequence[str]) -> tuple[str, ...]:
    """Name the columns of an ensemble's members, which lie beside those of its mean."""
    names = (name for name in header if _SLIDEFLOW_MEMBER.search(name))
    return tuple(name for name in names if _SLIDEFLOW_MEMBER.sub("", name) in header)
