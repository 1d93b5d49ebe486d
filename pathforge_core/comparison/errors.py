"""Each sample's error, for a model that predicts a number."""

import pandas as pd

from pathforge_core.model.evaluation import ValueEvaluation
from pathforge_core.runtime.cache import cached
from pathforge_core.workspace.scored_run import ScoredRun


@cached
def sample_errors(scored: ScoredRun) -> pd.DataFrame:
    """Columns: query (the id), label, predicted, error and the task's own. The worst come first."""
    evaluation = scored.evaluate()
    assert isinstance(evaluation, ValueEvaluation)
    table = pd.DataFrame({"query": evaluation.samples.ids(), **evaluation.per_sample()})
    return table.sort_values("error", key=abs, ascending=False, kind="stable", ignore_index=True)
