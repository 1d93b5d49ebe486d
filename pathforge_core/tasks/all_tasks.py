"""The tasks. A new one is a folder here and a line in this list."""

from pathforge_core.tasks.classification.task import CLASSIFICATION
from pathforge_core.tasks.regression.task import REGRESSION
from pathforge_core.tasks.retrieval.task import RETRIEVAL
from pathforge_core.tasks.survival.task import SURVIVAL
from pathforge_core.tasks.trained.task import TRAINED

TASKS = (
    RETRIEVAL,
    CLASSIFICATION,
    TRAINED,
    SURVIVAL,
    REGRESSION,
)
TASK_NAMED = {task.name: task for task in TASKS}
#: The tasks whose runs are files of predictions. One table can hold them all.
PREDICTION_TASKS = tuple(task for task in TASKS if task.holds == "predictions")
