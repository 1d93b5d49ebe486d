"""Warnings and notes about the runs in a view, which many pages share."""

import math
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from typing import TypeVar

import pandas as pd

from pathforge_core.comparison.groups import differences
from pathforge_core.confidence.cut_offs import AtCutOff
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import SEVERITIES, InputError, Problem, note
from pathforge_core.model.settings import describe_repeats, without_repeats
from pathforge_core.model.text import count
from pathforge_core.views.blocks.view import Block, Text, caution, join_names, sentences
from pathforge_core.views.shared import readings
from pathforge_core.views.shared.methods import differ_in
from pathforge_core.views.shared.request import MOST_SELECTED, Request
from pathforge_core.workspace.problems import audit
from pathforge_core.workspace.scored_run import ScoredRun

Result = TypeVar("Result")

_KINDS_SHOWN = 8
_REMARKS_SHOWN = 4


def about_selection(request: Request) -> Iterator[Block]:
    """Yield the selected runs' problems, and a link to any open question."""
    if (size := len(request.selection.values)) > request.most_selected > 1:
        yield caution(f"Only the first {MOST_SELECTED} of the {size} selected runs are shown.")
    if request.filters[1] and not request.ticked and len(request.selected) == 1:
        yield from _best_of_repeats(request)
    problems = [
        (scored, problem)
        for scored in readings.without_unclear(request.selected)
        for problem in (*audit(scored, request.k), *scored.summary.problems)
        if problem.severity != "note" or not scored.summary.is_recomputed
    ]
    yield from one_per_kind(problems, len(request.selected))
    yield from readings.ask_about_unclear(request.selected)


def _best_of_repeats(request: Request) -> Iterator[Problem]:
    """Say so if the run that is shown by default is only the best of a model's folds or seeds."""
    settings = request.selected[0].run.settings
    model = without_repeats(settings)
    alike = sum(without_repeats(each.run.settings) == model for each in request.filtered_runs)
    if alike > 1 and (which := describe_repeats(settings)):
        yield caution(f"This shows {which}, the best of this model's {alike} runs.")


def provenance(request: Request) -> Iterator[Block]:
    """Say how the selected runs were read and transformed."""
    cut_offs = [f"{each.cut_off:.3g}" for each in request.selected if isinstance(each, AtCutOff)]
    yield Text(
        sentences(*request.descriptions(), cut_offs and f"The cut-off is {join_names(cut_offs)}.")
    )
    yield from readings.describe_columns(request.selected)


def one_per_kind(problems: Iterable[tuple[ScoredRun, Problem]], total: int) -> Iterator[Problem]:
    """Give one example of each kind of problem, with how many of ``total`` runs it concerns."""
    kinds: dict[tuple[str, str], dict[str, Problem]] = {}
    for scored, problem in problems:
        kind = re.sub(r"[\d,.]+ \w+|[\d,.]+", "", problem.cause), problem.remedy
        kinds.setdefault(kind, {}).setdefault(scored.name, problem)
    for by_name in list(kinds.values())[:_KINDS_SHOWN]:
        name, problem = next(iter(by_name.items()))
        who = name if total > 1 else ""
        if len(by_name) > 1:
            is_alike = len({each.finding for each in by_name.values()}) == 1
            who = f"{len(by_name):,} of {total:,} runs"
            if not is_alike or len(by_name) < total:
                who += f", such as {name}"
        file = problem.file if problem.severity == "error" else ""
        yield replace(problem, file=": ".join(filter(None, (who, file))))
    if len(kinds) > _KINDS_SHOWN:
        yield caution("The Checks page lists more.")


def about_comparability(scored_runs: Sequence[ScoredRun]) -> Iterator[Problem]:
    """Warn if runs that are shown together were not evaluated alike."""
    if aspects := differences([scored for scored in scored_runs if scored.summary.is_recomputed]):
        yield caution(f"{differ_in(scored_runs[0].task, aspects)}, so they are not comparable.")


def about_values(scored_runs: Sequence[ScoredRun], metric: Metric) -> Iterator[Problem]:
    """Say why runs' values are missing, stale, unchecked or in doubt."""
    problems = []
    for scored in scored_runs:
        summary, lack = scored.summary, scored.result(metric).lack
        in_doubt = not summary.is_recomputed and (
            math.isnan(scored.value(metric)) or summary.is_final
        )
        severities = ("error", "warning") if summary.is_recomputed else ("error",)
        problems += [
            (scored, each) for each in summary.problems if in_doubt or each.severity in severities
        ]
        problems += [(scored, replace(lack, severity="warning"))] if lack else []
    problems.sort(key=lambda pair: SEVERITIES.index(pair[1].severity))
    return one_per_kind(problems, len(scored_runs))


def about_tied_scores(table: pd.DataFrame | None, metric: Metric) -> Iterator[Problem]:
    """Put each row of ``ranges_over_ties`` into a sentence."""
    for row in () if table is None else table.itertuples():
        yield note(
            "tied-scores",
            f"Hits with equal scores could put the {metric.heading} of {row.name} anywhere from "
            f"{row.low:.3f} to {row.high:.3f}",
        )


def positive_note(scored_runs: Iterable[ScoredRun], metric: Metric) -> str:
    """Write ``for MSI``, to stand beside a metric that depends on the positive class."""
    positives = (scored.summary.positive_class for scored in scored_runs)
    names = dict.fromkeys(each.name for each in positives if each and metric.uses_positive_class)
    return f"for {' or '.join(names)}" if names else ""


def heading_for(scored_runs: Iterable[ScoredRun], metric: Metric) -> str:
    return sentences(metric.full_heading, positive_note(scored_runs, metric))


def explain_metrics(scored_runs: Sequence[ScoredRun], *metrics: Metric) -> str:
    """Define the metrics, and add any remarks on single runs' values."""
    explanations = []
    for metric in metrics:
        remarks: dict[str, list[str]] = {}
        for scored in scored_runs:
            remark, lack = (result := scored.result(metric)).remark, result.lack
            # If the first metric is missing, that is shown as a warning instead.
            text = lack.finding if lack and metric is not metrics[0] else remark
            remarks.setdefault(text, []).append(scored.name)
        remarks.pop("", None)
        explanations.append(metric.explanation)
        for remark, names in list(remarks.items())[:_REMARKS_SHOWN]:
            which = _which(names, len(scored_runs))
            explanations.append(f"{which}: {remark}" if which else remark)
    return " ".join(explanations)


def list_lengths(scored_runs: Sequence[ScoredRun], metric: Metric) -> Iterator[Problem]:
    """Warn where the length of the lists, rather than their quality, drives a value."""
    readable = [scored for scored in scored_runs if scored.summary.status != "unreadable"]
    if depths := [scored.summary.depth for scored in readable if scored.summary.depth < metric.k]:
        yield caution(
            f"k = {metric.k} exceeds the hits saved by {count(len(depths), 'run')} "
            f"(as few as {min(depths)}); missing hits count as wrong."
        )
    if metric.lenient and (
        with_short_lists := [scored for scored in readable if scored.summary.short_lists(metric.k)]
    ):
        lenient = with_short_lists[0].task.sibling(metric, metric.lenient)
        # Without exclusion, the query's own hit shortens every list; that is a poor example.
        plain = [
            scored
            for scored in with_short_lists
            if scored.summary.comparability.exclusion != "none"
        ] or with_short_lists
        worst = max(
            plain, key=lambda scored: (scored.value(lenient) - scored.value(metric), scored.id)
        )
        yield caution(
            f"PathForge's mAP gives 0 to a list with fewer than {metric.k} hits, which affects "
            f"{count(len(with_short_lists), 'run')}. In {worst.name}, "
            f"{worst.summary.short_lists(metric.k):,} of "
            f"{sum(worst.summary.list_lengths):,} lists are short: it scores "
            f"{worst.value(metric):.2f}, but {worst.value(lenient):.2f} on the hits it has "
            f"({lenient.heading})."
        )


def try_each(
    scored_runs: Sequence[ScoredRun], work: Callable[[ScoredRun], Result]
) -> tuple[dict[ScoredRun, Result], list[Problem]]:
    """Call ``work`` on each run, and return the results and the reasons for any failures.

    Raise ``InputError`` if it fails for every run.
    """
    results, problems = {}, []
    for scored in scored_runs:
        try:
            results[scored] = work(scored)
        except InputError as error:
            problems.append((scored, error.problem))
    if problems and not results:
        raise InputError(next(one_per_kind(problems, len(scored_runs))))
    return results, list(one_per_kind(problems, len(scored_runs)))


def _which(names: Sequence[str], total: int) -> str:
    """Write ``a and 2 more``, or nothing if ``names`` has all the runs."""
    more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
    return "" if len(names) == total else f"{names[0]}{more}"


def thresholds_unused(request: Request) -> Iterator[Problem]:
    """Note that this page ignores the thresholds or the vote that the URL applies on others."""
    if (stage := request.choices.text("thresholds")) == "after":
        yield caution("These results are before thresholds, which Compare applies.", "note")
    elif stage == "plurality" and request.task.has_k and request.metric.name == "macro_f1":
        yield caution("F1 is by majority vote here, and by plurality on Compare and Confusion.")
