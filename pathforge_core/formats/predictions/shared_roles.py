"""Inferring the roles once for all files with one header, and confirming them on each file."""

from contextlib import suppress
from dataclasses import dataclass, replace

from pathforge_core.formats.predictions import evidence, label_columns
from pathforge_core.formats.predictions.class_scores import Affixes, ClassScores
from pathforge_core.formats.predictions.column import Column, GivenRoles
from pathforge_core.formats.predictions.infer_roles import Roles, infer_roles
from pathforge_core.formats.predictions.ranks import Ranks
from pathforge_core.formats.predictions.single_score import SingleScoreColumn
from pathforge_core.formats.table import Table
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.problem import InputError

_ROWS_CHECKED = 20


@dataclass(frozen=True, slots=True)
class SharedRoles:
    """The roles that were inferred from one file, by the columns' positions."""

    header: tuple[str, ...]
    truth: int
    #: The texts in that column.
    labels: tuple[str, ...]
    prediction: int | None
    #: Each column of scores with its class, which is blank for a single score.
    scores: tuple[tuple[int, str], ...]
    affixes: Affixes = ("", "")
    is_distribution: bool = False
    guessed: bool = False

    @classmethod
    def of(cls, table: Table, mapping: ColumnMapping) -> "SharedRoles | None":
        """Return None where each file's own values must decide, as on the meaning of a score."""
        with suppress(InputError):
            given_roles = GivenRoles.of(table, mapping)
            inferred = infer_roles(given_roles, mapping)
            truth, prediction, scores = inferred.truth, inferred.prediction, inferred.scores
            rivals = set(label_columns.named_true_labels(given_roles.free)) - {truth}
            if truth is None or rivals or scores is None or isinstance(scores, Ranks):
                return None
            shared = cls(
                tuple(table.header),
                truth.position,
                tuple(sorted(set(truth.texts))),
                prediction.position if prediction else None,
                (),
                guessed=scores.guessed,
            )
            if isinstance(scores, SingleScoreColumn):
                single = replace(shared, scores=((scores.column.position, ""),))
                return None if prediction else single
            classes = tuple((column.position, name) for column, name in scores.classes.items())
            sums = scores.is_distribution
            if not scores.excluded:
                return replace(shared, scores=classes, affixes=scores.affixes, is_distribution=sums)
        return None

    def confirmed(self, given_roles: GivenRoles) -> Roles | None:
        """Return the roles in another file, or None if its values do not bear them out."""
        columns = given_roles.by_position()
        if tuple(column.name for column in columns) != self.header:
            return None
        truth = columns[self.truth]
        prediction = None if self.prediction is None else columns[self.prediction]
        classes: dict[Column, str] = {columns[position]: name for position, name in self.scores}
        if not set(truth.texts).issubset(self.labels) and not truth.shares_classes(self.labels):
            return None
        if len(classes) == 1:
            (score,) = classes
            single = SingleScoreColumn(score, is_confidence=False, guessed=self.guessed)
            return Roles(truth, None, single) if score.has_fractions else None
        scores = ClassScores(self.affixes, classes, self.guessed)
        is_distribution = evidence.sums_to_one(list(scores.values[:_ROWS_CHECKED].T))
        return Roles(truth, prediction, scores) if is_distribution == self.is_distribution else None
