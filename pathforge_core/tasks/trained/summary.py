"""The summary that PathForge's training saves: a confusion matrix, and metrics beside it."""

import math
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import cast

import numpy as np

from pathforge_core.formats.training import (
    CURVES_FILE,
    METRICS_FILE,
    TrainingCurves,
    read_training_curves,
    read_training_metrics,
)
from pathforge_core.model.decisions import Decisions
from pathforge_core.model.evaluation import fingerprint
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import InputError, Problem, note, warn
from pathforge_core.model.run import Run
from pathforge_core.model.samples import Samples, SampleTable
from pathforge_core.model.scope import Scope
from pathforge_core.model.scorecard import Basis, Scorecard
from pathforge_core.model.scores import Forecast
from pathforge_core.runtime.stamp import stamp_named
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation
from pathforge_core.tasks.classification.metrics.accuracy import ACCURACY
from pathforge_core.tasks.classification.source import identity_of, settings_of
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.source import Listing, Search, Source

#: PathForge may log in single precision.
_TOLERANCE = 1e-6
_SUMMARY_ONLY = note(
    "This view needs each sample's prediction, and PathForge saved only a summary",
    "Details has the saved curves.",
)


@dataclass(frozen=True, eq=False)
class _Unfolded(ClassifierEvaluation):
    """A confusion matrix as nameless rows. It has a problem if they are not all the samples."""

    def outcomes(self, metric: Metric) -> Outcomes:
        if self.problems:
            raise InputError(self.problems[0])
        return super().outcomes(metric)


@dataclass(frozen=True, eq=False, kw_only=True)
class SummaryRun(Run):
    """``files`` begins with the curves and the metrics."""

    task = CLASSIFICATION
    lists_samples = False

    problems: tuple[Problem, ...]

    def curves(self) -> TrainingCurves:
        return read_training_curves(self.files[0].path)

    def saved_metrics(self) -> dict[str, float | None]:
        return read_training_metrics(self.files[1].path) if self.files[1].exists else {}

    def first_look(self, scope: Scope) -> Scorecard:
        return Scorecard("saved", problems=tuple(map(self.own, self.problems)), is_final=False)

    def _read(self, label_column: str) -> _Unfolded:
        curves, saved = self.curves(), self._finite_metrics()
        counts = np.ravel(curves.confusion_matrix)
        truth, predicted = np.divmod(np.repeat(np.arange(len(counts)), counts), len(curves.labels))
        decisions = Decisions(tuple(curves.labels), truth, predicted, np.full(len(truth), np.nan))
        samples = Samples(SampleTable([""] * len(truth), {}), np.arange(len(truth)))
        problems = () if _is_whole(decisions, saved) else (_shortfall(decisions, saved),)
        answers = Forecast(decisions, None)
        return _Unfolded(samples, problems, answers, numbering=self.id, anonymity=_SUMMARY_ONLY)

    def _score(self, scope: Scope) -> Scorecard:
        evaluation = cast(_Unfolded, self.load())
        decisions, problems = evaluation.answers.decisions, (*self.problems, *evaluation.problems)
        if not evaluation.problems:
            # No sample is named, so equal class sizes are all that can show a common test set.
            sizes = fingerprint([str(np.bincount(decisions.truth))])
            basis = Basis(sample_count=len(decisions.truth), samples=sizes)
            return Scorecard("saved", basis, problems, scored=True)
        saved = self._finite_metrics()
        accuracies = (saved.get(name, math.nan) for name in ("balanced_accuracy", "accuracy"))
        values = {"accuracy": (next(accuracies), next(accuracies))}
        if (
            len(decisions.labels) > 1
        ):  # With two classes in all, PathForge's F1 is of class 1 alone.
            values["macro_f1"] = saved.get("f1", math.nan), math.nan
        basis = Basis(sample_count=_size(decisions, saved))
        return Scorecard("saved", basis, problems, saved=values)

    def _finite_metrics(self) -> dict[str, float]:
        with suppress(InputError):
            read = self.saved_metrics().items()
            return {key: value for key, value in read if value is not None and math.isfinite(value)}
        return {}


def _is_whole(decisions: Decisions, saved: dict[str, float]) -> bool:
    """PathForge's matrix has only the classes of the validation set, and drops the rest."""
    own = ACCURACY.measure(Forecast(decisions, None)).averages()
    pairs = zip(("balanced_accuracy", "accuracy"), own, strict=True)
    gaps = [abs(value - saved[name]) for name, value in pairs if name in saved]
    has_every_class = list(decisions.labels) == list(map(str, range(len(decisions.labels))))
    return max(gaps) <= _TOLERANCE if gaps else has_every_class


def _size(decisions: Decisions, saved: dict[str, float]) -> int | None:
    right, accuracy = int(decisions.correct.sum()), saved.get("accuracy", 0)
    return round(right / accuracy) if right and accuracy > 0 else None


def _shortfall(decisions: Decisions, saved: dict[str, float]) -> Problem:
    size = _size(decisions, saved)
    counted = f"{len(decisions.truth):,} of the {size:,}" if size else "perhaps not all"
    return warn(
        f"The confusion matrix counts {counted} samples: PathForge leaves out those predicted as "
        "a class that validation lacks",
        "Accuracy and macro F1 are the saved ones; those of single classes would be too high.",
    )


def _claims(listing: Listing) -> bool:
    is_expected = listing.only or listing.path.name == "training_artifacts"
    return listing.holds(CURVES_FILE, *[METRICS_FILE] * bool(is_expected))


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run]:
    for folder in (listing.path for listing in listings):
        names = CURVES_FILE, METRICS_FILE, "manifest.json"
        files = tuple(stamp_named(folder, name) for name in names)
        settings, problems = settings_of(files[-1])
        yield SummaryRun(
            identity=identity_of(search, folder, files[0].path),
            project=search.location.project_of(folder),
            settings=settings,
            files=files,
            thresholds=search.thresholds(),
            problems=problems,
        )


TRAINING_SUMMARIES = Source(_claims, _find)
