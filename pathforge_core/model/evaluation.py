"""A run's answers lined up with the truth: what every analysis starts from."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Hashable
from dataclasses import dataclass
from typing import Self

import numpy as np

from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.metric import Metric
from pathforge_core.model.options import Scope
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import Problem, refuse
from pathforge_core.model.samples import Samples
from pathforge_core.model.scores import Forecast


@dataclass(frozen=True, eq=False)
class Evaluation(ABC):
    """The scored samples of a retrieval run or a classifier.

    ``problems`` are those that did not prevent scoring. A method that needs something the run
    lacks raises ``InputError``.
    """

    samples: Samples
    problems: tuple[Problem, ...]

    @property
    @abstractmethod
    def labels(self) -> tuple[str, ...]: ...

    @property
    @abstractmethod
    def truth(self) -> Ints: ...

    @property
    def is_labelled(self) -> bool:
        """False for a classifier's predictions that came without true labels."""
        return bool(self.truth[0] >= 0)

    @abstractmethod
    def outcomes(self, metric: Metric) -> Outcomes: ...

    @abstractmethod
    def decisions(self, k: int | None) -> Decisions:
        """Return the verdicts: a classifier's top class, or the majority of the top ``k``."""

    @abstractmethod
    def forecast(self, k: int | None) -> Forecast:
        """Return predictions with scores: a classifier's own, or the votes of the top ``k``."""

    @abstractmethod
    def take(self, chosen: Ints | Flags) -> Self:
        """Keep some of the samples."""

    def keys(self) -> list[str]:
        """Name each sample so that equal names in two runs are the same, equally labelled one."""
        labels = map(self.labels.__getitem__, self.truth.tolist())
        return list(map("\n".join, zip(self.samples.ids(), labels, strict=True)))

    def signature(self) -> Hashable:
        """Return something that is quicker to compare than ``keys``, and equal only if they are."""
        return self.samples.table, self.labels, self.samples.rows.tobytes(), self.truth.tobytes()

    def within(self, scope: Scope) -> Self:
        chosen = self.samples.among(scope.slices)
        if not chosen.any():
            raise refuse(
                "Nothing in this run belongs to the chosen slice",
                "Choose other values, or clear the slice.",
            )
        return self.take(np.flatnonzero(chosen))


def fingerprint(names: list[str]) -> str:
    """Reduce a set of names to a few characters, for telling sets apart."""
    return hashlib.sha256("\0".join(sorted(names)).encode(errors="replace")).hexdigest()[:16]
