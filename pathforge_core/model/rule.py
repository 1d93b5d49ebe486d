"""A rule of the layout: how like files are read. docs/guides/layout.md explains each key."""

from dataclasses import dataclass, fields, replace
from typing import Any, Literal, Self

from pathforge_core.model.problem import Problem
from pathforge_core.model.scope import Pairs
from pathforge_core.model.scores import ScoreKind

Names = tuple[str, ...]
Holds = Literal["predictions", "metrics", "hits", "labels", "nothing"]
TaskName = Literal["classification", "regression", "survival"]

#: In place of a column's name: no column has this role.
NONE = "none"
#: In place of a column's name under ``split_by``: the number of the row.
ROW_NUMBER = "(row)"
#: The setting that tells the runs of a workbook's sheets apart.
SHEET = "sheet"

#: The keys that name columns, by what those columns are about.
SAMPLE_ROLES = ("id", "slide", "patient", "case", "split", "fold", "cohort", "image", "status")
CLASS_ROLES = ("label", "one_hot", "prediction", "ranks", "confidence", "scores", "models")
SURVIVAL_ROLES = ("time", "censored_time", "event", "censored", "risk")
HIT_ROLES = ("query", "hit", "rank")
OUTPUT_ROLES = (*CLASS_ROLES, *SURVIVAL_ROLES)
ROLES = (*SAMPLE_ROLES, "parts", "keys", *OUTPUT_ROLES, *HIT_ROLES, "ignore")
#: The keys that say how a file's bytes become a table.
TABLE_KEYS = ("sheet", "separator", "decimal", "header", "missing", "where", "labels")

#: The keys that no longer hold once another rule has changed the key before them.
DEPENDENT_KEYS = {
    "scores": ("classes", "ranks", "models", "runs"),
    "models": ("scores", "classes", "prediction", "confidence", "risk", "runs"),
    "label": ("one_hot",),
    "event": ("censored", "event_values", "censored_values"),
    "censored": ("event", "event_values", "censored_values"),
    "event_values": ("censored_values",),
    "risk": ("higher_is_longer", "cut_off"),
}


@dataclass(frozen=True, slots=True, kw_only=True, repr=False)
class Rule:
    """The fields are the keys in ``dashboard.yaml`` and in a link.

    In a user's rule, a blank field is left to inference. In a rule that is read, it means none.
    """

    #: Paths, or patterns whose fields become settings.
    match: Names = ()
    holds: Holds | None = None
    #: Why the files are not read, or are not in the table.
    reason: str = ""
    settings: Pairs = ()
    #: The settings of any name that choose the samples, and so make the table's columns.
    cohorts: Names = ()
    in_table: bool | None = None
    #: Whether saved metrics only check the predictions beside them, and make no runs.
    verifies: bool | None = None

    sheet: Names = ()
    separator: str = ""
    decimal: Literal[".", ","] | None = None
    header: bool | None = None
    missing: Names = ()
    #: Only the rows with these values in these columns are read.
    where: Pairs = ()
    #: The path of a table with the true labels, from the folder of the file that is read.
    labels: str = ""

    task: TaskName | None = None
    #: Each setting with its column. There is a run for each combination of their values.
    split_by: Pairs = ()
    #: The runs that have columns of their own. Each has ``settings``, and adds keys to this rule.
    runs: tuple["Rule", ...] = ()

    id: str = ""
    slide: str = ""
    patient: str = ""
    case: str = ""
    split: str = ""
    fold: str = ""
    cohort: str = ""
    image: str = ""
    status: str = ""
    parts: Names = ()
    keys: Names = ()
    label: str = ""
    one_hot: Names = ()
    prediction: str = ""
    ranks: Names = ()
    confidence: str = ""
    scores: Names = ()
    #: A short way to write ``runs``, with one column for each. Inference spells it out.
    models: Names = ()
    time: str = ""
    censored_time: str = ""
    event: str = ""
    censored: str = ""
    risk: str = ""
    query: str = ""
    hit: str = ""
    rank: str = ""
    ignore: Names = ()

    rows: Literal["tile", "slide", "patient"] | None = None
    repeated_ids: Literal["parts", "first", "last"] | None = None
    #: The class of each column in ``scores``.
    classes: Names = ()
    score_kind: ScoreKind | None = None
    positive_class: str = ""
    class_names: Names = ()
    ignore_label: Names = ()
    event_values: Names = ()
    censored_values: Names = ()
    higher_is_longer: bool | None = None
    #: The column whose name ends in the risk from which the model calls a risk high.
    cut_off: str = ""

    #: Each column of saved metrics, with the name under which it is read.
    metrics: Pairs = ()
    #: The metric in every cell of a grid, and the setting that the columns' names are.
    metric: str = ""
    across: str = ""
    #: The samples that saved metrics are about, where neither a column nor a row says so.
    samples: Literal["train", "val", "test"] | None = None

    #: What inference has to say. After an error, such as an open question, nothing is scored.
    problem: Problem | None = None

    def __repr__(self) -> str:
        return f"Rule({self.given()})"

    def given(self) -> dict[str, Any]:
        """Return the keys that are not blank, with their values."""
        return {key: value for key in KEYS if (value := getattr(self, key)) or value is False}

    def only(self, *keys: str) -> Self:
        return type(self)(**{key: getattr(self, key) for key in keys})

    def without(self, *keys: str) -> Self:
        return type(self)(**{key: value for key, value in self.given().items() if key not in keys})

    def named(self, *roles: str) -> Names:
        """Return the names of the columns that have these roles."""
        values = (getattr(self, role) for role in roles)
        lists = ((value,) if isinstance(value, str) else value for value in values)
        return tuple(name for names in lists if names not in (("",), (NONE,)) for name in names)

    @property
    def run_columns(self) -> Pairs:
        """The settings and columns under ``split_by``, of which there are none if it says so."""
        return tuple(pair for pair in self.split_by if pair != (NONE, NONE))

    @property
    def error(self) -> Problem | None:
        """The problem, if it keeps the files from being scored."""
        return self.problem if self.problem and self.problem.severity == "error" else None

    def lacks(self, role: str) -> bool:
        """Return whether the rule says that no column has a role."""
        return getattr(self, role) in (NONE, (NONE,))

    def over(self, weaker: Self) -> Self:
        """Fill in the blanks from ``weaker``, except for what this rule contradicts."""
        own, kept = self.given(), weaker.given()
        taken = set(self.named(*SAMPLE_ROLES, *OUTPUT_ROLES, "ignore"))
        changed = [key for key in own if own[key] != kept.get(key)]
        dropped = {dependent for key in changed for dependent in DEPENDENT_KEYS.get(key, ())}
        dropped |= {role for role in OUTPUT_ROLES if not taken.isdisjoint(weaker.named(role))}
        merged = type(self)(**{key: kept[key] for key in kept if key not in dropped} | own)
        ignored = (name for name in weaker.ignore if name not in taken)
        runs = {run.settings: run for run in kept.get("runs", ()) if "runs" not in dropped}
        runs |= {run.settings: run.over(runs.get(run.settings, Rule())) for run in self.runs}
        return replace(
            merged,
            runs=tuple(runs.values()),
            settings=tuple(dict((*weaker.settings, *self.settings)).items()),
            ignore=tuple(dict.fromkeys((*ignored, *self.ignore))),
        )


KEYS = tuple(field.name for field in fields(Rule))
