"""Which column of a predictions file has which role: as the user gave it, and as it was read."""

from dataclasses import dataclass, field, fields, replace
from typing import Literal, Self, get_args

from pathforge_core.model.scores import SCORE_KINDS, ScoreKind

Role = Literal[
    "label",
    "prediction",
    "confidence",
    "scores",
    "value",
    "time",
    "event",
    "risk",
    "id",
    "patient",
    "case",
    "split",
    "image",
]
TaskName = Literal["classification", "regression", "survival"]
TASK_NAMES: tuple[TaskName, ...] = get_args(TaskName)
#: The keys of a ``ColumnMapping`` that name columns of a survival model's file, and of any file.
SURVIVAL_KEYS = ("time", "event", "censored", "risk")
COLUMN_KEYS = ("label", "prediction", "confidence", "scores", "models", *SURVIVAL_KEYS)
#: The values of the keys that are a choice.
KEY_CHOICES: dict[str, tuple[str, ...]] = {
    "score_kind": SCORE_KINDS,
    "task": TASK_NAMES,
    "higher_is_longer": ("false", "true"),
}
ROLE_TITLES: dict[Role, str] = {
    "label": "true label",
    "prediction": "prediction",
    "confidence": "confidence in the prediction",
    "scores": "scores",
    "value": "true value",
    "time": "time",
    "event": "event",
    "risk": "risk",
    "id": "sample id",
    "patient": "patient",
    "case": "case",
    "split": "split",
    "image": "picture",
}


@dataclass(frozen=True, slots=True, kw_only=True)
class ColumnMapping:
    """The user's choices for a file. Any that is blank is inferred from the file.

    The names are also the keys in ``dashboard.yaml`` and in a link.
    """

    label: str = ""
    prediction: str = ""
    confidence: str = ""
    scores: tuple[str, ...] = ()
    score_kind: ScoreKind | None = None
    positive_class: str = ""
    class_names: tuple[str, ...] = ()
    ignore_label: tuple[str, ...] = ()
    #: Columns that each hold one model's predicted labels or scores, and so make a run.
    models: tuple[str, ...] = ()
    task: TaskName | None = None
    time: str = ""
    #: The column in which 1 is an event, or else the one in which 1 is censored.
    event: str = ""
    censored: str = ""
    risk: str = ""
    #: Whether a higher ``risk`` means longer survival.
    higher_is_longer: Literal["false", "true"] | None = None

    def given(self) -> dict[str, str | tuple[str, ...]]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if value}

    def columns(self) -> list[tuple[str, tuple[str, ...]]]:
        """Return each key that names columns, with their names."""
        named = ((key, getattr(self, key)) for key in COLUMN_KEYS)
        return [(key, (x,) if isinstance(x, str) else x) for key, x in named if x]

    def over(self, weaker: Self) -> Self:
        """Fill in the blanks from ``weaker``, except where it names a column that is used here."""
        taken = {name for _, names in self.columns() for name in names}
        dropped = {key for key, names in weaker.columns() if not taken.isdisjoint(names)}
        dropped |= {"event", "censored"} if self.event or self.censored else set()
        kept = {key: value for key, value in weaker.given().items() if key not in dropped}
        return type(self)(**kept | self.given())  # type: ignore[arg-type]


@dataclass(frozen=True, slots=True)
class ResolvedColumns:
    """The columns or arrays that each role was taken from."""

    columns: dict[Role, tuple[str, ...]] = field(default_factory=dict)
    #: The roles whose column was the only candidate, though its name did not say so.
    guessed: frozenset[Role] = frozenset()
    #: A sentence on how the scores were interpreted, if their names do not show it.
    remark: str = ""
    score_kind: ScoreKind | None = None

    def first(self, role: Role) -> str:
        return next(iter(self.columns.get(role, ())), "")

    def plus(self, role: Role, *names: str) -> Self:
        return replace(self, columns=self.columns | {role: names}) if any(names) else self


def flag_text(flag: bool | None) -> Literal["false", "true"] | None:
    """Spell a flag as a ``ColumnMapping`` and a link hold it."""
    return None if flag is None else "true" if flag else "false"
