"""Auditing an archive by what all of its retrieval runs find in it."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np
import pandas as pd

from pathforge_core.model.problem import InputError, Problem, note, warn
from pathforge_core.model.ranking import NO_HIT
from pathforge_core.model.text import count, natural_key
from pathforge_core.runtime.cache import cached
from pathforge_core.tasks.retrieval.archive import (
    could_meet,
    most_by_chance,
    near_duplicates,
    occurrences,
)
from pathforge_core.tasks.retrieval.evaluation import RetrievalEvaluation
from pathforge_core.workspace.scored_run import ScoredRun

#: Scores are read anew from a run's file, so duplicates are sought in only the best few runs.
MOST_SEARCHED = 10
_WHERE = "The Archive tab of the Checks page leads to them."


class ArchiveAudit(NamedTuple):
    #: How many runs were audited, and how many of them were searched for duplicates.
    runs: int
    searched: int
    #: Columns: sample, label, runs (in which it is a hub), and for the run in which it is most
    #: often retrieved wrongly: retrieved, wrong, chance and run.
    hubs: pd.DataFrame
    #: Columns: sample, label, other, other_label, differ (in words), runs, and run (the best).
    duplicates: pd.DataFrame
    #: The table of ``failing_queries``.
    failing: pd.DataFrame

    def problems(self) -> Iterator[Problem]:
        if len(odd := self.duplicates[self.duplicates["differ"] != ""]):
            cause = (
                f"{count(len(odd), 'pair')} of likely duplicates with different labels or patients"
            )
            remedy = f"Check whether one slide was filed twice. {_WHERE}"
            yield warn("duplicates", cause, remedy, found=odd["sample"] + " and " + odd["other"])
        if len(alike := self.duplicates[self.duplicates["differ"] == ""]):
            cause = f"{count(len(alike), 'pair')} of likely duplicates with one label and patient"
            yield note(
                "duplicates", cause, _WHERE, found=alike["sample"] + " and " + alike["other"]
            )
        if len(self.hubs):
            cause = (
                f"{count(len(self.hubs), 'hub')}, retrieved more often than random lists explain"
            )
            remedy = f"Look for mixed tissue or an artefact. {_WHERE}"
            yield note("hubs", cause, remedy, found=self.hubs["sample"])
        if len(self.failing) and self.runs > 1:
            cause = f"{count(len(self.failing), 'query')} without a right vote in any run"
            remedy = f"Check their labels. {_WHERE}"
            yield note("always-wrong", cause, remedy, found=self.failing["query"])


@cached
def audit_archive(scored_runs: tuple[ScoredRun, ...], k: int) -> ArchiveAudit:
    """Audit the top ``k`` hits of those of some runs that are retrieval runs with labels."""
    runs = [each for each in scored_runs if each.task.has_k and each.lists_samples]
    hubs, failures, audited = [], _Failures(), []
    for scored, evaluation in _evaluations(runs):
        table = occurrences(evaluation, k)
        chance = most_by_chance(table, len(evaluation.samples))
        hubs += [(*row, chance, scored.id) for row in table[table["retrieved"] > chance].to_numpy()]
        failures.add(evaluation, k)
        audited.append(scored)
    searched, duplicates = _duplicates(sorted(audited, key=lambda x: -x.value(x.task.usual)))
    return ArchiveAudit(len(audited), searched, _by_hub(hubs), duplicates, failures.table())


@cached
def failing_queries(scored_runs: tuple[ScoredRun, ...], k: int) -> pd.DataFrame:
    """List the queries whose majority vote is wrong or undecided in every run that has them.

    Columns: query, label, predicted (the most frequent other label of their hits), confidence (its
    share of the hits), own (that of the query's label) and runs. Class maps are not applied.
    """
    failures = _Failures()
    runs = (each.by_class() if each.run.groups else each for each in scored_runs)
    for _, evaluation in _evaluations([each for each in runs if each.lists_samples]):
        failures.add(evaluation, k)
    return failures.table()


class _Failures:
    """Gathers the labels of the hits of each query, until some run gets that query right."""

    def __init__(self) -> None:
        self._passed: set[tuple[str, str]] = set()
        self._votes: defaultdict[tuple[str, str], Counter[str]] = defaultdict(Counter)
        self._runs: Counter[tuple[str, str]] = Counter()

    def add(self, evaluation: RetrievalEvaluation, k: int) -> None:
        queries = list(zip(evaluation.samples.ids(), evaluation.targets(), strict=True))
        is_right, hits = evaluation.decisions(k).correct, evaluation.ranking.hits[:, :k]
        self._passed.update(map(queries.__getitem__, np.flatnonzero(is_right).tolist()))
        for row in np.flatnonzero(~is_right).tolist():
            if (query := queries[row]) not in self._passed:
                self._votes[query].update(evaluation.labels[x] for x in hits[row] if x != NO_HIT)
                self._runs[query] += 1

    def table(self) -> pd.DataFrame:
        rows = []
        for (id, label), votes in self._votes.items():
            if (id, label) not in self._passed:
                others = sorted(votes.keys() - {label}, key=natural_key)
                suggested = max(others, key=votes.__getitem__, default="")
                total = votes.total() or 1
                shares = votes[suggested] / total, votes[label] / total
                rows.append((id, label, suggested, *shares, self._runs[id, label]))
        table = pd.DataFrame(
            rows, columns=["query", "label", "predicted", "confidence", "own", "runs"]
        )
        return table.sort_values("confidence", ascending=False, kind="stable", ignore_index=True)


def _evaluations(runs: Sequence[ScoredRun]) -> Iterator[tuple[ScoredRun, RetrievalEvaluation]]:
    for scored in runs:
        with suppress(InputError):  # The run's own audit reports it.
            yield scored, scored.ranked_run().evaluate(scored.scope)


def _by_hub(rows: list[tuple[object, ...]]) -> pd.DataFrame:
    table = pd.DataFrame(rows, columns=["sample", "label", "retrieved", "wrong", "chance", "run"])
    table["runs"] = table.groupby("sample")["run"].transform("size")
    table = table.sort_values(["runs", "wrong"], ascending=False, kind="stable")
    return table.drop_duplicates("sample", ignore_index=True)


def _duplicates(best_first: Sequence[ScoredRun]) -> tuple[int, pd.DataFrame]:
    """Return how many runs were searched, and the pairs that half of those that could have found.

    One encoder can take two slides for the same, but a real duplicate shows in nearly all runs.
    """
    searched, found = [], defaultdict[tuple[str, ...], list[str]](list)
    for scored in best_first[:MOST_SEARCHED]:
        with suppress(InputError):
            if (pairs := near_duplicates(hits := scored.hit_scores())) is not None:
                searched.append(hits.evaluation)
                for pair in sorted(pairs):
                    found[_described(hits.evaluation, *pair)].append(scored.id)
    table = pd.DataFrame(
        [
            (*pair, len(runs), runs[0])
            for pair, runs in found.items()
            if 2 * len(runs) >= sum(could_meet(each, pair[0], pair[2]) for each in searched)
        ],
        columns=["sample", "label", "other", "other_label", "differ", "runs", "run"],
    )
    order = np.lexsort((-table["runs"].to_numpy(int), (table["differ"] == "").to_numpy(bool)))
    return len(searched), table.iloc[order].reset_index(drop=True)


def _described(evaluation: RetrievalEvaluation, one: int, other: int) -> tuple[str, ...]:
    cohort, labels = evaluation.cohort, evaluation.sample_labels
    patients = cohort.groups("patient" if "patient" in cohort.table.columns else "case")
    has_patients = bool(cohort.table.columns.keys() & {"patient", "case"})
    differences = {
        "label": labels.codes[one] != labels.codes[other],
        "patient": has_patients and patients[one] != patients[other],
    }
    names = (
        x for at in (one, other) for x in (cohort.table.ids[at], labels.names[labels.codes[at]])
    )
    return *names, " and ".join(name for name, differs in differences.items() if differs)
