"""``.adc``: one line per trigger or image. A particle's number is its line number, from 1."""

import io
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.files import unpacked
from pathforge_core.formats.ifcb.names import is_old
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.problem import refuse

#: Column positions in each schema: trigger, x, y, width, height, start byte, and three times.
_NEW, _OLD = (0, 13, 14, 15, 16, 17, 22, 23, 1), (0, 9, 10, 11, 12, 13, 7, 8, 1)


@dataclass(frozen=True, slots=True, eq=False)
class Adc:
    triggers: Ints
    #: Shape (lines, 4): x, y, width and height.
    boxes: Ints
    starts: Ints
    #: Shape (lines, 2). In the new schema, the cumulative run and inhibit seconds. In the old one,
    #: the times of trigger opening and frame grab.
    times: Floats
    #: When each trigger fired, in seconds, by a clock of its own.
    trigger_times: Floats

    @property
    def nbytes(self) -> int:
        return 72 * len(self.starts)

    @property
    def sizes(self) -> Ints:
        return self.boxes[:, 2] * self.boxes[:, 3]

    def particles(self) -> Ints:
        """Return the numbers of the lines that have a picture."""
        return np.flatnonzero(self.sizes > 0) + 1


def read_adc(path: Path) -> Adc:
    from pyarrow import ArrowException, csv, float64

    names = [f"f{at}" for at in (_OLD if is_old(path.name) else _NEW)]
    types = csv.ConvertOptions(include_columns=names, column_types=dict.fromkeys(names, float64()))
    fault = refuse(
        "cut-short",
        "The file is cut off, or its lines are not an IFCB's",
        "Copy it again.",
        file=path,
    )
    try:
        options = csv.ReadOptions(autogenerate_column_names=True, use_threads=False)
        table = csv.read_csv(io.BytesIO(unpacked(path, limits.BIN_BYTES)), options, None, types)
    except ArrowException:
        raise fault from None
    cells = np.column_stack([column.to_numpy() for column in table.columns])
    if not (abs(cells[:, :6]) < 2**40).all() or not (abs(cells[:, 1:5]) < 2**16).all():
        raise fault
    whole = cells[:, :6].astype(np.int64)
    return Adc(whole[:, 0], whole[:, 1:5], whole[:, 5], cells[:, 6:8], cells[:, 8])
