"""Finding per-bin outputs at any depth, and sorting them into one series for each classifier."""

import gzip
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cache
from pathlib import Path, PureWindowsPath

from pathforge_core.formats import limits
from pathforge_core.formats.files import unpacked
from pathforge_core.formats.ifcb.names import BIN, bin_in, time_of
from pathforge_core.formats.ifcb.scores import classifier_name, is_csv
from pathforge_core.model.problem import InputError, Problem, note, warn
from pathforge_core.model.run import Run
from pathforge_core.model.text import count
from pathforge_core.runtime.cache import cached
from pathforge_core.runtime.prefetch import for_many
from pathforge_core.runtime.stamp import Stamped, stamp
from pathforge_core.sources.plankton.series import Bin, SavedSeries, SeriesRun
from pathforge_core.sources.predictions.files import (
    is_threshold_file,
    sykepic_selection,
)
from pathforge_core.sources.predictions.joining import LabelSource
from pathforge_core.sources.raw_files import RawFiles, by_bin, raw_kind
from pathforge_core.sources.source import Listing, Search, Source

#: What follows the bin's name.
_SCORES = re.compile(
    r"(\.prob)?\.csv(\.gz)?|(_class\w*)?\.(h5|hdf5?)|_class\w*\.mat", re.IGNORECASE
)
_BY_PRODUCT = re.compile(r"\.mat|(\.feat|_fea\w*|_multiblob\w*)\.csv(\.gz)?", re.IGNORECASE)
_SUMMARY = re.compile(r"summary_allTB.*\.mat", re.IGNORECASE)
#: The dates and bin names by which the folders of one season differ.
_DATE = re.compile(
    rf"{BIN.pattern}|IFCB[0-9]+_[0-9]{{4}}_[0-9]{{3}}|^[0-9]{{1,3}}$"
    r"|D?(?<![0-9])(19|20)[0-9]{2}([-_]?[0-9]{2}){0,2}(?![0-9])"
)
_OTHER_HEADER = re.compile(rb"\W*+(?!roi\b)\w.*,.*\n")


def _takes(listing: Listing) -> list[str]:
    names = [listing.only] if listing.only else listing.files
    taken = [name for name in names if _is_ifcb_file(listing.path, name)]
    # If a single file was requested, the raw files beside it are still needed.
    return taken and list(dict.fromkeys([*taken, *filter(raw_kind, listing.files)]))


def _is_ifcb_file(folder: Path, name: str) -> bool:
    if not (bin_name := bin_in(name)):
        return bool(_SUMMARY.fullmatch(name))
    if name[len(bin_name) :].lower() in (".csv", ".csv.gz"):
        return _could_be_scores(stamp(folder / name))
    return bool(raw_kind(name)) or any(
        each.fullmatch(name, len(bin_name)) for each in (_SCORES, _BY_PRODUCT)
    )


@cached
def _could_be_scores(file: Stamped) -> bool:
    """Return whether a CSV could hold scores.

    A damaged file counts, so that it is reported later.
    """
    opener = gzip.open if file.path.suffix.lower() == ".gz" else open
    with suppress(Exception), opener(file.path, "rb") as opened:
        start = opened.read(2**13)
        return not _OTHER_HEADER.match(start) or bool(re.search(rb"(?im)^\W*roi\b", start))
    return True


def _find(search: Search, listings: Sequence[Listing]) -> Iterator[Run | Problem]:
    paths = [listing.path / name for listing in listings for name in listing.files]
    search.raw = by_bin(path for path in (*search.raw_paths, *paths) if raw_kind(path.name))
    for path in filter(lambda path: _SUMMARY.fullmatch(path.name), paths):
        identity = search.identify(search.location.root, path, path.stem, path.stem)
        project, files, thresholds = search.location.root, (stamp(path),), search.thresholds()
        saved = SavedSeries(
            identity=identity, project=project, settings={}, files=files, thresholds=thresholds
        )
        search.series.append(saved)
        yield saved
    suffixes = {
        path: path.name[len(bin_name) :] for path in paths if (bin_name := bin_in(path.name))
    }
    manual = [path for path, rest in suffixes.items() if rest.lower() == ".mat"]
    if manual and not search.options.annotations:
        cause = f"{count(len(manual), 'file')} of manual labels lie here"
        remedy = "To use them, give their folder to `annotations`."
        yield note("manual-labels", cause, remedy, file=manual[0].parent)
    outputs = [path for path, rest in suffixes.items() if _SCORES.fullmatch(rest)]
    for (place, kind, classifier), alike in _by_classifier(outputs, search.location.root).items():
        bins, problems = _bins(search, alike)
        yield from problems
        if bins:
            search.series.append(series := _series(search, bins, place, f"{kind} {classifier}"))
            if len(bins) > 1 or (path := bins[0].scores.path).suffix.lower() == ".gz":
                yield series
            else:  # A single bin is an ordinary file of predictions.
                names = sorted(os.listdir(path.parent))
                search.predictions.append(Listing(path.parent, 0, names, [], only=path.name))


def _by_classifier(paths: Sequence[Path], root: Path) -> dict[tuple[str, str, str], list[Path]]:
    """Group files by folder (without dates), format, and the classifier that they name."""
    binary = [path for path in paths if not is_csv(path)]
    names = dict(
        zip(binary, for_many(_classifier, [(stamp(path),) for path in binary]), strict=True)
    )
    in_capitals = {path.parent for path in paths if path.name.startswith(bin_in(path.name))}
    places = {
        folder: _without_dates(folder.relative_to(root), ignore_case=folder not in in_capitals)
        for folder in {path.parent for path in paths}
    }
    series_files: dict[tuple[str, str, str], list[Path]] = {}
    for path in sorted(paths, key=lambda path: not names.get(path)):
        key = (
            places[path.parent],
            "csv" if is_csv(path) else path.suffix.lower(),
            names.get(path, ""),
        )
        # A damaged file names no classifier, and joins the largest series in its folder.
        alike = (other for other in series_files if other[:2] == key[:2] and not key[2])
        series_files.setdefault(
            max(alike, key=lambda other: len(series_files[other]), default=key), []
        ).append(path)
    return series_files


def _without_dates(folder: Path, *, ignore_case: bool) -> str:
    """Remove dates from a folder's path. Lower-case bin names imply lower-case day folders."""
    parts = (part for part in folder.parts if not (ignore_case and _DATE.fullmatch(part.upper())))
    return "/".join(filter(None, (_DATE.sub("", part) for part in parts)))


@cached
def _classifier(file: Stamped) -> str:
    with suppress(InputError):
        return PureWindowsPath(classifier_name(file.path)).name
    return ""


def _bins(search: Search, paths: Sequence[Path]) -> tuple[list[Bin], list[Problem]]:
    bins, problems = dict[str, Bin](), []
    for path in sorted(paths):
        name, labels = bin_in(path.name), sykepic_selection(path)
        try:
            time_of(name)
        except ValueError:
            problems.append(
                warn("bad-bin-name", "The bin's name is no time", "It is left out.", file=path)
            )
            continue
        bin_ = Bin(
            name,
            stamp(path),
            search.raw.get(name, RawFiles()),
            labels if labels and labels.exists else None,
        )
        if (first := bins.setdefault(name, bin_)) is not bin_:
            cause = f"The bin is there twice, and only {search.shown(first.scores.path)} counts"
            problems.append(warn("bin-twice", cause, "Remove one.", file=path))
    return sorted(bins.values(), key=lambda each: time_of(each.name)), problems


def _series(search: Search, bins: Sequence[Bin], place: str, classifier: str) -> SeriesRun:
    """Build a series. Its id contains no date, so it stays the same as the season grows."""
    root, folders = search.location.root, {each.scores.path.parent for each in bins}
    folder = Path(os.path.commonpath(list(folders)))
    classifier_title = classifier.partition(" ")[2]
    nickname = " · ".join(filter(None, (place or root.name, classifier_title)))
    identity = search.identify(root, root / place, place, nickname).part(
        f"bins {place}", classifier
    )
    beside = _threshold_files(folders, search.location.base)
    while folder != search.location.base and not _DATE.sub("", folder.name) and folder.name:
        folder = folder.parent
    path = Path(os.path.relpath(folder, search.location.base)).as_posix()
    return SeriesRun(
        identity=replace(identity, path=path, nickname=nickname, whole="", goes_by_nickname=True),
        project=search.location.project_of(folder),
        settings={},
        files=tuple(each.scores for each in bins),
        thresholds=search.thresholds(beside),
        labels=LabelSource.of(search.options),
        bins=tuple(bins),
        options=search.options,
        search=Search(search.location, search.options, infos=search.infos),
    )


def _threshold_files(folders: set[Path], base: Path) -> tuple[Stamped, ...]:
    """Return the threshold files nearest to each folder of bins, counting identical files once."""

    @cache
    def nearest(folder: Path) -> tuple[Path, ...]:
        files_here = tuple(folder / name for name in os.listdir(folder) if is_threshold_file(name))
        return files_here or (
            nearest(folder.parent) if folder != base and folder.is_relative_to(base) else ()
        )

    files = map(
        stamp, sorted({path for folder in folders for path in nearest(folder)}, reverse=True)
    )
    return tuple(sorted({_contents(file): file for file in files}.values()))


@cached
def _contents(file: Stamped) -> object:
    with suppress(InputError):
        return file.path.name, hash(unpacked(file.path, limits.CONFIG_BYTES))
    return file


BINS = Source(lambda _: False, _find, takes=_takes)
