"""Detecting what a row of a file of predictions represents, and its slide or patient."""

from dataclasses import replace

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.options import LEVEL_CHOICES, Level
from pathforge_core.model.samples import LEVELS
from pathforge_core.model.settings import COHORT_COLUMNS, is_fold
from pathforge_core.model.text import means_missing
from pathforge_core.model.vocabulary import SLIDE, TCGA_PATIENT

_UNKNOWN = ("unknown", "none", "missing", "-", "?")
_LONGEST_UNKNOWN = max(map(len, _UNKNOWN))


def without_missing_owners(raw: RawPredictions) -> RawPredictions:
    """Blank words such as NA among patients, cases and slides, which would count as one of them."""
    columns = dict(raw.columns)
    for name in {*LEVELS, *SLIDE} & columns.keys():
        texts = set(columns[name])
        short = (text for text in texts if len(text) <= _LONGEST_UNKNOWN)
        if missing := {text for text in short if means_missing(text) or text.lower() in _UNKNOWN}:
            columns[name] = ["" if text in missing else text for text in columns[name]]
    return replace(raw, columns=columns)


def with_level(raw: RawPredictions, stated: str | None) -> RawPredictions:
    """Set ``level`` to tile, slide or patient, if it is ``stated`` or the ids show it.

    Repeated slide ids alone do not imply tiles, because the rows could come from several
    models. Tiles get the column ``slide``, so that the tiles of one slide are resampled
    together.
    """
    slides = _slides(raw)
    repeats = _distinct(raw, slides) < len(slides)
    has_unique_ids = raw.ids and len(set(raw.ids)) == len(raw)
    if stated == "tile" or (repeats and has_unique_ids and not stated):
        return replace(
            raw, level="tile", columns=raw.columns | ({"slide": slides} if slides else {})
        )
    if stated:
        owners = {stated: raw.ids} if raw.ids else {}
        return replace(raw, level=stated, columns=owners | raw.columns)
    if has_unique_ids and all(map(TCGA_PATIENT.fullmatch, raw.ids or ())):
        return replace(raw, level="patient", columns={"patient": raw.ids or []} | raw.columns)
    if slides and not repeats:
        return replace(raw, level="slide")
    patients = _patients(raw)
    is_by_patient = not slides and not raw.resolved_columns.first("id") and patients
    if is_by_patient and _distinct(raw, patients) == len(raw):
        return replace(raw, level="patient")
    return raw


def owners_at(raw: RawPredictions, level: Level) -> list[str]:
    """Return each row's slide or patient, or an empty list if the file does not give them."""
    if level == "patient":
        return _patients(raw)
    is_one_row_each = not raw.level and raw.ids and len(set(raw.ids)) == len(raw)
    return [] if raw.level == "patient" else _slides(raw) or (is_one_row_each and raw.ids) or []


def patients_of(raw: RawPredictions) -> list[str]:
    """Return each row's patient from a column, or else from a TCGA barcode; or an empty list."""
    barcodes = [TCGA_PATIENT.match(id) for id in raw.ids or ()]
    return _patients(raw) or ([each[0] for each in barcodes if each] if all(barcodes) else [])


def coarser_levels(raw: RawPredictions) -> tuple[Level, ...]:
    """Return the levels at which some rows would be merged."""
    sizes = {level: _distinct(raw, owners_at(raw, level)) for level in LEVEL_CHOICES}
    return tuple(level for level, size in sizes.items() if 0 < size < len(raw))


def fold_columns(raw: RawPredictions) -> list[str]:
    """Name the columns that split the rows into several folds."""
    candidates = {
        name: set(texts) for name, texts in raw.columns.items() if is_fold(name, texts[0])
    }
    return [name for name, values in candidates.items() if len(values) > 1]


def cohorts_of(raw: RawPredictions) -> list[tuple[str, ...]]:
    return _values(raw, list(COHORT_COLUMNS))


def partition_of(raw: RawPredictions) -> list[tuple[str, ...]]:
    """Return each row's cohort, split and fold. Rows that differ in any are never aggregated."""
    return _values(raw, [*COHORT_COLUMNS, "split", *fold_columns(raw)])


def _distinct(raw: RawPredictions, owners: list[str]) -> int:
    """Count slides or patients, each once in every cohort, split and fold that has them."""
    if raw.columns.keys().isdisjoint([*COHORT_COLUMNS, "split", *fold_columns(raw)]):
        return len(set(owners))
    return len(set(zip(partition_of(raw), owners, strict=False)))


def _values(raw: RawPredictions, names: list[str]) -> list[tuple[str, ...]]:
    columns = [raw.columns[name] for name in names if name in raw.columns]
    return list(zip(*columns, strict=True)) if columns else [()] * len(raw)


def _slides(raw: RawPredictions) -> list[str]:
    if raw.has_slide_ids:
        return raw.ids or []
    return next((raw.columns[name] for name in SLIDE if name in raw.columns), [])


def _patients(raw: RawPredictions) -> list[str]:
    """Return each row's patient, which CLAM and its descendants call a case."""
    return raw.columns.get("patient") or raw.columns.get("case") or []
