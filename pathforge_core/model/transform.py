"""The base class of everything that changes runs between their source and a metric."""

from abc import ABC, abstractmethod
from collections.abc import Iterable, Sequence

from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.run import Run
from pathforge_core.model.text import count


class Transform(ABC):
    """A frozen dataclass that maps runs to runs, as a rule without reading their results.

    The runs that it returns carry what they need to be computed later, and keep their ids, so
    that a link's selection survives a change of transform. To add one, subclass this in
    ``transforms/`` and give it a line in ``transforms/pipeline.py``.

    Example::

        @dataclass(frozen=True)
        class IgnoreLabels(Transform):
            labels: tuple[str, ...]

            def apply(self, runs):
                return [replace(run, ignored_labels=self.labels) for run in runs]

            def describe(self):
                return f"Samples labelled {self.labels[0]} are left out."
    """

    @abstractmethod
    def apply(self, runs: Sequence[Run]) -> list[Run]:
        """Return the transformed runs, in their order. Runs of any task may be among them."""

    def describe(self) -> str:
        """Return a sentence for captions, or nothing if the transform changes no figure."""
        return ""

    def applies_to(self, run: Run) -> bool:
        """Say whether the transform can change this run's figures. The user is told if not."""
        return True


def unapplied(transforms: Iterable[Transform], runs: Sequence[Run]) -> list[Problem]:
    """Warn of each transform that some of these runs cannot follow."""
    problems = []
    for transform in transforms:
        if others := [run for run in runs if not transform.applies_to(run)]:
            cause = f"This is not applied to {count(len(others), 'run')}: “{transform.describe()}”"
            remedy = "Their figures are unchanged, as they have no class scores for each sample."
            problems.append(warn("not-applied", cause, remedy, found=(run.path for run in others)))
    return problems
