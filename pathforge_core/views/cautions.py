"""What a reader must know about the runs in a view, whichever question it answers."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

from pathforge_core.comparison.groups import differences
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.model.text import count
from pathforge_core.views import readings
from pathforge_core.views.methods import unlike
from pathforge_core.views.request import MOST_SELECTED, Request
from pathforge_core.views.view import Block, caution
from pathforge_core.workspace.entry import Entry
from pathforge_core.workspace.problems import audit

Result = TypeVar("Result")

_KINDS_SHOWN = 4


def about_selection(request: Request) -> Iterator[Block]:
    """Say what is seriously wrong with the selected runs, and how they were read."""
    if (asked := len(request.selection.values)) > request.most_selected > 1:
        yield caution(f"Only the first {MOST_SELECTED} of the {asked} selected runs are shown.")
    for entry in readings.clear(request.selected):
        card = entry.card
        yield from (each for each in card.problems if each.severity == "error" or not card.scored)
        yield from (named(problem, entry) for problem in audit(entry))
    yield from warnings(request.selected)
    yield from readings.blocks(request.selected, request.selected)


def side_by_side(entries: Sequence[Entry]) -> Iterator[Problem]:
    """Warn where runs are shown together though they were not measured alike."""
    if aspects := differences([entry for entry in entries if entry.card.scored]):
        yield caution(f"{unlike(entries[0].task, aspects)}, so their figures are not alike.")


def warnings(entries: Sequence[Entry]) -> Iterator[Problem]:
    """Give one example of each kind of warning about these runs' figures."""
    scored = [entry for entry in entries if entry.card.scored]
    warned: dict[str, list[str]] = {}
    examples: dict[str, Problem] = {}
    for entry in scored:
        for problem in entry.card.problems:
            if problem.severity == "warning":
                warned.setdefault(problem.finding, []).append(entry.name)
                examples.setdefault(problem.remedy, problem)
    shown = list(examples.values())[:_KINDS_SHOWN]
    for problem in shown:
        yield replace(problem, file=_which(warned[problem.finding], len(scored)), remedy="")
    if len(warned) > len(shown):
        yield caution("Checks has more.")


def missing_values(entries: Sequence[Entry], metric: Metric) -> list[Problem]:
    """Return one example of each reason why a run's value is missing, stale or unchecked."""
    examples: dict[str, Problem] = {}
    for entry in entries:
        lack = entry.result(metric).lack
        in_doubt = not entry.card.scored and (
            math.isnan(entry.value(metric)) or entry.card.is_final
        )
        for problem in entry.card.problems:
            if in_doubt or problem.severity == "error":
                examples.setdefault(problem.remedy, problem)
        if lack:
            examples.setdefault(lack.remedy, named(replace(lack, severity="warning"), entry))
    return list(examples.values())[: _KINDS_SHOWN - 1]


def explained(entries: Sequence[Entry], *metrics: Metric) -> str:
    """Say what the metrics mean, and what each run's value rests on or lacks."""
    parts = []
    for metric in metrics:
        remarks: dict[str, list[str]] = {}
        for entry in entries:
            remark, lack = (result := entry.result(metric)).remark, result.lack
            # The first metric is the view's own, whose lack is a caution.
            said = lack.finding if lack and metric is not metrics[0] else remark
            remarks.setdefault(said, []).append(entry.name)
        remarks.pop("", None)
        parts.append(metric.explanation)
        for remark, names in list(remarks.items())[:_KINDS_SHOWN]:
            which = _which(names, len(entries))
            parts.append(f"{which}: {remark}" if which else remark)
    return " ".join(parts)


def list_lengths(entries: Sequence[Entry], metric: Metric) -> Iterator[Problem]:
    """Warn where the length of the lists, rather than their quality, drives a value."""
    readable = [entry for entry in entries if entry.card.status != "unreadable"]
    if depths := [entry.card.depth for entry in readable if entry.card.depth < metric.k]:
        yield caution(
            f"k = {metric.k} exceeds the hits saved by {count(len(depths), 'run')} "
            f"(as few as {min(depths)}); missing hits count as wrong."
        )
    if metric.lenient and (cut := [e for e in readable if e.card.short_lists(metric.k)]):
        lenient = cut[0].task.sibling(metric, metric.lenient)
        # Without exclusion, the query's own hit shortens every list; that is a poor example.
        plain = [entry for entry in cut if entry.card.basis.exclusion != "none"] or cut
        worst = max(plain, key=lambda e: (e.value(lenient) - e.value(metric), e.id))
        yield caution(
            f"PathForge's mAP gives 0 to a list with fewer than {metric.k} hits, which affects "
            f"{count(len(cut), 'run')}. In {worst.name}, {worst.card.short_lists(metric.k):,} of "
            f"{sum(worst.card.list_lengths):,} lists are short: it scores "
            f"{worst.value(metric):.2f}, but {worst.value(lenient):.2f} on the hits it has "
            f"({lenient.heading})."
        )


def for_each(
    entries: Sequence[Entry], work: Callable[[Entry], Result]
) -> tuple[dict[Entry, Result], list[Problem]]:
    """Do something for each run, and say why for those that cannot give it. One of them must."""
    results, problems = {}, []
    for entry in entries:
        try:
            results[entry] = work(entry)
        except InputError as error:
            problems.append(named(error.problem, entry) if len(entries) > 1 else error.problem)
    if problems and not results:
        raise InputError(problems[0])
    return results, problems


def named(problem: Problem, entry: Entry) -> Problem:
    """Put the run's name in place of its path."""
    return replace(problem, file=entry.name, run=entry.id)


def _which(names: Sequence[str], total: int) -> str:
    """Name some of the runs; blank if it is all of them."""
    more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
    return "" if len(names) == total else f"{names[0]}{more}"


def thresholds_unused(request: Request) -> Iterator[Problem]:
    """Say so where other pages are set to show the verdicts after thresholds."""
    if request.choices.text("thresholds") == "after":
        yield caution("These figures are before thresholds. Compare has them after.", "note")
