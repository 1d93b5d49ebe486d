"""MATLAB's files, up to format 7."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from pathforge_core.formats import limits
from pathforge_core.model.problem import refuse


def read_matlab(path: Path, names: Sequence[str]) -> dict[str, Any]:
    """Return those of the named variables that exist, with axes of length 1 dropped."""
    import h5py
    from scipy import io

    if h5py.is_hdf5(path):
        raise refuse("matlab-7.3", "MATLAB's format 7.3 is not read", "Save the file with -v7.")
    cells = sum(math.prod(shape) for _, shape, _ in io.whosmat(path))
    limits.at_most(limits.ARRAY_BYTES, 8 * cells, "bytes in the unpacked arrays")
    return io.loadmat(path, variable_names=names, squeeze_me=True)
