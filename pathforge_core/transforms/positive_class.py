"""Giving all classifiers with the same two classes the same positive class."""

from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from pathforge_core.formats.predictions.binary import positive_among, rarer_class
from pathforge_core.model.problem import InputError
from pathforge_core.model.run import Run
from pathforge_core.model.transform import Transform
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.prefetch import for_many
from pathforge_core.sources.predictions.run import FileRun, PredictingRun


class _Classes(NamedTuple):
    """What one file shows of its classes, before any positive class is chosen for it."""

    #: The number of samples of each class by its name in lower case, if there are two.
    sizes: dict[str, int]
    positive: str = ""
    #: Whether that is merely the rarer class of this file.
    is_inferred: bool = False
    #: Whether the other files with this rule need no positive class either.
    stands_for_rule: bool = False


@dataclass(frozen=True)
class ChoosePositive(Transform):
    """Make ``name`` the positive class or, where nothing names one, the rarer class of all runs.

    Unlike other transforms, this reads results: one file of each rule, and all those files
    whose positive class is open.
    """

    name: str = ""
    #: The class that the options named. A link's ``name`` must not turn a score round after that.
    option_name: str = ""

    def apply(self, runs: Sequence[Run]) -> list[Run]:
        files = [run for run in runs if isinstance(run, FileRun) and run.task.has_classes]
        classes = dict(_classes_of(files)) if len(files) > 1 else {}
        usual = _usual_classes(list(classes.values()))
        # In a study of several tasks, a name is about the task that has such a class.
        is_known = any(map(self._is_among, classes.values()))

        def with_class(run: PredictingRun) -> PredictingRun:
            own = classes.get(run, _Classes({}))
            if self.name and not (is_known and own.sizes and not self._is_among(own)):
                scored = self.option_name or self.name
                return replace(run, positive_class=self.name, scored_class=scored)
            chosen = usual[frozenset(own.sizes)] if own.is_inferred else own.positive
            # An unchanged run keeps its place in the cache.
            return run if chosen == own.positive else replace(run, positive_class=chosen)

        return [
            with_class(run) if isinstance(run, PredictingRun) and run.task.has_classes else run
            for run in runs
        ]

    def _is_among(self, own: _Classes) -> bool:
        return bool(own.sizes) and positive_among(list(own.sizes), self.name) is not None


def _classes_of(files: Sequence[FileRun]) -> Iterator[tuple[Run, _Classes]]:
    by_rule: dict[object, list[FileRun]] = {}
    for run in files:
        by_rule.setdefault(run.rule, []).append(run)
    for runs in by_rule.values():
        first = _read_classes(runs[0].without_path_settings)
        if first.stands_for_rule:
            yield from ((run, first) for run in runs)
        else:
            calls = [(run.without_path_settings,) for run in runs]
            yield from zip(runs, for_many(_read_classes, calls), strict=True)


@cached
def _read_classes(run: FileRun) -> _Classes:
    with suppress(InputError):  # The run reports that itself.
        evaluation = run.load().categorical()
        if (positive := evaluation.positive_class) is None:
            return _Classes({}, stands_for_rule=evaluation.predict(0).scores is not None)
        sizes = np.bincount(evaluation.truth[evaluation.truth >= 0], minlength=2).tolist()
        by_name = dict(zip(_keys(evaluation.labels), sizes, strict=True))
        name = list(by_name)[evaluation.labels.index(positive.name)]
        return _Classes(by_name, name, positive.is_inferred, not positive.is_inferred)
    return _Classes({})


def _keys(labels: Sequence[str]) -> Sequence[str]:
    """Drop the case of two classes' names, unless it is what tells them apart."""
    lower = [label.lower() for label in labels]
    return lower if len(set(lower)) == len(labels) else labels


def _usual_classes(files: Sequence[_Classes]) -> dict[frozenset[str], str]:
    """Return for each pair the class that some files state, or else the rarer one over all."""
    sizes: dict[frozenset[str], Counter[str]] = {}
    stated: dict[frozenset[str], set[str]] = {}
    for own in (each for each in files if each.sizes):
        sizes.setdefault(pair := frozenset(own.sizes), Counter()).update(own.sizes)
        stated.setdefault(pair, set()).update([] if own.is_inferred else [own.positive])
    return {
        pair: min(stated[pair]) if len(stated[pair]) == 1 else rarer_class(sizes[pair])
        for pair in sizes
    }
