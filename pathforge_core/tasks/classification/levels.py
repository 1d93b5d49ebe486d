"""What one row of a classifier's file stands for."""

from pathforge_core.formats.predictions.roles import words
from pathforge_core.model.column_mapping import ResolvedColumns
from pathforge_core.model.evaluation import Evaluation

#: By a word in the name of the column of ids.
_LEVEL_WORDS = {"tile": "tile", "patch": "tile", "slide": "slide", "wsi": "slide"}


def level_of(evaluation: Evaluation, resolved_columns: ResolvedColumns) -> str:
    """Return ``tile``, ``slide`` or ``patient``; or nothing, where the file does not say."""
    if evaluation.numbering:
        return ""
    if not (name := resolved_columns.first("id")):
        patients = evaluation.samples.table.columns.get("patient")
        return "patient" if patients == evaluation.samples.table.ids else ""
    return next((level for word, level in _LEVEL_WORDS.items() if word in words(name)), "")
