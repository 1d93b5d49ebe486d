"""A season's counts for the command, the Python API and downloads, with their methods."""

import math
from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from pathforge_core.counting import bins
from pathforge_core.counting.periods import Periods
from pathforge_core.counting.season import CountSeries
from pathforge_core.model.problem import Problem, note, warn
from pathforge_core.model.run import Run
from pathforge_core.model.text import count
from pathforge_core.views.blocks.sheet import Sheet
from pathforge_core.views.blocks.view import Records, Table, Text, View, sentences

_ORIGINS = {
    "header": "the header",
    "header, checked": "the header, which the .adc confirms to 2%",
    "2% rule": "the .adc by the 2% rule",
    "old rule": "the .adc by the rule for old headers",
    "summary": "the summary",
}
_REMEDIES = {
    bins.BEADS: "It holds no seawater.",
    bins.FAST: "Its flow was not 0.25 ml a minute.",
    bins.NO_FILES: "Put each .hdr beside the scores, or give `raw_dir`.",
    bins.NO_ADC: "An old bin's volume is in its .adc. Put it beside the scores, or give `raw_dir`.",
    bins.MISFIT: "Its lines with a picture are not the scored particles: one file is cut off.",
    bins.NO_SCORES: "Classify the bin again. If it truly has no particle, its .adc will show that.",
    bins.FAULTY_CLOCK: "The volume is from the header, or from the repaired clock if they differ.",
}
_CONSEQUENCES = {
    bins.CUT_OFF: "Pictures are missing",
    bins.FAULTY_CLOCK: "The concentration is kept",
}
_CLASSES_IN_A_TERMINAL = 5


def counts_view(by_run: Mapping[Run, Periods], *, is_brief: bool = False) -> View:
    """With ``is_brief``, the table has only the most abundant classes."""
    blocks: list[Any] = []
    for run, periods in by_run.items():
        blocks += map(run.attribute, problems_of(periods.season))
        name = f"{run.identity.nickname}:" if len(by_run) > 1 else ""
        blocks.append(Text(sentences(name, totals(periods.season), method(periods.season))))
    if is_brief:
        blocks.append(
            Text(f"The {_CLASSES_IN_A_TERMINAL} most abundant classes. Other formats list all.")
        )
    records = [record for run, periods in by_run.items() for record in _records(run, periods)]
    return View([*blocks, Records(pd.DataFrame(records)), Table(sheet(by_run, is_brief=is_brief))])


def totals(season: CountSeries) -> str:
    usable, lost = int(np.isfinite(season.ml).sum()), len(season.left_out)
    without_volume = len(season.bins) - usable
    total = f"{count(int(season.after.sum()), 'particle')} in {count(len(season.bins), 'bin')}"
    if usable:
        total += f", and {np.nansum(season.ml):,.2f} ml"
    if usable and without_volume:
        total += f" in {usable:,} of them"
    return sentences(
        f"{total}.",
        without_volume
        and f"Left out of concentrations: {count(without_volume, 'bin')} without a usable volume.",
        lost and f"Left out altogether: {count(lost, 'bin')}.",
    )


def method(season: CountSeries) -> str:
    origins = Counter(volume.origin for volume in season.volumes if volume.origin)
    sources = "; ".join(
        f"{_ORIGINS[origin]} ({count(n, 'bin')})" for origin, n in origins.most_common()
    )
    return sentences(
        f"Counts are of images, by {season.basis}.",
        sources
        and f"Volume is from {sources}. A concentration is summed counts over summed volume.",
    )


def problems_of(season: CountSeries) -> Iterator[Problem]:
    by_cause: dict[tuple[str, str], list[str]] = {}
    for name, problem in season.left_out.items():
        by_cause.setdefault((problem.cause, problem.remedy), []).append(name)
    for (cause, remedy), names in by_cause.items():
        yield warn(
            "bins-left-out", f"{count(len(names), 'bin')} left out. {cause}", remedy, found=names
        )
    flagged: dict[str, list[str]] = {}
    for name, volume in zip(season.bins, season.volumes, strict=True):
        for flag in volume.flags:
            flagged.setdefault(flag, []).append(name)
    for flag, names in flagged.items():
        consequence = _CONSEQUENCES.get(flag, "Counts only, no concentration")
        cause = f"{consequence} in {count(len(names), 'bin')}: {flag}"
        yield warn(
            "bins-flagged", cause, _REMEDIES.get(flag, "Restore the bin's files."), found=names
        )
    yield from season.problems
    instruments = {name.partition("IFCB")[2].partition("_")[0] for name in season.bins}
    if len(instruments) > 1:
        cause = f"The bins are from {len(instruments)} instruments, and are pooled"
        yield note(
            "several-instruments",
            cause,
            "If they stood in different places, open their folders separately.",
        )


def sheet(by_run: Mapping[Run, Periods], *, is_brief: bool = False) -> Sheet:
    """Make a row for each period. Class columns get a prefix, so that no names can clash."""
    frames, titles = [], {"series": "Series"} if len(by_run) > 1 else {}
    titles |= {"period": "Period", "bins": "Bins", "volume_ml": "Volume (ml)"}
    titles |= {"flags": "Flags"} | ({} if is_brief else {"volume_from": "Volume from"})
    for run, periods in by_run.items():
        classes, codes = periods.season.classes, np.arange(len(periods.season.classes))
        if is_brief:
            codes = np.argsort(-periods.counts.sum(axis=0), kind="stable")[:_CLASSES_IN_A_TERMINAL]
        columns: dict[str, Any] = {}
        for suffix, values in (("", periods.counts), (" per ml", periods.per_ml)):
            for code in codes if not is_brief or bool(suffix) == periods.has_volume else ():
                columns[key := f"{suffix}:{classes[code]}"] = values[:, code]
                titles[key] = classes[code] + suffix
        rows = [_about(run, periods, at) for at in range(len(periods.starts))]
        frame = pd.DataFrame(rows)
        frame[["flags", "volume_from"]] = frame[["flags", "volume_from"]].map("; ".join)
        frames.append(pd.concat([frame, pd.DataFrame(columns)], axis=1))
    return Sheet.of("counts", pd.concat(frames, ignore_index=True), titles)


def _about(run: Run, periods: Periods, at: int) -> dict[str, Any]:
    positions = periods.bins_of(at)
    volumes = periods.season.volumes[positions.start : positions.stop]
    return {
        "period": periods.name(at),
        "bins": len(positions),
        "volume_ml": periods.ml[at],
        "bins_with_volume": sum(math.isfinite(volume.ml) for volume in volumes),
        "volume_from": sorted({volume.origin for volume in volumes} - {""}),
        "flags": sorted({flag for volume in volumes for flag in volume.flags}),
        "series": run.identity.nickname,
        "run": run.id,
    }


def _records(run: Run, periods: Periods) -> Iterator[dict[str, Any]]:
    classes = periods.season.classes
    for at, (counts, per_ml) in enumerate(zip(periods.counts, periods.per_ml, strict=True)):
        by_class = dict(zip(classes, per_ml.tolist(), strict=True))
        yield _about(run, periods, at) | {
            "counts": dict(zip(classes, counts.tolist(), strict=True)),
            "per_ml": by_class if math.isfinite(periods.ml[at]) else None,
        }
