"""The table of roles: the names that suggest each, and the test that its values must pass."""

from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from pathforge_core.formats.predictions.metadata import UNFINISHED
from pathforge_core.formats.saved_metrics import metric_column
from pathforge_core.inference.column import Column
from pathforge_core.model import vocabulary as v
from pathforge_core.model.settings import COHORT_COLUMNS, is_fold
from pathforge_core.model.text import normalize_name

#: The codes and words that say whether an event happened, whatever their column is called.
FLAGS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
STATES = {
    **dict.fromkeys(("dead", "deceased", "died", "death", "event", "progressed"), True),
    **dict.fromkeys(("alive", "living", "censored"), False),
}
#: Fewer values than this number the slides of a patient, say, and identify nothing.
_MIN_IDS = 10

Test = Callable[[Column], object]


class Role(NamedTuple):
    #: Either whole names, of which the earlier is preferred, or a test of the name.
    names: tuple[str, ...] | Test
    fits: Test = lambda _: True


def candidates(role: str, columns: Iterable[Column]) -> list[Column]:
    """Return the columns whose name suggests a role, and whose values allow it."""
    names, fits = ROLES[role]
    if callable(names):
        return [column for column in columns if names(column) and fits(column)]
    named = (column for column in columns if column.key in names and fits(column))
    return sorted(named, key=lambda column: names.index(column.key))


def state_of(text: str) -> bool | None:
    """Read a word such as ``Dead``, or cBioPortal's ``1:<any word>``, as whether it is an event."""
    code, colon, word = text.partition(":")
    return code == "1" if colon and code in ("0", "1") else STATES.get(normalize_name(word or code))


def holds_event_codes(column: Column) -> bool:
    """Return whether most rows hold an event's code. A few others are reported later."""
    if column.is_numeric:
        known = column.sample[np.isfinite(column.sample)]
        return bool(np.isin(known, (0, 1, 2)).sum() > 0.8 * len(known))
    return any(
        normalize_name(name) in FLAGS or state_of(name) is not None for name in column.labels
    )


def _identifies(column: Column) -> bool:
    is_usual = column.key == normalize_name(column.name)
    return is_usual or len(column.labels) >= min(_MIN_IDS, len(column.texts) // 2)


def _names_splits(column: Column) -> bool:
    """A column that is named as the split may have other values, which are reported later."""
    test = any if column.key in v.SPLIT else all
    return bool(column.labels) and test(
        normalize_name(label) in v.SPLIT_WORDS for label in column.labels
    )


def _names_part(column: Column) -> bool:
    """``patch`` names a part of a sample, but neither ``patch_size`` nor ``patch_encoder`` does."""
    is_part = column.words & (v.SUBSAMPLE_WORDS | v.PART_WORDS)
    return bool(is_part) and not column.words & (v.RUN_WORDS | v.SIZE_WORDS)


def _names_time(column: Column) -> bool:
    is_named = column.words & (v.TIME_WORDS | v.SURVIVAL_WORDS) or column.name == "T"
    return bool(is_named) and not column.words & (v.CLOCK_WORDS | v.RISK_WORDS | v.OUTPUT_WORDS)


def _names_event(column: Column) -> bool:
    known = (
        v.EVENT_WORDS | v.CENSORED_WORDS | v.CENSORING_WORDS | v.ENDPOINTS.keys() - v.SURVIVAL_WORDS
    )
    is_named = column.words & known or column.name == "E" or column.key in v.SURVIVAL_WORDS
    return bool(is_named) and not column.words & (v.RISK_WORDS | v.OUTPUT_WORDS)


def _names_predicted_value(column: Column) -> bool:
    others = v.ERROR_WORDS | v.BOUND_WORDS | v.PROBABILITY_WORDS | {"top", "correct", "logit"}
    is_named = column.words & v.PREDICTION_WORDS or column.key in ("output", "outputs")
    return bool(is_named) and not column.words & others


ROLES = {
    "id": Role(v.ID, _identifies),
    "slide": Role(v.SLIDE, _identifies),
    "patient": Role(v.PATIENT),
    "case": Role(v.CASE, _identifies),
    "image": Role(v.IMAGE),
    "split": Role(
        lambda c: normalize_name(c.first_text) in v.SPLIT_WORDS or c.key in v.SPLIT, _names_splits
    ),
    "fold": Role(lambda c: is_fold(c.name, c.first_text)),
    "cohort": Role(COHORT_COLUMNS),
    "status": Role(
        lambda c: c.words & v.STATUS_WORDS, lambda c: UNFINISHED & {*map(normalize_name, c.labels)}
    ),
    "part": Role(_names_part),
    "label": Role(lambda c: c.truth_name < v.TruthName.HINT, lambda c: c.could_label),
    "prediction": Role(lambda c: c.names_prediction, lambda c: c.could_label and c.labels),
    "value": Role(lambda c: c.truth_name <= v.TruthName.STRONG, lambda c: not c.could_label),
    "predicted value": Role(_names_predicted_value, lambda c: c.is_numeric),
    "time": Role(_names_time, lambda c: c.holds_numbers and not holds_event_codes(c)),
    "event": Role(_names_event, holds_event_codes),
    "metric": Role(lambda c: metric_column(c.name) or (c.words & v.METRIC_WORDS and c.is_numeric)),
}
