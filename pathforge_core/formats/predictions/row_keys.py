"""Matching rows across files that have no id for each, whatever the order of the rows."""

from collections import Counter
from dataclasses import replace

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.reruns import without_reruns
from pathforge_core.model.rule import SAMPLE_ROLES, Rule
from pathforge_core.model.samples import ROW_KEY
from pathforge_core.model.text import normalize_name


def with_row_keys(raw: RawPredictions, rule: Rule) -> RawPredictions:
    """Add the column ``ROW_KEY``, from the ids or the rule's ``keys``, unless each row has an id.

    Rows that are equal in those columns and in their label are numbered in the file's order,
    unless a rerun has repeated them.
    """
    raw = without_reruns(raw.with_one_spelling(), rule)
    if raw.ids and all(raw.ids) and len(set(raw.ids)) == len(raw):
        return raw
    roles = {
        normalize_name(getattr(rule, role)): role for role in SAMPLE_ROLES if role in raw.columns
    }
    names = (roles.get(name, name) for name in map(normalize_name, rule.named("keys")))
    columns = [raw.ids] if raw.ids else [raw.columns[name] for name in names if name in raw.columns]
    if not columns:
        return raw
    keys = list(map(" ".join, zip(*columns, strict=True)))
    if len(set(keys)) < len(keys) or not all(keys):
        seen = Counter[tuple[str, str]]()
        for row, pair in enumerate(zip(list(keys), raw.truth or [""] * len(raw), strict=True)):
            seen[pair] += 1
            keys[row] = f"{pair[0]} (row {seen[pair]})"
    return replace(raw, columns=raw.columns | {ROW_KEY: keys})
