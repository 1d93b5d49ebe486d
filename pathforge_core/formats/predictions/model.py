"""The type that every reader of predictions returns, and the errors that readers share."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Any, Self

from numpy.typing import NDArray

from pathforge_core.model.arrays import Flags, Floats, Ints
from pathforge_core.model.options import option_for
from pathforge_core.model.problem import InputError, Problem, ask, note
from pathforge_core.model.resolved_columns import ResolvedColumns, Role
from pathforge_core.model.samples import LEVELS
from pathforge_core.model.scores import ScoreKind
from pathforge_core.model.settings import COHORT_COLUMNS, FOLD
from pathforge_core.model.text import name_list, one_spelling

_NO_SUBGROUPS = ("", "split", FOLD, *COHORT_COLUMNS, *LEVELS)
_PER_ROW = ("truth", "scores", "predicted", "confidence", "unprocessed", "ids", "accepted")
#: What follows a censored time, among the true values.
CENSORED_MARK = "+"


@dataclass(slots=True, eq=False)
class RawPredictions:
    """All rows of a file, including invalid ones. Each per-row sequence has the same length.

    Either ``scores`` is present, with shape (rows, classes), or only ``predicted`` and
    optionally ``confidence``. Labels are class names, and an empty prediction is an abstention.

    A model that predicts one number has no ``classes``. Its ``scores`` have one column, and
    ``truth`` spells each true value.
    """

    classes: list[str]
    truth: list[str] | None
    scores: NDArray[Any] | None = None
    #: The kind of scores according to the format or the column names.
    kind: ScoreKind | None = None
    kind_is_certain: bool = False
    knows_class_order: bool = True
    #: As in ``ClassPredictions``.
    positive: int | None = 1
    #: Whether the user, the file or the classes' names settle that. If not, it is the rarer.
    knows_positive: bool = False
    #: Whether only convention says that a single score is for the positive class.
    assumes_scored_class: bool = False
    predicted: list[str] | None = None
    #: Whether ``predicted`` counts even where another class has a higher score.
    follows_predicted: bool = False
    confidence: Floats | None = None
    #: The true labels that mark a row to leave out.
    ignored: frozenset[str] = frozenset()
    #: The rows that the model never saw.
    unprocessed: Flags | None = None
    ids: list[str] | None = None
    #: Whether the ids are those of slides.
    has_slide_ids: bool = False
    #: Metadata columns, keyed by role (``patient``, ``case``, ``split``, ``image``) or by name.
    columns: dict[str, list[str]] = field(default_factory=dict)
    #: Thresholds that the file itself holds, in class order.
    thresholds: Floats | None = None
    #: Labels predicted under thresholds that the file does not hold. Any non-class is a rejection.
    accepted: list[str] | None = None
    #: If the classes are groups: the predictions before grouping, and the group of each class.
    ungrouped: "RawPredictions | None" = None
    group_of: tuple[int, ...] = ()
    #: What a row is: ``tile``, ``slide``, ``patient``, or blank if that is unknown.
    level: str = ""
    #: Short phrases for a caption, which say how transforms derived these rows from the file's.
    derivation: tuple[str, ...] = ()
    has_combined_folds: bool = False
    #: Of two classes, the one whose highest score stands for merged rows.
    maximised_class: str = ""
    #: The level that the rows had before they were merged.
    merged_level: str = ""
    resolved_columns: ResolvedColumns = field(default_factory=ResolvedColumns)
    problems: list[Problem] = field(default_factory=list)

    @property
    def holds_values(self) -> bool:
        """Whether the model predicts a number, such as a risk, and not a class."""
        return not self.classes and self.scores is not None

    def __len__(self) -> int:
        return len(self.predicted or ()) if self.scores is None else len(self.scores)

    def resolve(self, role: Role, *names: str) -> None:
        """Record the columns or arrays that a role was taken from, unless they are blank."""
        self.resolved_columns = self.resolved_columns.plus(role, *names)

    def take(self, rows: Ints) -> Self:
        """Keep some of the rows."""
        chosen = rows.tolist()

        def some(values: Any) -> Any:
            if isinstance(values, list):
                return list(map(values.__getitem__, chosen))
            return None if values is None else values[rows]

        return replace(
            self,
            **{name: some(getattr(self, name)) for name in _PER_ROW},
            columns={name: some(texts) for name, texts in self.columns.items()},
            ungrouped=None if self.ungrouped is None else self.ungrouped.take(rows),
        )

    def with_one_spelling(self) -> Self:
        """Merge the ids and subgroups that differ only in case or spacing, and note which."""
        respelled: dict[str, None] = {}

        def respell(texts: list[str], column: str = "") -> list[str]:
            if column == "image" or (usual := one_spelling(texts)) is texts:
                return texts
            # A column of AA, Aa and aa would have nothing left to tell its subgroups apart.
            if column not in _NO_SUBGROUPS and len(set(usual) - {""}) == 1:
                return texts
            pairs = dict.fromkeys(zip(texts, usual, strict=True))
            respelled.update((f"{old!r} as {new!r}", None) for old, new in pairs if old != new)
            return usual

        columns = {name: respell(texts, name) for name, texts in self.columns.items()}
        ids = self.ids and respell(self.ids)
        problem = note(
            "respelled",
            "Names that differ only in case or spacing are read as one",
            found=respelled,
        )
        problems = [*self.problems, problem] if respelled else self.problems
        return replace(self, ids=ids, columns=columns, problems=problems)


def ambiguous(what: str, candidates: Iterable[str], key: str) -> InputError:
    """Build the question of which candidate is the value of a rule's ``key``."""
    names = list(candidates)
    cause = f"It is unclear which is {what}: {name_list(names)}"
    # Several outputs may each be a model's.
    models = {"models": [tuple(names)]} if key in ("prediction", "scores") and names[1:] else {}
    remedy = f"Name it with `{option_for(key)}`."
    return ask("unclear-column", cause, remedy, found=(), **{key: names}, **models)
