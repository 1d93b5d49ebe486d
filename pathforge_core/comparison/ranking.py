"""All runs in one ranked table, and summaries of it."""

import math
from collections.abc import Sequence

import pandas as pd

from pathforge_core.comparison.groups import (
    describe,
    differences,
    group_letter,
    ranked,
    ranked_groups,
)
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import Problem
from pathforge_core.model.run import STATUSES
from pathforge_core.model.text import count, natural_key
from pathforge_core.tasks.retrieval.cautions import short_lists
from pathforge_core.tasks.retrieval.run import known_metrics
from pathforge_core.workspace.columns import sample_tables
from pathforge_core.workspace.entry import Entry
from pathforge_core.workspace.naming import varying_settings

NOT_SET = "(not set)"
_USUAL_K = 5
_WARNINGS_SHOWN = 4


def leaderboard(
    entries: Sequence[Entry], metric: Metric, others: Sequence[Metric] = ()
) -> pd.DataFrame:
    """Rank each group of comparable runs by itself.

    Columns: run, name, group, rank, value, the settings that vary, ``others`` by key, status.
    """
    groups = ranked_groups(entries, metric)
    letters = {entry.run: group_letter(at) for at, group in enumerate(groups) for entry in group}
    order = ranked(entries, metric)
    cards = [entry.card for entry in order]
    settings = varying_settings([entry.run for entry in entries])
    table = pd.DataFrame(
        {
            "run": [entry.id for entry in order],
            "name": [entry.name for entry in order],
            "group": [letters.get(entry.run, "") for entry in order],
            "value": pd.array([card.known(metric) for card in cards], "float64"),
            **{name: [entry.run.settings.get(name, "") for entry in order] for name in settings},
            **{other.key: [card.known(other) for card in cards] for other in others},
            "status": [card.status for card in cards],
        }
    )
    # Rounding lets runs that differ only in the last bits of a sum share a rank.
    ranks = table["value"].round(12).groupby(table["group"]).rank("min", metric.sign < 0)
    table.insert(3, "rank", ranks.astype("Int64"))
    return table


def usual_metric(entries: Sequence[Entry]) -> Metric:
    """Return macro F1 for classifiers; else precision@5, unless only others were saved."""
    if entries[0].run.task == "classification":
        return Metric("macro_f1")
    depth = max(entry.run.depth for entry in entries)
    usual = Metric("precision", min(depth, _USUAL_K) or _USUAL_K)
    if sample_tables([entry.run for entry in entries]):
        return usual
    saved = known_metrics({key: None for entry in entries for key in entry.card.values})
    return saved[0] if saved and usual not in saved else usual


def setting_values(entries: Sequence[Entry]) -> dict[str, list[str]]:
    """Return the values of each setting that varies."""
    return {
        name: sorted({entry.run.settings.get(name, NOT_SET) for entry in entries}, key=natural_key)
        for name in varying_settings([entry.run for entry in entries])
    }


def filtered(entries: Sequence[Entry], wanted: Sequence[tuple[str, str]]) -> list[Entry]:
    """Keep the runs that have, for every setting named, one of its wanted values."""
    settings = dict(wanted)
    return [
        entry
        for entry in entries
        if all((name, entry.run.settings.get(name, NOT_SET)) in wanted for name in settings)
    ]


def partner(settings: Sequence[str], rows: str) -> str:
    """Suggest a setting to cross with ``rows``: the last that is no method's parameter."""
    others = [name for name in settings if name != rows]
    return next((name for name in reversed(others) if "." not in name), others[0])


def setting_grid(group: Sequence[Entry], metric: Metric, rows: str, columns: str) -> pd.DataFrame:
    """Summarise the runs for each pair of values. Columns: row, column, mean, best, runs."""
    table = pd.DataFrame(
        {
            "row": [entry.run.settings.get(rows, NOT_SET) for entry in group],
            "column": [entry.run.settings.get(columns, NOT_SET) for entry in group],
            "value": [entry.card.known(metric) for entry in group],
        }
    )
    cells = table.dropna().groupby(["row", "column"], as_index=False)["value"]
    return cells.agg(mean="mean", best="max" if metric.sign > 0 else "min", runs="size")


def curves(entries: Sequence[Entry], metric: Metric) -> pd.DataFrame:
    """Compute a metric at every cutoff that was saved. Columns: run, name, k, value."""
    rows = []
    for entry in entries:
        metrics = [Metric(metric.name, k, metric.average) for k in range(1, entry.run.depth + 1)]
        entry.run.prepare(metrics, entry.scope)
        card = entry.card
        rows += [(entry.id, entry.name, at_k.k, card.known(at_k)) for at_k in metrics]
    return pd.DataFrame(rows, columns=["run", "name", "k", "value"]).dropna()


def headline(groups: Sequence[Sequence[Entry]], metric: Metric) -> str:
    if not groups:
        return f"No run here has a value of {metric.title}."
    best = groups[0][0]
    if len(groups) == len(groups[0]) == 1:
        return f"{best.name} has {metric.full_title} of {best.card.known(metric):.3f}."
    where = " group A" if len(groups) > 1 else ""
    return f"{best.name} leads{where} with {metric.full_title} of {best.card.known(metric):.3f}."


def status_legend(board: pd.DataFrame) -> str:
    present = board["status"].value_counts()
    lines = (f"{present[name]:,} {name}: {STATUSES[name]}." for name in STATUSES if name in present)
    return " ".join(lines)


def unscored_reasons(entries: Sequence[Entry], metric: Metric) -> list[Problem]:
    """Return one example of each reason why a run's value is missing, stale or unchecked."""
    examples: dict[str, Problem] = {}
    for entry in entries:
        card = entry.card
        in_doubt = not card.scored or math.isnan(card.known(metric))
        for problem in card.problems:
            if in_doubt or problem.severity == "error":
                examples.setdefault(problem.remedy, problem)
    return list(examples.values())[:3]


def run_warnings(entries: Sequence[Entry]) -> str:
    """Give one example of each kind of warning about these runs' figures; blank without any."""
    scored = [entry for entry in entries if entry.card.scored]
    warned: dict[str, list[str]] = {}
    examples: dict[str, str] = {}
    for entry in scored:
        for problem in entry.card.problems:
            if problem.severity == "warning":
                warned.setdefault(problem.finding, []).append(entry.name)
                examples.setdefault(problem.remedy, problem.finding)

    def placed(finding: str) -> str:
        first, *others = names = warned[finding]
        if len(names) == len(scored):
            return finding
        return f"{first}{f' and {len(others):,} more' if others else ''}: {finding}"

    shown = list(examples.values())[:_WARNINGS_SHOWN]
    return " ".join([*map(placed, shown), *["Checks has more."] * (len(warned) > len(shown))])


def summary(group: Sequence[Entry], metric: Metric) -> str:
    values = pd.Series([entry.card.known(metric) for entry in group])
    return (
        f"Over {count(len(values), 'run')}: mean {values.mean():.3f}, "
        f"from {values.min():.3f} to {values.max():.3f}."
    )


def grouping_caution(groups: Sequence[Sequence[Entry]]) -> str:
    """Explain why there are several rankings; blank if there is one."""
    if len(groups) < 2:
        return ""
    aspects = differences([group[0] for group in groups]) or ["queries"]
    described = [
        f"{group_letter(at)} ({count(len(group), 'run')}; {describe(group, aspects)})"
        for at, group in enumerate(groups[:4])
    ]
    return (
        f"These runs differ in {', '.join(aspects)}, so each group is ranked by itself: "
        f"{', '.join(described)}{', ...' if len(groups) > 4 else '.'}"
    )


def length_caution(entries: Sequence[Entry], metric: Metric) -> str:
    """Warn where list lengths rather than list quality drive a value; blank where they do not."""
    if metric.k is None:
        return ""
    readable = [entry for entry in entries if entry.card.status != "unreadable"]
    sentences = []
    if shallow := [entry for entry in readable if entry.run.depth < metric.k]:
        sentences.append(
            f"k = {metric.k} exceeds the hits saved by {count(len(shallow), 'run')} "
            f"(as few as {min(entry.run.depth for entry in shallow)}); missing hits count as wrong."
        )
    if metric.name == "map" and (cut := [e for e in readable if short_lists(e.card, metric.k)]):
        lenient = Metric("map_lenient", metric.k, metric.average)
        # Without exclusion, the query's own hit shortens every list; that is a poor example.
        plain = [entry for entry in cut if entry.card.basis.exclusion != "none"] or cut
        worst = max(plain, key=lambda e: (e.card.known(lenient) - e.card.known(metric), e.id))
        value, rescored = (worst.run.value(each, worst.scope) for each in (metric, lenient))
        sentences.append(
            f"PathForge's mAP gives 0 to a list with fewer than {metric.k} hits, which affects "
            f"{count(len(cut), 'run')}. In {worst.name}, {short_lists(worst.card, metric.k):,} of "
            f"{sum(worst.card.list_lengths):,} lists are short: it scores {value:.2f}, "
            f"but {rescored:.2f} on the hits it has ({lenient.title})."
        )
    return " ".join(sentences)
