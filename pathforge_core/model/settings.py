"""Recognising folds, seeds and cohorts by a setting's name."""

import re
from collections.abc import Mapping
from functools import lru_cache

from pathforge_core.model.text import normalize_name

FOLD, SEED, REPEAT = "fold", "seed", "repeat"
METHOD, VARIANT, COHORT = "method", "variant", "cohort"
#: The settings of runs that lie side by side in a table's columns.
TARGET, MODEL = "target", "model"
#: The task of a run, in a table of several tasks.
KIND = "kind of task"
#: Settings that choose the samples rather than the model. Values are never averaged over them.
COHORTS = (COHORT, "dataset", "task", "project", "table", "experiment", "labels", "level")
#: The columns of a file that name the cohort of each row.
COHORT_COLUMNS = (COHORT, "dataset")
#: The settings of auxiliary runs, which the summary table leaves out unless asked.
ASIDES = (("ensemble", "mean"), ("split", "val"))

_NUMBER = r"(_?(id|idx|index|num|number|no|nr|i))?"
_FOLD_NAME = re.compile(rf"((k|cv|outer|test|val)_?)?fold{_NUMBER}|resample")
_SEED_NAME = re.compile(
    rf"((random|cv|split|run)_)?(seed|repeat|repetition|rep|replicate){_NUMBER}|random_state"
)


def is_fold(name: str, value: str) -> bool:
    """A split is a fold only if it is numbered: the others are train, val and test."""
    key = _key(name)
    return bool(_FOLD_NAME.fullmatch(key)) or (key == "split" and value.isdecimal())


@lru_cache(4096)
def is_repeat(name: str, value: str) -> bool:
    return is_fold(name, value) or bool(_SEED_NAME.fullmatch(_key(name)))


def repeats_in(settings: Mapping[str, str]) -> dict[str, str]:
    return {name: value for name, value in settings.items() if is_repeat(name, value)}


def describe_repeats(settings: Mapping[str, str]) -> str:
    """Write ``fold 2, seed 1``, or nothing if the settings hold no fold or seed."""
    return ", ".join(map(" ".join, repeats_in(settings).items()))


def without_fold(settings: Mapping[str, str]) -> dict[str, str]:
    """Return what the folds of one cross-validation have in common."""
    return {name: value for name, value in settings.items() if not is_fold(name, value)}


def without_repeats(settings: Mapping[str, str]) -> tuple[tuple[str, str], ...]:
    """Return what the folds and seeds of one result have in common."""
    return tuple(sorted(pair for pair in settings.items() if not is_repeat(*pair)))


@lru_cache(1024)
def _key(name: str) -> str:
    return normalize_name(name.rpartition(".")[2])
