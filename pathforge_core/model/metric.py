"""The metrics by name: what each is called and what it means."""

import re
from dataclasses import dataclass
from typing import Literal, NamedTuple, Self

Average = Literal["macro", "micro"]
AVERAGES: tuple[Average, ...] = ("macro", "micro")
Task = Literal["retrieval", "classification"]

MAX_K = 1_000


class Definition(NamedTuple):
    title: str
    meaning: str
    average: Average = "macro"
    lower_is_better: bool = False


RETRIEVAL = {
    "hit": Definition("Hit", "Share of queries with a same-label hit in the top {k}."),
    "precision": Definition(
        "Precision", "Same-label hits in the top {k}, divided by {k} even if the list is shorter."
    ),
    "map": Definition(
        "mAP", "Mean precision at the same-label hits in the top {k}; 0 if the list is shorter."
    ),
    "ndcg": Definition(
        "nDCG", "Same-label hits in the top {k}, early ones counting more, against the best order."
    ),
    "mmv": Definition(
        "Majority vote", "Share of queries whose label holds more than half of the top {k}."
    ),
    "macro_f1": Definition(
        "F1", "F1 of the majority vote in the top {k}; a query with no majority is a miss."
    ),
    "map_lenient": Definition(
        "Lenient mAP", "As mAP in the top {k}, but a shorter list is scored on the hits it has."
    ),
    "map_trec": Definition(
        "TREC mAP",
        "Precision summed at the same-label hits in the top {k}, over all that could be found.",
    ),
    "mrr": Definition("MRR", "One over the rank of the first same-label hit in the top {k}."),
    "plurality": Definition(
        "Plurality vote",
        "Share of queries whose label is the most frequent in the top {k}; the earliest wins ties.",
    ),
}
#: The metrics that PathForge itself computes.
PATHFORGE_METRICS = ("hit", "precision", "map", "ndcg", "mmv", "macro_f1")

CLASSIFICATION = {
    "macro_f1": Definition("Macro F1", "Mean F1 over the classes seen in truth or prediction."),
    "accuracy": Definition("Accuracy", "Share of samples whose top class is right.", "micro"),
    "weighted_f1": Definition("Weighted F1", "Mean F1 over classes, weighted by their size."),
    "macro_precision": Definition(
        "Macro precision", "Share of a class's predictions that are right, averaged over classes."
    ),
    "macro_recall": Definition(
        "Macro recall", "Share of a class's samples that are found, averaged over classes."
    ),
    "ece": Definition(
        "ECE", "Gap between confidence and accuracy in 15 bins; lower is better.", "micro", True
    ),
    "nll": Definition(
        "NLL", "Mean negative log-probability of the true class; lower is better.", "micro", True
    ),
    "brier": Definition(
        "Brier", "Squared error of the probabilities over classes; lower is better.", "micro", True
    ),
}
DEFINITIONS: dict[Task, dict[str, Definition]] = {
    "retrieval": RETRIEVAL,
    "classification": CLASSIFICATION,
}

_WITH_CUTOFF = re.compile(r"(\w+?)(?:_at_|@)([0-9]{1,9})")


@dataclass(frozen=True, slots=True)
class Metric:
    """A metric, its cutoff and how it is averaged. Classifier metrics have no cutoff."""

    name: str
    k: int | None = None
    average: Average = "macro"

    def __post_init__(self) -> None:
        if self.name not in DEFINITIONS[self.task]:
            raise ValueError(
                f"No metric {self.key!r}. Use NAME_at_K with one of {', '.join(RETRIEVAL)}; "
                f"or, for classifiers, one of {', '.join(CLASSIFICATION)}."
            )
        if self.k is not None and not 1 <= self.k <= MAX_K:
            raise ValueError(f"k must be from 1 to {MAX_K:,}, not {self.k:,}.")
        if self.average not in AVERAGES:
            raise ValueError(f"The average must be macro or micro, not {self.average!r}.")

    @classmethod
    def parse(cls, key: str, average: Average | None = None) -> Self:
        """Read ``hit_at_5``, ``Hit@5`` or ``accuracy``; the average defaults to the usual one."""
        key = key.strip().lower()
        if match := _WITH_CUTOFF.fullmatch(key):
            return cls(match[1], int(match[2]), average or "macro")
        return cls(key, None, average or cls(key).definition.average)

    def sibling(self, name: str) -> "Metric":
        """Return another metric of this task; for retrieval, with the same cutoff and average."""
        return Metric(name, self.k, self.average) if self.k else Metric.parse(name)

    def companions(self) -> list["Metric"]:
        """Return this metric, then the usual others of its task."""
        usual = PATHFORGE_METRICS if self.k else ("macro_f1", "accuracy", "ece", "nll", "brier")
        return [self, *(self.sibling(name) for name in usual if name != self.name)]

    @property
    def noun(self) -> str:
        """What is being scored."""
        return "query" if self.k else "sample"

    @property
    def task(self) -> Task:
        return "classification" if self.k is None else "retrieval"

    @property
    def definition(self) -> Definition:
        return DEFINITIONS[self.task][self.name]

    @property
    def key(self) -> str:
        """The name in PathForge's files, such as ``hit_at_5``."""
        return self.name if self.k is None else f"{self.name}_at_{self.k}"

    @property
    def title(self) -> str:
        return self.definition.title + ("" if self.k is None else f"@{self.k}")

    @property
    def full_title(self) -> str:
        """The title, with the average wherever the title alone leaves it open."""
        implied = self.k is None and self.average == self.definition.average
        return self.title if implied else f"{self.average} {self.title}"

    @property
    def label_title(self) -> str:
        """What the metric is called for a single label."""
        per_class = {"macro_f1": "F1", "weighted_f1": "F1", "macro_precision": "Precision"}
        per_class |= {"macro_recall": "Recall", "accuracy": "Recall"}
        return self.title if self.k else per_class.get(self.name, self.title)

    @property
    def meaning(self) -> str:
        return self.definition.meaning.format(k=self.k)

    @property
    def sign(self) -> int:
        """Multiply by this to make higher better."""
        return -1 if self.definition.lower_is_better else 1
