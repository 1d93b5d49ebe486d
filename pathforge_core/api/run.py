"""One run, as Python programs see it."""

import math
from typing import Literal

import pandas as pd

from pathforge_core.api.calls import check_choice, problems_with, warn_of
from pathforge_core.comparison.errors import sample_errors
from pathforge_core.comparison.labels import per_label
from pathforge_core.comparison.summary.operating_points import at_saved_operating_point
from pathforge_core.confidence.calibration import calibration_of
from pathforge_core.confidence.predicted_labels import DecisionConfig, predicted_labels
from pathforge_core.confidence.score_cutoffs import first_hits
from pathforge_core.confidence.sweeps import RULES, TARGET_PRECISION, Rule
from pathforge_core.confidence.threshold_config import ThresholdConfig
from pathforge_core.confidence.thresholds import thresholds_of
from pathforge_core.model import run as model
from pathforge_core.model.decisions import DECISION_RULES, DecisionRule
from pathforge_core.model.metric import MAX_K, Metric
from pathforge_core.model.outcomes import Average
from pathforge_core.model.problem import refuse
from pathforge_core.sources.trained.matrix import lacks_samples
from pathforge_core.stats.confusion import SCALES, Scale
from pathforge_core.tasks.retrieval.archive import occurrences
from pathforge_core.views.shared.threshold_text import STAGE_TITLES
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun, stacked
from pathforge_core.workspace.sources import metric_choices, metric_named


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
        check_choice("scale", scale, SCALES)
        scored = self._at_operating_point(self._scored_with_warnings())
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
        scored = self._at_operating_point(scored)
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
        hits = self._scored_run.ranked_run().hits(scope := self._run_set.scope)
        queries = self._run.evaluate(scope).samples.ids() if scope.slices else hits.rows
        rows = [
            (query, hits.label_of(query), *hit)
            for query in queries
            for hit in hits.top(query, MAX_K)
            if hit.rank
        ]
        return pd.DataFrame(rows, columns=["query", "label", "rank", "hit", "hit_label", "score"])

    def hubs(self, k: int = 5) -> pd.DataFrame:
        """Count the queries of a retrieval run that retrieve each reference.

        Parameters
        ----------
        k
            The number of hits of each query that count.

        Returns
        -------
        DataFrame
            One row per reference, the most retrieved first. Columns: sample, label, retrieved,
            wrong (by queries of another label).

        Examples
        --------
        >>> best = project[project.table("precision_at_5")["run"][0]]
        >>> never_retrieved = best.hubs().query("retrieved == 0")
        """
        scored = self._scored_with_warnings()
        return occurrences(scored.ranked_run().evaluate(scored.scope), scored.task.checked_k(k))

    def score_cutoffs(self) -> pd.DataFrame:
        """Return what a retrieval run gains by answering only where the first hit scores well.

        Returns
        -------
        DataFrame
            One row per distinct score of a first hit, the strictest first. Columns: score,
            coverage (the share of all queries whose first hit is at least that good), accuracy
            (the share of those whose first hit has their label).

        Examples
        --------
        >>> best = project[project.table("precision_at_5")["run"][0]]
        >>> accurate = best.score_cutoffs().query("accuracy >= 0.9")
        """
        return first_hits(self._scored_with_warnings()).cutoffs()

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
        check_choice("rule", rule, RULES)
        check_choice("decision", decision, (None, *DECISION_RULES))
        threshold_config = ThresholdConfig(rule, target, temperature, holdout, decision=decision)
        scored = self._scored_with_warnings()
        chosen = thresholds_of(scored, self._run.task.checked_k(k), threshold_config)
        warn_of(chosen.problems, stacklevel=3)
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
        if metric and metric.uses_only_labels:
            scored = self._at_operating_point(scored)
        doubts = (each for each in scored.summary.problems if each.severity == "warning")
        warn_of(problems_with([scored], metric) if metric else doubts, stacklevel=4)
        return scored

    def _at_operating_point(self, scored: ScoredRun) -> ScoredRun:
        if not (catalog := self._run_set.catalog).options.operating_point:
            return scored
        runs = at_saved_operating_point(self._run_set.scored_runs(), catalog)
        return next((each for each in runs if each.id == self.id), scored)

    def _metric(self, key: str, average: Average | None = None) -> Metric:
        task, metric = metric_named(key, average, [self._run.task])
        if task is not self._run.task:
            cause = f"{key} is a metric for {task.run}s"
            raise refuse("metric-of-other-task", cause, metric_choices(self._run.task))
        return metric
