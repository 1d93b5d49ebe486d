"""The source of a run's thresholds: a fitting rule, a file, or one number for all classes."""

from typing import Literal, NamedTuple

from pathforge_core.confidence.split import Temperature
from pathforge_core.confidence.sweeps import RULES, TARGET_PRECISION, Rule
from pathforge_core.confidence.threshold_files import (
    are_for_groups,
    has_thresholds,
    thresholds_of_run,
)
from pathforge_core.formats.threshold_file import ThresholdFile
from pathforge_core.model.decisions import DecisionRule
from pathforge_core.workspace.scored_run import ScoredRun

#: A rule that fits thresholds, the run's threshold ``file``, a file ``imported`` on a page, or one
#: ``flat`` threshold for all classes.
Source = Rule | Literal["file", "imported", "flat"]


class Imported(NamedTuple):
    """The contents of an imported threshold file, in hashable form."""

    thresholds: tuple[tuple[str, float], ...] = ()
    temperature: float | None = None
    decision: DecisionRule | None = None


class ThresholdConfig(NamedTuple):
    """Everything that decides a run's thresholds. ``overrides`` are (class, threshold) pairs."""

    rule: Source = "knee"
    target: float = TARGET_PRECISION
    #: None means the temperature in the threshold file, or else 1.
    temperature: Temperature | None = None
    holdout: bool = False
    overrides: tuple[tuple[str, float], ...] = ()
    flat: float = 0.5
    #: None means the rule that the run was opened with, or else the file's, or else ``top``.
    decision: DecisionRule | None = None
    #: The name of the threshold file to use, if several lie beside the predictions.
    file: str = ""
    imported: Imported = Imported()
    #: The id of the run that the overrides apply to. If it is empty, they apply to every run.
    owner: str = ""

    @property
    def is_only_overrides(self) -> bool:
        """Whether the other thresholds are 0. The overrides then apply to every run, as a file."""
        return self.rule == "flat" and self.flat == 0

    def on(self, scored: ScoredRun) -> "ThresholdConfig":
        """Return the configuration for one run, without overrides that belong to another run."""
        applies = self.owner in ("", scored.id) or self.is_only_overrides
        return self._replace(overrides=self.overrides if applies else (), owner="")


ACCEPT_ALL = ThresholdConfig("flat", temperature=1, flat=0, decision="top")


def sources_for(scored: ScoredRun) -> list[Source]:
    """Return the ways to get thresholds for this run, the default first."""
    file: list[Source] = ["file"] if has_thresholds(scored.run) else []
    if not scored.samples().is_labelled:
        return [*file, "flat"]
    return [*file, *RULES, "flat"] if scored.run.thresholds.given else [*RULES, *file, "flat"]


def configured_file(
    scored: ScoredRun, threshold_config: ThresholdConfig
) -> tuple[str, ThresholdFile] | None:
    """Return the name and the contents of the configured threshold file, if there is one."""
    if threshold_config.rule == "imported":
        thresholds, temperature, decision = threshold_config.imported
        return "", ThresholdFile(dict(thresholds), temperature, decision)
    if threshold_config.rule == "file":
        return thresholds_of_run(scored.run, threshold_config.file)
    return None


def configured_temperature(scored: ScoredRun, threshold_config: ThresholdConfig) -> Temperature:
    if threshold_config.temperature is not None:
        return threshold_config.temperature
    configured = configured_file(scored, threshold_config)
    return (configured and configured[1].temperature) or 1.0


def configured_decision(scored: ScoredRun, threshold_config: ThresholdConfig) -> DecisionRule:
    if given := threshold_config.decision or scored.run.thresholds.decision:
        return given
    configured = configured_file(scored, threshold_config)
    return (configured and configured[1].decision) or "top"


def is_by_class(scored: ScoredRun, k: int, threshold_config: ThresholdConfig) -> bool:
    """Return whether the run's labels are class groups while its thresholds are for the classes."""
    if not scored.run.groups or not (configured := configured_file(scored, threshold_config)):
        return False
    predictions = scored.samples().predict(k)
    classes = predictions.ungrouped.decisions.labels if predictions.ungrouped is not None else ()
    groups = predictions.decisions.labels
    return bool(classes) and not are_for_groups(configured[1].thresholds, classes, groups)
