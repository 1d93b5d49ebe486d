"""Display names, made from the settings that differ between runs."""

from collections import Counter
from collections.abc import Sequence

from pathforge_core.model.run import Run
from pathforge_core.runtime.cache import cached

#: Settings whose values say what they are, and so appear in a name without their key.
_SELF_EVIDENT = ("features", "color_norm", "tiling", "representation", "search", "project", "model")
#: PathForge's defaults, which a name leaves out.
_UNSAID = (("color_norm", "none"), ("exclusion", "patient"), ("level", "slide"))
_PARTS_SHOWN = 7


def varying_settings(runs: Sequence[Run]) -> list[str]:
    """Return the settings with several values. A parameter that one method lacks has not varied."""
    values: dict[str, set[str]] = {}
    for run in runs:
        for setting, value in run.settings.items():
            values.setdefault(setting, set()).add(value)
    varying = [setting for setting, seen in values.items() if len(seen) > 1]
    families = list(dict.fromkeys(setting.partition(".")[0] for setting in values))
    return sorted(varying, key=lambda setting: families.index(setting.partition(".")[0]))


@cached
def display_names(runs: tuple[Run, ...]) -> dict[str, str]:
    """Return a name for each run's id, no two alike."""
    varying = varying_settings(runs)
    if "project" in varying and _tell_apart(runs, [name for name in varying if name != "project"]):
        varying.remove("project")
    if not varying and len(runs) == 1:
        varying = list(runs[0].task.named_by)
    names = {run.id: _name(run, varying) or run.identity.nickname for run in runs}
    for suffix in ({run.id: run.identity.nickname for run in runs}, {id: id for id in names}):
        taken = Counter(names.values())
        names = {
            id: name if taken[name] == 1 or name == suffix[id] else f"{name} · {suffix[id]}"
            for id, name in names.items()
        }
    return names


def _tell_apart(runs: Sequence[Run], settings: list[str]) -> bool:
    return len({tuple(map(run.settings.get, settings)) for run in runs}) == len(runs)


def _name(run: Run, varying: list[str]) -> str:
    parts = [
        value if setting in _SELF_EVIDENT else f"{setting.rpartition('.')[2]}={value}"
        for setting in varying
        if (value := run.settings.get(setting)) and (setting, value) not in _UNSAID
    ]
    return " · ".join(parts[:_PARTS_SHOWN])
