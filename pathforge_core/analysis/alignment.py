"""Lining runs up on the queries that they share."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from pathforge_core.analysis.entry import Entry
from pathforge_core.analysis.groups import differences
from pathforge_core.metrics.outcomes import Outcomes
from pathforge_core.metrics.resampling import Design
from pathforge_core.project.classifier_run import ClassifierRun
from pathforge_core.project.evaluation import Evaluation
from pathforge_core.project.memory import remembered
from pathforge_core.types.arrays import Ints
from pathforge_core.types.decisions import ABSTAIN, Decisions
from pathforge_core.types.metric import Metric
from pathforge_core.types.problem import InputError, Problem, refuse
from pathforge_core.types.samples import Samples
from pathforge_core.types.text import count, natural_key

SEED = 0


@dataclass(frozen=True, slots=True, eq=False)
class Aligned:
    """The shared queries, sorted by id so that no result depends on the order of a file's rows."""

    #: For each run: its rows of the shared queries, and its labels' positions in ``labels``.
    places: dict[Entry, tuple[Ints, Ints]]
    labels: tuple[str, ...]
    truth: Ints
    samples: Samples
    design: Design
    #: What is resampled: patient, case or sample.
    unit: str

    @property
    def entries(self) -> list[Entry]:
        return list(self.places)

    @property
    def nbytes(self) -> int:
        return 60 * len(self.truth) + 300 * len(self.places)

    def outcomes(self, entry: Entry, metric: Metric) -> Outcomes:
        rows, recoded = self.places[entry]
        return entry.evaluate().outcomes(metric).arranged(rows, self.labels, self.truth, recoded)

    def decisions(self, entry: Entry, k: int | None) -> Decisions:
        rows, recoded = self.places[entry]
        own = entry.evaluate().decisions(k).take(rows)
        return replace(own, labels=self.labels, truth=self.truth, predicted=recoded[own.predicted])

    def description(self, noun: str) -> str:
        units = len(self.design.strata)
        if not self.design.can_vary:
            return f"All {count(len(self.truth), noun)} are of one {self.unit}: no interval exists."
        source = "" if self.unit == "sample" else f" from {count(units, self.unit)}"
        resampled = f"whole {self.unit}s" if source else "them, as no patient or case is known"
        return f"{count(len(self.truth), noun)}{source}; intervals resample {resampled}."

    def lone_labels(self) -> str:
        """Name the labels that rest on one unit; blank if there is none."""
        pairs = np.unique(np.column_stack([self.truth, self.design.units]), axis=0)
        lone = [self.labels[code] for code in np.flatnonzero(np.bincount(pairs[:, 0]) == 1)]
        if not lone or not self.design.can_vary:
            return ""
        cause = f"{count(len(lone), 'label')} with only one {self.unit}"
        remedy = "Such a label has no interval of its own; macro intervals borrow its spread."
        return str(refuse(cause, remedy, found=lone))


def generator() -> np.random.Generator:
    """Return a new generator with the one seed, so that a result is the same on every load."""
    return np.random.default_rng(SEED)


@remembered
def align(entries: tuple[Entry, ...]) -> Aligned:
    """Raise ``InputError`` if the runs share no query, or one of them lists no samples."""
    signatures: dict[Entry, Hashable] = {}
    keyed: dict[Hashable, tuple[dict[str, int], tuple[str, ...]]] = {}
    for entry in entries:
        evaluation = _with_samples(entry)
        if (signature := signatures.setdefault(entry, evaluation.signature())) not in keyed:
            keys = evaluation.keys()
            keyed[signature] = dict(zip(keys, range(len(keys)), strict=True)), evaluation.labels
    shared = sorted(set.intersection(*(set(rows) for rows, _ in keyed.values())))
    if not shared:
        raise refuse("These runs share no query", "Compare runs that were made on the same data.")
    labels = tuple(sorted({name for _, own in keyed.values() for name in own}, key=natural_key))
    code = dict(zip(labels, range(len(labels)), strict=True))
    # ABSTAIN comes last, where an index of -1 finds it.
    places = {
        signature: (
            np.array([rows[key] for key in shared]),
            np.array([*map(code.get, own), ABSTAIN]),
        )
        for signature, (rows, own) in keyed.items()
    }
    # Patients may be known to one run only, such as when one of two files has the column.
    examples = {signature: entry for entry, signature in signatures.items()}
    options = [entry.evaluate().samples.take(places[at][0]) for at, entry in examples.items()]
    samples = min(options, key=lambda each: each.units()[0].max())
    rows, recoded = places[signatures[entries[0]]]
    truth = recoded[entries[0].evaluate().truth[rows]]
    units, unit = samples.units()
    by_entry = {entry: places[signature] for entry, signature in signatures.items()}
    return Aligned(by_entry, labels, truth, samples, Design.of(truth, units), unit)


def pairable(entries: Sequence[Entry], metric: Metric) -> tuple[list[Entry], list[Problem]]:
    """Keep the runs that can be set against the first, and say why each other one cannot."""
    kept: list[Entry] = []
    shared: set[str] = set()
    problems, seen = [], set()
    for entry in entries:
        try:
            evaluation = _with_samples(entry)
            evaluation.outcomes(metric)
            entry.run.scorecard(entry.scope)
            if kept and (apart := _UNBRIDGEABLE.intersection(differences([kept[0], entry]))):
                raise refuse(f"Its {' and '.join(sorted(apart))} differs", _LEFT_OUT)
            if (signature := evaluation.signature()) not in seen:
                keys = set(evaluation.keys())
                if kept and shared.isdisjoint(keys):
                    raise refuse("It shares no query with the other runs", _LEFT_OUT)
                shared = shared & keys if kept else keys
                seen.add(signature)
            kept.append(entry)
        except InputError as error:
            problems.append(entry.run.own(replace(error.problem, severity="warning")))
    return kept, problems


def unevenness(entries: Sequence[Entry], noun: str) -> str:
    """Warn that runs which can be paired were still not measured alike; blank if they were."""
    if not (aspects := differences(entries)):
        return ""
    shared = count(len(align(tuple(entries)).truth), noun)
    unfair = " A difference may come from that, not from the method." * (aspects != ["queries"])
    basis = f"They are compared on the {shared} that they share."
    return f"These runs differ in {', '.join(aspects)}. {basis}{unfair}"


_UNBRIDGEABLE = frozenset({"aggregation level", "label column"})
_LEFT_OUT = "It cannot be compared with them, and is left out."


def _with_samples(entry: Entry) -> Evaluation:
    if isinstance(entry.run, ClassifierRun):
        entry.run.require_samples()
    return entry.evaluate()
