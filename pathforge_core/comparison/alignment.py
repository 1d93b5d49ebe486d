"""Lining runs up on the samples that they share."""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from pathforge_core.comparison.groups import Group, aspect_titles, differences
from pathforge_core.model import settings
from pathforge_core.model.arrays import Ints
from pathforge_core.model.decisions import ABSTAIN, Decisions
from pathforge_core.model.evaluation import Evaluation
from pathforge_core.model.metric import Metric
from pathforge_core.model.outcomes import Outcomes
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.model.samples import Samples
from pathforge_core.model.text import count, natural_key
from pathforge_core.runtime.cache import cached
from pathforge_core.stats.row_order import content_order
from pathforge_core.stats.strata import BootstrapStrata
from pathforge_core.workspace.scored_run import ScoredRun

SEED = 0
#: What runs must agree on to be paired at all.
_UNBRIDGEABLE = ("level", "label_column")
SAME_VARIANT = "Give the runs the same classes in one order, or use --positive-class."
APART = "It stands apart, on its own samples. The table sets folds and cohorts side by side."
#: A run on this many of another's samples, and on no others, is on a part that was meant.
_LEAST_PART = 30
_LEFT_OUT = "It cannot be compared with them, and is left out."


@dataclass(frozen=True, slots=True, eq=False)
class Aligned:
    """The shared samples, by id or else by content, so that a file's order changes no result."""

    #: For each run: its rows of the shared samples, and its labels' positions in ``labels``.
    places: dict[ScoredRun, tuple[Ints, Ints]]
    labels: tuple[str, ...]
    truth: Ints
    samples: Samples
    strata: BootstrapStrata
    #: What is resampled: patient, case, sample, or group for a mix of those.
    unit: str
    #: Where several runs' content sets the order: each run's rows as it alone would order them.
    #: Its own interval comes from those, so as not to change with the runs beside it.
    own_rows: dict[ScoredRun, Ints] = field(default_factory=dict)

    @property
    def scored_runs(self) -> list[ScoredRun]:
        return list(self.places)

    @property
    def nbytes(self) -> int:
        return (90 + 16 * len(self.own_rows)) * len(self.truth) + 300 * len(self.places)

    def outcomes(self, scored: ScoredRun, metric: Metric, *, paired: bool = True) -> Outcomes:
        rows, recoded = self.places[scored]
        rows = rows if paired else self.own_rows.get(scored, rows)
        return scored.evaluate().outcomes(metric).arranged(rows, self.labels, self.truth, recoded)

    def decisions(self, scored: ScoredRun, k: int) -> Decisions:
        rows, recoded = self.places[scored]
        own = scored.evaluate().categorical().decisions(k).take(rows)
        return replace(own, labels=self.labels, truth=self.truth, predicted=recoded[own.predicted])

    def lone_labels(self) -> list[str]:
        """Return the labels that rest on one unit, in a cohort of several."""
        sizes = self.strata.units_per_label(len(self.labels))
        return [self.labels[code] for code in np.flatnonzero(sizes == 1) if self.strata.can_vary]


def generator() -> np.random.Generator:
    """Return a new generator with the one seed, so that a result is the same on every load."""
    return np.random.default_rng(SEED)


@cached
def align(scored_runs: tuple[ScoredRun, ...]) -> Aligned:
    """Raise ``InputError`` if the runs share no sample, or one of them lists no samples."""
    signatures: dict[ScoredRun, Hashable] = {}
    keyed: dict[Hashable, tuple[dict[str, int], tuple[str, ...]]] = {}
    for scored in scored_runs:
        evaluation = _with_samples(scored)
        if (signature := signatures.setdefault(scored, evaluation.signature())) not in keyed:
            keys = evaluation.keys()
            keyed[signature] = (
                dict(zip(keys, range(len(keys)), strict=True)),
                evaluation.strata().names,
            )
    shared = sorted(set.intersection(*(set(rows) for rows, _ in keyed.values())))
    if not shared:
        raise refuse(
            f"These runs share no {scored_runs[0].task.sample}",
            "Compare runs that were made on the same data.",
        )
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
    examples = {signature: scored for scored, signature in signatures.items()}
    options = [scored.evaluate().samples.take(places[at][0]) for at, scored in examples.items()]
    samples = min(options, key=lambda each: each.units()[0].max())
    by_entry = {scored: places[signature] for scored, signature in signatures.items()}
    rows, recoded = by_entry[scored_runs[0]]
    truth = recoded[scored_runs[0].evaluate().strata().codes[rows]]
    own_rows: dict[ScoredRun, Ints] = {}
    if scored_runs[0].evaluate().numbering:
        order, own_rows = _by_content(by_entry, samples, truth)
        by_entry = {scored: (rows[order], codes) for scored, (rows, codes) in by_entry.items()}
        samples, truth = samples.take(order), truth[order]
    units, unit = samples.units()
    return Aligned(
        by_entry, labels, truth, samples, BootstrapStrata.of(truth, units), unit, own_rows
    )


def pairable(scored_runs: Sequence[ScoredRun], metric: Metric) -> tuple[Group, list[Problem]]:
    """Keep the runs that can be set against the first, and say why each other one cannot."""
    kept: list[ScoredRun] = []
    common, problems = _Common(), []
    wanted: Hashable = None
    for scored in scored_runs:
        try:
            _with_samples(scored)
            aspects = differences([*kept[:1], scored])
            if apart := [aspect for aspect in aspects if aspect in _UNBRIDGEABLE]:
                raise refuse(f"Its {aspect_titles(scored.task, apart)} differs", _LEFT_OUT)
            narrowed = common.with_run(scored)
            variant = scored.evaluate().outcomes(metric).variant
            if kept and variant != wanted:
                raise refuse(other_variant(metric), f"{_LEFT_OUT} {SAME_VARIANT}")
            kept.append(scored)
            common, wanted = narrowed, variant
        except InputError as error:
            problems.append(scored.run.own(replace(error.problem, severity="warning")))
    return tuple(kept), problems


@dataclass(frozen=True, slots=True)
class _Common:
    """The samples that some runs share."""

    keys: frozenset[str] = frozenset()
    largest: int = 0
    #: By fingerprint: how many of ``keys`` a run has, and how many samples of its own.
    known: dict[str, tuple[int, int]] = field(default_factory=dict)

    def with_run(self, scored: ScoredRun) -> "_Common":
        """Refuse a run that would leave only a small and accidental overlap."""
        samples, noun = scored.summary.comparability.samples, scored.task.sample
        if not self.largest:
            return _Common(keys := frozenset(scored.evaluate().keys()), len(keys))
        if not samples or samples not in self.known:
            own = scored.evaluate().keys()
            self.known[samples] = len(self.keys.intersection(own)), len(own)
        shared, size = self.known[samples]
        largest = max(self.largest, size)
        is_fold = any(settings.is_fold(*pair) for pair in scored.run.settings.items())
        is_part = shared == min(size, len(self.keys)) >= _LEAST_PART and not is_fold
        if 2 * shared < largest and not is_part:
            how_many = f"only {count(shared, noun)}" if shared else f"no {noun}"
            raise refuse(f"It shares {how_many} with the other runs", APART)
        if shared == len(self.keys):
            return replace(self, largest=largest)
        return _Common(self.keys.intersection(scored.evaluate().keys()), largest)


def other_variant(metric: Metric) -> str:
    return f"{metric.title} is not for the same classes, or order of classes, in every run"


def _by_content(
    places: dict[ScoredRun, tuple[Ints, Ints]], samples: Samples, truth: Ints
) -> tuple[Ints, dict[ScoredRun, Ints]]:
    """Return the order of shared rows that have no ids, and ``Aligned.own_rows``."""
    ranks = {
        scored: scored.evaluate().content_ranks()[places[scored][0]]
        for scored in sorted(places, key=lambda scored: scored.id)
    }
    own_rows = {
        scored: places[scored][0][content_order(samples, truth, [own])]
        for scored, own in ranks.items()
        if len(ranks) > 1
    }
    return content_order(samples, truth, list(ranks.values())), own_rows


def _with_samples(scored: ScoredRun) -> Evaluation:
    evaluation = scored.evaluate()
    if evaluation.anonymity:
        raise InputError(scored.run.own(evaluation.anonymity))
    return evaluation
