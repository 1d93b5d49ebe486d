"""The input of every view: the runs, a metric, and the URL's other parameters.

Each parameter is defined here once, so that a page's control and the report read the same value.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

from pathforge_core.comparison.groups import ScoredRuns, ranked, ranked_groups
from pathforge_core.comparison.ranking import filtered, setting_values
from pathforge_core.comparison.summary.operating_points import at_operating_point
from pathforge_core.confidence.predicted_labels import DecisionConfig
from pathforge_core.confidence.threshold_config import ACCEPT_ALL, ThresholdConfig
from pathforge_core.figures.colors import PALETTE, distinct_colors
from pathforge_core.model.metric import MAX_K, Metric
from pathforge_core.model.outcomes import AVERAGES
from pathforge_core.model.problem import InputError, note
from pathforge_core.model.rule import NONE
from pathforge_core.model.scope import Pairs, format_pairs
from pathforge_core.model.settings import is_fold, without_repeats
from pathforge_core.model.task import Stage, Task
from pathforge_core.stats.confusion import SCALES, Scale
from pathforge_core.transforms.folds import CombineFolds, folds_among
from pathforge_core.views.blocks.choices import Choices, Pick, Picks
from pathforge_core.views.blocks.view import sentences
from pathforge_core.views.shared.operating_point_links import OperatingPointPicks, linked_axes
from pathforge_core.views.shared.threshold_links import linked_threshold_config
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun

#: How many runs a page shows in detail at once.
MOST_SELECTED = 8
USUAL_K_VALUES = (1, 3, 5, 10)


@dataclass(frozen=True, eq=False)
class Request:
    """The runs that a view is asked about, and how it should show them.

    Parameters
    ----------
    run_set : RunSet
        All runs of one task, after the transforms.
    metric : Metric
        The metric to rank and compare by.
    choices : Choices
        The URL's parameters.
    usual_count : int, default=1
        How many of the best runs are selected if the URL selects none.
    most_selected : int, default=8
        How many runs the view can show at once.
    has_pictures : bool, default=True
        False if ids must be hidden, since any picture may show one.
    needs_predicted_labels : bool, default=False
        Whether the default selection should prefer runs that have predicted labels.
    follows_operating_point : bool, default=False
        Whether classifiers of two classes follow the operating point of the URL or of
        ``dashboard.yaml``.
    name : str, optional
        What to call a single selected run, as a paper does after its row in the table.

    Notes
    -----
    The runs are available at four stages, each a subset of an earlier one: ``scored_runs`` has all,
    ``filtered_runs`` those that pass the filter, ``selected`` those to show in detail, and
    ``readable`` the selected ones that could be read. ``first`` is the first readable run.

    Examples
    --------
    >>> choices = Choices({"metric": ["auroc"], "where": ["cohort:tcga"]})
    >>> request = Request.linked(RunSet.of(catalog, CLASSIFICATION), choices)
    >>> values = {scored.name: scored.value(request.metric) for scored in request.filtered_runs}
    """

    run_set: RunSet
    metric: Metric
    choices: Choices
    usual_count: int = 1
    most_selected: int = MOST_SELECTED
    has_pictures: bool = True
    needs_predicted_labels: bool = False
    follows_operating_point: bool = False
    name: str = ""

    @classmethod
    def linked(
        cls,
        run_set: RunSet,
        choices: Choices,
        usual_count: int = 1,
        most_selected: int = MOST_SELECTED,
    ) -> Self:
        """Make a request whose metric, cutoff and average come from the URL."""
        task, usual = run_set.task, run_set.usual_metric
        metric = run_set.metrics[choices.one("metric", run_set.metrics, usual.name)]
        if task.has_k:
            k = int(choices.number("k", 1, MAX_K, whole=True) or usual.k)
            metric = metric.at(k, choices.one("average", AVERAGES, usual.average))
            choices.pin("k", [str(k)])
        return cls(
            run_set, metric, _with_combined_ids(run_set, choices), usual_count, most_selected
        )

    def on_all_folds(self, *, always: bool = False) -> Self:
        """Combine the folds if the filter leaves those of just one model, as a table's cell does.

        Otherwise the luckiest fold would stand in for the cell. Seeds stay apart. With
        ``always``, the folds of any number of models are combined.
        """
        is_open = not (self.choices.text("pool") or self.ticked or self.has_combined_folds)
        runs = [scored.run for scored in self.filtered_runs] if is_open else []
        seeds = folds_among(runs) if self.filters[1] or always else []
        models = {without_repeats(folds[0].settings) for folds in seeds}
        is_one_model = len(models) == 1 and sum(map(len, seeds)) == len(runs)
        if not (seeds if always else is_one_model):
            return self
        run_set, ids = self.run_set.then(CombineFolds()), {run.id for run in runs}
        combined = (run for run in run_set.runs if len(ids.intersection(run.source_ids)) > 1)
        if not any(run.summarize(run_set.scope).is_recomputed for run in combined):
            return self
        return replace(self, run_set=run_set, choices=_with_combined_ids(run_set, self.choices))

    @property
    def task(self) -> Task:
        return self.run_set.task

    @property
    def k(self) -> int:
        return self.metric.k

    @cached_property
    def scored_runs(self) -> tuple[ScoredRun, ...]:
        if not (picks := self.operating_point_picks):
            return self._without_cut_offs
        point, fit_on = (pick.value if pick else "" for pick in picks)
        catalog = self.run_set.catalog
        axes, aliases = linked_axes(self.choices, catalog), catalog.aliases
        return at_operating_point(self._without_cut_offs, axes, aliases, point, fit_on)

    @cached_property
    def _without_cut_offs(self) -> tuple[ScoredRun, ...]:
        return self.run_set.scored_runs(self.metric)

    @property
    def is_complete(self) -> bool:
        return all(scored.summary.is_final for scored in self._without_cut_offs)

    @property
    def has_operating_point(self) -> bool:
        usual = self.run_set.catalog.options.operating_point or NONE
        has_point = (self.choices.text("operating_point").strip() or usual) != NONE
        return self.follows_operating_point and has_point and self.task.takes_cut_off

    @cached_property
    def operating_point_picks(self) -> OperatingPointPicks | None:
        """The controls of the operating point that the runs are at, if they are at one."""
        has_two_classes = any(scored.summary.positive_class for scored in self._without_cut_offs)
        if not (self.has_operating_point and has_two_classes and self.is_complete):
            return None
        return OperatingPointPicks.of(self.choices, self.run_set.catalog, self._without_cut_offs)

    @property
    def is_selection_pending(self) -> bool:
        """Whether the best runs are selected by default, while others have no value yet."""
        pending = (scored for scored in self.filtered_runs if not scored.summary.is_final)
        has_rivals = len(self.filtered_runs) > 1 and not self.ticked
        return has_rivals and any(math.isnan(scored.value(self.metric)) for scored in pending)

    @property
    def has_combined_folds(self) -> bool:
        return CombineFolds() in self.run_set.transforms

    def descriptions(self) -> list[str]:
        """Return a sentence for each transform, the subgroup, the filter and the cut-off."""
        pairs = tuple((name, self.run_set.display_name(value)) for name, value in self.filters[1])
        filtered = [f"Only runs with {format_pairs(pairs)} are shown."] if pairs else []
        cut_off = [self.operating_point_picks.describe()] if self.operating_point_picks else []
        return [*self.run_set.descriptions(), *filtered, *cut_off]

    def scope_text(self) -> str:
        """Return the ``descriptions`` as one text, after any label column that the URL chose."""
        column = self.run_set.scope.label_column
        return sentences(column and f"Labels from {column}.", *self.descriptions())

    @cached_property
    def columns(self) -> Picks:
        """The metrics to show beside the ranking's own."""
        metrics = self.run_set.metrics.items()
        titles = {name: metric.title for name, metric in metrics} | self.metrics_with_k()
        usual = [name for name, metric in metrics if metric.prominence == "leading"]
        usual = [name for name in usual if name != self.metric.name]
        return self.choices.picks("More metrics", "show", titles, usual, "None")

    def metrics_with_k(self) -> dict[str, str]:
        """Offer metrics that keep a cutoff of their own, such as ``mmv_at_3``, by their keys."""
        if not self.task.has_k:
            return {}
        usual = (each for each in self.run_set.metrics.values() if each.prominence != "other")
        offered = [each.at(k) for each in usual for k in USUAL_K_VALUES if k <= self.run_set.depth]
        named = self.task.known(
            [*self.choices.texts("show"), *self.run_set.catalog.options.metrics]
        )
        return {metric.key: metric.heading for metric in (*offered, *named)}

    @cached_property
    def filters(self) -> tuple[Picks, Pairs]:
        values = setting_values(self.scored_runs)
        return self.choices.pairs(
            "Filter runs", "where", values, "All runs", self.run_set.display_name
        )

    @cached_property
    def filtered_runs(self) -> list[ScoredRun]:
        """The runs that pass the filter."""
        return list(filtered(self.scored_runs, self.filters[1]))

    @cached_property
    def groups(self) -> tuple[ScoredRuns, ...]:
        """The ranking: those of the listed runs that have a value, in comparable groups."""
        return ranked_groups(self.filtered_runs, self.metric)

    @cached_property
    def ticked(self) -> list[str]:
        return self.choices.several("run", {scored.id for scored in self.scored_runs})

    @property
    def ticked_runs(self) -> list[ScoredRun]:
        """The first ``MOST_SELECTED`` ticked runs, less those that the filter hides."""
        return [scored for scored in self.filtered_runs if scored.id in self.ticked[:MOST_SELECTED]]

    @cached_property
    def selection(self) -> Picks:
        """The control that selects runs. It lists those that pass the filter, best first."""
        offered = {*(scored.id for scored in self.filtered_runs), *self.ticked}
        runs = [scored for scored in self.scored_runs if scored.id in offered]
        titles = {scored.id: scored.name for scored in ranked(runs, self.metric)}
        return self.choices.picks("Runs", "run", titles, self._best[: self.usual_count])

    @cached_property
    def selected(self) -> list[ScoredRun]:
        """The selected runs. This waits until they are scored, but not for the others."""
        chosen = (self._by_id[id] for id in self.selection.values[: self.most_selected])
        return [replace(scored, name=self.name or scored.name).finalize() for scored in chosen]

    @cached_property
    def colors(self) -> dict[str, str]:
        """Each run's colour. If there are too many, only the ticked or best ones have one.

        Colours follow the usual ranking, so the best runs get those that are farthest apart.
        """
        usual = ranked(self.run_set.scored_at_usual_k, self.run_set.usual_metric)
        places = {scored.id: at for at, scored in enumerate(usual)}
        shown = self.ticked[:MOST_SELECTED] or self._best[:MOST_SELECTED]
        ids = places if len(places) <= len(PALETTE) else sorted(shown, key=places.__getitem__)
        return distinct_colors({id: places[id] for id in ids})

    @cached_property
    def _best(self) -> list[str]:
        order = ranked(self.filtered_runs, self.metric)
        able = [
            scored
            for scored in order
            if scored.run.has_predicted_labels or not self.needs_predicted_labels
        ]
        return [scored.id for scored in able or order]

    @cached_property
    def _by_id(self) -> dict[str, ScoredRun]:
        return {scored.id: scored for scored in self.scored_runs}

    @cached_property
    def readable(self) -> list[ScoredRun]:
        """The selected runs that could be read. If none could, the first, for its error."""
        if not self.selected:
            raise InputError(note("no-runs", "There is no run to show"))
        return [
            scored for scored in self.selected if scored.summary.status != "unreadable"
        ] or self.selected[:1]

    @property
    def first(self) -> ScoredRun:
        return self.readable[0]

    @property
    def sample_noun(self) -> str:
        """``slide``, ``patient`` or ``tile`` if all selected runs agree, else the task's word."""
        nouns = {scored.sample_noun for scored in self.readable}
        return nouns.pop() if len(nouns) == 1 else self.task.sample

    @cached_property
    def baseline(self) -> Pick[str]:
        names = {scored.id: scored.name for scored in self.readable}
        if self.choices.text("baseline") in self._by_id.keys() - names.keys():  # It was unticked.
            return Pick("Baseline", "baseline", names, self.first.id)
        return self.choices.pick("Baseline", "baseline", names)

    def only(self, scored: ScoredRun) -> Self:
        """Return this request for one run. Threshold overrides still belong to the first run."""
        owner = self.choices.texts("set_for") or [self.first.id]
        given = {**self.choices.given, "run": [scored.id], "set_for": owner}
        return replace(self, choices=Choices(given))

    @cached_property
    def scale(self) -> Pick[Scale]:
        titles = {name: name.title() for name in SCALES}
        return self.choices.pick("Scale", "scale", titles)

    @cached_property
    def stage(self) -> Pick[Stage]:
        titles = {stage: each.title for stage, each in self.task.prediction_rules.items()}
        titles |= {"before": "Cut-off"} if self.operating_point_picks else {}
        return self.choices.pick("Predict by", "thresholds", titles, resets=("predicted",))

    @property
    def vote(self) -> Pick[Stage]:
        """The rule before any thresholds, for the pages that choose those or a temperature."""
        options = dict(self.stage.options)
        options.pop("after", None)
        value = self.stage.value if self.stage.value in options else "before"
        return replace(self.stage, options=options, value=value)

    @cached_property
    def others(self) -> list[Metric]:
        return self.siblings(self.columns.values)

    @property
    def usual_others(self) -> list[Metric]:
        """The task's other usual metrics or, where nothing is recomputed, all that were saved."""
        metrics, has_samples = self.run_set.metrics.items(), self.task.has_samples
        return self.siblings(
            [x for x, each in metrics if each.prominence != "other" or not has_samples]
        )

    def siblings(self, names: Sequence[str]) -> list[Metric]:
        """Return other metrics, with the ranking's average and, unless a name has one, its k."""
        names = [name for name in names if name != self.metric.name]
        if not self.task.has_k:
            return [self.run_set.metrics[name] for name in names]
        task, own = self.task, self.metric
        metrics = (task.parse(name, own.average) or task.sibling(own, name) for name in names)
        return [metric for metric in dict.fromkeys(metrics) if metric != own]

    @cached_property
    def threshold_config(self) -> ThresholdConfig:
        return linked_threshold_config(self.choices, self.first)

    @cached_property
    def decision_config(self) -> DecisionConfig:
        if self.stage.value == "after":
            return DecisionConfig(self.k, self.threshold_config)
        return DecisionConfig(self.k, ACCEPT_ALL if self.stage.value == "plurality" else None)


def _with_combined_ids(run_set: RunSet, choices: Choices) -> Choices:
    """Point the URL's run ids and filter from single folds to their combined runs."""
    if CombineFolds() not in run_set.transforms:
        return choices
    given = {
        name: [run_set.id_of_source.get(id, id) for id in choices.texts(name)]
        for name in ("run", "baseline", "row", "set_for")
    }
    where = [pair for pair in choices.texts("where") if not is_fold(*pair.partition(":")[::2])]
    return replace(choices, given={**choices.given, **given, "where": where})
