"""Short names for runs, made of only what tells them from the others that are shown."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.run import Run
from pathforge_core.runtime.cache import cached

#: What a lab calls a setting's value or a run, as in ``dashboard.yaml``.
Aliases = tuple[tuple[str, str], ...]

#: Settings whose values say what they are, and so appear in a name without their key. Of two that
#: tell the same runs apart, a name has the one that is earlier here.
SELF_EVIDENT = (
    *("features", "model", "search", "representation", "color_norm", "tiling"),
    *("engine", "method", "encoder", "variant", "cohort", "feature_extraction", "mil"),
)
#: PathForge's defaults.
DEFAULTS = (("color_norm", "none"), ("exclusion", "patient"), ("level", "slide"))
#: A name leaves out a value that more than this share of the runs have, beyond its first parts.
_USUAL_SHARE = 2 / 3
_ALWAYS_SAID = 3
_MOST_PARTS = 7


class Naming(NamedTuple):
    #: By run id; no two are alike.
    names: dict[str, str]
    #: The settings that the names are made of; none if any name has another source.
    settings: list[str]


def varying_settings(runs: Sequence[Run]) -> list[str]:
    """Return the settings with several values. A parameter that one method lacks has not varied."""
    values = _values(runs)
    varying = [setting for setting, seen in values.items() if len(seen) > 1]
    families = list(dict.fromkeys(setting.partition(".")[0] for setting in values))
    return sorted(varying, key=lambda setting: families.index(setting.partition(".")[0]))


@cached
def naming(runs: tuple[Run, ...], aliases: Aliases = ()) -> Naming:
    called, values = dict(aliases), _values(runs)
    telling = list(runs[0].task.named_by) if len(runs) == 1 else _telling(runs)
    unsaid = {*DEFAULTS, *_usual({key: values.get(key, Counter()) for key in telling}, len(runs))}

    def spelled(run: Run) -> str:
        own = [(setting, run.settings[setting]) for setting in telling if run.settings.get(setting)]
        said = [pair for pair in own if pair not in unsaid] or own
        parts = (
            called.get(value)
            or (value if key in run.task.named_by else _part(key, value, values[key]))
            for key, value in said
        )
        return "" if run.identity.goes_by_nickname else " · ".join(list(parts)[:_MOST_PARTS])

    plain = {run.id: spelled(run) for run in runs}
    names = {
        run.id: next((called[key] for key in _handles(run) if key in called), plain[run.id])
        or run.identity.nickname
        for run in runs
    }
    for suffix in ({run.id: run.identity.nickname for run in runs}, {id: id for id in names}):
        taken = Counter(names.values())
        names = {
            id: name if taken[name] == 1 or name == suffix[id] else f"{name} · {suffix[id]}"
            for id, name in names.items()
        }
    return Naming(names, telling if names == plain and len(telling) <= _MOST_PARTS else [])


def in_common(runs: Sequence[Run], everyone: Sequence[Run]) -> list[tuple[str, str]]:
    """Return what these runs share, of the settings that tell ``everyone`` apart."""
    values = _values(runs)
    shared = (
        (setting, value)
        for setting in naming(tuple(everyone)).settings
        for value, times in values.get(setting, Counter()).items()
        if times == len(runs)
    )
    return [pair for pair in shared if pair not in DEFAULTS]


def checked_aliases(
    given: Mapping[str, str], runs: Sequence[Run], file: Path, *, are_all_runs: bool
) -> tuple[Aliases, list[Problem]]:
    """Leave out the names that would make two values of a setting look the same."""
    if not given:
        return (), []
    values, clashing = _values(runs), set[str]()
    for seen in values.values():
        times = Counter(given.get(value, value) for value in seen)
        clashing |= {value for value in seen if value in given and times[given[value]] > 1}
    known = {*(key for run in runs for key in _handles(run))}.union(*values.values())
    doubts = {
        "would make two values of a setting look the same, and are not used": sorted(clashing),
        "match no run and no setting's value": sorted(given.keys() - known) * are_all_runs,
    }
    remedy = "A key is a setting's value, or a run's id or path, and each needs a name of its own."
    problems = [
        warn(f"Some entries under names {cause}", remedy, file=file, found=keys)
        for cause, keys in doubts.items()
        if keys
    ]
    return tuple((key, name) for key, name in given.items() if key not in clashing), problems


def _values(runs: Sequence[Run]) -> dict[str, Counter[str]]:
    values: dict[str, Counter[str]] = {}
    for run in runs:
        for setting, value in run.settings.items():
            if setting not in values:
                values[setting] = Counter()
            values[setting][value] += 1
    return values


def _telling(runs: Sequence[Run]) -> list[str]:
    """Return the varying settings, less those that tell no runs apart which the rest do not.

    A parameter never stands in for its method.
    """

    def kinds(settings: Sequence[str]) -> int:
        return len({tuple(map(run.settings.get, settings)) for run in runs})

    needed, most = (varying := varying_settings(runs)), kinds(varying)
    evident = [setting for setting in SELF_EVIDENT if setting in varying]
    others = sorted(varying, key=lambda setting: setting == "project")
    for setting in reversed(dict.fromkeys(evident + others)):
        rest = [each for each in needed if each != setting]
        if kinds(rest) == most and not any(each.startswith(f"{setting}.") for each in rest):
            needed = rest
    # A run of another make has none of those, and goes by its own first setting.
    strangers = (run for run in runs if run.settings and run.settings.keys().isdisjoint(needed))
    firsts = (next(iter(run.settings)) for run in strangers if needed)
    return [*needed, *dict.fromkeys(name for name in firsts if name in SELF_EVIDENT)]


def _usual(values: Mapping[str, Counter[str]], runs: int) -> Iterator[tuple[str, str]]:
    commonest = sorted(
        (times / runs, setting, value)
        for setting, seen in values.items()
        for value, times in seen.most_common(1)
        if len(seen) > 1
    )
    return ((key, value) for share, key, value in commonest[_ALWAYS_SAID:] if share > _USUAL_SHARE)


def _part(setting: str, value: str, rivals: Counter[str]) -> str:
    if setting == "tiling":  # Such as 256px_0.5mpp, of which often one half varies.
        same = set.intersection(*(set(rival.split("_")) for rival in rivals))
        return "_".join(half for half in value.split("_") if half not in same) or value
    is_evident = setting in (*SELF_EVIDENT, "project") and (setting, value) not in DEFAULTS
    return value if is_evident else f"{setting.rpartition('.')[2]}={value}"


def _handles(run: Run) -> tuple[str, ...]:
    """A combined run has its first fold's id and its folder's name, which are not its own."""
    return (run.id, run.path, run.identity.nickname) if len(run.sources) == 1 else ()
