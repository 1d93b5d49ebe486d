"""Runs that have one prediction for each sample."""

from dataclasses import dataclass, field, replace
from typing import Protocol, Self

from pathforge_core.formats.ifcb.names import bin_in, particle_in, particle_name
from pathforge_core.formats.predictions.any_format import finalize, is_table, read_binary
from pathforge_core.formats.predictions.classes import ignored_labels, read_class_names
from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.formats.predictions.row_keys import with_row_keys
from pathforge_core.formats.predictions.tables import predictions_in
from pathforge_core.formats.table import Table
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.rule import Rule
from pathforge_core.model.run import UNLABELLED, Run, recomputed_from
from pathforge_core.model.run_summary import RunSummary
from pathforge_core.model.samples import ROW_KEY
from pathforge_core.model.scope import Pairs, Scope
from pathforge_core.model.settings import TARGET
from pathforge_core.model.task import Task
from pathforge_core.model.text import normalize_name
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.sources.predictions.files import known_class_names
from pathforge_core.sources.predictions.joining import LabelSource, joined
from pathforge_core.sources.predictions.table_file import TableFile, shared_table
from pathforge_core.sources.verification import SavedResult, verified
from pathforge_core.tasks.all_tasks import TASK_NAMED
from pathforge_core.tasks.classification.grouping import by_group
from pathforge_core.tasks.classification.positive_class import (
    scores_other_class,
    with_positive_class,
)
from pathforge_core.tasks.classification.rows import evaluation_of
from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.levels import with_level, without_missing_owners
from pathforge_core.tasks.values import ValueTask


class RowTransform(Protocol):
    def transform_rows(self, raw: RawPredictions) -> RawPredictions: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class PredictingRun(Run):
    """A model's rows: read, labelled, grouped, transformed, and then scored."""

    task_name: str = CLASSIFICATION.name

    rule: Rule = field(default_factory=Rule)
    labels: LabelSource | None = None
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
        return self.task.has_classes

    def then(self, transform: RowTransform) -> Self:
        """Return the run with one more step between reading its rows and scoring them."""
        return replace(self, row_transforms=(*self.row_transforms, transform))

    def transformed_rows(self) -> RawPredictions:
        if self.error:
            raise InputError(self.error)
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
        raw = with_level(without_missing_owners(self._raw_predictions()), self.rule.rows)
        if raw.holds_values:
            return raw
        ignored = (*self.rule.ignore_label, *self.ignored_labels)
        rule = replace(self.rule, ignore_label=ignored)
        raw.ignored |= ignored_labels(raw.truth, rule)
        raw = by_group(raw, self.groups, rule) if self.groups else raw
        name = self.positive_class
        group = name if name in raw.classes else dict(self.groups).get(name, name)
        return with_positive_class(raw, group)

    def picture_path(self, sample: str) -> str:
        return _picture_paths(self.without_path_settings).get(sample, "")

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
        summary = recomputed_from(evaluation, summary)
        is_as_saved = not (self.row_transforms or self.has_altered_labels)
        return verified(summary, self.task, evaluation, self.saved) if is_as_saved else summary


@dataclass(frozen=True, eq=False, kw_only=True)
class FileRun(PredictingRun):
    """One file of predictions, or one folder of arrays."""

    is_named_by_path = True

    table_file: TableFile
    #: Where the table holds several runs: the values that pick this one's rows, and the columns
    #: that are not for it.
    row_values: Pairs = ()
    hidden: tuple[str, ...] = ()
    shares_table: bool = False
    #: The file given with ``--class-names``.
    class_names: Stamped | None

    def class_order(self) -> tuple[str, ...]:
        if self.class_names:
            return read_class_names(self.class_names.path)
        evaluation = self.load().categorical()
        labels = evaluation.ungrouped_labels or evaluation.labels
        numbered = labels if labels == tuple(map(str, range(len(labels)))) else ()
        nearby = known_class_names(self.table_file.files.class_lists)
        return nearby or numbered or super().class_order()

    def label_key(self, sample: str) -> str:
        particle = particle_in(sample, self._bin)
        return particle_name(*particle) if particle else sample

    @property
    def _bin(self) -> str:
        return bin_in(self.table_file.files.path.name)

    def _raw_predictions(self) -> RawPredictions:
        if isinstance(task := self.task, ValueTask):
            return self._with_labels(self._value_predictions(task))
        rule = self.rule
        if rule.positive_class or not self.scored_class:
            return self._class_predictions(rule)
        as_named = replace(rule, positive_class=self.scored_class)
        try:
            raw = self._class_predictions(rule)
        except InputError:
            return self._class_predictions(as_named)
        is_other = scores_other_class(raw, self.scored_class)
        return self._class_predictions(as_named) if is_other else raw

    def _with_labels(self, raw: RawPredictions) -> RawPredictions:
        if not (labels := self.labels):
            return raw
        if target := self.shares_table and self.settings.get(TARGET):
            labels = labels._replace(column=normalize_name(target))
        return joined(raw, labels, self.ignored_labels, self._bin)

    def _table(self) -> Table:
        table = shared_table(self.table_file) if self.shares_table else self.table_file.read()
        if self.row_values:
            columns, values = zip(*self.row_values, strict=True)
            table = table.take(self.table_file.rows_by_run(columns)[values])
        if not table.lines:
            raise refuse("no-rows", "The table has no rows", "Save the predictions again.")
        return table.without(self.hidden) if self.hidden else table

    def _value_predictions(self, task: ValueTask) -> RawPredictions:
        if not is_table(self.files[0].path):
            cause = f"The predictions of a {task.run} are read only from a table or a pickle"
            raise refuse("needs-table", cause, "Save them as CSV.")
        raw = with_row_keys(task.read(self._table(), self.rule), self.rule)
        keys = raw.columns.get(ROW_KEY, [])
        is_numbered = any(" (row " in key for key in keys[:1])
        return replace(raw, ids=keys) if keys and not (raw.ids or is_numbered) else raw

    def _class_predictions(self, rule: Rule) -> RawPredictions:
        files = self.table_file.files
        nearby = known_class_names(files.class_lists)
        if is_table(files.data[0].path):
            raw = predictions_in(self._table(), rule, nearby)
        else:
            raw = read_binary([file.path for file in files.data], rule, nearby, files.path.stem)
        return self._with_labels(with_row_keys(finalize(raw, rule), rule))


@cached
def _picture_paths(run: PredictingRun) -> dict[str, str]:
    table = run.load().samples.table
    return dict(zip(table.ids, table.columns.get("image", ()), strict=False))
