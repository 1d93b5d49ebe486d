"""What every reader of predictions is told, and what it returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from pathforge_core.model.arrays import Flags, Floats
from pathforge_core.model.column_mapping import ResolvedColumns
from pathforge_core.model.problem import InputError, Problem, refuse
from pathforge_core.model.scores import ScoreKind

_CANDIDATES_NAMED = 30


@dataclass(slots=True, eq=False)
class RawPredictions:
    """A file's rows as they are, the bad ones too. Sequences have one entry per row.

    There are ``scores``, of shape (rows, classes), or else only ``predicted`` and perhaps
    ``confidence``. Labels are class names; a blank prediction is an abstention.
    """

    classes: list[str]
    truth: list[str] | None
    scores: NDArray[Any] | None = None
    #: What the format or the columns' names say that the scores are.
    kind: ScoreKind | None = None
    kind_is_certain: bool = False
    knows_class_order: bool = True
    #: As in ``ClassPredictions``.
    positive: int | None = 1
    predicted: list[str] | None = None
    #: Whether ``predicted`` counts even where another class has a higher score.
    follows_predicted: bool = False
    confidence: Floats | None = None
    #: The true labels that mark a row to leave out.
    ignored: frozenset[str] = frozenset()
    #: The rows that the model never saw.
    unprocessed: Flags | None = None
    ids: list[str] | None = None
    #: By role (``patient``, ``case``, ``split``, ``image``), and any others by name.
    columns: dict[str, list[str]] = field(default_factory=dict)
    #: Thresholds that the file itself holds, in class order.
    thresholds: Floats | None = None
    #: Verdicts under thresholds that the file does not hold. Whatever is no class is a reject.
    accepted: list[str] | None = None
    #: Where the classes are groups: the model's own answers, and each of its classes' group.
    ungrouped: "RawPredictions | None" = None
    group_of: tuple[int, ...] = ()
    #: What a row is: ``tile``, ``slide``, ``patient``, or blank if that is unknown.
    level: str = ""
    #: How transforms made these rows of the file's, in a few words for a caption.
    derivation: tuple[str, ...] = ()
    has_combined_folds: bool = False
    resolved_columns: ResolvedColumns = field(default_factory=ResolvedColumns)
    problems: list[Problem] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.predicted or ()) if self.scores is None else len(self.scores)


def listed(names: Iterable[str]) -> str:
    """Name candidate columns in full, as the user must pick one of them."""
    names = list(names)
    more = ", ..." if len(names) > _CANDIDATES_NAMED else ""
    return ", ".join(names[:_CANDIDATES_NAMED]) + more or "none"


def ambiguous(what: str, candidates: Iterable[str], option: str) -> InputError:
    return refuse(f"It is unclear which is {what}: {listed(candidates)}", f"Name it with {option}.")
