"""Inferring all the roles in one table, which may hold several runs side by side."""

from dataclasses import replace
from typing import NamedTuple

from pathforge_core.formats.predictions.evidence import MIN_EVIDENCE_ROWS
from pathforge_core.formats.table import Table
from pathforge_core.inference import classifier, presets, regression, survival
from pathforge_core.inference.column import Columns, Match
from pathforge_core.inference.roles import candidates
from pathforge_core.inference.runs_in_columns import column_groups
from pathforge_core.inference.samples import patient_question, with_sample_roles
from pathforge_core.model.problem import InputError, ask
from pathforge_core.model.rule import (
    CLASS_ROLES,
    NONE,
    OUTPUT_ROLES,
    SURVIVAL_ROLES,
    Rule,
    TaskName,
)
from pathforge_core.model.scope import Pairs
from pathforge_core.model.settings import TARGET
from pathforge_core.model.vocabulary import words
from pathforge_core.sources.predictions.source import entries_for

_INFER = {
    "survival": survival.infer,
    "regression": regression.infer,
    "classification": classifier.infer,
}
#: The roles that mean nothing to a task, should a rule for another task have left them.
_UNUSED = {
    "survival": ("one_hot", "ranks", "confidence", "classes"),
    "regression": (*SURVIVAL_ROLES, "one_hot", "ranks", "confidence", "classes"),
    "classification": SURVIVAL_ROLES,
}
_TASK_QUESTIONS = {
    "survival": "It is unclear whether the label is a class, or the event of the time beside it",
    "regression": "It is unclear whether the whole numbers here are classes or measurements",
}


class Context(NamedTuple):
    """What is known of a table besides its cells."""

    #: Whether its file's name says that its rows are tiles.
    names_tiles: bool = False
    #: Whether annotations are given, which may hold the labels and the patients.
    has_annotations: bool = False


class Reading(NamedTuple):
    #: A whole rule for each run, with the ``settings`` that tell it from the others.
    runs: tuple[Rule, ...]
    #: Whether the values say too little, so that those of a sibling should decide.
    is_weak: bool = False
    #: Whether it holds for every table with this header, whatever its values.
    is_general: bool = False


def read_roles(table: Table, alike: Table, rule: Rule, part: Pairs, context: Context) -> Reading:
    """``alike`` is the table with its siblings' rows below it. ``part`` has its rows' settings."""
    own, pooled = Columns.of(table), Columns.of(alike)
    base = rule.without("runs")
    try:
        groups = _groups(pooled, rule, dict(part))
    except InputError as error:
        return Reading((replace(base, problem=error.problem),))
    runs = tuple(_completed(own, pooled, group.over(base), context) for group in groups)
    truths = [pooled.named(name) for run in runs[:1] for name in run.named("label", "time")]
    problem = runs[0].problem
    if problem:
        is_weak = "task" in dict(problem.questions) or len(alike.lines) < MIN_EVIDENCE_ROWS
    else:
        is_weak = not runs[0].one_hot and not any(each and len(each.labels) > 1 for each in truths)
    is_general = all(map(_holds_for_any_values, runs)) and not (problem or is_weak)
    return Reading(runs, is_weak, is_general and len(candidates("label", own.all)) < 2)


def _holds_for_any_values(rule: Rule) -> bool:
    """A score for each class shows its own meaning, and only a status has two usual codings."""
    if rule.task == "survival":
        return bool(rule.event_values and rule.censored_values) and "status" not in words(
            rule.event
        )
    return len(rule.scores) > 1 and not rule.named("prediction", "ranks")


def recognised(columns: Columns, rule: Rule) -> tuple[TaskName, Match]:
    """Return the task that a table's names and values suggest, and how sure that is."""
    if presets.stamp_survival(columns.all):
        return "survival", "yes"
    if (match := survival.recognise(columns, rule)) != "no":
        return "survival", match
    match = regression.recognise(columns, rule)
    return "classification" if match == "no" else "regression", match


def _groups(columns: Columns, rule: Rule, part: dict[str, str]) -> list[Rule]:
    """Return what each run adds to the rule. The user's ``runs`` choose among those, or add."""
    members = presets.slideflow_members([column.name for column in columns.all])
    hidden = Rule(ignore=tuple(name for name in members if name not in rule.named(*OUTPUT_ROLES)))
    rule = hidden.over(rule)
    found = {group.settings: group for group in column_groups(columns.under(rule), rule)}
    stated = [
        replace(entry, settings=tuple(pair for pair in entry.settings if pair[0] not in part))
        for entry in entries_for(rule, part)
    ]
    shared = [entry for entry in stated if not entry.settings]
    named = [entry.over(found.get(entry.settings, Rule())) for entry in stated if entry.settings]
    groups = []
    for group in named or found.values():
        others = {name for each in named for name in each.named(*OUTPUT_ROLES)}
        others.difference_update(group.named(*OUTPUT_ROLES))
        for weaker in (*shared, hidden, Rule(ignore=tuple(sorted(others)))):
            group = weaker.over(group) if weaker in shared else group.over(weaker)
        is_cohort = TARGET in dict(group.settings) and not {TARGET, NONE} & set(rule.cohorts)
        groups.append(replace(group, cohorts=(*rule.cohorts, TARGET)) if is_cohort else group)
    return groups


def _completed(own: Columns, pooled: Columns, rule: Rule, context: Context) -> Rule:
    """Add the task and all roles, or else the problem that stops that."""
    stated_task = rule.task
    try:
        rule = _with_task(pooled.under(rule), rule)
        rule = _INFER[rule.task or "classification"](pooled.under(rule), rule)
        rule = with_sample_roles(own.under(rule), rule, names_tiles=context.names_tiles)
        question = None if context.has_annotations else patient_question(own.under(rule), rule)
        return replace(rule, problem=rule.problem or question)
    except InputError as error:
        problem = error.problem
        if not own.all[0].table.has_header:
            cause = f"The header row is missing, so columns go by their number. {problem.cause}"
            problem = replace(problem, cause=cause)
        # Classification is only what remains, until the columns are known.
        is_open = "task" in dict(problem.questions) or rule.task == "classification"
        return replace(rule, problem=problem, task=stated_task if is_open else rule.task)


def _with_task(columns: Columns, rule: Rule) -> Rule:
    if rule.task in (None, "survival") and (preset := presets.stamp_survival(columns.all)):
        return rule.over(preset)
    task, match = (rule.task, "yes") if rule.task else recognised(columns, rule)
    if task == "survival" and rule.named("label") and not rule.task and match != "maybe":
        cause = "The file has a time and an event, so it is read as survival, which has no label"
        remedy = "To score it as a classifier, give `task` classification."
        raise ask("label-in-survival", cause, remedy, task=["survival", "classification"])
    if match == "maybe" and not (task == "survival" and rule.named(*CLASS_ROLES)):
        remedy = f"Give `task` classification or `task` {task}."
        raise ask("unclear-task", _TASK_QUESTIONS[task], remedy, task=["classification", task])
    task = "classification" if match == "maybe" else task
    return replace(rule.without(*_UNUSED[task]), task=task)
