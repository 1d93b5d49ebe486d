"""A classifier run: per-sample predictions, or only the summary that PathForge's training saves."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, cast

import numpy as np
from pydantic import RootModel

from pathforge_core.formats.documents import check_extent, read_json
from pathforge_core.formats.files import blaming
from pathforge_core.formats.manifest import flat_settings
from pathforge_core.formats.predictions.any_format import is_table, read_binary, settled
from pathforge_core.formats.predictions.classes import read_class_names
from pathforge_core.formats.predictions.model import Predictions
from pathforge_core.formats.predictions.tables import predictions_in
from pathforge_core.model.evaluation import fingerprint
from pathforge_core.model.metric import CLASSIFICATION
from pathforge_core.model.options import WHOLE, Options, Scope
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.reading import Answers, Reading
from pathforge_core.model.run import Basis, Identity, Run, Scorecard
from pathforge_core.model.text import as_number
from pathforge_core.runtime.cache import remembered
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.classification.briefs import Brief, table_of
from pathforge_core.tasks.classification.evaluation import ClassifierEvaluation
from pathforge_core.tasks.classification.rows import evaluation_of
from pathforge_core.tasks.trained.summary import summary_evaluation

#: Names that tables of runs use for their own columns.
_RESERVED = {
    *("run", "name", "group", "rank", "value", "low", "high", "tied_with_best", "status"),
    *CLASSIFICATION,
}
_REREADINGS_KEPT = 256


class ClassifierRun(Run):
    task = "classification"

    def __init__(self, identity: Identity, project: Path, brief: Brief, options: Options) -> None:
        super().__init__(identity, project, {}, options)
        self.brief = brief
        self.source = brief.files
        #: Which columns had which role, once they are read.
        self.reading = Reading()
        #: What the scores were taken for, once they are read; blank without scores.
        self.score_kind = ""
        #: The values of the columns to slice by, once they are read.
        self.groupings: dict[str, list[str]] = {}
        self._problems = tuple(map(self.own, brief.problems))
        settings = dict(brief.tuning)
        try:
            settings = _manifest(self.source.manifest) | settings
        except InputError as error:
            self._problems += (self.own(replace(error.problem, severity="warning")),)
        self.settings = {
            f"{key} (setting)" if key in _RESERVED else key: value
            for key, value in settings.items()
        }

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
            curves, metrics = (file.path for file in self.source.data)
            return summary_evaluation(curves, metrics, self.id)
        if fault := next((each for each in self._problems if each.severity == "error"), None):
            raise InputError(fault)
        with blaming(self.source.path):
            evaluation = evaluation_of(self._read())
        scores = evaluation.answers.scores
        self.score_kind, self.reading = scores.kind if scores else "", evaluation.reading
        return evaluation

    def _read(self) -> Predictions:
        source, answers = self.source, self.brief.answers
        if listed := self.options.class_names:
            answers = replace(answers, class_names=read_class_names(listed.absolute()))
        nearby = known_class_names(source.class_lists)
        if not is_table(source.data[0].path):
            paths = [file.path for file in source.data]
            return settled(read_binary(paths, answers, nearby, source.path.stem), answers)
        table = table_of(source.data[0], answers.label, self.brief.tuning)
        selection = source.selection.path if source.selection and source.selection.exists else None
        return settled(predictions_in(table, answers, nearby, selection), answers)

    def _score(self, scope: Scope) -> Scorecard:
        try:
            evaluation = self.predictions()
        except InputError as error:
            return Scorecard("unreadable", Basis(), (*self._problems, error.problem))
        self.groupings = evaluation.samples.table.groupings()
        problems = (*self._problems, *evaluation.problems)
        if not evaluation.is_labelled:
            return Scorecard("unlabelled", Basis(), (*problems, _UNLABELLED))
        if saved := evaluation.saved:
            return Scorecard("saved", Basis(query_count=saved.size), problems, values=saved.values)
        # Summaries name no sample, so equal class sizes are all that can show a common test set.
        keys = evaluation.keys()
        if self.source.is_summary:
            keys = [str(np.bincount(evaluation.truth))]
        basis = Basis(query_count=len(evaluation.samples), queries=fingerprint(keys))
        return Scorecard("saved" if self.source.is_summary else "computed", basis, problems, True)


@lru_cache(maxsize=_REREADINGS_KEPT)
def reread(run: ClassifierRun, answers: Answers) -> ClassifierRun:
    """Return the run as one visitor's answers make it. It keeps its id."""
    brief = replace(run.brief, answers=answers.over(run.brief.answers))
    options = replace(run.options, class_names=None) if answers.class_names else run.options
    return ClassifierRun(run.identity, run.project, brief, options)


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
def _manifest(manifest: Stamped) -> dict[str, str]:
    if not manifest.exists:
        return {}
    document = read_json(manifest.path, RootModel[dict[str, Any]]).root
    with blaming(manifest.path):
        check_extent(document)
    return flat_settings(document)
