"""The public Python API: a thin, stable face on the layers below. docs/python.md shows it in use.

Everything here without a leading underscore must keep working in every later release.
"""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from pathforge_core.comparison import effects, ranking
from pathforge_core.comparison.groups import ranked_groups
from pathforge_core.comparison.labels import per_label
from pathforge_core.comparison.summary.axes import Axes
from pathforge_core.confidence.calibration import calibration_of
from pathforge_core.confidence.predicted_labels import DecisionConfig, predicted_labels
from pathforge_core.confidence.sweeps import RULES, TARGET_PRECISION, Rule
from pathforge_core.confidence.threshold_config import ThresholdConfig
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.counting.periods import PERS, Per, Periods
from pathforge_core.counting.rule import CountingRule
from pathforge_core.counting.season import season_of
from pathforge_core.model import run as model
from pathforge_core.model.decisions import DECISION_RULES, DecisionRule
from pathforge_core.model.metric import MAX_K, Metric
from pathforge_core.model.options import LEVEL_CHOICES, REDUCTIONS, Level, Options, Reduction
from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.model.scope import Scope, spelled
from pathforge_core.model.scores import SCORE_KINDS, ScoreKind
from pathforge_core.model.task import Task
from pathforge_core.model.text import count
from pathforge_core.model.transform import unapplied
from pathforge_core.stats.confusion import SCALES, Scale
from pathforge_core.views.blocks.view import Records, View
from pathforge_core.views.checks.problems import checks
from pathforge_core.views.commands.compare import standings
from pathforge_core.views.commands.runs import listing
from pathforge_core.views.counts import listed as counts
from pathforge_core.views.shared.threshold_text import STAGE_TITLES
from pathforge_core.views.table.listed import listed
from pathforge_core.workspace.catalog import Catalog, find
from pathforge_core.workspace.columns import checked_slices
from pathforge_core.workspace.problems import all_problems
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun, stacked
from pathforge_core.workspace.sources import metric_choices, metric_named, metrics_named
from pathforge_core.workspace.workspace import Workspace

_PathLike = str | os.PathLike[str]


def open_project(
    path: _PathLike,
    *,
    config: _PathLike | None = None,
    annotations: _PathLike | None = None,
    label_column: str | None = None,
    score_columns: str | Sequence[str] = (),
    scores: ScoreKind | None = None,
    positive_class: str | None = None,
    class_names: _PathLike | None = None,
    prediction_column: str | None = None,
    confidence_column: str | None = None,
    ignore_label: str | int | Sequence[str | int] = (),
    decision: DecisionRule | None = None,
    pattern: str | None = None,
    thresholds: _PathLike | None = None,
    raw_dir: _PathLike | None = None,
    class_map: _PathLike | None = None,
    class_column: str | None = None,
    group_column: str | None = None,
    level: Level | None = None,
    reduce: Reduction | None = None,
    combine_folds: bool | None = None,
) -> "Project":
    """Open what the command line takes as PATH, with the options of the same names.

    Nothing is scored until it is asked for. Raises ``InputError`` if there is no run.
    """
    _one_of("scores", scores, (None, *SCORE_KINDS))
    _one_of("decision", decision, (None, *DECISION_RULES))
    _one_of("level", level, (None, *LEVEL_CHOICES))
    _one_of("reduce", reduce, (None, *REDUCTIONS))
    options = Options(
        config=_optional_path(config),
        annotations=_optional_path(annotations),
        label_column=label_column,
        score_columns=_texts(score_columns),
        scores=scores,
        positive_class=positive_class,
        class_names=_optional_path(class_names),
        prediction_column=prediction_column,
        confidence_column=confidence_column,
        ignore_labels=_texts(ignore_label),
        decision=decision,
        pattern=pattern,
        thresholds=_optional_path(thresholds),
        raw_dir=_optional_path(raw_dir),
        class_map=_optional_path(class_map),
        class_column=class_column,
        group_column=group_column,
        level=level,
        reduce=reduce,
        combine_folds=combine_folds,
    )
    if not (catalog := Workspace(Path(path).expanduser(), options).catalog).runs:
        raise InputError(catalog.problems[-1])
    catalog.check_groups()
    for problem in unapplied(catalog.transforms, catalog.runs):
        warnings.warn(str(problem), stacklevel=2)
    return Project(catalog, Scope())


class Run:
    """One retrieval run, classifier or trained model. Get it from a ``Project``.

    ``k`` is the number of hits that vote, and is ignored for classifiers. A method that needs
    something the run lacks raises ``InputError``.
    """

    def __init__(self, run_set: RunSet, run: model.Run) -> None:
        self._run_set, self._run = run_set, run

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.name} ({self.task}, {self.status})>"

    @property
    def id(self) -> str:
        return self._run.id

    @property
    def name(self) -> str:
        return self._run_set.name_of(self._run)

    @property
    def task(self) -> str:
        """``retrieval``, ``classification`` or ``trained``."""
        return self._run.task.name

    @property
    def status(self) -> str:
        return self._entry.summary.status

    @property
    def settings(self) -> dict[str, str]:
        return dict(self._run.settings)

    def value(self, metric: str, *, average: Average | None = None) -> float:
        """Return a metric such as ``hit_at_5`` or ``accuracy``, or NaN if the run has none."""
        return self._entry.value(self._metric(metric, average))

    def labels(self, metric: str) -> pd.DataFrame:
        """One row a label. Columns: run, name, label, value, count, macro, micro."""
        return per_label([self._entry], self._metric(metric))

    def confusion(self, *, k: int = 5, scale: Scale = "f1") -> pd.DataFrame:
        """One row a cell. Columns: label, predicted, count, value."""
        _one_of("scale", scale, SCALES)
        return DecisionConfig(self._run.task.cutoff(k)).confusion(self._entry).cells(scale)

    def queries(self, *, k: int = 5) -> pd.DataFrame:
        """One row a query or sample. Columns: query, label, predicted, confidence, correct."""
        return predicted_labels(self._entry, DecisionConfig(self._run.task.cutoff(k))).reset_index(
            drop=True
        )

    def hits(self) -> pd.DataFrame:
        """One row a hit, without self hits. Columns: query, label, rank, hit, hit_label, score."""
        if not (named := self._run.hits(scope := self._run_set.scope)):
            raise refuse(f"A {self._run.task.run} has no hits", "Use queries() instead.")
        queries = self._run.evaluate(scope).samples.ids() if scope.slices else named.rows
        rows = [
            (query, named.label_of(query), *hit)
            for query in queries
            for hit in named.top(query, MAX_K)
            if hit.rank
        ]
        return pd.DataFrame(rows, columns=["query", "label", "rank", "hit", "hit_label", "score"])

    def thresholds(
        self,
        *,
        rule: Rule = "knee",
        target: float = TARGET_PRECISION,
        temperature: float | Literal["fitted"] = 1.0,
        holdout: bool = False,
        k: int = 5,
        decision: DecisionRule | None = None,
    ) -> pd.DataFrame:
        """One row a class. Columns: label, threshold, temperature, precision, recall, f1, ...

        Without a ``decision`` rule, the project's is used.
        """
        _one_of("rule", rule, RULES)
        _one_of("decision", decision, (None, *DECISION_RULES))
        threshold_config = ThresholdConfig(rule, target, temperature, holdout, decision=decision)
        chosen = thresholds_of(self._entry, self._run.task.cutoff(k), threshold_config)
        table = chosen.per_class()
        table.insert(2, "temperature", chosen.temperature)
        return table

    def calibration(self, *, holdout: bool = False, k: int = 5) -> pd.DataFrame:
        """One row before scaling, and those after. Columns: stage, temperature, ece, nll, brier."""
        table = calibration_of(self._entry, self._run.task.cutoff(k), holdout, None).table()
        return table.assign(stage=table["stage"].map(STAGE_TITLES))

    def reliability(self, *, temperature: float = 1.0, k: int = 5) -> pd.DataFrame:
        """One row a bin. Columns: low, high, count, confidence, accuracy, run, name."""
        stages = calibration_of(self._entry, self._run.task.cutoff(k), False, temperature).stages
        return stacked({self._entry: stages.get("after", stages["before"]).reliability()})

    @property
    def _entry(self) -> ScoredRun:
        return self._run_set.scored(self._run)

    def _metric(self, key: str, average: Average | None = None) -> Metric:
        task, metric = metric_named(key, average, [self._run.task])
        if task is not self._run.task:
            raise refuse(f"{key} is a metric for {task.run}s", metric_choices(self._run.task))
        return metric


class Project:
    """The runs under a path, as they were when it was opened. Get it from ``open_project``.

    A metric's name says which runs are meant: ``map_at_5`` the retrieval runs, and one without
    a cutoff, such as ``accuracy``, the classifiers, or else the trained models.
    """

    def __init__(self, catalog: Catalog, scope: Scope) -> None:
        self._catalog, self._scope = catalog, scope
        self._run_sets = {task: RunSet.of(catalog, task, scope) for task in catalog.tasks}

    def __repr__(self) -> str:
        sizes = (count(len(run_set.runs), task.run) for task, run_set in self._run_sets.items())
        parts = filter(None, (*sizes, spelled(self._scope.slices)))
        return f"<Project {self._catalog.name}: {', '.join(parts)}>"

    def _repr_html_(self) -> str:
        rows = [(run.id, run.task, run.name) for run in self]
        return pd.DataFrame(rows, columns=["run", "task", "name"]).to_html(index=False, max_rows=20)

    def __len__(self) -> int:
        return len(self._catalog.runs)

    def __iter__(self) -> Iterator[Run]:
        return (Run(run_set, run) for run_set in self._run_sets.values() for run in run_set.runs)

    def __getitem__(self, name: str) -> Run:
        """Return the run with this id, or the only one with this folder name or path."""
        run = find(name, [*self._catalog.runs, *self._catalog.derived_runs])
        if run.identity.derived_from:
            return Run(
                RunSet(self._catalog, run.task, self._catalog.derived_runs, self._scope), run
            )
        return Run(self._run_sets[run.task], run)

    def runs(self) -> pd.DataFrame:
        """List the runs of every task. The columns are the JSON keys of the ``runs`` command."""
        return listing(list(self._run_sets.values())).all(Records)[0].frame

    def slice(self, **values: str | Sequence[str]) -> "Project":
        """Keep the queries with these annotation values, as in ``slice(center="west")``."""
        kept = [pair for pair in self._scope.slices if pair[0] not in values]
        pairs = [(column, value) for column, given in values.items() for value in _texts(given)]
        return Project(
            self._catalog, Scope(slices=checked_slices(self._catalog.runs, kept + pairs))
        )

    def table(self, metric: str, *, average: Average | None = None) -> pd.DataFrame:
        """Rank the runs. Columns: run, name, group, rank, value, the varying settings, status."""
        return ranking.leaderboard(*self._scored(metric, average))

    def compare(
        self,
        metric: str,
        *,
        average: Average | None = None,
        runs: Iterable[str] | None = None,
        baseline: str | None = None,
    ) -> pd.DataFrame:
        """Do as the ``compare`` command does; its JSON keys are the columns.

        Where runs were not measured alike, it warns.
        """
        scored_runs, parsed = self._scored(metric, average)
        base = _named([baseline], scored_runs) if baseline else []
        chosen = (
            scored_runs if runs is None else list(dict.fromkeys(base + _named(runs, scored_runs)))
        )
        return _records(standings(chosen, parsed, base[0] if base else None))

    def summary_table(
        self,
        metric: str | Sequence[str],
        *,
        rows: str | Sequence[str] = (),
        columns: str | Sequence[str] = (),
        over: str | Sequence[str] = (),
        average: Average | None = None,
    ) -> pd.DataFrame:
        """Do as the ``table`` command does: one row a cell, with its JSON keys as the columns.

        Where a run is left out or a cell is in doubt, it warns.
        """
        task, metrics = metrics_named(_texts(metric), average, list(self._run_sets))
        run_set, asked = (
            self._run_set(task, metrics[0]),
            Axes.typed(*map(_texts, (rows, columns, over))),
        )
        found = listed(run_set, metrics, asked)
        return _records(View([*self._catalog.layout.problems, *found.blocks]))

    def counts(self, per: Per = "bin", *, run: str | None = None) -> pd.DataFrame:
        """Do as the ``counts`` command does: one row a period, with its JSON keys as the columns.

        Where a bin is flagged or left out, it warns.
        """
        _one_of("per", per, PERS)
        series = self._catalog.counted()
        chosen = [find(run, series)] if run else series
        found = {each: Periods.of(season_of(each, CountingRule.of(each)), per) for each in chosen}
        return _records(counts.listed(found))

    def curves(
        self, name: str, *, average: Average = "macro", runs: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """A retrieval metric, such as ``precision``, at each k. Columns: run, name, k, value."""
        scored_runs, metric = self._scored(f"{name}_at_1", average)
        return ranking.curves(scored_runs if runs is None else _named(runs, scored_runs), metric)

    def effects(self, metric: str, *, average: Average | None = None) -> pd.DataFrame:
        """Say which setting matters. Columns: setting, value, against, effect, pairs, better."""
        scored_runs, parsed = self._scored(metric, average)
        return effects.setting_effects(next(iter(ranked_groups(scored_runs, parsed)), ()), parsed)

    def problems(self) -> pd.DataFrame:
        """List what ``check`` does. Columns: severity, run, file, cause, remedy."""
        scored_runs = tuple(
            scored for run_set in self._run_sets.values() for scored in run_set.scored_runs()
        )
        return checks(all_problems(self._catalog, scored_runs), scored_runs).all(Records)[0].frame

    def _scored(self, key: str, average: Average | None) -> tuple[Sequence[ScoredRun], Metric]:
        task, metric = metric_named(key, average, list(self._run_sets))
        return self._run_set(task, metric).scored_runs(metric), metric

    def _run_set(self, task: Task, metric: Metric) -> RunSet:
        run_set = self._run_sets.get(task) or RunSet.of(self._catalog, task, self._scope)
        if not run_set.runs:
            remedy = " ".join(map(metric_choices, self._run_sets))
            raise refuse(f"No run here has the metric {metric.key}", remedy)
        return run_set


def _records(found: View) -> pd.DataFrame:
    for problem in found.all(Problem):
        if problem.severity != "note":
            warnings.warn(str(problem), stacklevel=3)
    return found.all(Records)[0].frame


def _named(names: Iterable[str], scored_runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    by_run = {scored.run: scored for scored in scored_runs}
    return [by_run[find(name, list(by_run))] for name in _texts(names)]


def _texts(given: str | int | Iterable[str | int]) -> tuple[str, ...]:
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))


def _optional_path(path: _PathLike | None) -> Path | None:
    return None if path is None else Path(path).expanduser()


def _one_of(what: str, value: object, options: Iterable[object]) -> None:
    if value not in (options := list(options)):
        raise ValueError(f"{what} must be {' or '.join(map(str, options))}, not {value!r}.")
