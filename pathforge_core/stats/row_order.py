"""An order of rows that does not depend on the file's, so that seeded draws do not either."""

from collections.abc import Sequence
from zlib import crc32

import numpy as np

from pathforge_core.model.arrays import Ints
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.samples import Categories, Samples
from pathforge_core.model.scores import ClassPredictions


def settled_order(evaluation: Evaluation) -> Ints:
    """Return the rows by id, or by what they hold if they have none."""
    if evaluation.numbering:
        ranks = answer_ranks(evaluation.predict(0))
        return content_order(evaluation.samples, evaluation.truth, [ranks])
    return _by_text(evaluation.samples.ids())


def content_order(samples: Samples, truth: Ints, answers: Sequence[Ints]) -> Ints:
    """Return the rows by patient, case and true label, then by each run's ``answer_ranks``."""
    owners = [_name_ranks(samples.column(level)) for level in ("patient", "case")]
    return np.lexsort([*owners, truth, *answers][::-1])


def answer_ranks(predictions: ClassPredictions) -> Ints:
    """Rank the rows by prediction, confidence and scores. Rows alike in all share a rank."""
    decisions, digests = predictions.decisions, np.zeros(len(predictions))
    _, confidence, repeats = np.unique(
        decisions.confidence, return_inverse=True, return_counts=True
    )
    if predictions.scores:
        # Scores can be most of the memory in use, so they are read only to break ties.
        tied = np.flatnonzero(repeats[confidence] > 1)
        for span, block in predictions.scores.take(tied).blocks():
            digests[tied[span]] = [crc32(row.tobytes()) for row in block.raw()]
    keys = np.column_stack([decisions.predicted, confidence, digests])
    return np.unique(keys, axis=0, return_inverse=True)[1].ravel()


def _name_ranks(column: Categories) -> Ints:
    # A blank comes last, where its code of -1 finds it.
    return _by_text([*column.names, ""]).argsort()[column.codes]


def _by_text(texts: Sequence[str]) -> Ints:
    return np.array(sorted(range(len(texts)), key=texts.__getitem__))
