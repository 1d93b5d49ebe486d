"""What every reader of predictions is told, and what it returns."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any

from numpy.typing import NDArray

from pathforge_core.types.arrays import Floats
from pathforge_core.types.problem import InputError, Problem, refuse
from pathforge_core.types.scores import ScoreKind

_CANDIDATES_NAMED = 30


@dataclass(frozen=True, slots=True)
class Hints:
    """The options that settle what a file leaves open."""

    label_column: str | None = None
    score_columns: tuple[str, ...] = ()
    score_kind: ScoreKind | None = None
    positive_class: str | None = None
    class_names: tuple[str, ...] | None = None
    #: The lines of a text file beside the predictions, which may or may not be class names.
    names_nearby: tuple[str, ...] = ()
    #: The one of several ``.npy`` files that was given as PATH.
    given_array: str = ""


@dataclass(slots=True, eq=False)
class Predictions:
    """A file's rows as they are, the bad ones too. Sequences have one entry per row.

    There are ``scores``, of shape (rows, classes), or else only ``predicted`` and perhaps
    ``confidence``. Labels are class names, or blank.
    """

    classes: list[str]
    truth: list[str] | None
    scores: NDArray[Any] | None = None
    #: What the format or the columns' names say that the scores are.
    kind: ScoreKind | None = None
    kind_is_certain: bool = False
    truth_name: str = ""
    knows_class_order: bool = True
    predicted: list[str] | None = None
    confidence: Floats | None = None
    ids: list[str] | None = None
    #: By role (``patient``, ``case``, ``split``, ``image``), and any others by name.
    columns: dict[str, list[str]] = field(default_factory=dict)
    #: Thresholds that the file itself holds, in class order.
    thresholds: Floats | None = None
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
