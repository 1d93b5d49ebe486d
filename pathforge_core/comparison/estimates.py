"""Whether a difference between runs is more than chance."""

from collections.abc import Sequence
from contextlib import suppress

import numpy as np
import pandas as pd

from pathforge_core.comparison.alignment import align, generator, pairable, unevenness
from pathforge_core.comparison.groups import comparable_groups, group_letter, ranked_groups
from pathforge_core.model.metric import Metric
from pathforge_core.model.problem import InputError, Problem, warn
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import remembered
from pathforge_core.stats.resampling import SWAPS, Resampled, holm, paired_p
from pathforge_core.workspace.entry import Entry

ESTIMATES = ["value", "low", "high", "tied_with_best"]
DIFFERENCES = ["difference", "difference_low", "difference_high", "p"]
_SIGNIFICANT = 0.05
_ECE_BIAS = "Noise can only add to ECE, so its intervals tend to lie too high."


@remembered
def estimates(
    entries: tuple[Entry, ...], metric: Metric, baseline: Entry | None = None
) -> pd.DataFrame:
    """Score runs on the queries they share. Columns: run, name, n and ``ESTIMATES``.

    With a baseline, which must be one of them, there are also ``DIFFERENCES``. The p-values are
    Holm-corrected over the other runs.
    """
    aligned = align(entries)
    outcomes = [aligned.outcomes(entry, metric) for entry in entries]
    table = pd.DataFrame({"run": [e.id for e in entries], "name": [e.name for e in entries]})
    drawn = alone = Resampled.of(outcomes, aligned.design, metric.average, generator())
    if aligned.own_rows:
        unpaired = [aligned.outcomes(entry, metric, paired=False) for entry in entries]
        alone = Resampled.of(unpaired, aligned.design, metric.average, generator())
    table["n"], table["value"] = len(aligned.truth), drawn.values
    table["low"], table["high"] = alone.intervals()
    table["tied_with_best"] = _ties(entries, drawn, metric)
    if baseline is not None:
        base = entries.index(baseline)
        others = [at for at in range(len(entries)) if at != base]
        table["difference"] = drawn.values - drawn.values[base]
        table[DIFFERENCES[1:3]] = [drawn.difference(at, base) for at in range(len(entries))]
        p = [
            paired_p(outcomes[base], outcomes[at], aligned.design, metric.average, generator())
            for at in others
        ]
        table["p"] = pd.Series(holm(np.array(p)), others)
    if not aligned.design.can_vary:
        table.loc[:, table.columns.isin([*ESTIMATES[1:], *DIFFERENCES[1:]])] = np.nan
    return table


def standings(groups: tuple[tuple[Entry, ...], ...], metric: Metric) -> tuple[pd.DataFrame, str]:
    """Return ``estimates`` for each group of a leaderboard, and how the first one's were made."""
    tables, method = [pd.DataFrame(columns=["run", *ESTIMATES])], ""
    for group in groups:
        # The ranking's order depends on the metric; a fixed one lets all metrics share the work.
        entries = tuple(sorted(group, key=lambda entry: entry.id))
        try:
            tables.append(estimates(entries, metric))
            aligned = align(entries)
            bias = _ECE_BIAS if metric.name == "ece" else ""
            method = method or f"{aligned.description(metric.noun)} {aligned.lone_labels()} {bias}"
        except InputError as error:
            method = method or f"No intervals. {error.problem.finding}"
    return pd.concat(tables[1:] or tables, ignore_index=True), method.strip()


def with_intervals(board: pd.DataFrame, found: pd.DataFrame | None) -> pd.DataFrame:
    """Add low, high and tied_with_best to a leaderboard. They are empty until ``found``."""
    by_run = pd.DataFrame(columns=ESTIMATES) if found is None else found.set_index("run")
    added = by_run.reindex(board["run"])[ESTIMATES[1:]].set_axis(board.index)
    added = added.astype({"low": float, "high": float, "tied_with_best": "boolean"})
    # A run that is alone in its group is its best by default, which deserves no mark.
    added.loc[~board["group"].duplicated(keep=False), "tied_with_best"] = pd.NA
    return board.join(added)


def ties_sentence(board: pd.DataFrame) -> str:
    """Say how many runs of a leaderboard's first group cannot be told from its leader."""
    marks = board.loc[board["group"] == "A", "tied_with_best"]
    if len(marks) == 1:
        return "There is no other run to compare it with."
    if marks.empty or marks.isna().any():
        return ""
    if others := int(marks.sum()) - 1:
        return f"{others:,} of the {count(len(marks) - 1, 'other run')} cannot be told from it."
    return "It is clearly ahead of every other run."


def compare_all(
    entries: Sequence[Entry], metric: Metric, baseline: Entry | None = None
) -> tuple[pd.DataFrame, list[Problem]]:
    """Give every run a row, pairing those that can be paired; each such family stands alone.

    Columns as in ``estimates``, and group: ties hold within one group only.
    """
    remaining = list(dict.fromkeys([baseline, *entries] if baseline else entries))
    tables: list[pd.DataFrame] = []
    letters: dict[str, str] = {}
    problems = []
    while remaining:
        family, refusals = pairable(remaining, metric)
        if not tables:
            problems += refusals
        if not family:
            break
        tables.append(estimates(tuple(family), metric, baseline if baseline in family else None))
        for group in comparable_groups(family, on_shared_queries=True):
            letter = group_letter(len(set(letters.values())))
            letters |= {entry.id: letter for entry in group}
        if uneven := unevenness(family, metric.noun):
            problems.append(warn(uneven.removesuffix("."), ""))
        aligned = align(tuple(family))
        notes = filter(None, (aligned.description(metric.noun), aligned.lone_labels()))
        problems += [Problem(note.removesuffix("."), "", "note") for note in notes]
        remaining = [entry for entry in remaining if entry.id not in letters]
    table = pd.DataFrame(
        [(entry.id, entry.run.path, entry.name, letters.get(entry.id)) for entry in entries],
        columns=["run", "path", "name", "group"],
    )
    figures = ["n", *ESTIMATES, *(DIFFERENCES if baseline else ())]
    found = pd.concat(tables).set_index("run") if tables else pd.DataFrame()
    table = table.join(found.reindex(index=table["run"], columns=figures), on="run")
    table = table.astype({"n": "Int64", "tied_with_best": "boolean"})
    order = {"by": ["group", "value"], "ascending": [True, metric.sign < 0]}
    return table.sort_values(**order, kind="stable", ignore_index=True), problems


def across_metrics(
    entries: tuple[Entry, ...], metrics: Sequence[Metric], baseline: Entry
) -> pd.DataFrame:
    """Stack ``estimates``, adding metric and its sign. One that a run lacks is passed over."""
    tables = []
    for metric in metrics:
        with suppress(InputError):
            tables.append(
                estimates(entries, metric, baseline).assign(
                    metric=metric.full_title, sign=metric.sign
                )
            )
    return pd.concat(tables, ignore_index=True)


def verdict(table: pd.DataFrame, metric: Metric, baseline: Entry) -> str:
    """Say in a sentence what ``estimates`` found against the baseline."""
    others = table[table["run"] != baseline.id]
    if others["p"].isna().all():
        return "These data are too few to test a difference."
    if (others[DIFFERENCES[:3]].abs() < 1e-12).all(axis=None):
        return f"These runs have identical {metric.full_title}, in every resample too."
    real = others[others["p"] < _SIGNIFICANT]
    better = int((metric.sign * real["difference"] > 0).sum())
    if len(others) > 1:
        return (
            f"In {metric.full_title}, against the baseline: {better} better, "
            f"{len(real) - better} worse, {len(others) - len(real)} not told apart."
        )
    row = others.iloc[0]
    relation = "cannot be told from" if real.empty else "beats" if better else "falls behind"
    floor = "≤" if row["p"] <= 1 / (SWAPS + 1) else "="
    return (
        f"{row['name']} {relation} the baseline in {metric.full_title}: {row['difference']:+.3f} "
        f"[{row['difference_low']:+.3f}, {row['difference_high']:+.3f}], p {floor} {row['p']:.2g}."
    )


def selection_caution(compared: Sequence[Entry], everyone: Sequence[Entry], metric: Metric) -> str:
    """Warn that the leader of many runs beats the others too easily; blank if it is not here."""
    group = next(iter(ranked_groups(everyone, metric)), [])
    if len(group) <= len(compared) or group[0] not in compared:
        return ""
    return (
        f"One of these is the best of {len(group):,} runs. If it was picked for that, p is too "
        "small; “Tied with best” in the ranking allows for the picking."
    )


def _ties(entries: Sequence[Entry], drawn: Resampled, metric: Metric) -> pd.Series:
    """Find ties among the runs that were measured alike; a run that leaks is no one's best."""
    ties = pd.Series(pd.NA, range(len(entries)), "boolean")
    if not np.isnan(drawn.draws).any():
        # Pseudo-units are dealt by position, which must not depend on how the runs were picked.
        position = {entry: at for at, entry in enumerate(entries)}
        for group in comparable_groups(entries, on_shared_queries=True):
            members = [position[entry] for entry in sorted(group, key=lambda entry: entry.id)]
            ties[members] = drawn.ties(members, metric.sign)
    return ties
