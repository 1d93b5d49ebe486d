"""The annotated samples at one aggregation level."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np

from pathforge_core.formats.annotations import Annotations, read_annotations
from pathforge_core.formats.rankings.tables import HitTable
from pathforge_core.formats.table import sheet_problems
from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.labels import name_doubts
from pathforge_core.model.problem import Problem, refuse, warn
from pathforge_core.model.samples import BLANK, LEVELS, MIXED, Categories, SampleTable
from pathforge_core.model.text import count, match_names, normalize_name
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped

UNKNOWN = -1
ANNOTATIONS_FILES = ("annotations.csv", "annotations.xlsx", "annotations.tsv")

_SLIDE_ENDING = re.compile(r"\.(svs|tiff?|ndpi|mrxs|scn|czi|h5|pt)$", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Cohort:
    """The samples at one level.

    ``table`` has a row for each slide, case or patient. ``owner`` maps each row of the file to
    its row in ``table``.
    """

    file: Path
    level: str
    annotations: Annotations
    table: SampleTable
    owner: Ints
    index: dict[str, int]

    @property
    def nbytes(self) -> int:
        return self.table.nbytes

    def find(self, ids: list[str]) -> Ints:
        """Return each id's row, or ``UNKNOWN``.

        ``1`` matches ``001`` if no other id equals 1, and ``a.svs`` matches ``a``.
        """
        try:
            return np.fromiter(map(self.index.__getitem__, ids), np.int32, len(ids))
        except KeyError:
            bare = [id if id in self.index else _SLIDE_ENDING.sub("", id) for id in ids]
            return np.array(match_names(bare, self.table.ids), np.int32)

    def labels(self, column: str) -> Categories:
        if normalize_name(column) not in self.table.columns:
            raise refuse(
                "unknown-column",
                f"There is no label column {column!r}; the columns are "
                + ", ".join(self.annotations.spellings.values()),
                "Choose one of them with `label_column`.",
                file=self.file,
            )
        return self.table.categories(normalize_name(column))

    def in_datasets(self, names: tuple[str, ...]) -> Flags:
        """Mark the samples that have a slide in one of these datasets."""
        datasets = self._datasets
        wanted = [code for code in match_names(names, datasets.names) if code != UNKNOWN]
        chosen = np.isin(datasets.codes, wanted) & (self.owner != BLANK)
        return np.bincount(self.owner[chosen], minlength=len(self.table.ids)) > 0

    def datasets_of(self, chosen: Flags) -> list[str]:
        datasets = self._datasets
        rows = chosen[self.owner] & (self.owner != BLANK)
        return Categories(datasets.names, datasets.codes[rows]).present()

    def groups(self, level: str) -> Ints:
        """Return a code for each sample's case or patient.

        A sample without one gets its own code.
        """
        alone = np.arange(len(self.table.ids))
        if level not in LEVELS[LEVELS.index(self.level) + 1 :]:
            return alone
        keys = self.table.categories(level)
        known = (keys.codes != BLANK) & ~keys.among([MIXED])
        return np.where(known, len(alone) + keys.codes, alone)

    def slide_rows(self, name: str) -> list[dict[str, str]]:
        """Return the file's rows for a sample, or else for the slide of that name."""
        columns = self.annotations.columns
        if (row := self.find([name])[0]) != UNKNOWN:
            lines = np.flatnonzero(self.owner == row).tolist()
        else:
            lines = [at for at, slide in enumerate(columns.get("slide", ())) if slide == name]
        return [{"slide": name} | {key: columns[key][at] for key in columns} for at in lines]

    @cached_property
    def _datasets(self) -> Categories:
        return Categories.of(self.annotations.columns.get("dataset") or [""] * len(self.owner))


class LabelledHits(Protocol):
    def table(self) -> HitTable: ...


class CohortFile(NamedTuple):
    """A hashable reference to a cohort, for use in runs and cache keys."""

    file: Stamped
    level: str
    #: Set where the file is a table of hits that has the labels itself.
    hits: LabelledHits | None = None

    @cached
    def load(self) -> Cohort:
        file, level, hits = self
        annotations = hits.table().annotations if hits else load_annotations(file)
        if level not in annotations.columns:
            cause = f"There is no {level} column, which runs at {level} level need"
            raise refuse(
                "no-level-column",
                cause,
                "Add it, or give another file with `annotations`.",
                file=file.path,
            )
        ids = Categories.of(annotations.columns[level], ordered=False)
        columns = annotations.columns
        if len(ids.names) < len(ids.codes):
            columns = {name: _per_sample(texts, ids) for name, texts in columns.items()}
        index = dict(zip(ids.names, range(len(ids.names)), strict=True))
        table = SampleTable(ids.names, columns)
        return Cohort(file.path, level, annotations, table, ids.codes, index)

    def table(self) -> SampleTable:
        return self.load().table

    @cached
    def problems(self, label_column: str) -> list[Problem]:
        """List the problems in the annotations, including those in samples that no run uses."""
        cohort = self.load()
        problems = sheet_problems(cohort.annotations.other_sheets, cohort.file)
        problems += name_doubts(cohort.labels(label_column).names, "label", cohort.file)
        # Exclusion and resampling usually depend on the coarsest level.
        level = "patient" if "patient" in cohort.table.columns else "case"
        problems += name_doubts(cohort.table.categories(level).names, level, cohort.file)
        # A case's slides must agree on label and patient. The rows of one slide must agree on
        # everything.
        checked = (
            (normalize_name(label_column), "patient")
            if cohort.level != "slide"
            else cohort.table.columns
        )
        for column in checked:
            texts = cohort.table.columns.get(column, ())
            if MIXED in texts:
                mixed = [cohort.table.ids[row] for row, text in enumerate(texts) if text == MIXED]
                cause = f"The rows of {count(len(mixed), cohort.level)} disagree on {column}"
                remedy = f"Give each {cohort.level} one value."
                problems.append(warn("rows-disagree", cause, remedy, file=cohort.file, found=mixed))
        if unnamed := int((cohort.owner == BLANK).sum()):
            cause = f"The {cohort.level} id is blank in {count(unnamed, 'row')}"
            problems.append(
                warn(
                    "blank-ids", cause, "Fill in the ids; the rows are not used.", file=cohort.file
                )
            )
        return problems


@cached
def load_annotations(file: Stamped) -> Annotations:
    if not file.exists:
        raise refuse(
            "no-annotations",
            "There are no annotations, so nothing can be recomputed and hits have no labels",
            "Put annotations.csv in the project folder, or give one with `annotations`.",
            file=file.path,
        )
    return read_annotations(file.path)


def _per_sample(texts: list[str], ids: Categories) -> list[str]:
    merged = [""] * len(ids.names)
    for sample, text in zip(ids.codes.tolist(), texts, strict=True):
        if sample != BLANK and text and text != merged[sample]:
            merged[sample] = MIXED if merged[sample] else text
    return merged
