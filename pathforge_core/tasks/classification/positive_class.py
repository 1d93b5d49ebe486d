"""The positive one of a run's two classes, and the class that its single score is for."""

import math
import re
from collections import Counter
from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions.binary import positive_among, rarer_class, usual_positive
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.problem import ask, warn
from pathforge_core.tasks.rows import true_classes

_WORD = re.compile(r"[a-z]+|[0-9]+|[+-]$")
_POSITIVE_NEGATIVE = (("positive", "negative"), ("pos", "neg"), ("+", "-"), ("y", "n"), ("t", "f"))
#: An AUROC this far from 0.5 shows the direction of a score, however few the samples are.
_CLEAR_DISTANCE = 0.25


def with_positive_class(raw: RawPredictions, name: str) -> RawPredictions:
    """Make ``name`` the positive class. Without one, keep the file's own or take the rarer."""
    if len(raw.classes) != 2:
        return raw
    if name:
        positive = positive_among(raw.classes, name)
        cause = "The positive class is neither of these"
        unknown = warn(
            "unknown-positive", cause, "Check the spelling of `positive_class`.", found=raw.classes
        )
        problems = [*raw.problems, unknown] if positive is None else raw.problems
        return replace(raw, positive=positive, knows_positive=True, problems=problems)
    if raw.knows_positive or usual_positive(raw.classes):
        return replace(raw, knows_positive=True)
    if (marked := _marked_as_positive(raw.classes)) is not None:
        return replace(raw, positive=marked, knows_positive=True)
    sizes = Counter(raw.truth or ())
    rarer = rarer_class({name: sizes[name] for name in raw.classes})
    return replace(raw, positive=raw.classes.index(rarer))


def _marked_as_positive(classes: list[str]) -> int | None:
    """Find the positive one of two names that differ in one word, as ER+ and ER- do."""
    first, second = (set(_WORD.findall(name.lower())) for name in classes)
    marks = " ".join(first - second), " ".join(second - first)
    return next((at for at in (0, 1) if (marks[at], marks[1 - at]) in _POSITIVE_NEGATIVE), None)


def scores_other_class(raw: RawPredictions, name: str) -> bool:
    """Return whether a score that was taken for class 1 by convention is for class 0, ``name``.

    Naming 0 as the positive class leaves both readings open, so the true labels have to decide.
    Raise ``InputError`` if they do not.
    """
    if not raw.assumes_scored_class or raw.scores is None:
        return False
    if (named := positive_among(raw.classes, name)) in (None, raw.positive):
        return False
    from scipy.stats import mannwhitneyu

    truth, scores = true_classes(raw), raw.scores[:, named] - raw.scores[:, raw.positive]
    ours, others = (scores[(truth == at) & np.isfinite(scores)] for at in (named, raw.positive))
    if pairs := len(ours) * len(others):
        # The AUROC as the score was read, less 0.5.
        distance = mannwhitneyu(ours, others, method="asymptotic").statistic / pairs - 0.5
        standard_error = math.sqrt((len(ours) + len(others) + 1) / (12 * pairs))
        if abs(distance) > min(_CLEAR_DISTANCE, 2 * standard_error):
            return bool(distance < 0)
    raise ask(
        "unclear-scored-class",
        "It is unclear whether the score is for the positive class or for the other",
        "Name the score's class in its column, as in prob_1, or as positive_class in "
        "dashboard.yaml.",
        positive_class=raw.classes,
    )
