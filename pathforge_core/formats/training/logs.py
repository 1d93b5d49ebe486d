"""A Lightning log folder: ``metrics.csv``, and the ``hparams.yaml`` that identifies its run."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from pathforge_core.formats import limits
from pathforge_core.formats.documents import yaml_scalars
from pathforge_core.formats.files import decode, reading
from pathforge_core.formats.records import read_records
from pathforge_core.formats.table import HeaderRule
from pathforge_core.formats.training.attempts import kind_of, plain_settings
from pathforge_core.model.numbers import parse_number
from pathforge_core.model.problem import refuse

TRAINING_LOSS = "train_loss_epoch"

_LAYOUT = HeaderRule(lambda names: "epoch" in names or "step" in names, "epoch, step and val_loss")


@dataclass(frozen=True, slots=True, eq=False)
class Log:
    #: By epoch: what validation logged, named without ``val_``.
    validation: dict[int, dict[str, float]]
    training_loss: dict[int, float]
    is_cut: bool

    @property
    def nbytes(self) -> int:
        return 1000 * len(self.validation)


class Hparams(NamedTuple):
    """The only values that are kept from ``hparams.yaml``, so that secrets in it are discarded."""

    project: str
    kind: str
    #: The settings that the benchmark or the study chose.
    chosen: dict[str, str]
    #: The metric that picks the kept epoch.
    monitor: str
    #: A study's objective, and ``min`` or ``max``.
    objective: str
    mode: str


def read_log(path: Path) -> Log:
    records = read_records(path, _LAYOUT, ends_in_data=True)
    validation: dict[int, dict[str, float]] = {}
    training: dict[int, float] = {}
    for record in records:
        if (epoch := parse_number(record.get("epoch"))).is_integer():
            if logged := dict(_validation_metrics(record.cells)):
                validation[int(epoch)] = logged
            if TRAINING_LOSS in record.cells:
                training[int(epoch)] = parse_number(record.cells[TRAINING_LOSS])
    return Log(validation, training, bool(records) and records[-1].is_cut)


def read_hparams(path: Path) -> Hparams:
    with reading(path, limits.CONFIG_BYTES):
        scalars = {
            tuple(key for key in keys if key != "__dict__"): text
            for keys, text in yaml_scalars(decode(path.read_bytes()))
        }
        if not (project := scalars.get(("config", "experiment", "project_name"))):
            raise refuse("no-project", "The file names no project", "Restore it.")
    chosen = {
        keys[2]: text
        for keys, text in scalars.items()
        if len(keys) == 3 and keys[1] == "_active_search_params" and text != "null"
    }
    return Hparams(
        project,
        kind_of(scalars.get(("config", "experiment", "task"), "")),
        plain_settings(chosen),
        scalars.get(("config", "mil", "best_epoch_based_on"), "val_loss"),
        scalars.get(("config", "optimization", "objective_metric"), ""),
        scalars.get(("config", "optimization", "objective_mode"), ""),
    )


def _validation_metrics(cells: dict[str, str]) -> Iterator[tuple[str, float]]:
    for name, cell in cells.items():
        if name.startswith("val_") and math.isfinite(value := parse_number(cell)):
            yield name.removeprefix("val_"), value
