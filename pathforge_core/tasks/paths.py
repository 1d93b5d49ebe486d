"""What the names in a path say: folds, seeds, and the habits of CLAM, STAMP and Slideflow."""

import re
from collections.abc import Mapping, Sequence
from pathlib import PurePosixPath
from typing import NamedTuple

from pathforge_core.formats.path_pattern import PathPattern
from pathforge_core.model.settings import FOLD, SEED
from pathforge_core.tasks.location import CLASSIFIER_FOLDER

#: Stands in a level's template for its words.
WORDS = "\0"

_START, _END = r"(?:(?<![a-z0-9])|(?-i:(?<=[a-z0-9])(?=[A-Z])))", r"(?![0-9]|\.[0-9]|[a-z]{3})"
_SHORT_SEED = rf"(?<=[_-])s(?P<{SEED}>[0-9]+)(?![^_-])"
_LEVEL = r"^(?P<level>tile|slide|patient)_predictions(?:_val|_eval)?(?:_epoch(?P<epoch>[0-9]+))?$"
_COHORT_FILE = re.compile(r"(?<![^/])(?!(tile|slide|patient)_)[^/]+_predictions\.", re.IGNORECASE)
#: Each group is a setting. The rest of a match says nothing.
_MARKS = tuple(
    re.compile(mark, re.IGNORECASE)
    for mark in (
        rf"^patient-preds[-_](?P<{FOLD}>[0-9]+)$",
        _LEVEL,
        rf"{_START}(?:(?:k|cv)[_-]?)?(?:fold|split)[_= -]?(?P<{FOLD}>[0-9]+)(?:of[0-9]+)?{_END}",
        rf"{_START}seed[_= -]?(?P<{SEED}>[0-9]+){_END}",
        rf"{_START}rep(?:eat)?[_= -]?(?P<repeat>[0-9]+){_END}",
        _SHORT_SEED,
    )
)
_STAMP_MEAN = "patient-preds_95_confidence_interval"
_SLIDEFLOW_NUMBER = re.compile(r"[0-9]{5}-(?=.)")
_SLIDEFLOW_MIL = ("mil", "mil_eval")
#: Names that say less about a run than the folders above do.
_GENERIC = re.compile(
    rf"(patient[_-])?(predictions?|preds?)|results?|scores|outputs?|eval_results|{CLASSIFIER_FOLDER}",
    re.IGNORECASE,
)
#: As in ``vit_s16``, where the number is a patch's size.
_PATCH_SIZES = {"8", "14", "16", "32"}
_SEPARATORS = "_-. "


class Level(NamedTuple):
    """A folder's or a file's name."""

    #: What is left of the name without its marks, and without what the folders above have said.
    words: str
    #: The name as a pattern, with ``WORDS`` in it if there are any.
    template: str


class PathReading(NamedTuple):
    levels: list[Level]
    #: The folds, seeds and other settings that the names spell out.
    marks: dict[str, str]


def read_paths(paths: Sequence[str]) -> list[PathReading]:
    """Read files' paths, which end in a suffix; a folder's path must end in a slash."""
    stems = (path.rpartition(".")[0].replace("/", "_") or path for path in paths)
    shorts = {found for stem in stems for found in re.findall(_SHORT_SEED, stem, re.IGNORECASE)}
    marks = _MARKS[:-1] if shorts <= _PATCH_SIZES else _MARKS
    # Beside test_predictions.csv, tile_predictions.csv is one more set of samples, and no level.
    if any(map(_COHORT_FILE.search, paths)):
        marks = tuple(mark for mark in marks if mark.pattern != _LEVEL)
    return [_read(path, marks) for path in paths]


def has_repeat(path: str) -> bool:
    return not {FOLD, SEED}.isdisjoint(_read(path, _MARKS).marks)


def matched(pattern: PathPattern, path: str) -> Mapping[str, str] | None:
    """A pattern may leave out the folder in which a project keeps its classifiers."""
    return pattern.settings(path) or pattern.settings(path.rpartition(f"{CLASSIFIER_FOLDER}/")[2])


def _read(path: str, marks: Sequence[re.Pattern[str]]) -> PathReading:
    *folders, file = path.split("/")
    suffix = "".join(PurePosixPath(file.removesuffix(".gz")).suffixes[-1:])
    stem = file.removesuffix(".gz").removesuffix(suffix)
    reading = PathReading([], {})
    for name in filter(None, (*folders, stem)):
        reading.levels.append(_level(name, reading, marks))
    if stem:
        last = reading.levels[-1]
        reading.levels[-1] = last._replace(template=last.template + file.removeprefix(stem))
    if stem == "predictions" and not set(folders).isdisjoint(_SLIDEFLOW_MIL):
        reading.marks["level"] = "slide"
    return reading


def _level(name: str, above: PathReading, marks: Sequence[re.Pattern[str]]) -> Level:
    """Also add the name's marks to ``above``."""
    if name == _STAMP_MEAN:
        above.marks["ensemble"] = "mean"
        return Level("", name)
    if name.startswith("EVAL_"):  # One result of CLAM's, whose name is free text.
        return Level(name, WORDS)
    #: The spans that are no words, and their templates.
    spans = [(*found.span(), "*-") for found in [_SLIDEFLOW_NUMBER.match(name)] if found]
    for found in (found for mark in marks for found in mark.finditer(name)):
        spans.append((*found.span(), _template(found)))
        for setting, value in found.groupdict().items():
            if value:
                own = (value.lstrip("0") or "0") if value.isdecimal() else value.lower()
                earlier = above.marks.get(setting, own)  # As in nested cross-validation.
                above.marks[setting] = own if earlier == own else f"{earlier}/{own}"
    for said in filter(None, (level.words for level in above.levels)):
        if again := re.match(rf"{re.escape(said)}(?=$|[_ -].)", name):
            spans.append((*again.span(), "*"))
    return _without(name, spans)


def _template(found: re.Match[str]) -> str:
    text = found.string[: found.end()]
    for setting in sorted(found.groupdict(), key=found.start, reverse=True):
        if found[setting]:
            text = f"{text[: found.start(setting)]}{{{setting}}}{text[found.end(setting) :]}"
    return text[found.start() :]


def _without(name: str, spans: list[tuple[int, int, str]]) -> Level:
    words, template, done = [], "", 0
    for start, end, text in [*sorted(spans), (len(name), len(name), "")]:
        if start >= done:
            between = name[done:start]
            own = _trimmed(between, follows_mark=done > 0, precedes_mark=start < len(name))
            if own and not _GENERIC.fullmatch(own):
                words.append(own)
                between = between.replace(own, WORDS if len(words) == 1 else "*")
            template, done = template + between + text, end
    return Level("_".join(words), template)


def _trimmed(text: str, *, follows_mark: bool, precedes_mark: bool) -> str:
    """Drop the separators beside a mark. A sign, as in ``HER2-`` or ``HER2-_fold1``, stays."""
    if follows_mark:
        text = text.lstrip(_SEPARATORS)
    if not precedes_mark:
        return text
    bare = text.rstrip(_SEPARATORS)
    return f"{bare}-" if bare and text[len(bare) : -1].startswith("-") else bare
