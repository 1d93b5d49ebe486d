"""A classifier's answers by group: a group's probability is the sum of its classes'."""

from dataclasses import replace

import numpy as np

from pathforge_core.formats.predictions.binary import positive_among
from pathforge_core.formats.predictions.classes import ignored_labels
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.groups import grouped, unmapped
from pathforge_core.model.scope import Pairs
from pathforge_core.model.scores import Scores
from pathforge_core.tasks.classification.rows import answered

#: Stands for a prediction that the scores are to give anew. It is no class, and no abstention.
_OPEN = "\0"


def by_group(own: RawPredictions, groups: Pairs, mapping: ColumnMapping) -> RawPredictions:
    classes, places = grouped(own.classes, groups)
    names = dict(groups)

    def renamed(labels: list[str] | None) -> list[str] | None:
        return labels and [x if x in own.ignored else names.get(x, x) for x in labels]

    found = replace(
        own,
        classes=list(classes),
        truth=renamed(own.truth),
        predicted=renamed(own.predicted),
        ungrouped=own,
        group_of=tuple(places),
        problems=[*own.problems, *unmapped(own.classes, groups)],
    )
    found.ignored |= ignored_labels(found.truth, mapping)
    is_renamed = len(classes) == len(own.classes)
    if len(classes) == 2 and (own.positive is None or not is_renamed):
        positive = names.get(mapping.positive_class, mapping.positive_class)
        found.positive = positive_among(found.classes, ColumnMapping(positive_class=positive))
    if is_renamed:
        return found
    if own.scores is not None and own.kind:
        rows = np.flatnonzero(answered(own))
        members = np.eye(len(classes))[places]
        found.scores, found.kind = np.full((len(own), len(classes)), np.nan), "probabilities"
        for span, block in Scores(own.scores, own.kind, rows).blocks():
            found.scores[rows[span]] = block.probabilities() @ members
        if own.predicted and not own.follows_predicted:
            found.predicted = [label and _OPEN for label in own.predicted]
    return found
