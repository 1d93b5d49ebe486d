"""Short names for runs, built from the settings that distinguish them."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.run import Run
from pathforge_core.runtime.cache import cached

#: Pairs of a setting's value or a run and its display name, from ``dashboard.yaml``.
Aliases = tuple[tuple[str, str], ...]

#: Settings whose values are self-explanatory, and so appear in a name without their key. If two of
#: them distinguish the same runs, the earlier one is used.
SELF_EVIDENT = (
    *("features", "model", "search", "representation", "color_norm", "tiling"),
    *("engine", "method", "encoder", "variant", "cohort", "feature_extraction", "mil"),
)
#: PathForge's defaults.
DEFAULTS = (("color_norm", "none"), ("exclusion", "patient"), ("level", "slide"))
_MAX_TERMS = 7


class Naming(NamedTuple):
    #: A unique name for each run id.
    names: dict[str, str]
    #: The settings that the names are built from. Empty if any name comes from elsewhere.
    settings: list[str]


def varying_settings(runs: Sequence[Run]) -> list[str]:
    """Return the settings that have several values. A missing setting does not count as a value."""
    values = _value_counts(runs)
    varying = [setting for setting, seen in values.items() if len(seen) > 1]
    families = list(dict.fromkeys(setting.partition(".")[0] for setting in values))
    return sorted(varying, key=lambda setting: families.index(setting.partition(".")[0]))


@cached
def naming(runs: tuple[Run, ...], aliases: Aliases = ()) -> Naming:
    alias_of, values = dict(aliases), _value_counts(runs)
    distinguishing = (
        list(runs[0].task.named_by) if len(runs) == 1 else _distinguishing_settings(runs)
    )

    def name_from_settings(run: Run) -> str:
        pairs = [
            (setting, run.settings[setting])
            for setting in distinguishing
            if run.settings.get(setting)
        ]
        named = [pair for pair in pairs if pair not in DEFAULTS] or pairs
        terms = (
            alias_of.get(value)
            or (value if key in run.task.named_by else _name_term(key, value, values[key]))
            for key, value in named
        )
        return "" if run.identity.goes_by_nickname else " · ".join(list(terms)[:_MAX_TERMS])

    plain = {run.id: name_from_settings(run) for run in runs}
    names = {
        run.id: next((alias_of[key] for key in _alias_keys(run) if key in alias_of), plain[run.id])
        or run.identity.nickname
        for run in runs
    }
    for suffix in ({run.id: run.identity.nickname for run in runs}, {id: id for id in names}):
        taken = Counter(names.values())
        names = {
            id: name if taken[name] == 1 or name == suffix[id] else f"{name} · {suffix[id]}"
            for id, name in names.items()
        }
    return Naming(
        names, distinguishing if names == plain and len(distinguishing) <= _MAX_TERMS else []
    )


def checked_aliases(
    given: Mapping[str, str], runs: Sequence[Run], file: Path, *, are_all_runs: bool
) -> tuple[Aliases, list[Problem]]:
    """Drop the aliases that would give two values of a setting the same name, and warn of them."""
    if not given:
        return (), []
    values, clashing = _value_counts(runs), set[str]()
    for seen in values.values():
        times = Counter(given.get(value, value) for value in seen)
        clashing |= {value for value in seen if value in given and times[given[value]] > 1}
    known = {*(key for run in runs for key in _alias_keys(run))}.union(*values.values())
    unknown = sorted(given.keys() - known) if are_all_runs else []
    keys_by_cause = {
        "would make two values of a setting look the same, and are not used": sorted(clashing),
        "match no run and no setting's value": unknown,
    }
    remedy = "A key is a setting's value, or a run's id or path, and each needs a name of its own."
    problems = [
        warn("unusable-names", f"Some entries under names {cause}", remedy, file=file, found=keys)
        for cause, keys in keys_by_cause.items()
        if keys
    ]
    return tuple((key, name) for key, name in given.items() if key not in clashing), problems


def _value_counts(runs: Sequence[Run]) -> dict[str, Counter[str]]:
    values: dict[str, Counter[str]] = defaultdict(Counter)
    for run in runs:
        for setting, value in run.settings.items():
            values[setting][value] += 1
    return values


def _distinguishing_settings(runs: Sequence[Run]) -> list[str]:
    """Return the varying settings, without those that are redundant for distinguishing the runs.

    A method is kept whenever one of its parameters is.
    """

    def distinct_runs(settings: Sequence[str]) -> int:
        return len({tuple(map(run.settings.get, settings)) for run in runs})

    needed, most = (varying := varying_settings(runs)), distinct_runs(varying)
    evident = [setting for setting in SELF_EVIDENT if setting in varying]
    others = sorted(varying, key=lambda setting: setting == "project")
    for setting in reversed(dict.fromkeys(evident + others)):
        rest = [each for each in needed if each != setting]
        if distinct_runs(rest) == most and not any(each.startswith(f"{setting}.") for each in rest):
            needed = rest
    # A run from another tool has none of these settings, and is named by its first setting.
    unnamed = (run for run in runs if run.settings and run.settings.keys().isdisjoint(needed))
    firsts = (next(iter(run.settings)) for run in unnamed if needed)
    return [*needed, *dict.fromkeys(name for name in firsts if name in SELF_EVIDENT)]


def _name_term(setting: str, value: str, all_values: Counter[str]) -> str:
    if setting == "tiling":  # Such as 256px_0.5mpp, of which often one half varies.
        same = set.intersection(*(set(other.split("_")) for other in all_values))
        return "_".join(half for half in value.split("_") if half not in same) or value
    is_evident = setting in (*SELF_EVIDENT, "project") and (setting, value) not in DEFAULTS
    return value if is_evident else f"{setting.rpartition('.')[2]}={value}"


def _alias_keys(run: Run) -> tuple[str, ...]:
    """Return the keys by which an alias can refer to a run.

    A run of combined folds has none, because it borrows its id and folder name from its folds.
    """
    return (run.id, run.path, run.identity.nickname) if len(run.sources) == 1 else ()
