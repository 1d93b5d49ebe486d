"""Dividing whole units, such as patients, between fitting and scoring.

``units`` numbers each row's unit from 0. A unit with several classes goes with its rarest.
"""

import numpy as np

from pathforge_core.model.arrays import Flags, Ints


def stratified_folds(truth: Ints, units: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """Deal the units into folds, class by class, and return each row's fold."""
    return _shuffled_positions(_classes(truth, units), rng)[units] % folds


def share_of_each_class(truth: Ints, units: Ints, share: float, rng: np.random.Generator) -> Flags:
    """Mark the rows of ``share`` of each class's units: at least one, unless it has only one."""
    classes = _classes(truth, units)
    sizes = np.bincount(classes)
    quota = np.maximum(np.round(share * sizes), sizes > 1)
    ends = sizes.cumsum() - sizes + quota
    return (_shuffled_positions(classes, rng) < ends[classes])[units]


def _classes(truth: Ints, units: Ints) -> Ints:
    by_rarity = np.lexsort((truth, np.bincount(truth)[truth]))
    return truth[by_rarity[np.unique(units[by_rarity], return_index=True)[1]]]


def _shuffled_positions(classes: Ints, rng: np.random.Generator) -> Ints:
    """Return each unit's position when they are sorted by class, and shuffled within a class."""
    return np.lexsort((rng.random(len(classes)), classes)).argsort()
