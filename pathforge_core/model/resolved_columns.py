"""Which columns of a file of predictions a run was read from."""

from dataclasses import dataclass, field, replace
from typing import Literal, Self

from pathforge_core.model.scores import ScoreKind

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


@dataclass(frozen=True, slots=True)
class ResolvedColumns:
    """The columns or arrays that each role was taken from."""

    columns: dict[Role, tuple[str, ...]] = field(default_factory=dict)
    #: A sentence on how the scores were interpreted, if their names do not show it.
    remark: str = ""
    score_kind: ScoreKind | None = None

    def first(self, role: Role) -> str:
        return next(iter(self.columns.get(role, ())), "")

    def plus(self, role: Role, *names: str) -> Self:
        return replace(self, columns=self.columns | {role: names}) if any(names) else self
