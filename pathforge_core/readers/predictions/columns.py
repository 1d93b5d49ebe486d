"""Telling which columns of a table hold the truth and the scores."""

from functools import cache
from typing import NamedTuple

import numpy as np

from pathforge_core.readers.predictions import roles
from pathforge_core.readers.predictions.model import Hints, ambiguous, listed
from pathforge_core.readers.table import Table, parse_number
from pathforge_core.types.arrays import Floats
from pathforge_core.types.problem import InputError, refuse
from pathforge_core.types.text import as_number, folded, means_missing

_ROWS_SAMPLED = 500
_NO_CLASS = frozenset(
    (*roles.ID, *roles.PREDICTED, *roles.CONFIDENCE, *roles.BOOKKEEPING, *roles.CLEARLY_TRUTH)
).union(*roles.BY_ROLE.values())


class ScoreColumns(NamedTuple):
    prefix: str
    #: Each column's position, and the class that it names.
    classes: dict[int, str]


class Columns:
    """A table's columns, judged by their names and by a sample of their values."""

    def __init__(self, table: Table, hints: Hints) -> None:
        self.table, self.hints = table, hints
        self.sample = cache(self._sample)
        self.numeric = [at for at in range(len(table.header)) if self.sample(at) is not None]
        self.truth = self._truth()
        texts = () if self.truth is None else set(table.texts(self.truth))
        self._labels = {as_number(label) or folded(label) for label in texts}

    def named(self, name: str, option: str) -> int:
        if (position := self.table.find(name)) is None:
            cause = f"There is no column {name!r}; the columns are {listed(self.table.header)}"
            raise refuse(cause, f"Give one of them to {option}.")
        return position

    def has_fractions(self, position: int) -> bool:
        sample = self.sample(position)
        return sample is not None and bool((sample[np.isfinite(sample)] % 1).any())

    def scores(self) -> ScoreColumns | None:
        """Return the columns that score a class each, or the one column that the user named."""
        if self.hints.score_columns:
            chosen = [self.named(name, "--score-column") for name in self.hints.score_columns]
            for group in self._groups(chosen):
                if len(group.classes) == len(chosen):
                    return group
            return ScoreColumns("", {at: self.table.header[at] for at in chosen})
        groups = self._groups([at for at in self.numeric if at != self.truth])
        if self.truth is not None:  # Slideflow keeps several outcomes in one table.
            outcome = self.table.folded_header[self.truth].removesuffix("y_true")
            groups = [group for group in groups if group.prefix == f"{outcome}y_pred"] or groups
        fitting = [group for group in groups if any(map(self._is_label, group.classes.values()))]
        groups = fitting or groups
        if len({frozenset(group.classes.values()) for group in groups}) > 1:
            prefixes = (f"{group.prefix}..." for group in groups)
            raise ambiguous("the set of scores", prefixes, "--score-column, once for each class")
        # Logits say all that probabilities do, and lose nothing to rounding.
        groups = [self._without_extras(group) for group in groups]
        return min(
            groups, key=lambda group: "logit" not in group.prefix, default=self._bare(groups)
        )

    def unclear(self) -> InputError:
        header, asks, options = self.table.header, [], []
        if self.truth is None:
            few = [name for at, name in enumerate(header) if self._has_few_values(at)]
            asks.append(f"the true label (candidates: {listed(few)})")
            options.append("--label-column")
        if not self.hints.score_columns:
            scores = [
                header[at] for at in self.numeric if at != self.truth and self._could_score(at)
            ]
            asks.append(f"the score (candidates: {listed(scores)})")
            options.append("--score-column")
        cause = f"It is unclear which column is {' and which is '.join(asks)}"
        return refuse(cause, f"Say so with {' and '.join(options)}.")

    def _sample(self, position: int) -> Floats | None:
        """Return some of a column's values, if nearly all are numbers."""
        cells = self.table.columns[position]
        cells = cells[:: max(1, len(cells) // _ROWS_SAMPLED)]
        values = np.array([parse_number(cell) for cell in cells])
        words = sum(
            str(cells[at]).strip().lower() not in ("", "none")
            and not means_missing(str(cells[at]).strip())
            for at in np.flatnonzero(np.isnan(values))
        )
        return values if (~np.isnan(values)).sum() > words else None

    def _truth(self) -> int | None:
        if self.hints.label_column:
            return self.named(self.hints.label_column, "--label-column")
        header = self.table.folded_header
        # STAMP names its score columns after the truth column.
        scored = [header[at] for at in self.numeric if self.has_fractions(at)]
        tiers = (
            lambda name: name in roles.CLEARLY_TRUTH or name.endswith("_y_true"),
            lambda name: name in roles.USUALLY_TRUTH,
            lambda name: (
                name not in _NO_CLASS and sum(s.startswith(f"{name}_") for s in scored) > 1
            ),
        )
        whole = [at for at in range(len(header)) if not self.has_fractions(at)]
        for fits in tiers:
            found = [at for at in whole if fits(header[at])]
            if len({tuple(self.table.texts(at)) for at in found}) > 1:
                names = (self.table.header[at] for at in found)
                raise ambiguous("the true label", names, "--label-column")
            if found:
                return found[0]
        return None

    def _groups(self, positions: list[int]) -> list[ScoreColumns]:
        groups: dict[str, dict[int, str]] = {}
        stamp = "" if self.truth is None else f"{self.table.header[self.truth]}_"
        for at in positions:
            name = self.table.header[at]
            if self._is_label(name):  # Such as p_aeruginosa, which has no prefix.
                continue
            if name.endswith(".1") and name[:-2] in self.table.header and self.has_fractions(at):
                raise refuse(f"The column {name[:-2]} is there twice", "Remove one.")
            if stamp and name.lower().startswith(stamp.lower()):
                prefix, label = stamp, name[len(stamp) :]
            elif match := roles.SCORE_COLUMN.fullmatch(name):
                prefix, label = match["prefix"], match["name"].strip()
            else:
                continue
            if self._is_label(label) or folded(label) not in roles.SUMMARIES:
                groups.setdefault(folded(prefix), {})[at] = label
        return [ScoreColumns(*group) for group in groups.items() if len(group[1]) > 1]

    def _without_extras(self, group: ScoreColumns) -> ScoreColumns:
        """Drop columns such as ``prob_std``, where the labels' own columns already sum to 1."""
        own = {at: name for at, name in group.classes.items() if self._is_label(name)}
        if own and self._sums_to_one(list(own)) and not self._sums_to_one(list(group.classes)):
            return ScoreColumns(group.prefix, own)
        return group

    def _bare(self, prefixed: list[ScoreColumns]) -> ScoreColumns | None:
        """Find columns that are named just like their classes, some of which may have no sample."""
        if prefixed:
            return None
        header = self.table.header
        matched = [at for at in self.numeric if at != self.truth and self._is_label(header[at])]
        free = [at for at in self.numeric if at != self.truth and self._could_score(at)]
        candidates = sorted({*matched, *free})
        in_unit = [at for at in candidates if self._in_unit(at)]
        if len(in_unit) > 1 and self._sums_to_one(in_unit):
            chosen = in_unit
        elif len(matched) < 2:
            return None
        elif self._sums_to_one(matched):
            chosen = matched
        elif outside := [header[at] for at in free if not matched[0] <= at <= matched[-1]]:
            raise refuse(
                f"It is unclear whether these columns score classes too: {listed(outside)}",
                "Name every class's column with --score-column, or prefix them with logit_.",
            )
        else:
            chosen = candidates
        return ScoreColumns("", {at: header[at] for at in chosen})

    def _is_label(self, name: str) -> bool:
        return bool(name) and (as_number(name) or folded(name)) in self._labels

    def _could_score(self, position: int) -> bool:
        if self.table.folded_header[position] in _NO_CLASS:
            return False
        return self.has_fractions(position) or not np.nan_to_num(self._values(position)).any()

    def _has_few_values(self, position: int) -> bool:
        distinct = len(set(self.table.texts(position)))
        return not self.has_fractions(position) and 1 < distinct <= max(
            2, len(self.table.lines) // 4
        )

    def _in_unit(self, position: int) -> bool:
        return bool(np.mean(abs(np.nan_to_num(self._values(position)) - 0.5) <= 0.501) > 0.9)

    def _sums_to_one(self, positions: list[int]) -> bool:
        totals = np.nan_to_num([self._values(at) for at in positions], posinf=0, neginf=0).sum(
            axis=0
        )
        return bool(np.mean(abs(totals - 1) < 0.02) > 0.5)

    def _values(self, position: int) -> Floats:
        sample = self.sample(position)
        return np.empty(0) if sample is None else sample
