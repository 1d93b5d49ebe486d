"""One bin's counts and volume. A fault in its files affects only that bin."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from pathforge_core.counting.rule import CountingRule
from pathforge_core.formats.ifcb import volume
from pathforge_core.formats.ifcb.adc import Adc, read_adc
from pathforge_core.formats.ifcb.names import is_old
from pathforge_core.formats.ifcb.scores import read_bin
from pathforge_core.model.arrays import Ints
from pathforge_core.model.failures import explained
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.runtime.cache import is_cached, stored
from pathforge_core.sources.plankton.series import Bin

#: The flags that a bin can have.
BEADS, FAST, NO_FILES = "bead run", "fast run", "no header"
NO_ADC, NO_TIMES, BAD_VOLUME = "no .adc", "header without times", "volume out of range"
DAMAGED, MISFIT, CUT_OFF = "damaged .hdr or .adc", ".adc of the wrong length", "cut-off .roi"
NO_SCORES, FAULTY_CLOCK = "empty score file", "faulty .adc clock"
#: Any other flag keeps a bin out of concentrations.
HARMLESS = frozenset((CUT_OFF, FAULTY_CLOCK))
#: The share of a bin's images that a classifier may skip.
_MAX_UNSCORED_SHARE = 0.01


class Volume(NamedTuple):
    #: NaN where the bin has no usable volume.
    ml: float = math.nan
    origin: volume.Origin = ""
    flags: tuple[str, ...] = ()


class BinCounts(NamedTuple):
    classes: tuple[str, ...]
    #: Counts by class before and after thresholds. The last element counts rejected particles.
    before: Ints
    after: Ints
    water: Volume
    basis: str
    problems: tuple[Problem, ...]


def cached_bin_counts(bin_: Bin, rule: CountingRule) -> BinCounts | Problem | None:
    return count_bin(bin_, rule) if is_cached(_count_bin, bin_, rule) else None


def count_bin(bin_: Bin, rule: CountingRule) -> BinCounts | Problem:
    """Return a bin's counts, or the problem that prevents counting it."""
    try:
        return _count_bin(bin_, rule)
    except Exception as error:
        problem = explained(error)
        return replace(problem, file=problem.file or str(bin_.scores.path))


@stored
def _count_bin(bin_: Bin, rule: CountingRule) -> BinCounts:
    rois, predictions = read_bin(bin_.scores.path)
    top, decisions, basis, problems = rule.predict(predictions)
    size = len(decisions.labels) + 1
    before = np.bincount(top, minlength=size)
    after = np.bincount(decisions.predicted % size, minlength=size)
    return BinCounts(decisions.labels, before, after, volume_of(bin_, rois), basis, tuple(problems))


def volume_of(bin_: Bin, rois: Ints) -> Volume:
    try:
        header = volume.read_header(bin_.raw.header.path) if bin_.raw.header else {}
        # A run without a trigger leaves an empty file.
        has_lines = bin_.raw.adc and (bin_.raw.adc.size or len(rois))
        adc = read_adc(bin_.raw.adc.path) if bin_.raw.adc and has_lines else None
    except InputError:
        return Volume(flags=(DAMAGED,))
    if is_old(bin_.name):
        ml, origin = volume.old_volume(bin_.name, adc) if adc else (math.nan, "")
        missing_flag, has_faulty_clock = NO_ADC, False
    else:
        ml, origin, has_faulty_clock = volume.new_volume(header, adc)
        missing_flag = NO_TIMES if bin_.raw.header else NO_FILES
    applies = {
        BEADS: volume.is_bead_run(header),
        FAST: volume.is_fast_run(header),
        BAD_VOLUME if origin else missing_flag: not ml > 0,
        FAULTY_CLOCK: has_faulty_clock,
        NO_SCORES: not len(rois) and not adc and not _never_triggered(bin_),
    }
    flags = [flag for flag in applies if applies[flag]]
    flags += _truncation_flags(bin_, adc, rois) if adc else ()
    if not HARMLESS.issuperset(flags):
        return Volume(flags=tuple(flags))
    return Volume(ml, origin, tuple(flags))


def _never_triggered(bin_: Bin) -> bool:
    """Return whether the ``.adc`` is empty, with no images to suggest that it was truncated."""
    return bool(bin_.raw.adc and not bin_.raw.adc.size and not (bin_.raw.roi and bin_.raw.roi.size))


def _truncation_flags(bin_: Bin, adc: Adc, rois: Ints) -> Iterator[str]:
    """Flag a truncated file, with which counts and volume would cover different water."""
    pictures = adc.particles()
    # In the old schema, the pictures of one trigger may be one particle.
    particles = np.unique(adc.triggers[pictures - 1]) if is_old(bin_.name) else pictures
    if len(rois) < len(particles) * (1 - _MAX_UNSCORED_SHARE) or not np.isin(rois, pictures).all():
        yield MISFIT
    if bin_.raw.roi and bin_.raw.roi.size < (adc.starts + adc.sizes)[adc.sizes > 0].max(initial=0):
        yield CUT_OFF
