"""Dividing a name such as ``trans_mil_TCGA`` into a method and a cohort, by the files' samples."""

from collections import Counter
from collections.abc import Sequence

from pathforge_core.formats.path_pattern import literal
from pathforge_core.inference.numbered_folds import PROBE_BYTES
from pathforge_core.inference.path_marks import FromPath
from pathforge_core.model.run import Run
from pathforge_core.model.settings import COHORT, METHOD, repeats_in

_MOST_NAMES = 300


def with_cohorts_in_names(runs: Sequence[Run], found: dict[str, FromPath]) -> dict[str, FromPath]:
    """The words that the names on one set of samples share, and the others lack, are its cohort.

    That is taken only if it leaves the same methods in several cohorts.
    """
    firsts: dict[str, Run] = {}
    for run in sorted(runs, key=lambda run: sorted(repeats_in(found[run.path].settings).items())):
        settings = found[run.path].settings
        if METHOD in settings and COHORT not in {*settings, *run.settings} and run.lists_samples:
            firsts.setdefault(settings[METHOD], run)
    firsts = {name: run for name, run in firsts.items() if run.files[0].size <= PROBE_BYTES}
    if len(firsts) > _MOST_NAMES or not _could_be_crossed(list(firsts)):
        return found
    by_samples: dict[str, list[str]] = {}
    for name, run in firsts.items():
        by_samples.setdefault(run.summarize().comparability.samples, []).append(name)
    groups = [names for samples, names in by_samples.items() if samples and len(names) > 1]
    everywhere = _shared_words([name for names in groups for name in names])
    cohorts = {
        name: "_".join(word for word in _shared_words(names) if word not in everywhere)
        for names in groups
        for name in names
    }
    methods = {
        name: f"_{name}_".replace(f"_{cohort}_", "_", 1).strip("_")
        for name, cohort in cohorts.items()
    }
    if len(set(cohorts.values()) - {""}) < len(groups) or len(set(methods.values())) == len(
        methods
    ):
        return found

    def divided(each: FromPath) -> FromPath:
        if (name := each.settings.get(METHOD, "")) not in methods:
            return each
        method, cohort = methods[name], cohorts[name]
        field = literal(name).replace(method, f"{{{METHOD}}}", 1)
        settings = {**each.settings, METHOD: method, COHORT: cohort}
        return FromPath(settings, each.template.replace(f"{{{METHOD}}}", field), each.question)

    return {path: divided(each) for path, each in found.items()}


def _could_be_crossed(names: Sequence[str]) -> bool:
    """Two methods in two cohorts give four words that are each in some of the names."""
    times = Counter(word for name in names for word in set(name.split("_")))
    return sum(1 < size < len(names) for size in times.values()) >= 4


def _shared_words(names: Sequence[str]) -> list[str]:
    split = [name.split("_") for name in names]
    return [word for word in next(iter(split), ()) if all(word in each for each in split)]
