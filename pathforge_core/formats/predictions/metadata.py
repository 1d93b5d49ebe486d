"""A table's columns that describe its samples: ids, groups, and whether a row was processed."""

import numpy as np

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.table import Table
from pathforge_core.model.numbers import numbers_of
from pathforge_core.model.resolved_columns import Role
from pathforge_core.model.rule import OUTPUT_ROLES, SAMPLE_ROLES, Rule
from pathforge_core.model.settings import COHORT, COHORT_COLUMNS, FOLD, is_fold
from pathforge_core.model.text import means_missing, normalize_name, one_spelling
from pathforge_core.model.vocabulary import SLIDE, SPLIT_WORDS

#: The values of a status that say that the model has not seen a row.
UNFINISHED = frozenset(
    ("tbp", "pending", "queued", "todo", "waiting", "skipped", "unprocessed", "not_processed")
) | {"failed", "error", "false", "no", "0"}

_OTHER_COLUMNS_KEPT = 30
#: A column of fractions with more distinct values than this is a measurement, not a category.
MAX_CATEGORIES = 60
#: Up to this many rows, a measurement such as age is kept, so that its bands can be subgroups.
_MAX_ROWS_WITH_NUMBERS = 20_000
_ROWS_SAMPLED = 500
_NAMED_ROLES: tuple[Role, ...] = ("id", "patient", "case", "split", "image")


def describe(predictions: RawPredictions, table: Table, rule: Rule) -> None:
    """Store the ids, and the columns that have no role as outputs, in ``predictions``."""
    positions = {role: table.position(name) for role in SAMPLE_ROLES for name in rule.named(role)}
    kept: dict[str, list[str]] = {}
    for role in filter(positions.__contains__, _NAMED_ROLES):
        kept[role] = table.texts(positions[role])
        predictions.resolve(role, table.reference(positions[role]))
    ids, patients = kept.pop("id", None), kept.get("patient", [])
    is_one_row_each = not ids and len(set(one_spelling(patients))) == len(patients)
    predictions.ids = ids or kept.get("image") or (patients if is_one_row_each else None) or None
    predictions.has_slide_ids = "id" in positions and positions["id"] == positions.get("slide")
    taken = {positions[role] for role in _NAMED_ROLES if role in positions}
    taken.update(map(table.position, (*rule.named(*OUTPUT_ROLES), *filter(None, [rule.cut_off]))))
    others = [at for at in range(len(table.header)) if at not in taken]
    needed = {*positions.values(), *map(table.position, rule.named("parts", "keys"))}
    ranks = {at: -1 if at in needed else _rank(table, at) for at in others}
    chosen = sorted(ranks, key=ranks.__getitem__)[: len(needed) + _OTHER_COLUMNS_KEPT]
    for at in sorted(chosen, key=lambda at: (ranks[at] > 0, at)):
        texts = table.plain_texts(at) if ranks[at] < 2 else []
        own = next((name for name in positions if positions[name] == at), "")
        if texts and (key := _key(table.normalized_header[at], texts, own, rule)):
            kept.setdefault(key, texts)
    predictions.columns = kept
    if "status" in positions and predictions.predicted:
        states = map(normalize_name, table.texts(positions["status"]))
        is_open = np.array([not x or means_missing(x) or x in UNFINISHED for x in states])
        predictions.unprocessed = is_open & (np.array(predictions.predicted) == "")


def _rank(table: Table, position: int) -> int:
    """Return 0 for a category, 1 for a measurement, and 2 for one that is too long to keep."""
    cells = table.columns[position]
    values = numbers_of(cells[:: max(1, len(cells) // _ROWS_SAMPLED)])
    if not (values[np.isfinite(values)] % 1).any():
        return 0
    is_continuous = len(np.unique(values)) > MAX_CATEGORIES
    return 2 if is_continuous and len(cells) > _MAX_ROWS_WITH_NUMBERS else 1


def _key(name: str, texts: list[str], role: str, rule: Rule) -> str:
    """Name a column so that later steps take it for its role, and for no role that is denied."""
    is_known_as: dict[str, bool] = {
        FOLD: is_fold(name, texts[0]),
        COHORT: name in COHORT_COLUMNS,
        "slide": name in SLIDE,
    }
    is_known_as.update((each, name == each) for each in _NAMED_ROLES)
    if not is_known_as.get(role, True):
        return role
    if rule.lacks("split") and SPLIT_WORDS.keys() & set(map(normalize_name, set(texts))):
        return ""
    is_denied = any(is_known and rule.lacks(each) for each, is_known in is_known_as.items())
    return f"{name} (column)" if is_denied else name
