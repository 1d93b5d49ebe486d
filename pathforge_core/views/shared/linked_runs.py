"""The runs that a link asks for: which results, under which transforms, and for which subgroup."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from pathforge_core.formats.migrations import current_link
from pathforge_core.model.identity import tag_of
from pathforge_core.model.options import OPTIONS, Options
from pathforge_core.model.problem import InputError
from pathforge_core.model.run import Run
from pathforge_core.model.scope import WHOLE, Scope
from pathforge_core.runtime.executors import Executor
from pathforge_core.sources.predictions.run import PredictingRun
from pathforge_core.transforms.folds import CombineFolds
from pathforge_core.views.blocks.choices import LOCAL, Choices, Pick, Picks
from pathforge_core.views.shared.linked_layout import linked_catalog
from pathforge_core.workspace.catalog import Catalog, with_transforms
from pathforge_core.workspace.collections import SEASONS, Collection, collections_of
from pathforge_core.workspace.columns import are_measurements, groupings, label_columns
from pathforge_core.workspace.run_set import RunSet

#: The value of ``level`` that scores the files' own rows.
OWN_ROWS = "rows"

#: The value of ``experiment`` under which the table sets all experiments side by side.
ALL_EXPERIMENTS = "*"
#: The parameters that belong to one kind of results, and would only raise warnings in another.
_OF_ONE_COLLECTION = (
    *("run", "baseline", "metric", "show", "where", "rows", "columns", "labels", "slice", "by"),
    *("label", "predicted", "outcome", "query", "sample", "classes", "among", "since"),
    *("row", "column", "over", "tasks"),
    *("operating_point", "fit_on", "reference", "positive", "of"),
    *("rule", "file", "imported", "set", "set_for", "set_at", *LOCAL),
)
_BY_CLASS = "-"


class LinkedRuns(NamedTuple):
    run_set: RunSet
    #: The controls that choose the kind of results and the experiment.
    results_picks: list[Pick[str]]
    #: Those for class groups and the label column, and the one for subgroups if there are any.
    label_picks: list[Pick[str]]
    subgroups: Picks | None
    #: How many runs came after the link was copied, and are left out.
    newer_runs: int


def linked_runs(catalog: Catalog, choices: Choices, executor: Executor, page: str) -> LinkedRuns:
    linked = _linked_runs(catalog, choices, executor, page)
    # Only the runs' results can show that the link's positive class is none of theirs.
    if choices.text("positive") and not choices.resolved.get("positive"):
        choices.given = {name: x for name, x in choices.given.items() if name != "positive"}
        return _linked_runs(catalog, choices, executor, page)
    return linked


def _linked_runs(catalog: Catalog, choices: Choices, executor: Executor, page: str) -> LinkedRuns:
    catalog = linked_catalog(catalog, choices)
    options, label_picks = _with_groups(
        catalog, _linked_options(catalog.in_effect, choices), choices
    )
    catalog = with_transforms(catalog, options.merged(combine_folds=False))
    named = _named_runs(catalog, choices)
    tasks = {*collections_of(catalog), *(run.task.name for run in named)}
    choices.given = current_link(choices.given, catalog.found, tasks, page)
    tags, named = _pinned_tags(choices), _named_runs(catalog, choices)
    collection, results_picks = _collection(catalog, named, choices, page)
    runs = [*collection.runs, *(run for run in named if run.task is collection.task)]
    run_set = RunSet(catalog, collection.task, tuple(dict.fromkeys(runs)), executor=executor)
    if len(experiments := run_set.experiments()) > 1:
        results_picks.append(experiment := _experiment_pick(run_set, choices))
        run_set = experiments.get(experiment.value, run_set)
    is_season = any(map(catalog.is_season, collection.runs[:1]))
    beside = () if is_season else catalog.runs_beside(collection.task)
    others = tuple(run for run in beside if not tags or tag_of(run.id) in tags)
    choices.reject("among", sorted(tags - {tag_of(run.id) for run in (*run_set.runs, *others)}))
    pinned = tuple(run for run in run_set.runs if tag_of(run.id) in tags) or run_set.runs
    newer_runs = len(run_set.runs) - len(pinned)

    # Folds are combined only now, so that one which is newer than the link is no part of a run.
    run_set = replace(run_set, runs=pinned, other_runs=others)
    if options.combine_folds and any(map(CombineFolds().applies_to, pinned)):
        run_set = run_set.then(CombineFolds())
    label_column = _label_column(run_set.runs, choices, label_picks)
    subgroups, scope = _subgroup(run_set, label_column, choices)
    run_set = replace(run_set, scope=scope)
    label_picks += _positive_picks(run_set, choices)
    return LinkedRuns(run_set, results_picks, label_picks, subgroups, newer_runs)


def _linked_options(options: Options, choices: Choices) -> Options:
    """Override the transforms' options by the link's. An invalid value gets a warning."""
    for name, option in OPTIONS.items():
        if not option.shapes_table and (text := option.url and choices.text(option.url)):
            try:
                options = options.merged(**{name: option.url_values.get(text, text)})
                choices.pin(option.url, [text])
            except ValueError:
                choices.reject(option.url, [text])
    return options


def _with_groups(
    catalog: Catalog, options: Options, choices: Choices
) -> tuple[Options, list[Pick[str]]]:
    """Apply the link's choice between the classes and their groups, and return its control."""
    if not (class_map := catalog.class_map):
        return options, []
    titles = {_BY_CLASS: "Classes"} | {name: f"By {name}" for name in class_map.names}
    resets, usual = ("label", "predicted", "classes", "period"), class_map.usual or None
    pick = choices.pick("Classes or groups", "groups", titles, usual, resets=resets)
    try:
        if column := "" if pick.value == _BY_CLASS else pick.value:
            class_map.pairs(column)  # Refuses a column that puts a class in two groups.
        return options.model_copy(update={"group_column": column}), [pick]
    except InputError as error:
        choices.problems.append(replace(error.problem, severity="warning"))
        return options, [pick]


def _pinned_tags(choices: Choices) -> set[str]:
    return set(filter(None, choices.text("among").split(".")))


def _named_runs(catalog: Catalog, choices: Choices) -> list[Run]:
    """Return the runs that a link names, among them those that are not listed."""
    tags = {*_pinned_tags(choices), *map(tag_of, choices.texts("run"))}
    runs = [run for run in catalog.runs if tag_of(run.id) in tags]
    if not (tags := tags - {tag_of(run.id) for run in runs}):
        return runs
    return runs + catalog.unlisted_runs(lambda run: tag_of(run.id) in tags)


def _collection(
    catalog: Catalog, named: Sequence[Run], choices: Choices, page: str
) -> tuple[Collection, list[Pick[str]]]:
    """Choose the results that the URL names, else those of its run, else the page's default."""
    collections = collections_of(catalog)
    linked = next((run for run in named if run.id == choices.text("run")), None)
    for task in {run.task for run in named} - set(catalog.tasks):
        collections[task.name] = Collection(task.title, task, ())
    usual = SEASONS if page == "counts" and SEASONS in collections else None
    if linked:
        fitting = [name for name, each in collections.items() if each.task is linked.task]
        usual = max(fitting, key=lambda name: linked in collections[name].runs)
    titles = {name: each.title for name, each in collections.items()}
    pick = choices.pick(
        "Results", "task", titles, usual, resets=(*_OF_ONE_COLLECTION, "experiment")
    )
    return collections[pick.value], [pick] if len(collections) > 1 else []


def _experiment_pick(run_set: RunSet, choices: Choices) -> Pick[str]:
    """Trained models are shown one benchmark, study or plan at a time."""
    linked = next((run.experiment for run in run_set.runs if run.id == choices.text("run")), None)
    titles = {name: name.rpartition("/")[2] for name in run_set.experiments()}
    offered = titles if len(set(titles.values())) == len(titles) else {x: x for x in titles}
    offered |= {ALL_EXPERIMENTS: "All"} if choices.text("experiment") == ALL_EXPERIMENTS else {}
    return choices.pick("Experiment", "experiment", offered, linked, resets=_OF_ONE_COLLECTION)


def _label_column(runs: Sequence[Run], choices: Choices, picks: list[Pick[str]]) -> str:
    """Return the column to score against, and add its control to ``picks`` if there is a choice."""
    saved_columns = {run.preliminary_summary(WHOLE).comparability.label_column for run in runs} - {
        ""
    }
    default = saved_columns.pop() if len(saved_columns) == 1 else ""
    titles = {name: name or "each run's own" for name in (default, *label_columns(runs))}
    resets = ("label", "predicted", "slice", "by")
    column = choices.pick("Label column", "labels", titles, resets=resets)
    if len(titles) > 1:
        picks.append(column)
    return "" if column.value == default else column.value


def _positive_picks(run_set: RunSet, choices: Choices) -> list[Pick[str]]:
    """Offer the classes of the runs that have two."""
    if not isinstance(next(iter(run_set.runs), None), PredictingRun):
        return []
    summaries, linked = (
        [scored.summary for scored in run_set.scored_at_usual_k],
        choices.text("positive"),
    )
    pairs = [each.positive_class for each in summaries if each.positive_class]
    names = sorted({name for pair in pairs for name in (pair.name, pair.negative)})
    if not all(each.is_final for each in summaries):  # Until then, the URL's class is trusted.
        names += filter(None, [linked])
    usual = {pair.name for pair in pairs} if not linked else set()
    titles = {"": f"{usual.pop()} (default)" if len(usual) == 1 else "Default"}
    pick = choices.pick("Positive class", "positive", titles | {name: name for name in names})
    return [pick] if names else []


def _subgroup(run_set: RunSet, label_column: str, choices: Choices) -> tuple[Picks | None, Scope]:
    values, is_complete = groupings(run_set.runs, label_column, run_set.executor)
    if not is_complete:  # Until every run has been read, the URL's subgroup is trusted.
        for column, _, value in (given.partition(":") for given in choices.texts("slice")):
            values[column] = [*values.get(column, ()), value]
    linked = {given.partition(":")[0] for given in choices.texts("slice")}
    values = {
        name: each for name, each in values.items() if name in linked or not are_measurements(each)
    }
    picks, slices = choices.pairs("Subgroup of samples", "slice", values, "All")
    return picks if values else None, Scope(label_column, tuple(sorted(slices)))
