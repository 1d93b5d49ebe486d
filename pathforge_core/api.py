"""The public Python API: a thin, stable face on the layers below. docs/python.md shows it in use.

Everything here without a leading underscore must keep working in every later release.
"""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Literal

import pandas as pd

from pathforge_core.comparison import effects
from pathforge_core.comparison import estimates as comparison
from pathforge_core.comparison import ranking as leaderboard
from pathforge_core.comparison.groups import ranked_groups
from pathforge_core.comparison.labels import per_label
from pathforge_core.confidence.calibration import calibration_of
from pathforge_core.confidence.plan import Plan
from pathforge_core.confidence.sweeps import RULES, TARGET_PRECISION, Rule
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.confidence.verdicts import Judge, verdicts
from pathforge_core.model.decisions import DECISION_RULES, DecisionRule
from pathforge_core.model.metric import DEFINITIONS, Average, Metric
from pathforge_core.model.options import Options, Scope
from pathforge_core.model.problem import InputError, refuse
from pathforge_core.model.scores import SCORE_KINDS, ScoreKind
from pathforge_core.model.text import count
from pathforge_core.stats.cells import SCALES, Scale
from pathforge_core.tasks.retrieval.hit_lists import hit_table
from pathforge_core.workspace import problems as checks
from pathforge_core.workspace.columns import checked_slices
from pathforge_core.workspace.entry import Entry, entries_of, prepare, stacked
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
) -> "Project":
    """Open what the command line takes as PATH, with the options of the same names.

    Nothing is scored until it is asked for. Raises ``InputError`` if there is no run.
    """
    _one_of("scores", scores, (None, *SCORE_KINDS))
    _one_of("decision", decision, (None, *DECISION_RULES))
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
    )
    workspace = Workspace(Path(path).expanduser(), options)
    if not workspace.runs():
        raise InputError(workspace.catalog.problems[-1])
    return Project(workspace, Scope())


class Run:
    """One retrieval run or classifier. Get it from a ``Project``.

    ``k`` is the number of hits that vote, and is ignored for classifiers. A method that needs
    something the run lacks raises ``InputError``.
    """

    def __init__(self, entry: Entry) -> None:
        self._entry = entry

    def __repr__(self) -> str:
        return f"<Run {self.id}: {self.name} ({self.task}, {self.status})>"

    @property
    def id(self) -> str:
        return self._entry.id

    @property
    def name(self) -> str:
        return self._entry.name

    @property
    def task(self) -> str:
        """``retrieval`` or ``classification``."""
        return self._entry.run.task

    @property
    def status(self) -> str:
        return self._entry.run.scorecard(self._entry.scope).status

    @property
    def settings(self) -> dict[str, str]:
        return dict(self._entry.run.settings)

    def value(self, metric: str, *, average: Average | None = None) -> float:
        """Return a metric such as ``hit_at_5`` or ``accuracy``, or NaN if the run has none."""
        parsed = Metric.parse(metric, average)
        _one_of(f"The task of {metric}", parsed.task, [self.task])
        return self._entry.run.value(parsed, self._entry.scope)

    def labels(self, metric: str) -> pd.DataFrame:
        """One row a label. Columns: run, name, label, value, count, macro, micro."""
        return per_label([self._entry], Metric.parse(metric))

    def confusion(self, *, k: int = 5, scale: Scale = "f1") -> pd.DataFrame:
        """One row a cell. Columns: label, predicted, count, value."""
        _one_of("scale", scale, SCALES)
        return Judge(self._cutoff(k)).confusion(self._entry).cells(scale)

    def queries(self, *, k: int = 5) -> pd.DataFrame:
        """One row a query or sample. Columns: query, label, predicted, confidence, correct."""
        return verdicts(self._entry, Judge(self._cutoff(k))).reset_index(drop=True)

    def hits(self) -> pd.DataFrame:
        """One row a hit, without self hits. Columns: query, label, rank, hit, hit_label, score."""
        return hit_table(self._entry)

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
        plan = Plan(rule, target, temperature, holdout, decision=decision)
        chosen = thresholds_of(self._entry, self._cutoff(k), plan)
        table = chosen.per_class()
        table.insert(2, "temperature", chosen.temperature)
        return table

    def calibration(self, *, holdout: bool = False, k: int = 5) -> pd.DataFrame:
        """One row before scaling, and those after. Columns: stage, temperature, ece, nll, brier."""
        return calibration_of(self._entry, self._cutoff(k), holdout, None).table()

    def reliability(self, *, temperature: float = 1.0, k: int = 5) -> pd.DataFrame:
        """One row a bin. Columns: low, high, count, confidence, accuracy, run, name."""
        stages = calibration_of(self._entry, self._cutoff(k), False, temperature).stages
        return stacked({self._entry: stages.get("After", stages["Before"]).reliability()})

    def _cutoff(self, k: int) -> int | None:
        return Metric("hit", k).k if self.task == "retrieval" else None


class Project:
    """The runs under a path, as they were when it was opened. Get it from ``open_project``.

    A metric's name says which runs are meant: ``map_at_5`` the retrieval runs, and one without
    a cutoff, such as ``accuracy``, the classifiers.
    """

    def __init__(self, workspace: Workspace, scope: Scope) -> None:
        self._workspace, self._scope = workspace, scope
        self._entries = {
            task: entries_of(tuple(workspace.runs(task)), scope) for task in DEFINITIONS
        }

    def __repr__(self) -> str:
        nouns = {"retrieval": "retrieval run", "classification": "classifier"}
        sizes = [count(len(found), nouns[task]) for task, found in self._entries.items() if found]
        slices = [f"{column} = {value}" for column, value in self._scope.slices]
        return f"<Project {self._workspace.name}: {', '.join(sizes + slices)}>"

    def _repr_html_(self) -> str:
        rows = [(run.id, run.task, run.name) for run in self]
        return pd.DataFrame(rows, columns=["run", "task", "name"]).to_html(index=False, max_rows=20)

    def __len__(self) -> int:
        return len(self._all())

    def __iter__(self) -> Iterator[Run]:
        return map(Run, self._all())

    def __getitem__(self, name: str) -> Run:
        """Return the run with this id, or the only one with this folder name or path."""
        return Run(self._named([name], self._all())[0])

    def slice(self, **values: str | Sequence[str]) -> "Project":
        """Keep the queries with these annotation values, as in ``slice(center="west")``."""
        kept = [pair for pair in self._scope.slices if pair[0] not in values]
        pairs = [(column, value) for column, given in values.items() for value in _texts(given)]
        return Project(
            self._workspace, Scope(slices=checked_slices(self._workspace.runs(), kept + pairs))
        )

    def table(self, metric: str, *, average: Average | None = None) -> pd.DataFrame:
        """Rank the runs. Columns: run, name, group, rank, value, the varying settings, status."""
        parsed = Metric.parse(metric, average)
        return leaderboard.leaderboard(self._scored(parsed), parsed)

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
        parsed = Metric.parse(metric, average)
        entries = self._scored(parsed)
        base = self._named([baseline], entries) if baseline else []
        chosen = entries if runs is None else list(dict.fromkeys(base + self._named(runs, entries)))
        table, problems = comparison.compare_all(chosen, parsed, base[0] if base else None)
        for problem in problems:
            if problem.severity != "note":
                warnings.warn(str(problem), stacklevel=2)
        return table

    def curves(
        self, name: str, *, average: Average = "macro", runs: Iterable[str] | None = None
    ) -> pd.DataFrame:
        """A retrieval metric, such as ``precision``, at each k. Columns: run, name, k, value."""
        metric = Metric(name, 1, average)
        entries = self._scored(metric)
        return leaderboard.curves(entries if runs is None else self._named(runs, entries), metric)

    def effects(self, metric: str, *, average: Average | None = None) -> pd.DataFrame:
        """Say which setting matters. Columns: setting, value, against, effect, pairs, better."""
        parsed = Metric.parse(metric, average)
        return effects.setting_effects(
            next(iter(ranked_groups(self._scored(parsed), parsed)), []), parsed
        )

    def problems(self) -> pd.DataFrame:
        """List what ``check`` does. Columns: severity, run, file, cause, remedy."""
        prepare(self._all())
        where = self._workspace.location, self._workspace.catalog
        return checks.problem_table(checks.all_problems(*where, self._all()))

    def _all(self) -> list[Entry]:
        return [entry for entries in self._entries.values() for entry in entries]

    def _scored(self, metric: Metric) -> Sequence[Entry]:
        if not (entries := self._entries[metric.task]):
            remedy = (
                "Retrieval metrics have a cutoff, as in hit_at_5; classifier metrics have none."
            )
            raise refuse(f"No run here has the metric {metric.key}", remedy)
        prepare(entries, [metric])
        return entries

    def _named(self, names: Iterable[str], entries: Sequence[Entry]) -> list[Entry]:
        by_run = {entry.run: entry for entry in entries}
        return [by_run[self._workspace.find(name, list(by_run))] for name in _texts(names)]


def _texts(given: str | int | Iterable[str | int]) -> tuple[str, ...]:
    return (str(given),) if isinstance(given, str | int) else tuple(map(str, given))


def _optional_path(path: _PathLike | None) -> Path | None:
    return None if path is None else Path(path).expanduser()


def _one_of(what: str, value: object, options: Iterable[object]) -> None:
    if value not in (options := list(options)):
        raise ValueError(f"{what} must be {' or '.join(map(str, options))}, not {value!r}.")
