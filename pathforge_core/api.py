"""The public Python API, a thin and stable layer over the rest of the package.

Everything here without a leading underscore must keep working in every later release. The
examples use the project that ``pathforge-dashboard demo demo`` writes, opened as ``project =
open_project("demo/config.yaml")``. docs/python.md has more.
"""

import math
import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from pathforge_core.comparison import effects, ranking
from pathforge_core.comparison.errors import sample_errors
from pathforge_core.comparison.groups import ranked_groups
from pathforge_core.comparison.labels import per_label
from pathforge_core.comparison.summary.operating_points import scored_by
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
from pathforge_core.model.options import Level, Options, Reduction
from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.model.rule import TaskName
from pathforge_core.model.scope import Scope, format_pairs
from pathforge_core.model.scores import ScoreKind
from pathforge_core.model.task import Task
from pathforge_core.model.text import count
from pathforge_core.model.transform import unapplied
from pathforge_core.sources.trained.matrix import lacks_samples
from pathforge_core.stats.confusion import SCALES, Scale
from pathforge_core.views.blocks.view import Records, View
from pathforge_core.views.checks.problems import checks
from pathforge_core.views.commands.compare import standings_view
from pathforge_core.views.commands.runs import listing
from pathforge_core.views.counts import records as counts
from pathforge_core.views.shared import cautions
from pathforge_core.views.shared.threshold_text import STAGE_TITLES
from pathforge_core.views.table.records import compare_all, table_view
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
    prediction_column: str | Sequence[str] | None = None,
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
    task: TaskName | None = None,
    time_column: str | None = None,
    event_column: str | None = None,
    censored_column: str | None = None,
    risk_column: str | None = None,
    higher_is_longer: bool | None = None,
    id_column: str | None = None,
    patient_column: str | None = None,
    split_column: str | None = None,
    fold_column: str | None = None,
) -> "Project":
    """Open a results folder, a config file or a single file of results.

    The arguments match the command line's PATH and its options of the same names. No run is
    scored until a value is requested.

    Parameters
    ----------
    path
        A PathForge project or config, a folder of results, one run's folder, or one file.
    config
        The PathForge config, if ``path`` is not that file itself.
    annotations
        A table of true labels, patients and other columns, joined to the samples by id. For
        IFCB data, also manual files or a folder for each class.
    label_column, prediction_column, confidence_column
        The columns of true labels, predicted labels and the confidence in the predicted label.
        By default they are inferred from the names and values of the columns. Several columns of
        predicted labels are a model each.
    score_columns
        One column of scores for each class, or for two classes, one for each model.
    scores : {"logits", "probabilities", "log-probabilities"}
        What the scores are. By default this is inferred from their values.
    positive_class
        The positive one of two classes. By default it is a class such as ``1`` or ``yes``, or
        else the rarer one. A single score is taken to be for it, unless the file shows otherwise.
    class_names
        A text file with one class name per line, in the order of the score columns.
    ignore_label
        True labels whose samples are left out.
    decision : {"top", "sykepic", "cencoos", "whoi"}
        The rule that turns scores and class thresholds into a predicted label.
    pattern
        How to read settings from the runs' paths, such as ``"{model}/{cohort}/{fold}"``.
    thresholds
        A file of class thresholds.
    raw_dir
        The folder of raw IFCB files, which provide sample volumes and images.
    class_map
        A table that assigns classes to groups. The groups are scored in place of the classes.
    class_column, group_column
        The columns of ``class_map`` that hold the classes and their groups.
    level : {"slide", "patient"}
        Aggregate the scores to this level first. By default each row is one sample.
    reduce : {"mean", "max"}
        How scores are aggregated to ``level``. The default is the mean.
    combine_folds
        Whether to make one run of each model's folds. Disjoint folds are pooled, and folds on
        the same samples are ensembled by their mean score.
    task : {"classification", "regression", "survival"}
        What the predictions are for. By default this is inferred for each file.
    time_column, risk_column
        A survival model's columns of observed times and of scores.
    event_column, censored_column
        The column in which 1 is an event, or else the one in which 1 is censored.
    higher_is_longer
        Whether a higher score means longer survival. By default the column's name decides.
    id_column, patient_column, split_column, fold_column : str, optional
        The columns of sample ids, patient ids, splits and folds, or ``"none"`` if there is none.

    Returns
    -------
    Project
        The runs that were found.

    Raises
    ------
    InputError
        If ``path`` holds no run, or a file that was given cannot be used.

    Examples
    --------
    >>> project = open_project("demo/config.yaml")
    >>> by_grade = open_project("demo/config.yaml", label_column="grade")
    """
    given = {name: value for name, value in locals().items() if name != "path"}
    options = Options().merged(**given)
    if not (catalog := Workspace(Path(path).expanduser(), options).catalog).runs:
        raise InputError(catalog.problems[-1])
    catalog.check_groups()
    _warn([*catalog.problems, *unapplied(catalog.transforms, catalog.runs)], stacklevel=3)
    return Project(catalog, Scope())


class Run:
    """One model's or search method's results, obtained from a ``Project``.

    A method raises ``InputError`` if it needs something that the run lacks, such as true labels
    or a score for every class. It issues a warning for each doubt about the run's files.

    Examples
    --------
    >>> model = project["mlp_overtrained"]
    >>> model.task
    'classification'
    """

    def __init__(self, run_set: RunSet, run: model.Run) -> None:
        self._run_set, self._run = run_set, run

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.name} ({self.task}, {self.status})>"

    @property
    def id(self) -> str:
        """The run's stable identifier, as used in links and on the command line."""
        return self._run.id

    @property
    def name(self) -> str:
        """A short name that distinguishes the run from the others in its project."""
        return self._run_set.name_of(self._run)

    @property
    def task(self) -> str:
        """The kind of run: retrieval, classification, survival, regression or trained."""
        return self._run.task.name

    @property
    def status(self) -> str:
        """Whether the run could be scored, as in the ``status`` column of ``Project.runs``."""
        return self._scored_run.summary.status

    @property
    def settings(self) -> dict[str, str]:
        """The run's settings by name, such as its encoder or fold."""
        return dict(self._run.settings)

    def value(self, metric: str, *, average: Average | None = None) -> float:
        """Return the value of one metric.

        Parameters
        ----------
        metric
            A metric's name, such as ``"accuracy"``, or ``"hit_at_5"`` for a retrieval run.
        average : {"macro", "micro"}
            Average over labels or over samples. The default depends on the metric.

        Returns
        -------
        float
            The value, or NaN if the run has none.

        Examples
        --------
        >>> accuracy = project["mlp_overtrained"].value("accuracy")
        """
        parsed = self._metric(metric, average)
        return self._scored_with_warnings(parsed).value(parsed)

    def labels(self, metric: str) -> pd.DataFrame:
        """Return a metric's value for each true label.

        Parameters
        ----------
        metric
            A metric's name, as in ``value``.

        Returns
        -------
        DataFrame
            One row per label. Columns: run, name, label, value, count, macro, micro.

        Examples
        --------
        >>> weakest = project["mlp_overtrained"].labels("macro_f1").nsmallest(3, "value")
        """
        parsed = self._metric(metric)
        return per_label([self._scored_with_warnings(parsed)], parsed)

    def confusion(self, *, k: int = 5, scale: Scale = "f1") -> pd.DataFrame:
        """Return the confusion matrix in long form.

        Parameters
        ----------
        k
            The number of hits that vote on a query's label. Ignored for classifiers.
        scale
            How the counts are normalised to give ``value``: for example, ``"recall"`` divides
            by the total of the true label, and ``"precision"`` by that of the predicted label.

        Returns
        -------
        DataFrame
            One row per cell. Columns: label, predicted, count, value. Recall and F1 are NaN for
            a saved matrix that lacks samples.

        Examples
        --------
        >>> cells = project["mlp_overtrained"].confusion(scale="recall")
        >>> matrix = cells.pivot(index="label", columns="predicted", values="value")
        """
        _check_choice("scale", scale, SCALES)
        scored = self._scored_with_warnings()
        cells = DecisionConfig(self._run.task.checked_k(k)).confusion(scored).cells(scale)
        is_unknown = scale in ("f1", "recall") and lacks_samples(self._run.load())
        return cells.assign(value=math.nan) if is_unknown else cells

    def queries(self, *, k: int = 5) -> pd.DataFrame:
        """Return the true and the predicted label of each query or sample.

        Parameters
        ----------
        k
            The number of hits that vote on a query's label. Ignored for classifiers.

        Returns
        -------
        DataFrame
            One row per sample. Columns: query (its id), label, predicted, confidence, correct.
            For survival and regression, error replaces the last two, and the worst come first.

        Examples
        --------
        >>> errors = project["mlp_overtrained"].queries().query("not correct")
        """
        scored = self._scored_with_warnings()
        if not self._run.task.has_classes:
            return sample_errors(scored).copy()
        labels = predicted_labels(scored, DecisionConfig(self._run.task.checked_k(k)))
        return labels.reset_index(drop=True)

    def hits(self) -> pd.DataFrame:
        """Return what each query of a retrieval run retrieved, apart from the query itself.

        Returns
        -------
        DataFrame
            One row per hit. Columns: query, label, rank, hit, hit_label, score.

        Examples
        --------
        >>> best = project[project.table("precision_at_5")["run"][0]]
        >>> top_hits = best.hits().query("rank == 1")
        """
        if not (hits := self._run.hits(scope := self._run_set.scope)):
            raise refuse(f"A {self._run.task.run} has no hits", "Use queries() instead.")
        queries = self._run.evaluate(scope).samples.ids() if scope.slices else hits.rows
        rows = [
            (query, hits.label_of(query), *hit)
            for query in queries
            for hit in hits.top(query, MAX_K)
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
        """Fit a confidence threshold for each class.

        Parameters
        ----------
        rule : {"knee", "first-drop", "max-f1", "precision"}
            ``"knee"`` takes the highest threshold whose F1 is within 0.005 of the best,
            ``"first-drop"`` the last before F1 first falls by more than 0.005, ``"max-f1"`` the
            lowest with the best F1, and ``"precision"`` the lowest that reaches ``target``.
        target
            The precision that the rule ``"precision"`` aims for.
        temperature
            The temperature that scales the scores first, or ``"fitted"`` to minimise the NLL.
        holdout
            Whether to fit on 20% of each class and score the rest. A file's own validation
            split takes precedence.
        k
            The number of hits that vote on a query's label. Ignored for classifiers.
        decision : {"top", "sykepic", "cencoos", "whoi"}
            The decision rule. The default is the one that the project was opened with.

        Returns
        -------
        DataFrame
            One row per class. Columns: label, threshold, temperature, support, precision,
            recall, f1, kept, remark, and precision and F1 before thresholds and, where
            available, cross-validated.

        Examples
        --------
        >>> table = project["mlp_overtrained"].thresholds(rule="precision", target=0.95)
        """
        _check_choice("rule", rule, RULES)
        _check_choice("decision", decision, (None, *DECISION_RULES))
        threshold_config = ThresholdConfig(rule, target, temperature, holdout, decision=decision)
        scored = self._scored_with_warnings()
        chosen = thresholds_of(scored, self._run.task.checked_k(k), threshold_config)
        _warn(chosen.problems, stacklevel=3)
        table = chosen.per_class()
        table.insert(2, "temperature", chosen.temperature)
        return table

    def calibration(self, *, holdout: bool = False, k: int = 5) -> pd.DataFrame:
        """Measure calibration before and after temperature scaling.

        Parameters
        ----------
        holdout
            Whether to fit the temperature on 20% of each class and score the rest. A file's own
            validation split takes precedence.
        k
            The number of hits that vote on a query's label. Ignored for classifiers.

        Returns
        -------
        DataFrame
            One row before scaling and, where available, one after it and one cross-validated.
            Columns: stage, temperature, ece, nll, brier.

        Examples
        --------
        >>> fitted = project["mlp_overtrained"].calibration()["temperature"][1]
        >>> bool(fitted > 1)  # The model is overconfident.
        True
        """
        scored = self._scored_with_warnings()
        table = calibration_of(scored, self._run.task.checked_k(k), holdout, None).table()
        return table.assign(stage=table["stage"].map(STAGE_TITLES))

    def reliability(self, *, temperature: float = 1.0, k: int = 5) -> pd.DataFrame:
        """Return the bins of a reliability diagram.

        Parameters
        ----------
        temperature
            The temperature that scales the scores first.
        k
            The number of hits that vote on a query's label. Ignored for classifiers.

        Returns
        -------
        DataFrame
            One row per non-empty bin. Columns: low, high, count, confidence, accuracy, run,
            name.

        Examples
        --------
        >>> bins = project["mlp_overtrained"].reliability(temperature=2.0)
        """
        scored = self._scored_with_warnings()
        stages = calibration_of(scored, self._run.task.checked_k(k), False, temperature).stages
        return stacked({scored: stages.get("after", stages["before"]).reliability()})

    @property
    def _scored_run(self) -> ScoredRun:
        return self._run_set.scored(self._run)

    def _scored_with_warnings(self, metric: Metric | None = None) -> ScoredRun:
        """Warn of the run's problems. Without a metric, an error is left to be raised."""
        scored = self._scored_run
        if metric and self._run_set.catalog.options.operating_point:
            scored = next((x for x in scored_by(self._run_set, metric) if x.id == self.id), scored)
        doubts = (each for each in scored.summary.problems if each.severity == "warning")
        _warn(_problems_with([scored], metric) if metric else doubts, stacklevel=4)
        return scored

    def _metric(self, key: str, average: Average | None = None) -> Metric:
        task, metric = metric_named(key, average, [self._run.task])
        if task is not self._run.task:
            raise refuse(f"{key} is a metric for {task.run}s", metric_choices(self._run.task))
        return metric


class Project:
    """The runs under a path, as they were when ``open_project`` opened it.

    A project supports ``len``, iteration over its runs, and look-up by id or folder name.

    A metric's name selects the kind of run: ``map_at_5`` refers to the retrieval runs, and a
    name without a cutoff, such as ``accuracy``, to the classifiers, or else the trained models.

    Examples
    --------
    >>> sorted({run.task for run in project})
    ['classification', 'regression', 'retrieval', 'survival', 'trained']
    """

    def __init__(self, catalog: Catalog, scope: Scope) -> None:
        self._catalog, self._scope = catalog, scope
        self._run_sets = {task: RunSet.of(catalog, task, scope) for task in catalog.tasks}

    def __repr__(self) -> str:
        sizes = (count(len(run_set.runs), task.run) for task, run_set in self._run_sets.items())
        phrases = filter(None, (*sizes, format_pairs(self._scope.slices)))
        return f"<Project {self._catalog.name}: {', '.join(phrases)}>"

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
        """List the runs of every task.

        Returns
        -------
        DataFrame
            One row per run. The columns are the JSON keys of the ``runs`` command.

        Examples
        --------
        >>> statuses = project.runs()["status"].value_counts()
        """
        return listing(list(self._run_sets.values())).all(Records)[0].frame

    def slice(self, **values: str | Sequence[str]) -> "Project":
        """Restrict the scored samples to a subgroup.

        Parameters
        ----------
        **values
            For each annotation column, the value or values to keep. They replace any earlier
            restriction on the same column.

        Returns
        -------
        Project
            A new project with the same runs.

        Raises
        ------
        InputError
            If a column or a value does not exist.

        Examples
        --------
        >>> north = project.slice(center="north").table("hit_at_1")
        """
        kept = [pair for pair in self._scope.slices if pair[0] not in values]
        pairs = [
            (column, value)
            for column, value_or_values in values.items()
            for value in _as_strings(value_or_values)
        ]
        return Project(
            self._catalog, Scope(slices=checked_slices(self._catalog.runs, kept + pairs))
        )

    def table(self, metric: str, *, average: Average | None = None) -> pd.DataFrame:
        """Rank the runs by a metric.

        Parameters
        ----------
        metric
            A metric's name, such as ``"auroc"`` or ``"map_at_5"``.
        average : {"macro", "micro"}
            Average over labels or over samples. The default depends on the metric.

        Returns
        -------
        DataFrame
            One row per run. Columns: run, name, group, rank, value, the settings that vary,
            status. Runs are ranked within a group of comparable runs. A run that cannot be
            scored has no value.

        Examples
        --------
        >>> best = project[project.table("precision_at_5")["run"][0]]
        """
        scored_runs, parsed = self._scored(metric, average)
        _warn(_problems_with(scored_runs, parsed), stacklevel=3)
        return ranking.leaderboard(scored_runs, parsed)

    def compare(
        self,
        metric: str,
        *,
        average: Average | None = None,
        runs: Iterable[str] | None = None,
        baseline: str | None = None,
    ) -> pd.DataFrame:
        """Compare runs with confidence intervals and paired tests, like the ``compare`` command.

        A warning is issued if the runs were not evaluated in the same way.

        Parameters
        ----------
        metric, average
            As in ``table``.
        runs
            The ids or folder names of the runs to compare. The default is all that have the
            metric.
        baseline
            The run that the others are tested against.

        Returns
        -------
        DataFrame
            One row per run. The columns are the command's JSON keys, among them name, value,
            low, high, difference and p.

        Examples
        --------
        >>> best, second = project.table("precision_at_5")["run"][:2]
        >>> result = project.compare("precision_at_5", runs=[best, second], baseline=second)
        """
        scored_runs, parsed = self._scored(metric, average)
        base = _find_runs([baseline], scored_runs) if baseline else []
        chosen = (
            scored_runs
            if runs is None
            else list(dict.fromkeys(base + _find_runs(runs, scored_runs)))
        )
        _warn(_problems_with(chosen, parsed), stacklevel=3)
        return _records(standings_view(chosen, parsed, base[0] if base else None))

    def summary_table(
        self,
        metric: str | Sequence[str],
        *,
        rows: str | Sequence[str] = (),
        columns: str | Sequence[str] = (),
        over: str | Sequence[str] = (),
        average: Average | None = None,
        operating_point: str | float | None = None,
        fit_on: str | None = None,
        reference: str | None = None,
        by: str | Sequence[str] = (),
    ) -> pd.DataFrame:
        """Summarise repeated runs in a table for publication, like the ``table`` command.

        A warning is issued if a run is left out or a cell may be misleading.

        Parameters
        ----------
        metric
            One metric's name, or several. Those of classifiers, survival and regression models
            can be mixed: each applies to the columns of its task.
        rows, columns
            The settings whose values form the rows and the columns. By default they are
            inferred.
        over
            The settings to average over, such as ``"fold"``. By default they are inferred.
        average
            As in ``table``.
        operating_point
            For two classes: a cut-off, or ``"sensitivity=X"``, ``"specificity=X"`` or
            ``"youden"``, to fit one for each row.
        fit_on
            The cohort on which the cut-off is fitted.
        reference
            The cohort from which the others' differences are taken.
        by
            The columns that define subgroups, such as ``["sex", "age:60"]``.

        Returns
        -------
        DataFrame
            One row per cell and subgroup. The columns are the command's JSON keys.

        Examples
        --------
        >>> cells = project.summary_table("auroc")
        >>> wide = cells.pivot(index="row", columns="column", values="mean")
        """
        keys = _as_strings(metric)
        task, metrics = metrics_named(keys, average, self._catalog.tasks)
        run_set = self._run_set(task, metrics[0])
        options = self._catalog.options.merged(
            rows=rows,
            columns=columns,
            over=over,
            operating_point=operating_point,
            fit_on=fit_on,
            reference=reference,
            by=by,
        )
        view = table_view(compare_all(run_set, metrics, options), run_set.descriptions())
        return _records(View([*self._catalog.files.table_problems, *view.blocks]))

    def counts(self, per: Per = "bin", *, run: str | None = None) -> pd.DataFrame:
        """Count the plankton of each class over time, like the ``counts`` command.

        A warning is issued if a bin (one IFCB sample) is flagged or left out.

        Parameters
        ----------
        per
            The period to sum over, such as ``"bin"``, ``"day"`` or ``"week"``.
        run
            The id or folder name of one season. The default is all of them.

        Returns
        -------
        DataFrame
            The counts of each period. The columns are the command's JSON keys.

        Examples
        --------
        >>> season = open_project("demo/synthetic_demo/plankton", decision="sykepic")
        >>> weekly = season.counts("week")[["period", "volume_ml", "per_ml"]]
        """
        _check_choice("per", per, PERS)
        series = self._catalog.counted()
        chosen = [find(run, series)] if run else series
        periods = {each: Periods.of(season_of(each, CountingRule.of(each)), per) for each in chosen}
        return _records(counts.counts_view(periods))

    def curves(
        self, name: str, *, average: Average = "macro", runs: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """Return a retrieval metric at each cutoff k.

        Parameters
        ----------
        name
            The metric's name without a cutoff, such as ``"precision"``.
        average : {"macro", "micro"}
            Average over labels or over queries.
        runs
            The ids or folder names of the runs. The default is all retrieval runs.

        Returns
        -------
        DataFrame
            One row per run and cutoff. Columns: run, name, k, value.

        Examples
        --------
        >>> best = project.table("ndcg_at_5")["run"][0]
        >>> curve = project.curves("ndcg", runs=[best])
        """
        scored_runs, metric = self._scored(f"{name}_at_1", average)
        chosen = scored_runs if runs is None else _find_runs(runs, scored_runs)
        _warn(cautions.about_values(chosen, metric), stacklevel=3)
        return ranking.curves(chosen, metric)

    def effects(self, metric: str, *, average: Average | None = None) -> pd.DataFrame:
        """Estimate each setting's effect from pairs of runs that differ only in that setting.

        Only the first group of comparable runs in ``table`` is used.

        Parameters
        ----------
        metric, average
            As in ``table``.

        Returns
        -------
        DataFrame
            Columns: setting, value, against, effect, pairs, better.

        Examples
        --------
        >>> effects = project.effects("precision_at_5")
        """
        scored_runs, parsed = self._scored(metric, average)
        _warn(_problems_with(scored_runs, parsed), stacklevel=3)
        return effects.setting_effects(next(iter(ranked_groups(scored_runs, parsed)), ()), parsed)

    def problems(self) -> pd.DataFrame:
        """List the errors, warnings and notes that the ``check`` command reports.

        Returns
        -------
        DataFrame
            One row per problem. Columns: severity, run, file, cause, remedy.

        Examples
        --------
        >>> errors = project.problems().query("severity == 'error'")
        """
        scored_runs = tuple(
            scored for run_set in self._run_sets.values() for scored in run_set.scored_runs()
        )
        return checks(all_problems(self._catalog, scored_runs), scored_runs).all(Records)[0].frame

    def _scored(self, key: str, average: Average | None) -> tuple[Sequence[ScoredRun], Metric]:
        task, metric = metric_named(key, average, self._catalog.tasks)
        return scored_by(self._run_set(task, metric), metric), metric

    def _run_set(self, task: Task, metric: Metric) -> RunSet:
        run_set = self._run_sets.get(task) or RunSet.of(self._catalog, task, self._scope)
        if not run_set.runs:
            remedy = " ".join(map(metric_choices, self._run_sets))
            raise refuse(f"No run here has the metric {metric.key}", remedy)
        return run_set


def _records(view: View) -> pd.DataFrame:
    _warn(view.all(Problem), stacklevel=4)
    return view.all(Records)[0].frame


def _problems_with(scored_runs: Sequence[ScoredRun], metric: Metric) -> list[Problem]:
    """Return what the Runs page says of these runs' values."""
    return [
        *cautions.about_values(scored_runs, metric),
        *cautions.list_lengths(scored_runs, metric),
    ]


def _warn(problems: Iterable[Problem], stacklevel: int) -> None:
    for problem in problems:
        if problem.severity != "note":
            warnings.warn(str(problem), stacklevel=stacklevel)


def _find_runs(names: Iterable[str], scored_runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    by_run = {scored.run: scored for scored in scored_runs}
    return [by_run[find(name, list(by_run))] for name in _as_strings(names)]


def _as_strings(value_or_values: str | int | Iterable[str | int]) -> tuple[str, ...]:
    return (
        (str(value_or_values),)
        if isinstance(value_or_values, str | int)
        else tuple(map(str, value_or_values))
    )


def _check_choice(argument: str, value: object, options: Iterable[object]) -> None:
    if value not in (options := list(options)):
        raise ValueError(f"{argument} must be {' or '.join(map(str, options))}, not {value!r}.")
