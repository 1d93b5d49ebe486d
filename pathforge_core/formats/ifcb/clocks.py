"""The run and inhibit times of a new-style ``.adc``, whose two clocks are often faulty.

The limits are those of WHOI's ifcb-analysis and pyifcb. docs/guides/plankton.md gives the rules.
"""

import math

import numpy as np

from pathforge_core.formats.ifcb.adc import Adc
from pathforge_core.model.arrays import Flags, Floats

#: Two times that differ by more than this share are not the same.
_TOLERANCE = 0.02
#: In seconds: how far the inhibit clock may fall and rise from one line to the next.
_MAX_FALL, _MAX_RISE = 0.1, 5
#: In seconds: how far the run clock may start ahead of the triggers' clock, and then drift from it.
_MAX_LEAD, _MAX_DRIFT = 10, 0.2
#: The usual lead of the run clock is measured on this many lines at the start.
_FIRST_LINES = 50


def differ(times: Floats | float, reference: Floats | float) -> Flags:
    """Say where two times are over 2% apart. NaN differs from everything."""
    return ~np.isclose(times, reference, rtol=_TOLERANCE, atol=0)


def repaired_times(adc: Adc, header_run_time: float) -> Floats:
    """Return the run and inhibit seconds. One that the file cannot give is NaN."""
    if len(adc.times) < 2:
        return np.full(2, np.nan)
    run_clock, inhibit_clock = adc.times.T
    # The first line is sometimes faulty, so an offset is read from the second.
    lead = run_clock[1] - adc.trigger_times[1]
    has_offset = bool(lead > _MAX_LEAD and adc.trigger_times[1] > 0)
    run = _run_time(adc, lead if has_offset else 0, header_run_time)
    inhibit = _inhibit_time(inhibit_clock, has_offset=has_offset)
    is_possible = 0 <= inhibit < (run if run > 0 else header_run_time)
    return np.array([run if run > 0 else np.nan, inhibit if is_possible else np.nan])


def _run_time(adc: Adc, offset: float, header_run_time: float) -> float:
    """Take the last line's time if the triggers' clock or the header confirms it."""
    clock, triggers = adc.times[:, 0] - offset, adc.trigger_times
    if not 0 < triggers[-2] <= triggers[-1]:
        return math.nan
    by_triggers = triggers[-1] + np.median((clock - triggers)[:_FIRST_LINES])
    if abs(clock[-1] - by_triggers) <= _MAX_DRIFT or not differ(header_run_time, clock[-1]):
        return float(clock[-1])
    return float(by_triggers)


def _inhibit_time(clock: Floats, *, has_offset: bool) -> float:
    """Return the time of the last valid line, plus the most common step for each faulty line."""
    steps = np.diff(clock)
    is_valid = (clock[1:] > 0) & (steps > -_MAX_FALL) & (steps < _MAX_RISE)
    if not is_valid.any():
        return math.nan
    last = np.flatnonzero(is_valid)[-1]
    # The steps to and from an isolated bad time cancel out. If they do not, the clock has jumped.
    jumps = steps[1:last][~is_valid[1:last]]
    if not -_MAX_FALL < jumps.sum() <= _MAX_RISE * len(jumps):
        return math.nan
    sizes, frequencies = np.unique(steps[is_valid].round(4), return_counts=True)
    step = sizes[frequencies.argmax()]
    offset = clock[1] - step if has_offset else 0
    return float(clock[last + 1] + step * (~is_valid).sum() - offset)
