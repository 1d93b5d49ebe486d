"""Corrections to labels, as ``--annotations`` and as iRfcb read them."""

import csv
import io
import re
import zipfile

import pandas as pd

from pathforge_core.confidence.corrections import corrected_labels
from pathforge_core.export.escaping import inert
from pathforge_core.export.tables import FORMATS
from pathforge_core.formats.ifcb.names import particle_in
from pathforge_core.views.sheet import Sheet
from pathforge_core.workspace.entry import Entry


def as_annotations(entry: Entry, corrections: pd.DataFrame) -> bytes:
    return FORMATS["csv"].download(Sheet("labels", corrected_labels(entry, corrections)))


def are_particles(corrections: pd.DataFrame) -> bool:
    return all(map(particle_in, corrections["key"]))


def for_irfcb(corrections: pd.DataFrame) -> bytes:
    """iRfcb takes one target class a call, so the archive has a file for each, named after it."""
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for target, own in corrections.groupby("to"):
            rows = ((inert(label), f"{key}.png") for key, label in own[["key", "label"]].to_numpy())
            writer = csv.writer(text := io.StringIO(), delimiter="\t", lineterminator="\n")
            writer.writerows([("class_folder", "image_filename"), *rows])
            name = re.sub(r"[^\w+-]", lambda found: f"%{ord(found[0]):02X}", str(target))
            archive.writestr(f"{name}.txt", text.getvalue())
    return packed.getvalue()
