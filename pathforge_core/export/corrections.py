"""Corrections to labels, as ``--annotations`` and as iRfcb read them."""

import io
import re
import zipfile

import pandas as pd

from pathforge_core.confidence.corrections import corrected_labels
from pathforge_core.export.escaping import escape_formula, on_one_line
from pathforge_core.export.tables import FORMATS
from pathforge_core.formats.ifcb.names import particle_in
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.workspace.scored_run import ScoredRun


def as_annotations(scored: ScoredRun, corrections: pd.DataFrame) -> bytes:
    return FORMATS["csv"].download(Sheet("labels", corrected_labels(scored, corrections)))


def are_particles(corrections: pd.DataFrame) -> bool:
    return all(map(particle_in, corrections["key"]))


def for_irfcb(corrections: pd.DataFrame) -> bytes:
    """iRfcb takes one target class a call, so the archive has a file for each, named after it."""
    with zipfile.ZipFile(stream := io.BytesIO(), "w") as archive:
        for target, corrected in corrections.groupby("to"):
            pairs = corrected[["key", "label"]].to_numpy()
            rows = "".join(f"{_for_r(label)}\t{key}.png\n" for key, label in pairs)
            name = re.sub(r"[^\w+-]", lambda match: f"%{ord(match[0]):02X}", str(target))
            archive.writestr(f"{name}.txt", f"class_folder\timage_filename\n{rows}")
    return stream.getvalue()


def _for_r(label: str) -> str:
    """Quote a label for R's ``read.table``, which acts on spaces, apostrophes and ``#``.

    R and spreadsheets escape a quotation mark differently, so it and the backslash are replaced.
    iRfcb does not use this column.
    """
    text = escape_formula(on_one_line(label)).replace('"', "'").replace("\\", "/")
    return text if re.fullmatch(r"[^\s'#]+", text) else f'"{text}"'
