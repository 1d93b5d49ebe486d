"""Finding the columns that describe a table's samples, such as their ids and their patients."""

import re
from collections.abc import Sequence
from dataclasses import replace
from itertools import compress
from typing import Any

import numpy as np

from pathforge_core.formats.predictions import evidence
from pathforge_core.formats.predictions.metadata import MAX_CATEGORIES, UNFINISHED
from pathforge_core.inference.column import Column, Columns, is_fixed_by, names_of, without
from pathforge_core.inference.roles import candidates
from pathforge_core.model import vocabulary as v
from pathforge_core.model.problem import Problem, ask
from pathforge_core.model.rule import NONE, Rule
from pathforge_core.model.text import name_list, normalize_name

#: A column with fewer values than this describes subgroups, not samples or patients.
_MIN_VALUES = 13
#: A patient's id has at least this many rows for each of its values, on average.
_MIN_REPEATS = 1.1
_DATE = re.compile(r"(?<![0-9])(19|20)[0-9]{2}[-_/.]?(0[1-9]|1[0-2])[-_/.]?[0-3][0-9](?![0-9])")


def with_sample_roles(columns: Columns, rule: Rule, *, names_tiles: bool) -> Rule:
    """Add the roles that a rule with its outputs leaves open. ``names_tiles`` is about the file."""
    free, found = list(columns.free), dict[str, Column | None]()
    # tidymodels names its fold column "id", so id columns with unique values are preferred.
    ids = sorted(candidates("id", free), key=lambda c: len(set(c.texts)) < len(c.texts))
    for role in ("id", "patient", "case", "split", "image", "fold", "cohort", "slide"):
        options = ids if role == "id" else candidates(role, free)
        options.sort(key=lambda column: role == "split" and column.key != role)
        stated = getattr(rule, role)
        found[role] = columns.named(stated) if stated else next(iter(options), None)
        free = without(free, [found[role]])
    id = found["id"]
    if id and not rule.slide and (id.words & {"slide", "wsi"} or id.key in v.SLIDE):
        found["slide"] = id
    slide, all_words = found["slide"], frozenset().union(*(column.words for column in free))
    has_tiles = names_tiles or all_words & v.TILE_WORDS or {"x", "y"} <= {c.key for c in free}
    scope = [c.texts for role in ("slide", "fold", "cohort", "split") if (c := found[role])]
    slides_repeat = slide and len(set(zip(*scope, strict=True))) < len(slide.texts)
    outputs = list(filter(_is_further_output, free))
    free = without(free, outputs)
    owners = [column for role in ("case", "patient", "slide") if (column := found[role])]
    patients = found["patient"].texts if found["patient"] else []
    has_ids = id or found["image"] or len(set(patients)) == len(patients) > 0
    keys = [] if has_ids else [*owners, *filter(_identifies_samples, free)]
    inferred = Rule(
        rows="tile" if (id and id.words & v.TILE_WORDS) or (slides_repeat and has_tiles) else None,
        status=rule.status or _status(columns.named(rule.prediction), free),
        parts=names_of(candidates("part", free)),
        keys=tuple(sorted(column.name for column in keys if column.key)),
        ignore=(*rule.ignore, *names_of(outputs)),
    )
    named: dict[str, Any] = {role: column.reference for role, column in found.items() if column}
    return replace(inferred, **rule.without("ignore").given() | named)


def patient_question(columns: Columns, rule: Rule) -> Problem | None:
    """Ask about the columns without a role that repeat as a patient's id does."""
    truth = columns.with_role(rule, "label", "time")
    if rule.patient or rule.named("case") or rule.rows == "patient" or truth is None:
        return None
    ids = columns.named(rule.id)
    alike = [column for column in columns.free if _repeats_like_patients(column, truth, ids)]
    if not alike:
        return None
    return ask(
        "unclear-patient",
        f"{name_list(names_of(alike))} repeats like a patient's id, which would widen intervals",
        "Name it with `patient_column`, or give `patient_column` none.",
        patient=[*names_of(alike), NONE],
    ).problem


def _repeats_like_patients(column: Column, truth: Column, ids: Column | None) -> bool:
    """A patient has few rows, which share their true value or the start of their ids."""
    others = v.OUTPUT_WORDS | v.RUN_WORDS | v.COHORT_WORDS | v.TIME_WORDS | v.LABEL_WORDS
    if column.has_fractions or column.words & others or not column.key:
        return False
    size, rows = len(column.labels), int((column.categories.codes >= 0).sum())
    if (
        not _MIN_VALUES <= size <= rows / _MIN_REPEATS
        or rows - size < evidence.MIN_EVIDENCE_ROWS / 2
    ):
        return False
    if not all(any(map(str.isdigit, x)) and not _DATE.search(x) for x in column.labels):
        return False
    if ids and not column.is_numeric and all(map(str.startswith, ids.texts, column.texts)):
        return True
    if len(truth.labels) < 2 or not is_fixed_by(truth.codes, column.codes):
        return False
    if truth.could_label and len(truth.labels) <= _MIN_VALUES and size < 2 * len(truth.labels):
        return False
    if not column.is_numeric:
        return truth.has_fractions or size >= 2 * len(truth.labels)
    # A number that the true value follows, as a grade does an age, is no id.
    values = truth.numbers if truth.is_numeric else truth.codes
    steps = np.diff(values[column.numbers.argsort()])
    return min((steps > 0).sum(), (steps < 0).sum()) > 1


def _is_further_output(column: Column) -> bool:
    """Such columns would only pass for subgroups."""
    if column.is_numeric and v.names_only_score(column.name):
        return True
    is_named = column.words & (v.OUTPUT_WORDS | v.DERIVED_WORDS) and column.has_fractions
    return bool(is_named) and len(np.unique(column.sample)) > MAX_CATEGORIES


def _identifies_samples(column: Column) -> bool:
    if column.words & (v.OUTPUT_WORDS | {"time", "timestamp", "response"}):
        return False
    is_named = column.words & (v.ID_WORDS | {"patient", "case", "subject", "slide", "sample"})
    has_many = len(set(column.texts)) >= min(_MIN_VALUES, len(column.texts))
    return has_many and (bool(is_named) or not column.is_numeric)


def _status(prediction: Column | None, free: Sequence[Column]) -> str:
    """Find a column that shows that the rows without a prediction were never processed."""
    if prediction is None:
        return ""
    is_answered = np.array(prediction.texts) != ""
    for column in candidates("status", free):
        if UNFINISHED.isdisjoint(map(normalize_name, compress(column.texts, is_answered))):
            return column.name
    # Processing leaves by-products, such as the size of a bag.
    for column in free if is_answered.any() and not is_answered.all() else ():
        if column.is_numeric and not column.words & (
            v.OUTPUT_WORDS | v.DERIVED_WORDS | v.LABEL_WORDS
        ):
            is_blank = np.isnan(column.numbers)
            if len(column.labels) > 2 and is_blank.any() and not is_blank[is_answered].any():
                return column.reference
    return ""
