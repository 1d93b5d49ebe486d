"""An order of rows that does not depend on the file's, so that seeded draws do not either."""

from collections.abc import Sequence

import numpy as np

from pathforge_core.model.arrays import Ints
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.samples import Categories


def canonical_order(evaluation: Evaluation) -> Ints:
    """Sort the rows by id; or if they have none, by patient, case, true label and prediction."""
    if not evaluation.row_id_prefix:
        return _by_text(evaluation.samples.shared_ids())
    owners = [name_ranks(evaluation.samples.column(level)) for level in ("case", "patient")]
    return np.lexsort([evaluation.content_ranks(), evaluation.strata().codes, *owners])


def name_ranks(column: Categories) -> Ints:
    """Return each sample's rank by its name in a column. Blanks rank first."""
    # The blank is appended last, where its code of -1 finds it.
    return _by_text([*column.names, ""]).argsort()[column.codes]


def _by_text(texts: Sequence[str]) -> Ints:
    return np.array(sorted(range(len(texts)), key=texts.__getitem__))
