"""A classifier run: per-sample predictions, or only the summary that PathForge's training saves."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any, cast

import numpy as np
from pydantic import RootModel

from pathforge_core.project.classifier_evaluation import ClassifierEvaluation
from pathforge_core.project.classifier_files import ClassifierFiles
from pathforge_core.project.classifier_rows import evaluation_of
from pathforge_core.project.evaluation import fingerprint
from pathforge_core.project.memory import remembered
from pathforge_core.project.options import WHOLE, Options, Scope
from pathforge_core.project.run import Basis, Identity, Run, Scorecard
from pathforge_core.project.stamp import Stamped
from pathforge_core.readers.documents import check_extent, read_json
from pathforge_core.readers.files import blaming
from pathforge_core.readers.manifest import flat_settings
from pathforge_core.readers.predictions.any_format import read_predictions
from pathforge_core.readers.predictions.classes import read_class_names
from pathforge_core.readers.predictions.model import Hints, Predictions
from pathforge_core.readers.training import read_training_curves
from pathforge_core.types.decisions import Decisions
from pathforge_core.types.metric import CLASSIFICATION
from pathforge_core.types.problem import InputError, Problem
from pathforge_core.types.samples import Samples, SampleTable
from pathforge_core.types.scores import Forecast
from pathforge_core.types.text import as_number

#: Names that tables of runs use for their own columns.
_RESERVED = {"run", "name", "group", "rank", "value", "low", "high", "status", *CLASSIFICATION}


class ClassifierRun(Run):
    task = "classification"

    def __init__(
        self, identity: Identity, project: Path, source: ClassifierFiles, options: Options
    ) -> None:
        super().__init__(identity, project, {}, options)
        self.source = source
        #: Where the true labels were taken from, once they are read.
        self.truth_name = ""
        #: What the scores were taken for, once they are read; blank without scores.
        self.score_kind = ""
        #: The values of the columns to slice by, once they are read.
        self.groupings: dict[str, list[str]] = {}
        self._problems: tuple[Problem, ...] = ()
        try:
            self.settings = _settings(source.manifest)
        except InputError as error:
            self._problems = (self.own(replace(error.problem, severity="warning")),)

    def files(self) -> list[Path]:
        return [file.path for file in (*self.source.data, self.source.manifest) if file.exists]

    def first_look(self, scope: Scope) -> Scorecard:
        return Scorecard("saved", Basis(), self._problems)

    def evaluate(self, scope: Scope = WHOLE) -> ClassifierEvaluation:
        evaluation = self.predictions(scope)
        if not evaluation.is_labelled:
            raise InputError(self.own(_UNLABELLED))
        return evaluation

    def predictions(self, scope: Scope = WHOLE) -> ClassifierEvaluation:
        """Return the rows whether or not they have true labels."""
        return cast(ClassifierEvaluation, super().evaluate(Scope(slices=scope.slices)))

    def require_samples(self) -> None:
        if self.source.is_summary:
            raise InputError(self.own(_SUMMARY_ONLY))

    def _evaluate(self, label_column: str) -> ClassifierEvaluation:
        if self.source.is_summary:
            return _from_summary(self.source.data[0].path, self.id)
        with blaming(self.source.path):
            evaluation = evaluation_of(self._read())
        scores = evaluation.answers.scores
        self.score_kind, self.truth_name = scores.kind if scores else "", evaluation.truth_name
        return evaluation

    def _read(self) -> Predictions:
        options, paths = self.options, [file.path for file in self.source.data]
        given = read_class_names(options.class_names.absolute()) if options.class_names else None
        hints = Hints(
            options.label_column,
            options.score_columns,
            options.scores,
            options.positive_class,
            given,
            known_class_names(self.source.class_lists),
            self.source.path.stem,
        )
        return read_predictions(paths, hints)

    def _score(self, scope: Scope) -> Scorecard:
        try:
            evaluation = self.predictions()
        except InputError as error:
            return Scorecard("unreadable", Basis(), (*self._problems, error.problem))
        self.groupings = evaluation.samples.table.groupings()
        problems = (*self._problems, *evaluation.problems)
        if not evaluation.is_labelled:
            return Scorecard("unlabelled", Basis(), (*problems, _UNLABELLED))
        # Summaries name no sample, so equal class sizes are all that can show a common test set.
        keys = evaluation.keys()
        if self.source.is_summary:
            keys = [str(np.bincount(evaluation.truth))]
        basis = Basis(query_count=len(evaluation.samples), queries=fingerprint(keys))
        return Scorecard("saved" if self.source.is_summary else "computed", basis, problems, True)


def known_class_names(files: Sequence[Stamped]) -> tuple[str, ...]:
    """Return the names in the text file beside a run: the only one, or the one called so."""
    called_so = [file for file in files if "class" in file.path.name.lower()]
    with suppress(InputError):
        if len(candidates := called_so or files) == 1:
            names = read_class_names(candidates[0].path)
            return names if called_so or not all(map(as_number, names)) else ()
    return ()


_UNLABELLED = Problem(
    "There are no true labels, so nothing can be scored",
    "Thresholds shows the confidence and the class counts. Add a column true_label to score it.",
    "note",
)
_SUMMARY_ONLY = Problem(
    "This view needs each sample's prediction, and PathForge saved only a summary",
    "Details has the saved curves.",
    "note",
)


@remembered
def _settings(manifest: Stamped) -> dict[str, str]:
    if not manifest.exists:
        return {}
    document = read_json(manifest.path, RootModel[dict[str, Any]]).root
    with blaming(manifest.path):
        check_extent(document)
    settings = flat_settings(document)
    return {f"{key} (setting)" if key in _RESERVED else key: settings[key] for key in settings}


def _from_summary(path: Path, run: str) -> ClassifierEvaluation:
    """Unfold the confusion matrix into nameless rows, which give back the same counts."""
    curves = read_training_curves(path)
    counts = np.ravel(curves.confusion_matrix)
    truth, predicted = np.divmod(np.repeat(np.arange(len(counts)), counts), len(curves.labels))
    decisions = Decisions(tuple(curves.labels), truth, predicted, np.full(len(truth), np.nan))
    samples = Samples(SampleTable([""] * len(truth), {}), np.arange(len(truth)))
    return ClassifierEvaluation(samples, (), Forecast(decisions, None), numbering=run)
