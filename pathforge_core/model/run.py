"""A run, as its files were at one moment. Its results depend only on it and on a scope."""

import hashlib
from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple, Protocol, Self

import numpy as np

from pathforge_core.model.decisions import DecisionRule
from pathforge_core.model.evaluation import CategoricalEvaluation, Evaluation, fingerprint
from pathforge_core.model.failures import explained
from pathforge_core.model.identity import Identity
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, refuse, warn
from pathforge_core.model.ranking import NamedHits
from pathforge_core.model.run_summary import RunSummary, Value, Values
from pathforge_core.model.samples import MIXED, Samples, SampleTable
from pathforge_core.model.saved import SavedValue
from pathforge_core.model.scope import WHOLE, Pairs, Scope
from pathforge_core.model.task import Task
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.stamp import Stamped

UNLABELLED = Problem(
    "unlabelled",
    "There are no true labels, so nothing can be scored",
    "Thresholds shows the confidence and the class counts. Add a column true_label to score it, "
    "or give `annotations`.",
    "note",
)


class ThresholdFiles(NamedTuple):
    """The file and the decision rule that the user gave, and the files beside the run."""

    given: Stamped | None = None
    decision: DecisionRule | None = None
    beside: tuple[Stamped, ...] = ()


class SharedTable(Protocol):
    """Annotations that many runs have in common. Equal ones give the same table."""

    def table(self) -> SampleTable: ...


@dataclass(frozen=True, eq=False, kw_only=True)
class Run(ABC):
    """One model's results on one set of samples. Each source has a subclass.

    A subclass is a frozen dataclass whose fields hold a ``Stamped`` for every file that it ever
    reads. Two runs are equal if their ``repr`` is, and that is their key in the cache. It sets
    ``task``, and implements ``_read`` and ``_score``.

    This is the boundary where an exception becomes a ``Problem``: ``summarize`` never raises, and
    the other public methods raise only ``InputError``.

    Example::

        @dataclass(frozen=True, eq=False, kw_only=True)
        class MyRun(Run):
            task = CLASSIFICATION

            def _read(self, label_column):
                return read_my_format(self.files[0].path)  # An Evaluation.

            def _score(self, scope):
                return recomputed_from(self.load(), RunSummary("computed"))
    """

    #: False where only a summary was saved.
    lists_samples: ClassVar[bool] = True
    #: True where the user, and not a tool, chose the path, so that it may hold settings.
    is_named_by_path: ClassVar[bool] = False

    identity: Identity
    project: Path
    settings: Mapping[str, str]
    #: The settings of any name that choose the samples or their labels, and not the model.
    cohort_settings: tuple[str, ...] = ()
    #: The files that belong to this run alone.
    files: tuple[Stamped, ...]
    thresholds: ThresholdFiles
    #: The problems that were found before its results are read.
    problems: tuple[Problem, ...] = ()
    #: The group of each label that has one.
    groups: Pairs = ()
    #: The true labels whose samples are left out, before or after grouping.
    ignored_labels: tuple[str, ...] = ()
    #: Set where the run's path has added to ``settings``.
    settings_before_paths: Mapping[str, str] | None = None

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Run) and self._digest == other._digest

    def __hash__(self) -> int:
        return hash(self._digest)

    @cached_property
    def _digest(self) -> bytes:
        if (plain := self.without_path_settings) is self:
            return hashlib.sha256(ascii(self).encode()).digest()
        return hashlib.sha256(plain._digest + ascii(self.settings).encode()).digest()

    @property
    @abstractmethod
    def task(self) -> Task:
        """The kind of result, which a subclass usually sets as a class attribute."""

    def with_path_settings(self, settings: Mapping[str, str]) -> Self:
        """Return the run with all of its settings, once its path has added to them."""
        return replace(self, settings=settings, settings_before_paths=self.settings)

    @cached_property
    def without_path_settings(self) -> Self:
        """The run under which results are cached, so that another path pattern rescores nothing."""
        if self.settings_before_paths is None:
            return self
        return replace(self, settings=self.settings_before_paths, settings_before_paths=None)

    @property
    def sources(self) -> tuple["Run", ...]:
        """The runs that a transform combined into this one; or else just this one."""
        return (self,)

    @property
    def source_ids(self) -> tuple[str, ...]:
        return tuple(run.id for run in self.sources)

    @property
    def has_altered_labels(self) -> bool:
        """Whether figures that were saved for the run's own labels no longer hold."""
        return bool(self.groups or self.ignored_labels)

    @property
    def id(self) -> str:
        return self.identity.id

    @property
    def path(self) -> str:
        return self.identity.path

    @property
    def finished(self) -> float:
        """When its results were last written, in seconds since 1970; 0 if it has no file."""
        return max((file.modified for file in self.files), default=0) / 1e9

    @property
    def error(self) -> Problem | None:
        """The first of ``problems`` that is an error."""
        return next((each for each in self.problems if each.severity == "error"), None)

    def preliminary_summary(self, scope: Scope) -> RunSummary:
        """Return what is known without reading the results."""
        problems = tuple(map(self.attribute, self.problems))
        return RunSummary("saved", problems=problems, is_final=False)

    @abstractmethod
    def _read(self, label_column: str) -> Evaluation:
        """Read the files, and join the predictions to the true values in ``label_column``."""

    def _score(self, scope: Scope) -> RunSummary:
        """Score the run on all of its samples. By default, it has only the values that it saved."""
        return self.preliminary_summary(scope)

    @property
    def experiment(self) -> str:
        """The benchmark, study or plan that the run is ranked within, if any."""
        return ""

    @property
    def has_predicted_labels(self) -> bool:
        """Whether its files hold enough for a confusion matrix."""
        return True

    def unlisted_runs(self) -> Sequence["Run"]:
        """Return the parts of this run that only an id opens, such as the bins of a season."""
        return ()

    def objective(self) -> Metric | None:
        """Return the metric that the run was trained for."""
        return None

    def saved_values(self) -> Mapping[str, float]:
        """Return the figures that the run's own files state, by their metrics' names."""
        return {}

    def saved_value(self, metric: Metric) -> SavedValue | None:
        """Return a saved figure with its column and interval, if the run has nothing else."""
        return None

    def annotations(self) -> SharedTable | None:
        return None

    def label_column(self, scope: Scope = WHOLE) -> str:
        """Name the column of the annotations to score against; blank if the run has its own."""
        return ""

    def class_order(self) -> tuple[str, ...]:
        """Return the classes that a threshold file's numbers stand for; none if that is unknown."""
        evaluation = self.load().categorical()
        labels = evaluation.ungrouped_labels or evaluation.labels
        return labels if evaluation.knows_class_order else ()

    def audit(self, scope: Scope, k: int) -> Sequence[Problem]:
        """Look for ways in which the run scores well for the wrong reason, at cutoff ``k``."""
        return ()

    def hits(self, scope: Scope) -> NamedHits | None:
        return None

    def saved_labels(self, metric: Metric, scope: Scope) -> list[tuple[str, float, int]]:
        """Return each label with its saved value and size, for a run that cannot be scored."""
        return []

    def slide_rows(self, sample: str) -> list[dict[str, str]]:
        """Return the annotations of each slide of a sample. Each has at least the key ``slide``."""
        return [{"slide": sample}]

    def label_key(self, sample: str) -> str:
        """Return the id under which a sample is known outside the run's own file."""
        return sample

    def picture_path(self, sample: str) -> str:
        """Return the path of a sample's picture, if the run's own file gives one."""
        return ""

    def load(self, scope: Scope = WHOLE) -> Evaluation:
        """Return the samples, whether or not they have true labels."""
        try:  # The context manager for this would take longer than a hit in the cache.
            return _loaded(self.without_path_settings, self.label_column(scope), scope.slices)
        except Exception as error:
            raise InputError(self.attribute(explained(error))) from error

    def evaluate(self, scope: Scope = WHOLE) -> Evaluation:
        """Return the samples, or raise ``InputError`` if their true values are unknown."""
        if not (evaluation := self.load(scope)).is_labelled:
            raise InputError(self.attribute(UNLABELLED))
        return evaluation

    def summarize(self, scope: Scope = WHOLE) -> RunSummary:
        return summary_of(self.without_path_settings, scope)

    def values(self, names: tuple[str, ...], k_values: range, scope: Scope) -> Values:
        """Compute some metrics at some cutoffs."""
        with self.attributing_errors():
            return _values(self.without_path_settings, names, k_values, scope)

    def attribute(self, problem: Problem) -> Problem:
        """Attribute a problem to this run: set its run id, and its file if it has none."""
        return replace(problem, file=problem.file or self.path).placed(self.identity.base, self.id)

    @contextmanager
    def attributing_errors(self) -> Iterator[None]:
        """Turn any exception inside the block into an ``InputError`` of this run."""
        try:
            yield
        except Exception as error:
            raise InputError(self.attribute(explained(error))) from error


@cached
def _loaded(run: Run, label_column: str, slices: tuple[tuple[str, str], ...]) -> Evaluation:
    if slices:
        return _loaded(run, label_column, ()).within(slices)
    evaluation = run._read(label_column)
    if run.ignored_labels and isinstance(evaluation, CategoricalEvaluation):
        return _without_ignored(run, evaluation, label_column)
    return evaluation


def _without_ignored(run: Run, evaluation: CategoricalEvaluation, label_column: str) -> Evaluation:
    """Leave out the samples with an ignored label that the run's own reader has left in."""
    labelled = [evaluation]
    if run.groups:
        with suppress(InputError):
            labelled.append(replace(run, groups=())._read(label_column).categorical())
    rows = [each.samples.rows[each.has_label(run.ignored_labels)] for each in labelled]
    if not (is_ignored := np.isin(evaluation.samples.rows, np.concatenate(rows))).any():
        return evaluation
    if is_ignored.all():
        raise refuse(
            "all-ignored", "Every sample has a label that is ignored", "Check `ignore_label`."
        )
    return evaluation.take(~is_ignored)


@cached
def summary_of(run: Run, scope: Scope) -> RunSummary:
    try:
        summary = _subgroup_summary(run, scope) if scope.slices else run._score(scope)
    except Exception as error:
        preliminary = run.preliminary_summary(scope)
        summary = RunSummary(
            "unreadable", preliminary.comparability, (*preliminary.problems, explained(error))
        )
    return replace(
        summary, problems=tuple(dict.fromkeys(map(run.attribute, summary.problems))), is_final=True
    )


def recomputed_from(evaluation: Evaluation, summary: RunSummary) -> RunSummary:
    """Mark a summary as that of a run whose values come from these samples."""
    comparability = summary.comparability._replace(
        sample_count=len(evaluation.samples), samples=fingerprint(evaluation.keys())
    )
    lengths = evaluation.list_lengths()
    return replace(summary, comparability=comparability, is_recomputed=True, list_lengths=lengths)


def _subgroup_summary(run: Run, scope: Scope) -> RunSummary:
    whole = replace(run.summarize(Scope(scope.label_column)), saved={})
    if not whole.is_recomputed:
        return whole
    try:
        subgroup = run.evaluate(scope)
    except InputError as error:
        problems = (*whole.problems, replace(error.problem, severity="note"))
        return replace(whole, problems=problems, is_recomputed=False, list_lengths=())
    summary = recomputed_from(subgroup, whole)
    return _noting_mixed_samples(summary, run.evaluate(Scope(scope.label_column)).samples, scope)


def _noting_mixed_samples(summary: RunSummary, samples: Samples, scope: Scope) -> RunSummary:
    """Name the samples that are in no subgroup, such as a patient with slides from two sites."""
    with_mixed = (*scope.slices, *((column, MIXED) for column, _ in scope.slices))
    mixed = samples.take(samples.among(with_mixed) & ~samples.among(scope.slices))
    if not len(mixed):
        return summary
    noun, columns = summary.granularity.level or "sample", " or ".join(dict(scope.slices))
    cause = f"{count(len(mixed), noun)} with several values of {columns} left out"
    problem = warn(
        "mixed-subgroup",
        cause,
        "A subgroup holds those whose rows are all in it.",
        found=mixed.ids(),
    )
    granularity = summary.granularity._replace(derivation=(*summary.granularity.derivation, cause))
    return replace(summary, problems=(*summary.problems, problem), granularity=granularity)


@cached
def _values(run: Run, names: tuple[str, ...], k_values: range, scope: Scope) -> Values:
    evaluation = run.evaluate(scope)
    metrics = (run.task.metrics[name].at(k) for name in names for k in k_values)
    return {metric.key: value_of(run, evaluation, metric) for metric in metrics}


def value_of(run: Run, evaluation: Evaluation, metric: Metric) -> Value:
    """Compute a metric on one of a run's evaluations, or say why it has no value."""
    try:
        outcomes = evaluation.outcomes(metric)
        return Value(*outcomes.averages(), outcomes.remark, outcomes.variant)
    except InputError as error:
        return Value(lack=run.attribute(error.problem))
