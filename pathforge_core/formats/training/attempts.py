"""One training attempt, as the tables of a benchmark, a study and a plan all describe it."""

import json
import math
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from pathforge_core.formats.documents import check_extent
from pathforge_core.formats.manifest import flat_settings
from pathforge_core.model.problem import Problem
from pathforge_core.model.run_summary import Status
from pathforge_core.model.text import normalize_name

_STATES: dict[str, Status] = {
    **dict.fromkeys(("success", "complete"), "saved"),
    **dict.fromkeys(("waiting", "pending"), "waiting"),
    "running": "running",
    "pruned": "pruned",
}
_KINDS = ("classification", "regression", "survival")
_EPOCH = re.compile(r"epoch=([0-9]{1,9})[^/\\]*$")
_NUMBER = re.compile(r"-?(0|[1-9][0-9]*)([.,][0-9]+)?([eE][-+]?[0-9]+)?")
_SECRET = re.compile(r"hf_[A-Za-z0-9]{16,}|(?<=hf_key)\W+[^\s,}]+")


@dataclass(frozen=True, slots=True)
class Attempt:
    """A combination, a trial or an item of a plan."""

    #: Its run_index, trial number or work id.
    key: str
    settings: Mapping[str, str]
    status: Status
    #: The objective, which is NaN unless the status is ``saved``.
    value: float = math.nan
    #: The epoch of the kept checkpoint, from 0.
    epoch: int | None = None
    error: str = ""
    #: Why it could not be read.
    fault: Problem | None = None


def attempt(
    key: str, settings: Mapping[str, Any], state: str, value: float, checkpoint: str, error: str
) -> Attempt:
    """Build an attempt with a normalised status.

    PathForge saves a pruned or crashed trial as complete with an infinite value, which becomes
    the status "no result".
    """
    status = _STATES.get(normalize_name(state), "skipped" if "skip" in state.lower() else "failed")
    if status != "saved" or not math.isfinite(value):
        status = "no result" if status == "saved" else status
        return Attempt(key, plain_settings(settings), status, error=gist(error))
    epoch = _EPOCH.search(checkpoint)
    return Attempt(key, plain_settings(settings), status, value, int(epoch[1]) if epoch else None)


def kind_of(task: str) -> str:
    """Return the kind of model that a PathForge task trains, or "" if it trains none."""
    return next((kind for kind in _KINDS if normalize_name(task).startswith(kind)), "")


def plain_settings(given: Mapping[str, Any]) -> dict[str, str]:
    """Normalise the spelling of numbers, and flatten ``mil_params`` into ``mil.<parameter>``."""
    flat: dict[str, str] = {}
    for name, value in given.items():
        if not name.endswith("_params"):
            flat |= flat_settings({name: value} if value is not None else {})
            continue
        with suppress(ValueError, RecursionError):
            value = json.loads(value) if isinstance(value, str) else value
            check_extent(value)
            flat |= flat_settings({name.removesuffix("_params"): value} if value else {})
            continue
        flat[name] = str(value)
    if model := flat.pop("model", ""):
        flat.setdefault("mil", model)
    return {name: _normalize_value(text) for name, text in flat.items() if "hf_key" not in name}


def gist(error: str) -> str:
    """Cut a traceback down to its first and last lines, which say what failed and why."""
    lines = [line.strip()[:200] for line in _SECRET.sub(" ...", error).splitlines() if line.strip()]
    return " ... ".join(dict.fromkeys(lines[:1] + lines[-1:]))


def _normalize_value(text: str) -> str:
    if text.isdecimal() or not _NUMBER.fullmatch(text):
        return text.lower() if text in ("True", "False") else _SECRET.sub("...", text)
    return repr(float(text.replace(",", "."))).removesuffix(".0")
