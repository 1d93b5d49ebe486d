"""Merging a classifier's classes into groups, whose probability is the sum over their classes."""

from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions.binary import positive_among
from pathforge_core.formats.predictions.classes import ignored_labels
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.labels import grouped, unmapped
from pathforge_core.model.rule import Rule
from pathforge_core.model.scope import Pairs
from pathforge_core.model.scores import Scores
from pathforge_core.tasks.rows import has_prediction

#: Placeholder for a prediction to recompute from the scores. It is not a class or an abstention.
_RECOMPUTE = "\0"


def by_group(raw: RawPredictions, groups: Pairs, rule: Rule) -> RawPredictions:
    classes, group_codes = grouped(raw.classes, groups)
    names = dict(groups)

    def renamed(labels: list[str] | None) -> list[str] | None:
        return labels and [x if x in raw.ignored else names.get(x, x) for x in labels]

    merged = replace(
        raw,
        classes=list(classes),
        truth=renamed(raw.truth),
        predicted=renamed(raw.predicted),
        ungrouped=raw,
        group_of=tuple(group_codes),
        problems=[*raw.problems, *unmapped(raw.classes, groups)],
    )
    merged.ignored |= ignored_labels(merged.truth, rule)
    is_renamed = len(classes) == len(raw.classes)
    if len(classes) == 2 and (raw.positive is None or not is_renamed):
        positive = names.get(rule.positive_class, rule.positive_class)
        merged.positive = positive_among(merged.classes, positive)
        merged.knows_positive = bool(positive)
    if is_renamed:
        return merged
    if raw.scores is not None and raw.kind:
        rows = np.flatnonzero(has_prediction(raw))
        members = np.eye(len(classes))[group_codes]
        merged.scores, merged.kind = np.full((len(raw), len(classes)), np.nan), "probabilities"
        for span, block in Scores(raw.scores, raw.kind, rows).blocks():
            merged.scores[rows[span]] = block.probabilities() @ members
        if raw.predicted and not raw.follows_predicted:
            merged.predicted = [label and _RECOMPUTE for label in raw.predicted]
    return merged
