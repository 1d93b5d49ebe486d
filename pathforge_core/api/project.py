"""The runs of a folder, as Python programs see them."""

from collections.abc import Iterable, Iterator, Sequence

import pandas as pd

from pathforge_core.api.calls import as_strings, check_choice, frame_of, problems_with, warn_of
from pathforge_core.api.run import Run
from pathforge_core.comparison import effects, ranking
from pathforge_core.comparison.groups import ranked_groups
from pathforge_core.comparison.summary.operating_points import scored_by
from pathforge_core.counting.periods import PERS, Per, Periods
from pathforge_core.counting.rule import CountingRule
from pathforge_core.counting.season import season_of
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import refuse
from pathforge_core.model.scope import Scope, format_pairs
from pathforge_core.model.task import Task
from pathforge_core.model.text import count
from pathforge_core.views.blocks.view import Records, View
from pathforge_core.views.checks.problems import checks
from pathforge_core.views.commands.compare import standings_view
from pathforge_core.views.commands.runs import listing
from pathforge_core.views.counts import records as counts
from pathforge_core.views.shared import cautions
from pathforge_core.views.table.records import compare_all, table_view
from pathforge_core.workspace.catalog import Catalog, find
from pathforge_core.workspace.columns import checked_slices
from pathforge_core.workspace.problems import all_problems
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun
from pathforge_core.workspace.sources import metric_choices, metric_named, metrics_named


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
        run = find(name, self._catalog.runs)
        run_set = self._run_sets.get(run.task) or RunSet.of(self._catalog, run.task, self._scope)
        return Run(run_set, run)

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
        pairs = [(column, value) for column in values for value in as_strings(values[column])]
        slices = checked_slices(self._catalog.runs, kept + pairs)
        return Project(self._catalog, Scope(slices=slices))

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
        warn_of(problems_with(scored_runs, parsed), stacklevel=3)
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
        chosen = scored_runs
        if runs is not None:
            chosen = list(dict.fromkeys(base + _find_runs(runs, scored_runs)))
        warn_of(problems_with(chosen, parsed), stacklevel=3)
        return frame_of(standings_view(chosen, parsed, base[0] if base else None))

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
        keys = as_strings(metric)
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
        return frame_of(View([*self._catalog.files.table_problems, *view.blocks]))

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
        check_choice("per", per, PERS)
        series = self._catalog.counted()
        chosen = [find(run, series)] if run else series
        periods = {each: Periods.of(season_of(each, CountingRule.of(each)), per) for each in chosen}
        return frame_of(counts.counts_view(periods))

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
        warn_of(cautions.about_values(chosen, metric), stacklevel=3)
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
        warn_of(problems_with(scored_runs, parsed), stacklevel=3)
        return effects.setting_effects(next(iter(ranked_groups(scored_runs, parsed)), ()), parsed)

    def problems(self) -> pd.DataFrame:
        """List the errors, warnings and notes that the ``check`` command reports.

        Returns
        -------
        DataFrame
            One row per problem. Columns: severity, run, file, cause, remedy, code.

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
        if task not in self._run_sets:
            remedy = " ".join(map(metric_choices, self._run_sets))
            raise refuse("metric-absent", f"No run here has the metric {metric.key}", remedy)
        return self._run_sets[task]


def _find_runs(names: Iterable[str], scored_runs: Sequence[ScoredRun]) -> list[ScoredRun]:
    by_run, first = {scored.run: scored for scored in scored_runs}, scored_runs[0]
    runs = (find(name, list(by_run), first.task) for name in as_strings(names))
    return [
        by_run.get(run)
        or ScoredRun(run, run.identity.nickname, first.scope, run.summarize(first.scope))
        for run in runs
    ]
