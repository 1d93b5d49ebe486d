"""WHOI's ``summary_allTB*.mat``: a season's counts and volumes, without the scores."""

from pathlib import Path
from typing import NamedTuple

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.files import reading
from pathforge_core.formats.matlab import read_matlab
from pathforge_core.formats.predictions.arrays import texts_of
from pathforge_core.model.arrays import Floats
from pathforge_core.model.problem import refuse

_KEYS = ("filelistTB", "class2useTB", "classcountTB", "ml_analyzedTB")


class SavedCounts(NamedTuple):
    bins: list[str]
    classes: list[str]
    #: By the top class, with shape (bins, classes). The counts after thresholds are left unread,
    #: as WHOI's code matched their names by prefix.
    counts: Floats
    ml: Floats


def read_summary(path: Path) -> SavedCounts:
    with reading(path, limits.ARRAY_BYTES):
        fields = read_matlab(path, _KEYS)
        if missing := [key for key in _KEYS if key not in fields]:
            raise refuse(
                "variables-missing",
                "The summary lacks some variables",
                "Make it again.",
                found=missing,
            )
        bins, classes = texts_of(fields["filelistTB"]), texts_of(fields["class2useTB"])
        counts = np.reshape(fields["classcountTB"], (len(bins), len(classes))).astype(float)
        return SavedCounts(bins, classes, counts, np.reshape(fields["ml_analyzedTB"], len(bins)))
