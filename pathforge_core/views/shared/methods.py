"""Sentences on what runs were evaluated on, and on how CIs and tests were computed."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from pathforge_core.comparison.alignment import SAME_VARIANT, AlignedSamples, align, other_variant
from pathforge_core.comparison.bootstrap import too_few_units
from pathforge_core.comparison.groups import Aspect, ScoredRuns, aspect_titles, differences
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem, note, some, warn
from pathforge_core.model.samples import GROUP
from pathforge_core.model.scope import format_pairs
from pathforge_core.model.settings import COHORT, is_fold, repeats_in, without_repeats
from pathforge_core.model.task import Task
from pathforge_core.model.text import count, plural
from pathforge_core.model.transform import unapplied
from pathforge_core.stats.resampling import DRAWS, TIE_PERCENTILE
from pathforge_core.tasks.all_tasks import PREDICTION_TASKS
from pathforge_core.transforms.levels import AggregateRows
from pathforge_core.views.blocks.view import caution, sentences
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.scored_run import ScoredRun

NO_INTERVALS = (
    "No per-sample predictions were saved, so there are no confidence intervals or tests, and a "
    "small lead may be due to chance."
)


def intervals(task: Task) -> str:
    """Describe how CIs and ties are computed."""
    return (
        f"95% confidence intervals (CIs) are bias-corrected percentile intervals from {DRAWS:,} "
        f"bootstrap resamples, {task.resampling}. The seed is fixed, and all runs have the same "
        "resamples. A run is significantly different from the best if their paired difference is "
        f"significant and, among more than two runs, exceeds the {TIE_PERCENTILE}th percentile of "
        "the range of the runs' bootstrap errors; this step is repeated on the runs that remain."
    )


def differ_in(task: Task, aspects: Sequence[Aspect]) -> str:
    """Begin a sentence that lists how runs differ in their evaluation."""
    return f"These runs differ in {aspect_titles(task, aspects)}"


def about_groups(groups: Sequence[ScoredRuns], metric: Metric) -> Iterator[Problem]:
    """Say why runs are ranked in several groups, if they are."""
    firsts = [group[0] for group in groups]
    if variants_differ := len({scored.result(metric).variant for scored in firsts}) > 1:
        yield warn(
            "other-classes", f"{other_variant(metric)}, so they are ranked separately", SAME_VARIANT
        )
    aspects = differences(firsts) or ([] if variants_differ else ["samples"])
    if len(groups) > 1 and aspects:
        yield caution(f"{differ_in(firsts[0].task, aspects)}, so each group is ranked separately.")


def not_different(size: int) -> str:
    """End a sentence about ``size`` runs that are tied with the best."""
    return f"{'is' if size == 1 else 'are'} not significantly different from it"


def group_titles(groups: Sequence[ScoredRuns], metric: Metric) -> list[str]:
    """Name each group by how its evaluation differs. If that is ambiguous, add its best run."""
    aspects = differences([group[0] for group in groups])
    titles = [_measured_on(group, aspects) for group in groups]
    titles = [
        ", ".join(filter(None, (*_shared_cohort_and_fold(group), title)))
        for group, title in zip(groups, titles, strict=True)
    ]
    if len({group[0].result(metric).variant for group in groups}) > 1:
        titles = [
            sentences(title, f"classes as in {g[0].name}")
            for title, g in zip(titles, groups, strict=True)
        ]
    times = Counter(titles)
    return [
        title if title and times[title] == 1 else sentences(title, f"as in {group[0].name}")
        for title, group in zip(titles, groups, strict=True)
    ]


def _shared_cohort_and_fold(group: ScoredRuns) -> Iterator[str]:
    """Name the cohort and the fold, if all of a group's runs have the same."""
    for name, value in group[0].run.settings.items():
        is_shared = all(scored.run.settings.get(name) == value for scored in group)
        if is_shared and not group[0].summary.comparability.experiment:
            if name in (COHORT, *group[0].run.cohort_settings):
                yield value
            elif is_fold(name, value):
                yield f"{name} {value}"


def _measured_on(group: ScoredRuns, aspects: Sequence[Aspect]) -> str:
    key = group[0].summary.comparability
    phrases = {
        "level": f"{key.level} level",
        "label_column": f"labels from {key.label_column}",
        "exclusion": f"{key.exclusion} exclusion".replace("none", "no"),
        "samples": count(key.sample_count, group[0].sample_noun) if key.sample_count else "",
        "references": count(key.reference_count or 0, "reference"),
        "experiment": key.experiment,
    }
    return ", ".join(filter(None, (phrases[aspect] for aspect in aspects)))


def pairing_warnings(unlike: Sequence[ScoredRuns]) -> Iterator[Problem]:
    """Warn of the pairs of runs that are tested, though they were not evaluated alike."""
    by_cause: dict[str, list[str]] = {}
    for pair in unlike:
        aspects, shared = differences(pair), count(len(align(pair).truth), pair[0].sample_noun)
        unfair = aspects != ["samples"] and "A difference may come from that, not from the method."
        where = f"They are compared on the {shared} that they share."
        cause = sentences(f"{differ_in(pair[0].task, aspects)}.", where, unfair)
        by_cause.setdefault(cause, [pair[0].name]).append(pair[1].name)
    return (replace(caution(cause), file=", ".join(some(x))) for cause, x in by_cause.items())


def resampled_units(aligned: AlignedSamples, noun: str) -> str:
    """Name what the bootstrap resamples, such as ``whole patients`` or ``single queries``."""
    return " and ".join(
        f"single {plural(noun)}" if kind == "sample" else f"whole {plural(kind)}"
        for kind in aligned.unit_counts
    )


def bootstrap_notes(paired: ScoredRuns, metric: Metric) -> list[Problem]:
    """Return notes on the samples and patients that the CIs are based on."""
    aligned, task = align(paired), paired[0].task
    notes = too_few_units(aligned, metric) or [
        caution(_units(aligned, paired[0].sample_noun), "note")
    ]
    if lone := aligned.single_unit_labels():
        cause = f"{count(len(lone), task.label)} with only one {aligned.unit}"
        remedy = f"Such a {task.label} has no CI of its own, and widens the CIs of macro averages."
        notes.append(note("lone-labels", cause, remedy, found=lone))
    return notes


def _units(aligned: AlignedSamples, noun: str) -> str:
    everything = count(len(aligned.truth), noun)
    if not aligned.strata.can_vary:
        source = "" if aligned.unit == "sample" else f", of one {aligned.unit}"
        return f"Only {everything}{source}: no CI can be computed."
    if aligned.unit == noun == "patient":
        return f"{everything}; the bootstrap resamples them."
    if aligned.unit == "sample":
        return f"{everything}; the bootstrap resamples them singly, as no patient or case is known."
    sources = ", ".join(
        f"{count(size, noun)} with no patient or case" if kind == "sample" else count(size, kind)
        for kind, size in aligned.unit_counts.items()
    )
    if aligned.unit == GROUP:
        sources = f"{count(aligned.strata.unit_count, GROUP)} ({sources})"
    return f"{everything} from {sources}; the bootstrap resamples {resampled_units(aligned, noun)}."


def transform_notices(run_set: RunSet) -> list[Problem]:
    """Say on every page which subgroup is scored, and which transforms some runs cannot follow."""
    # A link's level stays chosen while other results, which have no levels, are shown.
    is_dormant = not run_set.catalog.options.level and run_set.task not in PREDICTION_TASKS
    transforms = (x for x in run_set.transforms if not (is_dormant and type(x) is AggregateRows))
    notices = unapplied(transforms, run_set.runs)
    if run_set.scope.slices:
        cause = f"Only {format_pairs(run_set.scope.slices)} is scored here"
        notices.append(note("subgroup", cause, "A run's status refers to the whole run."))
    return notices


def repeats_notice(scored_runs: Sequence[ScoredRun]) -> str:
    """Return a sentence that points to the table if any runs are folds or seeds."""
    settings = (scored.run.settings for scored in scored_runs)
    times = Counter(without_repeats(each) for each in settings if repeats_in(each))
    if not (sizes := [size for size in times.values() if size > 1]):
        return ""
    return (
        f"{sum(sizes):,} of these runs are folds or seeds of {count(len(sizes), 'result')}, not "
        "competitors. The table averages them."
    )
