"""A run's answers lined up with the truth: what every question starts from."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, replace
from typing import Self

import numpy as np

from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import Problem, refuse
from pathforge_core.model.samples import Samples
from pathforge_core.model.scope import Pairs
from pathforge_core.model.scores import ClassPredictions
from pathforge_core.model.text import match_names


@dataclass(frozen=True, eq=False)
class Evaluation(ABC):
    """The scored samples. ``problems`` are those that did not prevent scoring.

    A method that needs something the run lacks raises ``InputError``.
    """

    samples: Samples
    problems: tuple[Problem, ...]
    _: KW_ONLY
    #: Set where ids are mere row numbers, which mean the same only in files with equal labels.
    numbering: str = ""
    #: Why the rows stand for no particular samples, if they were unfolded from a summary.
    anonymity: Problem | None = None
    #: The rows to fit on, where a split column sets them apart.
    validation: ClassPredictions | None = None
    #: The rows whose true label is none of the model's classes.
    out_of_distribution: "Evaluation | None" = None
    #: Among outsiders: the true labels, for each row of the samples' table.
    outside_labels: Sequence[str] = ()
    #: The thresholds that the file itself holds.
    thresholds: Mapping[str, float] | None = None
    #: False where ``labels`` are only the names that occur, sorted, and not the model's own list.
    knows_class_order: bool = True

    @property
    @abstractmethod
    def labels(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def truth(self) -> Ints: ...

    @property
    def is_labelled(self) -> bool:
        return bool(self.truth[0] >= 0)

    @abstractmethod
    def outcomes(self, metric: Metric) -> Outcomes: ...

    @abstractmethod
    def decisions(self, k: int) -> Decisions:
        """Return the verdicts: a classifier's top class, or the majority of the top ``k``."""

    @abstractmethod
    def predict(self, k: int) -> ClassPredictions:
        """Return predictions with scores: a classifier's own, or the votes of the top ``k``."""

    @abstractmethod
    def take(self, chosen: Ints | Flags) -> Self:
        """Keep some of the samples."""

    @abstractmethod
    def with_decisions(self, predicted_labels: Decisions) -> Self:
        """Give the samples other verdicts. Only metrics ``uses_only_labels`` mean anything then."""

    def list_lengths(self) -> tuple[int, ...]:
        return ()

    def has_label(self, names: Sequence[str]) -> Flags:
        """Mark the samples whose true label is one of ``names``, in any spelling of a number."""
        return np.isin(self.truth, [code for code in match_names(names, self.labels) if code >= 0])

    def keys(self) -> list[str]:
        """Name each sample so that equal names in two runs are the same, equally labelled one."""
        labels = map(self.labels.__getitem__, self.truth.tolist())
        keys = map("\n".join, zip(self.samples.ids(), labels, strict=True))
        return [self.numbering + key for key in keys] if self.numbering else list(keys)

    def signature(self) -> Hashable:
        """Return something that is quicker to compare than ``keys``, and equal only if they are."""
        return self.samples.table, self.labels, self.samples.rows.tobytes(), self.truth.tobytes()

    def within(self, slices: Pairs) -> Self:
        if not (chosen := self.samples.among(slices)).any():
            raise refuse(
                "Nothing in this run belongs to the chosen slice",
                "Choose other values, or clear the slice.",
            )
        has_outsiders = (
            self.out_of_distribution and self.out_of_distribution.samples.among(slices).any()
        )
        out_of_distribution = (
            self.out_of_distribution.within(slices)
            if self.out_of_distribution and has_outsiders
            else None
        )
        return replace(self.take(np.flatnonzero(chosen)), out_of_distribution=out_of_distribution)


def fingerprint(names: list[str]) -> str:
    """Reduce a set of names to a few characters, for telling sets apart."""
    return hashlib.sha256("\0".join(sorted(names)).encode(errors="replace")).hexdigest()[:16]
