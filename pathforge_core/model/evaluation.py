"""A run's predictions, joined to the true values of its samples."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field, fields, replace
from typing import Self

import numpy as np

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import SINGLE_STRATUM, Outcomes
from pathforge_core.model.problem import Problem, refuse
from pathforge_core.model.resolved_columns import ResolvedColumns
from pathforge_core.model.run_summary import Granularity, PositiveClass
from pathforge_core.model.samples import Categories, Samples
from pathforge_core.model.scope import Pairs
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.model.text import match_names, name_keys


@dataclass(frozen=True, eq=False)
class Evaluation(ABC):
    """The scored samples of a run, of any task.

    Rankings, confidence intervals, ties, differences and the summary table use only this class.
    A task subclasses ``CategoricalEvaluation`` or ``ValueEvaluation``. A method raises
    ``InputError`` if it needs something that the run lacks.
    """

    #: The ids, patients and annotation columns.
    samples: Samples
    #: The problems that did not prevent scoring.
    problems: tuple[Problem, ...]
    _: KW_ONLY
    #: Set if the samples are known by row numbers. It is a fingerprint of the file, so that rows
    #: are paired only between files that have the same true values under the same numbers.
    row_id_prefix: str = ""
    #: Set if the rows were expanded from a saved summary, and so are no particular samples. Views
    #: that need samples show this problem instead.
    summary_only: Problem | None = None
    #: For a file of predictions: the columns that were read, and what its rows are.
    resolved_columns: ResolvedColumns = field(default_factory=ResolvedColumns)
    granularity: Granularity = field(default_factory=Granularity)
    positive_class: PositiveClass | None = None

    @abstractmethod
    def targets(self) -> list[str]:
        """Return each sample's true value as text. Runs share a sample only if it is equal."""

    @abstractmethod
    def outcomes(self, metric: Metric) -> Outcomes:
        """Call ``metric.measure`` with the arguments that this task's metrics take."""

    @abstractmethod
    def take(self, chosen: Ints | Flags) -> Self:
        """Keep the samples that an array of positions, or a mask, selects."""

    @property
    def is_labelled(self) -> bool:
        """Whether the true values are known."""
        return True

    def strata(self) -> Categories:
        """Return each sample's stratum for the bootstrap, which must follow from its target."""
        return Categories(SINGLE_STRATUM, np.zeros(len(self.samples), np.intp))

    def content_ranks(self) -> Ints:
        """Rank rows that have no ids by their content, so that the file's order does not matter.

        Override this to take the predictions into account where true values can be equal.
        """
        return np.unique(self.targets(), return_inverse=True)[1]

    def outputs(self) -> Floats | Ints | None:
        """Return what the model gave for each sample, if two models would not give the same.

        That holds for scores and for hits, but not for predicted labels alone.
        """
        return None

    def events(self) -> Flags | None:
        """Mark the samples that have an event, or are of the positive class, if there is one."""
        return None

    def list_lengths(self) -> tuple[int, ...]:
        """Return how many queries have 0, 1, 2, ... hits, if the task retrieves any."""
        return ()

    def keys(self) -> list[str]:
        """Return a key for each sample, made of its id and its true value.

        Case and spacing do not count, unless they tell two of the samples apart.
        """
        parts = self.samples.shared_ids(), self.targets()
        if not self.row_id_prefix:
            keys = list(map("\n".join, zip(*map(name_keys, parts), strict=True)))
            if len(set(keys)) == len(keys):
                return keys
        return [self.row_id_prefix + key for key in map("\n".join, zip(*parts, strict=True))]

    def signature(self) -> Hashable:
        """Return a value that is quicker to compare than ``keys``, and equal only if they are."""
        return self

    def within(self, slices: Pairs) -> Self:
        """Keep the samples of a subgroup, given as (column, value) pairs."""
        if not (chosen := self.samples.among(slices)).any():
            raise refuse(
                "empty-subgroup",
                "Nothing in this run belongs to the chosen subgroup",
                "Choose other values, or clear the subgroup.",
            )
        return self.take(np.flatnonzero(chosen))

    def categorical(self) -> "CategoricalEvaluation":
        """Return this evaluation to a caller that needs classes, or raise ``InputError``."""
        if not isinstance(self, CategoricalEvaluation):
            raise refuse(
                "no-classes", "This needs classes, and the run has none", "Choose another run."
            )
        return self


@dataclass(frozen=True, eq=False, kw_only=True)
class CategoricalEvaluation(Evaluation):
    """The scored samples of a task with classes, such as classification or retrieval."""

    #: The rows to fit thresholds and temperatures on, if a split column sets them apart.
    validation: ClassPredictions | None = None
    #: The rows whose true label is none of the model's classes.
    out_of_distribution: "CategoricalEvaluation | None" = None
    #: Set on those rows: the true label, as text, of each row of the samples' table.
    outside_labels: Sequence[str] = ()
    #: The thresholds that the file itself holds.
    thresholds: Mapping[str, float] | None = None
    #: False if ``labels`` are only the names that occur, sorted, and not the model's own list.
    knows_class_order: bool = True

    @property
    @abstractmethod
    def labels(self) -> tuple[str, ...]:
        """The names of the classes."""

    @property
    @abstractmethod
    def truth(self) -> Ints:
        """Each sample's index in ``labels``. All are negative if the true labels are unknown."""

    @abstractmethod
    def decisions(self, k: int) -> Decisions:
        """Return the predicted labels: the top class, or the majority of the top ``k`` hits."""

    @abstractmethod
    def predict(self, k: int) -> ClassPredictions:
        """Return predictions with scores: a classifier's own, or the votes of the top ``k``."""

    @abstractmethod
    def with_decisions(self, predicted_labels: Decisions) -> Self:
        """Replace the predicted labels. Only metrics with ``uses_only_labels`` then apply."""

    @property
    def ungrouped_labels(self) -> tuple[str, ...]:
        """The model's own classes, if ``labels`` are groups whose scores are sums over those."""
        return ()

    @property
    def is_labelled(self) -> bool:
        return bool(self.truth[0] >= 0)

    def targets(self) -> list[str]:
        return list(map(self.labels.__getitem__, self.truth.tolist()))

    def strata(self) -> Categories:
        return Categories(self.labels, self.truth)

    def content_ranks(self) -> Ints:
        return self.predict(0).content_ranks()

    def signature(self) -> Hashable:
        return self.samples.table, self.labels, self.samples.rows.tobytes(), self.truth.tobytes()

    def within(self, slices: Pairs) -> Self:
        outside = self.out_of_distribution
        kept = outside.within(slices) if outside and outside.samples.among(slices).any() else None
        return replace(super().within(slices), out_of_distribution=kept)

    def has_label(self, names: Sequence[str]) -> Flags:
        """Mark the samples whose true label is one of ``names``, in any spelling of a number."""
        return np.isin(self.truth, [code for code in match_names(names, self.labels) if code >= 0])


@dataclass(frozen=True, eq=False)
class ValueEvaluation(Evaluation):
    """The scored samples of a model that predicts one number, such as a risk.

    Every array field has shape (samples,). ``RegressionEvaluation`` is a short example.
    """

    y_pred: Floats

    @abstractmethod
    def per_sample(self) -> dict[str, Sequence[object] | Floats]:
        """Return the columns ``label`` (the true value), ``predicted`` and ``error``, and any more.

        The further an error is from 0, the worse is that sample's prediction.
        """

    def take(self, chosen: Ints | Flags) -> Self:
        values = ((each.name, getattr(self, each.name)) for each in fields(self))
        arrays = {name: value[chosen] for name, value in values if isinstance(value, np.ndarray)}
        return replace(self, samples=self.samples.take(chosen), **arrays)  # type: ignore[arg-type]

    def outputs(self) -> Floats:
        return self.y_pred

    def content_ranks(self) -> Ints:
        keys = np.column_stack([super().content_ranks(), self.y_pred])
        return np.unique(keys, axis=0, return_inverse=True)[1].ravel()

    @property
    def nbytes(self) -> int:
        return self.samples.table.nbytes + 3 * self.y_pred.nbytes


def as_targets(values: Floats) -> list[str]:
    """Spell true values so that they match whether a file held them in 32 or in 64 bits."""
    return list(map(str, values.astype(np.float32) + 0))


def fingerprint(names: list[str]) -> str:
    """Return a short hash of some names, which does not depend on their order."""
    return hashlib.sha256("\0".join(sorted(names)).encode(errors="replace")).hexdigest()[:16]
