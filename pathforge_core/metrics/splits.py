"""Dividing rows between fitting and scoring."""

import numpy as np

from pathforge_core.types.arrays import Flags, Ints


def stratified_folds(truth: Ints, units: Ints, folds: int, rng: np.random.Generator) -> Ints:
    """Deal whole units, such as patients, into folds: class by class, in a shuffled order.

    ``units`` numbers them from 0. A unit with several classes is dealt with its rarest.
    """
    by_rarity = np.argsort(np.bincount(truth)[truth], kind="stable")
    _, first = np.unique(units[by_rarity], return_index=True)
    order = np.lexsort((rng.random(len(first)), truth[by_rarity[first]]))
    fold_of_unit = np.empty(len(order), np.intp)
    fold_of_unit[order] = np.arange(len(order)) % folds
    return fold_of_unit[units]


def share_of_each_class(truth: Ints, share: float, rng: np.random.Generator) -> Flags:
    """Mark ``share`` of each class's rows: at least one, unless the class has only one."""
    order = np.lexsort((rng.random(len(truth)), truth))
    sizes = np.bincount(truth)
    quota = np.maximum(np.round(share * sizes), sizes > 1)
    place = np.arange(len(truth)) - (sizes.cumsum() - sizes)[truth[order]]
    chosen = np.empty(len(truth), bool)
    chosen[order] = place < quota[truth[order]]
    return chosen
