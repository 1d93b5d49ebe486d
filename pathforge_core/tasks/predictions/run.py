"""Runs that have one prediction for each sample."""

from dataclasses import dataclass, replace
from typing import Protocol, Self

from pathforge_core.formats.ifcb.names import bin_in, particle_in, particle_name
from pathforge_core.formats.predictions.any_format import finalize, is_table, read_binary
from pathforge_core.formats.predictions.classes import ignored_labels, read_class_names
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.row_keys import with_row_keys
from pathforge_core.formats.predictions.runs_in_columns import TARGET
from pathforge_core.formats.predictions.tables import predictions_in
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.evaluation import Evaluation, fingerprint
from pathforge_core.model.problem import InputError, Problem, ask, refuse
from pathforge_core.model.run import UNLABELLED, Run
from pathforge_core.model.run_summary import ComparabilityKey, RunSummary
from pathforge_core.model.samples import ROW_KEY
from pathforge_core.model.scope import Scope
from pathforge_core.model.task import Task
from pathforge_core.model.text import folded
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.tasks.all_tasks import TASK_NAMED
from pathforge_core.tasks.classification.grouping import by_group
from pathforge_core.tasks.classification.positive_class import (
    scores_other_class,
    with_positive_class,
)
from pathforge_core.tasks.classification.rows import evaluation_of
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.levels import with_level, without_missing_owners
from pathforge_core.tasks.predictions.files import known_class_names
from pathforge_core.tasks.predictions.joining import LabelSource, joined
from pathforge_core.tasks.predictions.read_specs import ReadSpec
from pathforge_core.tasks.values import ValueTask
from pathforge_core.tasks.verification import SavedResult, verified


class RowTransform(Protocol):
    def transform_rows(self, raw: RawPredictions) -> RawPredictions: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictingRun(Run):
    """A model's rows: read, labelled, grouped, transformed, and then scored."""

    task_name: str = CLASSIFICATION.name

    labels: LabelSource | None = None
    #: Problems found before the files are read. An error among them prevents reading.
    problems: tuple[Problem, ...] = ()
    #: The positive one of two classes. If it is blank, the run's own file decides.
    positive_class: str = ""
    #: The class that a single score is for, should the file leave that open.
    scored_class: str = ""
    row_transforms: tuple[RowTransform, ...] = ()
    #: The rows of summaries that state this run's metrics.
    saved: tuple[SavedResult, ...] = ()

    @property
    def task(self) -> Task:
        return TASK_NAMED[self.task_name]

    @property
    def has_predicted_labels(self) -> bool:
        return self.task is CLASSIFICATION

    def then(self, transform: RowTransform) -> Self:
        """Return the run with one more step between reading its rows and scoring them."""
        return replace(self, row_transforms=(*self.row_transforms, transform))

    def transformed_rows(self) -> RawPredictions:
        if error := next((each for each in self.problems if each.severity == "error"), None):
            raise InputError(error)
        raw = self._labelled_rows()
        for transform in self.row_transforms:
            raw = transform.transform_rows(raw)
        return raw

    def _raw_predictions(self) -> RawPredictions:
        """Read the files, and join the given ``labels`` to their rows."""
        raise NotImplementedError

    def _labelled_rows(self) -> RawPredictions:
        """Return the rows with their final labels.

        Ignored labels are marked but not yet removed.
        """
        raw = with_level(without_missing_owners(self._raw_predictions()), self.files[0].path.stem)
        if raw.holds_values:
            return raw
        ignored = (*self._mapping.ignore_label, *self.ignored_labels)
        mapping = replace(self._mapping, ignore_label=ignored)
        raw.ignored |= ignored_labels(raw.truth, mapping)
        raw = by_group(raw, self.groups, mapping) if self.groups else raw
        name = self.positive_class
        group = name if name in raw.classes else dict(self.groups).get(name, name)
        return with_positive_class(raw, group)

    @property
    def _mapping(self) -> ColumnMapping:
        return ColumnMapping()

    def class_order(self) -> tuple[str, ...]:
        predictions = (evaluation := self.load().categorical()).predict(0)
        return (
            (predictions.ungrouped or predictions).decisions.labels
            if evaluation.knows_class_order
            else ()
        )

    def picture_path(self, sample: str) -> str:
        return _picture_paths(self.without_path_settings).get(sample, "")

    def picture_names(self, sample: str) -> list[str]:
        return list(dict.fromkeys([self.label_key(sample), sample]))

    def preliminary_summary(self, scope: Scope) -> RunSummary:
        return RunSummary(
            "saved", problems=tuple(map(self.attribute, self.problems)), is_final=False
        )

    def _read(self, label_column: str) -> Evaluation:
        evaluate = self.task.evaluate if isinstance(self.task, ValueTask) else evaluation_of
        return evaluate(self.transformed_rows())

    def _score(self, scope: Scope) -> RunSummary:
        evaluation = self.load()
        summary = RunSummary(
            "computed",
            problems=(*self.problems, *evaluation.problems),
            granularity=evaluation.granularity,
            resolved_columns=evaluation.resolved_columns,
            positive_class=evaluation.positive_class,
            groupings=evaluation.samples.table.groupings(),
        )
        if not evaluation.is_labelled:
            return replace(summary, status="unlabelled", problems=(*summary.problems, UNLABELLED))
        comparability = ComparabilityKey(
            sample_count=len(evaluation.samples), samples=fingerprint(evaluation.keys())
        )
        summary = replace(summary, comparability=comparability, is_recomputed=True)
        is_as_saved = not (self.row_transforms or self.has_altered_labels)
        return verified(summary, self.task, evaluation, self.saved) if is_as_saved else summary


@dataclass(frozen=True, eq=False, kw_only=True)
class FileRun(PredictingRun):
    """One file of predictions, or one folder of arrays."""

    is_named_by_path = True

    spec: ReadSpec
    #: The file given with ``--class-names``.
    class_names: Stamped | None

    def read_as(self, mapping: ColumnMapping) -> Self:
        """Return the run with ``mapping`` overriding its column mapping. The id stays the same."""
        spec = replace(self.spec, mapping=mapping.over(self.spec.mapping), shared_roles=None)
        listed = None if mapping.class_names else self.class_names
        spec = replace(spec, task_name=spec.inferred_task())
        task_name = spec.task_name or CLASSIFICATION.name
        return replace(self, spec=spec, task_name=task_name, class_names=listed)

    def class_order(self) -> tuple[str, ...]:
        if self.class_names:
            return read_class_names(self.class_names.path)
        labels = (
            (predictions := self.load().categorical().predict(0)).ungrouped or predictions
        ).decisions.labels
        numbered = labels if labels == tuple(map(str, range(len(labels)))) else ()
        return known_class_names(self.spec.files.class_lists) or numbered or super().class_order()

    def label_key(self, sample: str) -> str:
        particle = particle_in(sample, self._bin)
        return particle_name(*particle) if particle else sample

    @property
    def _mapping(self) -> ColumnMapping:
        return self.spec.mapping

    @property
    def _bin(self) -> str:
        return bin_in(self.spec.files.path.name)

    def _raw_predictions(self) -> RawPredictions:
        if not self.spec.task_name:
            raise ask(
                "It is unclear whether the whole numbers here are classes or measurements",
                "Give --task classification or --task regression.",
                task=["regression", "classification"],
            )
        if isinstance(task := self.task, ValueTask):
            return self._with_labels(self._value_predictions(task))
        mapping = self.spec.mapping
        if mapping.positive_class or not self.scored_class:
            return self._class_predictions(mapping)
        as_named = replace(mapping, positive_class=self.scored_class)
        try:
            raw = self._class_predictions(mapping)
        except InputError:
            return self._class_predictions(as_named)
        is_other = scores_other_class(raw, self.scored_class)
        return self._class_predictions(as_named) if is_other else raw

    def _with_labels(self, raw: RawPredictions) -> RawPredictions:
        if not (labels := self.labels):
            return raw
        if target := dict(self.spec.settings).get(TARGET):
            labels = labels._replace(column=folded(target))
        return joined(raw, labels, self.ignored_labels, self._bin)

    def _value_predictions(self, task: ValueTask) -> RawPredictions:
        if not is_table(self.spec.files.data[0].path):
            cause = f"The predictions of a {task.run} are read only from a table or a pickle"
            raise refuse(cause, "Save them as CSV.")
        if not (table := self.spec.table()).lines:
            raise refuse("The table has no rows", "Save the predictions again.")
        raw = with_row_keys(task.read(table, self.spec.mapping), self.spec.common_columns)
        keys = raw.columns.get(ROW_KEY, [])
        is_numbered = any(" (row " in key for key in keys[:1])
        return replace(raw, ids=keys) if keys and not (raw.ids or is_numbered) else raw

    def _class_predictions(self, mapping: ColumnMapping) -> RawPredictions:
        files = self.spec.files
        if self.class_names:
            mapping = replace(mapping, class_names=read_class_names(self.class_names.path))
        nearby = known_class_names(files.class_lists)
        if is_table(files.data[0].path):
            selection = files.selection.path if files.selection and files.selection.exists else None
            raw = predictions_in(
                self.spec.table(), mapping, nearby, selection, self.spec.shared_roles
            )
        else:
            raw = read_binary([file.path for file in files.data], mapping, nearby, files.path.stem)
        return self._with_labels(with_row_keys(finalize(raw, mapping), self.spec.common_columns))


@cached
def _picture_paths(run: PredictingRun) -> dict[str, str]:
    table = run.load().samples.table
    return dict(zip(table.ids, table.columns.get("image", ()), strict=False))
