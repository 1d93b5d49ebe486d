"""Matching rows across files that have no id for each, whatever the order of the rows."""

from collections import Counter
from collections.abc import Collection
from dataclasses import replace

from pathforge_core.formats.predictions import roles
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.reruns import without_reruns
from pathforge_core.model.column_mapping import ROLE_TITLES
from pathforge_core.model.samples import ROW_KEY
from pathforge_core.model.text import as_number, folded

#: A column with fewer values than this describes subgroups, not samples.
_MIN_VALUES = 13
_ID_WORDS = frozenset(("id", "uid", "patient", "case", "subject", "slide", "sample"))
_OUTPUT_WORDS = roles.PREDICTION_WORDS | roles.SCORE_WORDS | {"time", "timestamp", "response"}


def with_row_keys(raw: RawPredictions, common_columns: Collection[str]) -> RawPredictions:
    """Add the column ``ROW_KEY``, from the columns that identify samples and that all files have.

    Rows that are equal in those columns and in their label are numbered in the file's order,
    unless a rerun has repeated them.
    """
    raw = without_reruns(raw.with_one_spelling())
    if raw.ids and all(raw.ids) and len(set(raw.ids)) == len(raw):
        return raw
    names = {role: folded(raw.resolved_columns.first(role)) for role in ROLE_TITLES}
    columns = [raw.ids] if raw.ids and names["id"] in common_columns else []
    columns += [
        texts
        for name, texts in sorted(raw.columns.items())
        if (names.get(name) or name) in common_columns  # type: ignore[call-overload]
        if not raw.ids and _identifies_samples(name, texts)
    ]
    if not columns:
        return raw
    keys = list(map(" ".join, zip(*columns, strict=True)))
    if len(set(keys)) < len(keys) or not all(keys):
        seen = Counter[tuple[str, str]]()
        for row, pair in enumerate(zip(list(keys), raw.truth or [""] * len(raw), strict=True)):
            seen[pair] += 1
            keys[row] = f"{pair[0]} (row {seen[pair]})"
    return replace(raw, columns=raw.columns | {ROW_KEY: keys})


def _identifies_samples(name: str, texts: list[str]) -> bool:
    words = roles.words(name)
    is_number = as_number(texts[0]) is not None or "." in texts[0][:2]
    if words & _OUTPUT_WORDS or (is_number and not words & _ID_WORDS):
        return False
    return len(set(texts)) >= min(_MIN_VALUES, len(texts))
