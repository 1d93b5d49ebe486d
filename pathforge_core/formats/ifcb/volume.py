"""The volume of water that was analysed for a bin. docs/guides/plankton.md gives the rules."""

import math
import re
from collections.abc import Mapping
from datetime import datetime
from pathlib import Path
from typing import Literal

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.files import unpacked
from pathforge_core.formats.ifcb.adc import Adc
from pathforge_core.formats.ifcb.clocks import differ, repaired_times
from pathforge_core.formats.ifcb.names import time_of
from pathforge_core.model.numbers import parse_number

Origin = Literal["header", "header, checked", "2% rule", "old rule", "summary", ""]

#: The pump moves 0.25 ml a minute.
_SECONDS_PER_ML = 240
_DAY = 86_400
#: The seconds for which an old instrument is blind after each trigger.
_BLIND, _BLIND_LATE_IFCB5 = 0.073, 0.05
_ENTRY = re.compile(r"^\W*(\w+):[ \t]*(.*?)\s*$", re.MULTILINE)


def read_header(path: Path) -> dict[str, str]:
    """Return its entries, all in lower case. Those that matter are plain ASCII."""
    text = unpacked(path, limits.CONFIG_BYTES).decode("ascii", "ignore").replace("\0", "")
    return dict(_ENTRY.findall(text.lower()))


def is_bead_run(header: Mapping[str, str]) -> bool:
    kinds = header.get("sampletype", "") + header.get("runtype", "")
    return _is_true(header.get("runbeads", "")) or "bead" in kinds


def is_fast_run(header: Mapping[str, str]) -> bool:
    return _is_true(header.get("runsamplefast", ""))


def new_volume(header: Mapping[str, str], adc: Adc | None) -> tuple[float, Origin, bool]:
    """Return the millilitres, their origin, and whether the ``.adc`` has a faulty clock.

    A time in the header gives way to the repaired one of the ``.adc`` if they are over 2% apart.
    """
    times = np.array([parse_number(header.get(key, "")) for key in ("runtime", "inhibittime")])
    if not np.isfinite(times).all():
        return math.nan, "", False
    origin: Origin = "header"
    is_faulty = False
    if adc and len(adc.times) > 1:
        repaired = repaired_times(adc, times[0])
        is_known = np.isfinite(repaired)
        is_off = differ(np.where(is_known, repaired, times), adc.times[-1])
        is_replaced = is_known & differ(times, repaired)
        times, is_faulty = np.where(is_replaced, repaired, times), bool(is_off.any())
        if is_replaced.any():
            origin = "2% rule"
        elif (is_known | ~is_off).all():
            origin = "header, checked"
    return float(times[0] - times[1]) / _SECONDS_PER_ML, origin, is_faulty


def old_volume(name: str, adc: Adc) -> tuple[float, Origin]:
    is_late = name.startswith("IFCB5_") and time_of(name) >= datetime(2015, 6, 1)
    blind = _BLIND_LATE_IFCB5 if is_late else _BLIND
    times = adc.times[np.unique(adc.triggers, return_index=True)[1]]
    opened, grabbed = np.where(times < 0, times + _DAY, times).T
    seconds = grabbed[-1] - blind - np.maximum(blind, opened[1:] - grabbed[:-1]).sum()
    return float(seconds) / _SECONDS_PER_ML, "old rule"


def _is_true(value: str) -> bool:
    return value == "true" or parse_number(value) == 1
