"""What retrieval runs and classifiers have in common."""

import hashlib
import math
import re
import threading
from abc import ABC, abstractmethod
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import ClassVar, Literal, NamedTuple

from cachetools import LRUCache

from pathforge_core.model.evaluation import Evaluation, fingerprint
from pathforge_core.model.failures import explained
from pathforge_core.model.metric import Metric, Task
from pathforge_core.model.options import WHOLE, Options, Scope
from pathforge_core.model.problem import InputError, Problem
from pathforge_core.runtime.cache import remembered

Status = Literal["verified", "differs", "computed", "saved", "unlabelled", "unreadable"]
STATUSES: dict[Status, str] = {
    "verified": "saved and recomputed values agree to 1e-9",
    "differs": "saved and recomputed values disagree; the recomputed ones are shown",
    "computed": "there is nothing saved to check against",
    "saved": "only saved values, if any: not recomputed yet, no labels, or just a summary",
    "unlabelled": "predictions without true labels",
    "unreadable": "a file is missing, damaged or unclear",
}

_SCOPES_KEPT = 6
_cards_guard = threading.Lock()


class Basis(NamedTuple):
    """What a run was measured on. Values are comparable only where all of it is the same.

    The last two are fingerprints, which are blank until they are known.
    """

    level: str = ""
    label_column: str = ""
    exclusion: str = ""
    query_count: int | None = None
    reference_count: int | None = None
    queries: str = ""
    references: str = ""


@dataclass(frozen=True, slots=True, eq=False)
class Scorecard:
    """The little that the table of runs needs, which stays in memory when the rest is dropped."""

    status: Status
    basis: Basis
    problems: tuple[Problem, ...] = ()
    #: Whether the values come from an evaluation, rather than from a saved file or nowhere.
    scored: bool = False
    #: How many queries have 0, 1, 2, ... hits.
    list_lengths: tuple[int, ...] = ()
    #: Macro and micro by ``Metric.key``, filled in as they are asked for.
    values: dict[str, tuple[float, float]] = field(default_factory=dict)

    def known(self, metric: Metric) -> float:
        return self.values.get(metric.key, (math.nan, math.nan))[metric.average == "micro"]


@dataclass(frozen=True, slots=True)
class Identity:
    """Where a run is. ``path`` is as the user sees it, from ``base``."""

    id: str
    path: str
    base: Path
    #: What to call the run where its settings do not tell it apart.
    nickname: str
    #: The id of the file, where it holds several runs. It stands for all of them.
    whole: str = ""

    def part(self, name: str) -> "Identity":
        """Identify one of the runs in this file, such as ``mtry=2``."""
        return replace(self, id=run_id(name, name, self.id), nickname=name, whole=self.id)


def run_id(name: str, path_from_root: str, project: str) -> str:
    """Make an id that depends on no other run and on no absolute path.

    Projects share folder names and run hashes, so the id also covers when and under what name
    its ``project`` was created: a link never opens another project's run.
    """
    digest = hashlib.sha256(f"{project}\n{path_from_root}".encode(errors="replace")).hexdigest()
    return f"{re.sub(r'[^a-z0-9]+', '-', name.lower()).strip('-')[:24] or 'run'}-{digest[:8]}"


class Run(ABC):
    """A run as its files were at one moment. When they change, a new object takes its place.

    This is the boundary where a fault becomes a ``Problem``: ``scorecard`` and ``value`` never
    raise, and ``evaluate`` raises only ``InputError``.
    """

    task: ClassVar[Task]

    def __init__(
        self, identity: Identity, project: Path, settings: dict[str, str], options: Options
    ) -> None:
        self.identity = identity
        self.id = identity.id
        self.path = identity.path
        self.project = project
        self.settings = settings
        self.options = options
        #: The length of the longest hit list, as far as is known; 0 for a classifier.
        self.depth = 0
        self._cards: LRUCache[Scope, Scorecard] = LRUCache(_SCOPES_KEPT)

    @abstractmethod
    def files(self) -> list[Path]:
        """Return the files that belong to this run alone."""

    @abstractmethod
    def first_look(self, scope: Scope) -> Scorecard:
        """Return what is known without reading the results."""

    @abstractmethod
    def _evaluate(self, label_column: str) -> Evaluation: ...

    @abstractmethod
    def _score(self, scope: Scope) -> Scorecard:
        """Score the run on all of its queries."""

    def evaluate(self, scope: Scope = WHOLE) -> Evaluation:
        try:
            return _evaluation(self, scope)
        except InputError as error:
            raise InputError(self.own(error.problem)) from None
        except Exception as error:
            raise InputError(self.own(explained(error))) from error

    def scorecard(self, scope: Scope = WHOLE) -> Scorecard:
        if (card := self.ready(scope)) is None:
            try:
                card = self._slice(scope) if scope.slices else self._score(scope)
            except Exception as error:
                card = Scorecard("unreadable", Basis(), (self.own(explained(error)),))
            card = replace(card, problems=tuple(dict.fromkeys(map(self.own, card.problems))))
            with _cards_guard:
                card = self._cards.setdefault(scope, card)
        return card

    def ready(self, scope: Scope) -> Scorecard | None:
        """Return the scorecard if it has been computed."""
        with _cards_guard:
            return self._cards.get(scope)

    def value(self, metric: Metric, scope: Scope = WHOLE) -> float:
        """Return the recomputed value, else the saved one, else NaN."""
        card = self.scorecard(scope)
        if metric.key not in card.values:
            self.prepare([metric], scope)
        return card.known(metric)

    def prepare(self, metrics: Iterable[Metric], scope: Scope) -> None:
        """Put these metrics on the scorecard."""
        card = self.scorecard(scope)
        if not card.scored or not (due := [m for m in metrics if m.key not in card.values]):
            return
        try:
            evaluation = self.evaluate(scope)
            card.values.update({metric.key: _both_averages(evaluation, metric) for metric in due})
        except InputError:  # The files have changed since; a refresh will replace this run.
            card.values.update({metric.key: (math.nan, math.nan) for metric in due})

    def own(self, problem: Problem) -> Problem:
        """Make a problem this run's."""
        return replace(problem, file=problem.file or self.path).placed(self.identity.base, self.id)

    def _slice(self, scope: Scope) -> Scorecard:
        whole = self.scorecard(Scope(scope.label_column))
        try:
            part = self.evaluate(scope)
        except InputError as error:
            problems = (*whole.problems, replace(error.problem, severity="note"))
            return Scorecard(
                whole.status, whole.basis, problems if whole.scored else whole.problems
            )
        basis = whole.basis._replace(
            query_count=len(part.samples), queries=fingerprint(part.keys())
        )
        return replace(whole, basis=basis, list_lengths=self._list_lengths(part), values={})

    def _list_lengths(self, evaluation: Evaluation) -> tuple[int, ...]:
        return ()


@remembered
def _evaluation(run: Run, scope: Scope) -> Evaluation:
    if scope.slices:
        return _evaluation(run, Scope(scope.label_column)).within(scope)
    return run._evaluate(scope.label_column)


def _both_averages(evaluation: Evaluation, metric: Metric) -> tuple[float, float]:
    try:
        outcomes = evaluation.outcomes(metric)
    except InputError:
        return math.nan, math.nan
    sums = outcomes.sums()
    return float(outcomes.averaged(sums, "macro")), float(outcomes.averaged(sums, "micro"))
