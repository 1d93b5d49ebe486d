"""An order of rows that does not depend on the file's, so that seeded draws do not either."""

from collections.abc import Sequence

import numpy as np

from pathforge_core.model.arrays import Ints
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.samples import Categories, Samples


def settled_order(evaluation: Evaluation) -> Ints:
    """Return the rows by id, or by what they hold if they have none."""
    if evaluation.numbering:
        return content_order(
            evaluation.samples, evaluation.strata().codes, [evaluation.content_ranks()]
        )
    return _by_text(evaluation.samples.ids())


def content_order(samples: Samples, truth: Ints, answers: Sequence[Ints]) -> Ints:
    """Return the rows by patient, case and true label, then by each run's ``content_ranks``."""
    owners = [_name_ranks(samples.column(level)) for level in ("patient", "case")]
    return np.lexsort([*owners, truth, *answers][::-1])


def _name_ranks(column: Categories) -> Ints:
    # A blank comes last, where its code of -1 finds it.
    return _by_text([*column.names, ""]).argsort()[column.codes]


def _by_text(texts: Sequence[str]) -> Ints:
    return np.array(sorted(range(len(texts)), key=texts.__getitem__))
