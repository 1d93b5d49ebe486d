"""Which setting matters, judged only from pairs of runs that differ in nothing else."""

from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from itertools import combinations, islice, product
from statistics import fmean

import numpy as np
import pandas as pd

from pathforge_core.comparison.groups import by_id
from pathforge_core.model.metric import Metric
from pathforge_core.model.run import Run
from pathforge_core.model.text import natural_key
from pathforge_core.runtime.cache import cached
from pathforge_core.workspace.naming import varying_settings
from pathforge_core.workspace.scored_run import ScoredRun

Settings = Mapping[str, str]
#: For two values of a setting, in order: each combination of the other settings, with the positions
#: of the runs that are paired in it. Several, such as a run and its copy, count as one pair.
Pairs = dict[tuple[str, str], list[list[tuple[int, int]]]]

#: Runs that share all other settings are paired with at most this many of each other.
_MAX_PAIRS = 20_000
_COLUMNS = ["setting", "value", "against", "effect", "pairs", "better"]


def setting_effects(group: Sequence[ScoredRun], metric: Metric) -> pd.DataFrame:
    """Compare each value with the setting's usual one, largest effect first.

    Columns: setting, value, against, effect (the mean difference), pairs, and better (in how
    many pairs the value wins).
    """
    scored_runs = by_id(group)
    values = np.array([scored.value(metric) for scored in scored_runs])
    rows = []
    for setting, pairs in _all_pairs(tuple(scored.run for scored in scored_runs)).items():
        for value, against in _contrasts(pairs):
            gains = np.array(
                [fmean(values[a] - values[b] for a, b in each) for each in pairs[value, against]]
            )
            better = int((metric.sign * gains > 1e-12).sum())
            rows.append((setting, value, against, gains.mean(), len(gains), better))
    table = pd.DataFrame(rows, columns=_COLUMNS)
    return table.sort_values("effect", key=abs, ascending=False, ignore_index=True)


def confounding(group: Sequence[ScoredRun]) -> list[str]:
    """Say where the grid cannot separate two settings, or tried a value in one combination only."""
    return _confounding(tuple(scored.run for scored in by_id(group)))


@cached
def _confounding(group: tuple[Run, ...]) -> list[str]:
    runs, all_pairs = [run.settings for run in group], _all_pairs(group)
    confounded: dict[frozenset[str], str] = {}
    narrow = []
    for setting, pairs in all_pairs.items():
        having = [run for run in runs if setting in run]
        paired = {value for value, _ in pairs}
        for value in sorted({run[setting] for run in having}, key=natural_key):
            with_value = [run for run in having if run[setting] == value]
            if value not in paired:
                rest = [run for run in having if run[setting] != value]
                gaps = (_differing(a, b) for a, b in islice(product(with_value, rest), _MAX_PAIRS))
                others = sorted(min(gaps, key=len) - {setting})
                sentence = f"{setting} = {value} never changes without {' and '.join(others)}"
                confounded.setdefault(frozenset([setting, *others]), sentence)
            elif only := _only_with(with_value, having, setting, list(all_pairs)):
                narrow.append(f"{setting} = {value} was run only with {only}")
    cautions = [
        f"Confounded: {each}, so their effects cannot be separated." for each in confounded.values()
    ]
    if narrow:
        more = "; and more" if len(narrow) > 3 else ""
        examples = "; ".join(narrow[:3]) + more
        cautions.append(f"The grid is incomplete, so an effect may not hold elsewhere: {examples}.")
    return cautions


@cached
def _all_pairs(group: tuple[Run, ...]) -> dict[str, Pairs]:
    runs = [run.settings for run in group]
    return {name: _pairs(runs, name) for name in varying_settings(group)}


def _pairs(runs: Sequence[Settings], setting: str) -> Pairs:
    """Pair the runs that differ only in ``setting``.

    Changing a method changes which parameters there are. Those that both methods have must agree.
    If a method was run with several values of the others, its commonest ones stand for it.
    """
    alike: dict[frozenset[tuple[str, str]], list[int]] = {}
    variants = [
        frozenset(item for item in run.items() if f"{item[0]}.".startswith(f"{setting}."))
        for run in runs
    ]
    for position, run in enumerate(runs):
        if setting in run:
            alike.setdefault(frozenset(run.items()) - variants[position], []).append(position)
    uses = Counter(each for members in alike.values() for each in {variants[at] for at in members})
    pairs: Pairs = {}
    for members in alike.values():
        by_contrast: dict[tuple[str, str, Hashable], dict[int, list[tuple[int, int]]]] = {}
        for one, other in islice(combinations(members, 2), _MAX_PAIRS):
            if _differing(runs[one], runs[other]) == {setting}:
                usage = uses[variants[one]] + uses[variants[other]]
                for a, b in (one, other), (other, one):
                    contrast = runs[a][setting], runs[b][setting], variants[a] & variants[b]
                    by_contrast.setdefault(contrast, {}).setdefault(usage, []).append((a, b))
        for (value, against, _), by_usage in by_contrast.items():
            pairs.setdefault((value, against), []).append(by_usage[max(by_usage)])
    return pairs


def _differing(a: Settings, b: Settings) -> set[str]:
    unshared = (name for name in a.keys() ^ b.keys() if "." not in name)
    return {name for name in a.keys() & b.keys() if a[name] != b[name]}.union(unshared)


def _contrasts(pairs: Pairs) -> Iterator[tuple[str, str]]:
    """Pair each value with the commonest value that it has been run against."""
    uses: Counter[str] = Counter()
    for (value, _), positions in pairs.items():
        uses[value] += len(positions)
    order = sorted(uses, key=lambda value: (-uses[value], value != "none", natural_key(value)))
    for position, value in enumerate(order):
        if against := next((other for other in order[:position] if (value, other) in pairs), None):
            yield value, against


def _only_with(
    with_value: Sequence[Settings], all_runs: Sequence[Settings], setting: str, varying: list[str]
) -> str:
    fixed = []
    for other in varying:
        seen = {run.get(other) for run in with_value}
        is_narrow = len(seen) == 1 and len({run.get(other) for run in all_runs}) > 1
        if other != setting and "." not in other and is_narrow:
            fixed.append(f"{other} = {seen.pop()}")
    return ", ".join(fixed)
