"""The survival task."""

from pathforge_core.model.task import metrics_in
from pathforge_core.tasks.survival import columns
from pathforge_core.tasks.survival.evaluation import SurvivalEvaluation
from pathforge_core.tasks.values import ValueTask

SURVIVAL = ValueTask(
    name="survival",
    title="Survival models",
    run="survival model",
    sample="sample",
    label="outcome",
    metrics=metrics_in(f"{__package__}.metrics"),
    default="c_index",
    roles=("time", "event", "risk"),
    rare_keys=("censored", "censored_time", "higher_is_longer"),
    command="runs",
    pages=("runs", "table", "compare", "survival", "queries", "slide", "details", "checks"),
    resampling="stratified by whether there was an event, with up to two pseudo-observations "
    "whose pairs are all concordant or all discordant",
    read=columns.read,
    evaluate=SurvivalEvaluation.of,
    error_meaning="The error is the share of a sample's comparable pairs that the risks put in "
    "the wrong order. A higher risk means an earlier event.",
)
