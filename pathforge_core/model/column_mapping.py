"""Which column of a predictions file has which role: as the user gave it, and as it was read."""

from dataclasses import dataclass, field, fields, replace
from typing import Literal, Self

from pathforge_core.model.scores import ScoreKind

Role = Literal[
    "label", "prediction", "confidence", "scores", "id", "patient", "case", "split", "image"
]
ROLE_TITLES: dict[Role, str] = {
    "label": "true label",
    "prediction": "prediction",
    "confidence": "confidence in the prediction",
    "scores": "scores",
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

    def given(self) -> dict[str, str | tuple[str, ...]]:
        values = {each.name: getattr(self, each.name) for each in fields(self)}
        return {name: value for name, value in values.items() if value}

    def over(self, weaker: Self) -> Self:
        """Fill in the blanks from ``weaker``, except where it names a column that is used here."""
        taken = {self.label, self.prediction, self.confidence, *self.scores, *self.models}
        kept = {
            key: value
            for key, value in weaker.given().items()
            if key not in ("label", "prediction", "confidence", "scores", "models")
            or taken.isdisjoint([value] if isinstance(value, str) else value)
        }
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
