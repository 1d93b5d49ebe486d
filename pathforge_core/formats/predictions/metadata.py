"""A table's metadata columns: ids, groups, and whether each row was processed."""

from collections.abc import Sequence

import numpy as np

from pathforge_core.formats.predictions import roles
from pathforge_core.formats.predictions.column import Column
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.arrays import Flags
from pathforge_core.model.column_mapping import Role
from pathforge_core.model.text import folded, one_spelling

_OTHER_COLUMNS_KEPT = 30
#: A column of fractions with more distinct values than this is a measurement, not a category.
_MAX_CATEGORIES = 60
#: Up to this many rows, a measurement such as age is kept, so that its bands can be subgroups.
_MAX_ROWS_WITH_NUMBERS = 20_000
_STATE_WORDS = frozenset(("status", "state", "process", "processed", "done", "finished"))
_UNFINISHED = frozenset(
    ("tbp", "pending", "queued", "todo", "waiting", "skipped", "unprocessed", "not_processed")
) | {"failed", "error", "false", "no", "0"}


def describe(predictions: RawPredictions, columns: Sequence[Column]) -> None:
    """Store the ids and the categorical columns in ``predictions``."""
    free = {column.position: column for column in columns}

    def take(role: Role, names: tuple[str, ...]) -> list[str] | None:
        positions = (columns[0].table.find(name) for name in names if free)
        if (position := next((at for at in positions if at in free), None)) is None:
            return None
        predictions.resolved_columns = predictions.resolved_columns.plus(role, free[position].name)
        return free.pop(position).texts

    # tidymodels names its fold column "id", so id columns with unique values are preferred.
    unique = [c.key for c in columns if c.key in roles.ID and len(set(c.texts)) == len(c.texts)]
    ids = take("id", tuple(sorted(roles.ID, key=lambda name: name not in unique)))
    kept: dict[str, list[str]] = {
        role: texts for role, names in roles.BY_ROLE.items() if (texts := take(role, names))
    }
    patients = kept.get("patient", [])
    one_row_each = patients if len(set(one_spelling(patients))) == len(patients) else None
    predictions.ids = ids or kept.get("image") or one_row_each or None
    others = [c for c in free.values() if c.key and c.key not in kept and not _is_dropped(c)]
    others.sort(key=lambda column: column.has_fractions)
    predictions.columns = kept | {
        c.key: c.table.plain_texts(c.position) for c in others[:_OTHER_COLUMNS_KEPT]
    }


def unprocessed(blank: Flags, columns: Sequence[Column]) -> Flags:
    """Mark the rows without a prediction that another column shows to be unprocessed."""
    marked = np.zeros(len(blank), bool)
    for column in columns if blank.any() and not blank.all() else ():
        if column.words & _STATE_WORDS:
            unfinished = np.array([folded(text) in _UNFINISHED for text in column.texts])
            # A status that also occurs in rows with predictions is no evidence.
            if not unfinished[~blank].any():
                marked |= unfinished
        elif _is_by_product(column) and not (missing := np.isnan(column.numbers))[~blank].any():
            marked |= missing
    return marked


def _is_dropped(column: Column) -> bool:
    """Drop the model's further outputs, and in a large table all measurements."""
    if roles.names_only_score(column.name) and column.is_numeric:
        return True
    is_continuous = column.has_fractions and len(np.unique(column.sample)) > _MAX_CATEGORIES
    is_output = column.words & (roles.SCORE_WORDS | roles.PREDICTION_WORDS | roles.DERIVED_WORDS)
    is_large = len(column.table.lines) > _MAX_ROWS_WITH_NUMBERS
    return is_continuous and (is_large or bool(is_output))


def _is_by_product(column: Column) -> bool:
    """Return whether a column could result from processing a sample, such as the size of a bag."""
    output_words = (
        roles.SCORE_WORDS | roles.PREDICTION_WORDS | roles.DERIVED_WORDS | roles.LABEL_WORDS
    )
    return column.is_numeric and not column.words & output_words and len(column.labels) > 2
