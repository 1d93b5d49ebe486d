"""What each run made of one sample."""

from contextlib import suppress
from typing import Any

import pandas as pd

from pathforge_core.comparison.errors import sample_errors
from pathforge_core.comparison.groups import ScoredRuns
from pathforge_core.confidence.predicted_labels import DecisionConfig, predicted_label_tables
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.cache import cached
from pathforge_core.tasks.retrieval.archive import most_by_chance, occurrences
from pathforge_core.workspace.scored_run import ScoredRun


def predictions_of(scored: ScoredRun, decision_config: DecisionConfig) -> list[pd.DataFrame]:
    """Return the tables that together have a row for each sample, in any task."""
    if not scored.task.has_classes:
        return [sample_errors(scored)]
    return predicted_label_tables(scored, decision_config)


def in_one_run(scored: ScoredRun, decision_config: DecisionConfig, sample: str) -> dict[Any, Any]:
    """Return a sample's row of ``predictions_of`` and, as a reference, that of ``occurrences``.

    The key chance has ``most_by_chance``. The result is empty if the run does not know the sample.
    """
    facts: dict[Any, Any] = {}
    with suppress(InputError):
        for table in predictions_of(scored, decision_config):
            facts.update(*table[table["query"] == sample].to_dict("records")[:1])
        evaluation = scored.ranked_run().evaluate(scored.scope)
        table = occurrences(evaluation, decision_config.k)
        for row in table[table["sample"] == sample].to_dict("records"):
            facts |= row | {"chance": most_by_chance(table, len(evaluation.samples))}
    return facts


@cached
def in_all_runs(
    scored_runs: ScoredRuns, decision_config: DecisionConfig, sample: str
) -> pd.DataFrame:
    """Return ``in_one_run`` as a row for each run that knows the sample, with run and name."""
    rows = [
        {"run": scored.id, "name": scored.name, **facts}
        for scored in scored_runs
        if (facts := in_one_run(scored, decision_config, sample))
    ]
    table = pd.DataFrame(rows)
    nullable = {"correct": "boolean", "retrieved": "Int64", "wrong": "Int64"}
    return table.astype({name: kind for name, kind in nullable.items() if name in table})
