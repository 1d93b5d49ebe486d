"""The particles behind a count."""

from contextlib import suppress

from pathforge_core.counting.rule import CountingRule
from pathforge_core.formats.ifcb.names import particle_name
from pathforge_core.formats.ifcb.scores import read_bin
from pathforge_core.model.decisions import UNCLASSIFIED
from pathforge_core.model.problem import InputError
from pathforge_core.runtime.cache import cached
from pathforge_core.sources.plankton.series import SeriesRun


@cached
def particles_of(
    run: SeriesRun, rule: CountingRule, bins: tuple[str, ...], label: str
) -> list[tuple[str, str, float]]:
    """Return the id, class and score of the particles in a class or group, most confident first."""
    groups, particles = dict(run.groups), []
    for each in (each for each in run.bins if each.name in bins):
        with suppress(InputError):
            rois, predictions = read_bin(each.scores.path)
            after = rule.predict(predictions).after
            names = [*after.labels, UNCLASSIFIED]
            particles += [
                (particle_name(each.name, roi), names[code], score)
                for roi, code, score in zip(rois, after.predicted, after.confidence, strict=True)
                if groups.get(names[code], names[code]) == label
            ]
    return sorted(particles, key=lambda particle: -particle[2])
