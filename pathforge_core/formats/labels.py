"""True labels that are stored separately from a classifier's predictions and joined by id."""

import os
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from pathforge_core.formats import limits
from pathforge_core.formats.files import blaming, reading
from pathforge_core.formats.ifcb.names import bin_in, particle_in, particle_name
from pathforge_core.formats.matlab import read_matlab
from pathforge_core.formats.picture import PICTURE_SUFFIXES
from pathforge_core.formats.predictions.arrays import texts_of
from pathforge_core.formats.table import HeaderRule, Table, unguarded
from pathforge_core.formats.table_files import read_table
from pathforge_core.model import vocabulary
from pathforge_core.model.problem import InputError, Problem, note, refuse, warn
from pathforge_core.model.samples import MIXED
from pathforge_core.model.text import as_number, count, normalize_name, one_spelling

LABEL = "label"
#: The column that holds the previous label in a download of corrections.
FORMER = "former_label"

_ECOTAXA = "object_annotation_category"
_IDS = ("object_id", *vocabulary.ID[:6], "image_filename", "file_name", *vocabulary.IMAGE, "name")
_BINS, _ROIS = ("bin", "bin_id", "bin_name", "sample", "sample_id"), ("roi", "roi_number", "roinum")
_OWNERS = {
    "patient": (*vocabulary.PATIENT, "patientid", "bcr_patient_barcode", "submitter_id"),
    "case": vocabulary.CASE,
}
_ANY_ID = {*_IDS, *_ROIS}.union(*_OWNERS.values())
_LAYOUT = HeaderRule(
    lambda names: sum(map(bool, names)) > 1 and not _ANY_ID.isdisjoint(names),
    "id (or patient, slide, sample or filename), and a further column",
)
_WHOLE_NUMBER = re.compile(r"0*([0-9]+)(?:\.0)?")
_ENDING = re.compile(r"\.(jpe?g|png|webp|tiff?|bmp|svs|ndpi|mrxs|h5|pt)$", re.IGNORECASE)


@dataclass(frozen=True, slots=True, eq=False)
class Labels:
    ids: list[str]
    #: By their normalized names.
    columns: dict[str, list[str]]
    #: Whether the labels are the names of folders, to which iRfcb may add a number.
    are_folders: bool = False
    #: The default labels of rows that have not been reviewed.
    defaults: frozenset[str] = frozenset()
    problems: list[Problem] = field(default_factory=list)
    #: Whether the ids are patients or cases, as in a clinical sheet.
    is_by_patient: bool = False

    def by_patient(self) -> "Labels":
        """Return a row for each patient, with ``MIXED`` where their rows differ."""
        patients = self.columns.get("patient") or self.columns.get("case") or []
        rows: dict[str, list[int]] = {}
        for row, patient in enumerate(patients):
            rows.setdefault(patient, []).append(row)
        columns = {
            name: [
                texts[own[0]] if all(texts[row] == texts[own[0]] for row in own) else MIXED
                for own in rows.values()
            ]
            for name, texts in self.columns.items()
        }
        return replace(self, ids=list(rows), columns=columns, is_by_patient=True)

    @property
    def nbytes(self) -> int:
        return 70 * len(self.ids) * (1 + len(self.columns))


def key_of(id: str, bin_name: str = "") -> str:
    """Normalise an id for matching across files, by removing its file suffix and leading zeros."""
    if particle := particle_in(id, bin_name):
        return particle_name(*particle)
    name = _ENDING.sub("", id).replace("\\", "/")
    return whole[1] if (whole := _WHOLE_NUMBER.fullmatch(name)) else name


def last_name(key: str) -> str:
    return key.rpartition("/")[2]


def read_labels(path: Path, manual: Sequence[Path], folders: Sequence[Path]) -> Labels:
    """Read ``manual`` files if there are any, else class ``folders``, else the table ``path``."""
    if manual:
        return _from_manual(manual)
    if not path.is_dir():
        table = read_table(path, _LAYOUT)
        with blaming(path):
            return _from_table(table) if table.find(_ECOTAXA) is None else _from_ecotaxa(table)
    pictures = [(name, folder.name) for folder in folders for name in pictures_in(folder)]
    if not pictures:
        cause = "The folder holds neither <class>/<picture> nor manual .mat files"
        raise refuse(
            "no-labels-in-folder", cause, "Give the folder that does, or a table.", file=path
        )
    ids, labels = map(list, zip(*pictures, strict=True))
    return Labels(ids, {LABEL: labels}, are_folders=True)


def pictures_in(folder: Path) -> Iterator[str]:
    with blaming(folder):
        names = sorted(os.listdir(folder))
    return (name for name in names if name[0] != "." and name.lower().endswith(PICTURE_SUFFIXES))


def _from_table(table: Table) -> Labels:
    if not table.lines:
        raise refuse("no-samples", "The file lists no sample", "Add one row for each.")
    columns = {
        name: list(map(unguarded, table.texts(at) if name in _ANY_ID else table.plain_texts(at)))
        for name in filter(None, table.normalized_header)
        if (at := table.find(name)) is not None and name != FORMER
    }
    for name in columns.keys() & _ANY_ID - {*vocabulary.IMAGE}:
        columns[name] = one_spelling(columns[name])
    bins, rois = (next((name for name in names if name in columns), "") for names in (_BINS, _ROIS))
    if bins and rois:
        pairs = zip(columns.pop(bins), columns.pop(rois), strict=True)
        ids = [key_of(as_number(roi) or roi, bin_in(name)) for name, roi in pairs]
    elif column := next((name for name in (*_IDS, *_ROIS) if name in columns), ""):
        ids = columns.pop(column)
    else:
        ids = columns[next(name for name in columns if name in _ANY_ID)]
    for role, names in _OWNERS.items():
        if column := next((name for name in names if name in columns), ""):
            columns[role] = columns.pop(column)
    return Labels(ids, columns, is_by_patient=any(ids is columns.get(role) for role in _OWNERS))


def _from_ecotaxa(table: Table) -> Labels:
    """Read only the validated objects. The other labels are EcoTaxa's own predictions."""
    wanted = (("object_id", "img_file_name"), (_ECOTAXA,), ("object_annotation_status",))
    positions = [at for names in wanted if (at := table.find(*names)) is not None]
    if len(positions) < len(wanted):
        remedy = "Export it with object_id and object_annotation_status."
        raise refuse(
            "validation-unknown",
            "The EcoTaxa table does not say which objects are validated",
            remedy,
        )
    rows = [row for row in zip(*map(table.texts, positions), strict=True) if row[0] != "[t]"]
    kept = [row for row in rows if normalize_name(row[2]) == "validated"]
    problem = note(
        "not-validated", f"{count(len(rows) - len(kept), 'object')} left out as not validated"
    )
    problems = [problem] if len(kept) < len(rows) else []
    return Labels([row[0] for row in kept], {LABEL: [row[1] for row in kept]}, problems=problems)


def _from_manual(paths: Sequence[Path]) -> Labels:
    ids, labels, defaults, errors = list[str](), list[str](), set[str](), list[Problem]()
    for path in paths:
        try:
            with reading(path, limits.BIN_BYTES):
                by_roi, default = _manual(path)
        except InputError as error:
            errors.append(error.problem)
            continue
        ids += [particle_name(bin_in(path.name), roi) for roi in by_roi]
        labels += by_roi.values()
        defaults.update(default)
    if len(errors) == len(paths):
        raise InputError(errors[0])
    cause = f"{count(len(errors), 'manual file')} could not be read"
    problem = warn(
        "unread-labels", cause, "Restore them.", found=(Path(fault.file).name for fault in errors)
    )
    return Labels(ids, {LABEL: labels}, False, frozenset(defaults), [problem] if errors else [])


def _manual(path: Path) -> tuple[dict[int, str], list[str]]:
    """Return the manual labels by ROI number, and the default label.

    Automatic labels are ignored.
    """
    fields = read_matlab(path, ("classlist", "class2use_manual", "default_class_original"))
    if not fields.keys() >= {"classlist", "class2use_manual"} or not bin_in(path.name):
        raise refuse(
            "no-manual-file",
            "This is no bin's manual file",
            "Expected <bin>.mat, with a classlist.",
        )
    classes, rows = texts_of(fields["class2use_manual"]), np.atleast_2d(fields["classlist"])
    rois, numbers = rows[rows[:, 1] >= 1, :2].astype(int).T.tolist()
    if max(numbers, default=0) > len(classes):
        raise refuse(
            "unknown-class", "A class's number is beyond class2use_manual", "Restore the file."
        )
    labels = {roi: classes[number - 1] for roi, number in zip(rois, numbers, strict=True)}
    return labels, texts_of(fields.get("default_class_original", ()))
