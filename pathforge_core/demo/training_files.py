"""Write a benchmark or a study of trained models in the formats that PathForge uses."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from pathforge_core.demo.writing import write_csv, write_json


@dataclass(frozen=True, slots=True)
class Training:
    """One model's course. Without a kept epoch it stopped early, and with an error it failed."""

    settings: Mapping[str, Any]
    #: For each epoch: train_loss_epoch, val_loss and each other val_<metric>.
    epochs: Sequence[Mapping[str, float]] = ()
    kept: int | None = None
    curves: Mapping[str, Any] = field(default_factory=dict)
    error: str = ""

    def result(self, objective: str, lacking: float) -> float:
        name = f"val_{objective.removeprefix('val_')}"
        return lacking if self.kept is None else self.epochs[self.kept][name]

    def checkpoint(self) -> str:
        if self.kept is None:
            return ""
        return (
            f"checkpoints/epoch={self.kept}-val_loss={self.epochs[self.kept]['val_loss']:.2f}.ckpt"
        )


def write_benchmark(
    project: Path, task: str, objective: str, trainings: Sequence[Training], *, lowest_first: bool
) -> None:
    """A combination that fails before its first epoch takes no log folder."""
    rows, root = [], project.parent
    config = _config(project.name, task, objective, "max")
    for number, training in enumerate(each for each in trainings if each.epochs):
        _write_logs(root, number, config, training)
    for number, training in enumerate(trainings):
        facts = {"run_index": number, "project_name": project.name, "mode": "benchmark"}
        facts |= {"task": task, "status": "failed" if training.error else "success"}
        facts |= {"objective_metric": objective, "checkpoint_path": training.checkpoint()}
        facts |= {"objective_value": training.result(objective, math.nan), "error": training.error}
        rows.append(facts | dict(training.settings))
    write_csv(project / "benchmark_results.csv", _ranked(rows, lowest_first))


def write_study(
    project: Path, task: str, objective: str, trainings: Sequence[Training], *, lowest_first: bool
) -> None:
    rows = []
    config = _config(project.name, task, objective, "min" if lowest_first else "max")
    for number, training in enumerate(trainings):
        _write_logs(project / "trials" / f"trial_{number:06}", 0, config, training)
        facts = {"run_index": number, "project_name": project.name, "mode": "optimization"}
        facts |= {"task": task, "status": "COMPLETE", "objective_metric": objective}
        facts |= {
            "objective_value": training.result(objective, math.inf if lowest_first else -math.inf)
        }
        facts |= {"trial_number": number, "checkpoint_path": training.checkpoint()}
        rows.append(facts | {f"params_{name}": value for name, value in training.settings.items()})
    write_csv(project / "optimization_results.csv", _ranked(rows, lowest_first))


def _config(project: str, task: str, objective: str, mode: str) -> dict[str, dict[str, str]]:
    return {
        "experiment": {"project_name": project, "task": task},
        "mil": {"best_epoch_based_on": objective},
        "optimization": {"objective_metric": objective, "objective_mode": mode},
    }


def _write_logs(root: Path, number: int, config: Mapping[str, Any], training: Training) -> None:
    folder = root / "lightning_logs" / f"version_{number}"
    rows = [{"epoch": at, "step": at, **logged} for at, logged in enumerate(training.epochs)]
    write_csv(folder / "metrics.csv", rows)
    sections = {name: {"__dict__": keys} for name, keys in config.items()}
    keys = {"_active_search_params": dict(training.settings), **sections, "hf_key": None}
    text = yaml.safe_dump({"config": {"__dict__": keys}})
    tagged = text.replace("config:", "config: !!python/object:pathforge.config.config.Config", 1)
    (folder / "hparams.yaml").write_text(tagged, "utf-8")
    if training.kept is not None:
        logged = training.epochs[training.kept].items()
        metrics = {name.removeprefix("val_"): value for name, value in logged if "loss" not in name}
        write_json(root / "training_artifacts" / "val_metrics.json", metrics, indent=None)
        write_json(root / "training_artifacts" / "val_curves.json", training.curves, indent=None)


def _ranked(rows: list[dict[str, Any]], lowest_first: bool) -> list[dict[str, Any]]:
    valued = [row for row in rows if not math.isnan(row["objective_value"])]
    valued.sort(key=lambda row: row["objective_value"] * (1 if lowest_first else -1))
    failed = [row | {"objective_value": ""} for row in rows if math.isnan(row["objective_value"])]
    return [row | {"rank": rank} for rank, row in enumerate(valued, 1)] + failed
