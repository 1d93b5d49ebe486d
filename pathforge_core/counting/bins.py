"""One bin's counts and volume. Whatever is wrong with its files marks that bin alone."""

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
from pathforge_core.runtime.cache import peek, stored
from pathforge_core.tasks.plankton.series import Bin

#: What a bin can be marked with.
BEADS, FAST, NO_FILES = "bead run", "fast run", "no header"
NO_ADC, NO_TIMES, NO_WATER = "no .adc", "header without times", "volume out of range"
DAMAGED, MISFIT, CUT_OFF = "damaged .hdr or .adc", ".adc of the wrong length", "cut-off .roi"
NO_SCORES, FAULTY_CLOCK = "empty score file", "faulty .adc clock"
#: Any other flag keeps a bin out of concentrations.
HARMLESS = frozenset((CUT_OFF, FAULTY_CLOCK))
#: A classifier may pass over this share of a bin's pictures.
_UNSCORED = 0.01


class Volume(NamedTuple):
    #: NaN where the bin has no usable volume.
    ml: float = math.nan
    origin: volume.Origin = ""
    flags: tuple[str, ...] = ()


class BinCounts(NamedTuple):
    classes: tuple[str, ...]
    #: By class, and last the rejects.
    before: Ints
    after: Ints
    water: Volume
    basis: str
    problems: tuple[Problem, ...]


def known_tally(own: Bin, rule: CountingRule) -> BinCounts | Problem | None:
    return peek(tally, own, rule)


def tally(own: Bin, rule: CountingRule) -> BinCounts | Problem:
    """Return why, if the bin cannot be counted."""
    try:
        return _tally(own, rule)
    except Exception as error:
        problem = explained(error)
        return replace(problem, file=problem.file or str(own.scores.path))


@stored
def _tally(own: Bin, rule: CountingRule) -> BinCounts:
    rois, found = read_bin(own.scores.path)
    top, after, basis, problems = rule.judged(found)
    size = len(after.labels) + 1
    counts = (np.bincount(codes % size, minlength=size) for codes in (top, after.predicted))
    return BinCounts(
        after.labels,
        next(counts),
        next(counts),
        volume_of(own, rois),
        basis,
        tuple(problems),
    )


def volume_of(own: Bin, rois: Ints) -> Volume:
    try:
        header = volume.read_header(own.raw.header.path) if own.raw.header else {}
        # A run without a trigger leaves an empty file.
        has_lines = own.raw.adc and (own.raw.adc.size or len(rois))
        adc = read_adc(own.raw.adc.path) if own.raw.adc and has_lines else None
    except InputError:
        return Volume(flags=(DAMAGED,))
    if is_old(own.name):
        ml, origin = volume.old_volume(own.name, adc) if adc else (math.nan, "")
        lack, has_faulty_clock = NO_ADC, False
    else:
        ml, origin, has_faulty_clock = volume.new_volume(header, adc)
        lack = NO_TIMES if own.raw.header else NO_FILES
    applies = {
        BEADS: volume.is_bead_run(header),
        FAST: volume.is_fast_run(header),
        NO_WATER if origin else lack: not ml > 0,
        FAULTY_CLOCK: has_faulty_clock,
        NO_SCORES: not len(rois) and not adc and not _never_triggered(own),
    }
    flags = [flag for flag in applies if applies[flag]]
    flags += _misfits(own, adc, rois) if adc else ()
    if not HARMLESS.issuperset(flags):
        return Volume(flags=tuple(flags))
    return Volume(ml, origin, tuple(flags))


def _never_triggered(own: Bin) -> bool:
    """Say whether the ``.adc`` is there and empty, and no picture says that it was cut off."""
    return bool(own.raw.adc and not own.raw.adc.size and not (own.raw.roi and own.raw.roi.size))


def _misfits(own: Bin, adc: Adc, rois: Ints) -> Iterator[str]:
    """Either file may be the short one, and then counts and volume are not of the same water."""
    pictures = adc.particles()
    # In the old schema, the pictures of one trigger may be one particle.
    particles = np.unique(adc.triggers[pictures - 1]) if is_old(own.name) else pictures
    if len(rois) < len(particles) * (1 - _UNSCORED) or not np.isin(rois, pictures).all():
        yield MISFIT
    if own.raw.roi and own.raw.roi.size < (adc.starts + adc.sizes)[adc.sizes > 0].max(initial=0):
        yield CUT_OFF
