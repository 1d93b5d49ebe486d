"""Parsing the marks in a path, such as those of folds and seeds, and the free text around them."""

import re
from collections.abc import Container, Mapping, Sequence
from typing import NamedTuple

from pathforge_core.formats.table_files import suffix_of
from pathforge_core.inference import presets
from pathforge_core.model.problem import Problem
from pathforge_core.model.settings import FOLD, SEED
from pathforge_core.sources.location import CLASSIFIER_FOLDER

#: The placeholder for the free text in a path component's template.
WORDS = "\0"

_START, _END = r"(?:(?<![a-z0-9])|(?-i:(?<=[a-z0-9])(?=[A-Z])))", r"(?![0-9]|\.[0-9]|[a-z]{3})"
_SHORT_SEED = rf"(?<=[_-])s(?P<{SEED}>[0-9]+)(?![^_-])"
_COHORT_FILE = re.compile(
    r"(?<![^/])(?!(ensemble_)?(tile|slide|patient)_)[^/]+_predictions\.", re.IGNORECASE
)
#: Patterns for markers such as ``fold_1``. Each named group is a setting; the rest is discarded.
_MARKS = tuple(
    re.compile(mark, re.IGNORECASE)
    for mark in (
        presets.STAMP_FOLD,
        presets.SLIDEFLOW_LEVEL,
        rf"{_START}(?:(?:k|cv)[_-]?)?(?:fold|split)[_= -]?(?P<{FOLD}>[0-9]+)(?:of[0-9]+)?{_END}",
        rf"{_START}seed[_= -]?(?P<{SEED}>[0-9]+){_END}",
        rf"{_START}rep(?:eat)?[_= -]?(?P<repeat>[0-9]+){_END}",
        _SHORT_SEED,
    )
)
#: Names that say less about a run than the folders above do.
_GENERIC = re.compile(
    rf"(patient[_-])?(predictions?|preds?)|results?|scores|outputs?|eval_results|{CLASSIFIER_FOLDER}"
    r"|summary(_latest|_partial_[0-9]+_[0-9]+)?|\*",
    re.IGNORECASE,
)
#: As in ``vit_s16``, where the number is a patch's size.
_PATCH_SIZES = {"8", "14", "16", "32"}
_SEPARATORS = "_-. "


class Level(NamedTuple):
    """One component of a path: the name of a folder or a file."""

    #: The free text: the name without its markers, and without text that repeats a parent folder.
    words: str
    #: The name as a path pattern, with ``WORDS`` in place of any free text.
    template: str


class PathReading(NamedTuple):
    levels: list[Level]
    #: The folds, seeds and other settings that the markers give.
    marks: dict[str, str]


class FromPath(NamedTuple):
    """What a file's path says."""

    settings: Mapping[str, str]
    #: A pattern that should give those settings, from the opened folder.
    template: str = ""
    question: Problem | None = None


def read_paths(
    paths: Sequence[str], more_marks: Sequence[re.Pattern[str]] = ()
) -> list[PathReading]:
    """Parse paths. A file's path must end in a suffix, and a folder's in a slash.

    ``more_marks`` apply to the paths in which no usual marker gives a fold.
    """
    stems = (path.rpartition(".")[0].replace("/", "_") or path for path in paths)
    shorts = {match for stem in stems for match in re.findall(_SHORT_SEED, stem, re.IGNORECASE)}
    marks = _MARKS[:-1] if shorts <= _PATCH_SIZES else _MARKS
    # Beside test_predictions.csv, tile_predictions.csv is one more set of samples, and no level.
    if any(map(_COHORT_FILE.search, paths)):
        marks = tuple(mark for mark in marks if mark.pattern != presets.SLIDEFLOW_LEVEL)
    folders = [set(path.split("/")[:-1]) for path in paths]
    common = frozenset(set.intersection(*folders) if folders else ())
    readings = [_read(path, marks, common) for path in paths]
    return [
        _read(path, (*marks, *more_marks), common)
        if more_marks and FOLD not in each.marks
        else each
        for path, each in zip(paths, readings, strict=True)
    ]


def has_repeat(path: str) -> bool:
    return not {FOLD, SEED}.isdisjoint(_read(path, _MARKS).marks)


def _read(path: str, marks: Sequence[re.Pattern[str]], common: Container[str] = ()) -> PathReading:
    """``common`` holds the names of the folders that are in every path."""
    *folders, file = path.split("/")
    stem = file[: len(file) - len(suffix_of(file))]
    reading = PathReading([], {})
    varying: list[str] = []
    for name in filter(None, (*folders, stem)):
        reading.levels.append(level := _level(name, reading, marks, varying))
        varying += [level.words] if level.words and name not in common else []
    if stem:
        last = reading.levels[-1]
        reading.levels[-1] = last._replace(template=last.template + file.removeprefix(stem))
    return reading


def _level(
    name: str, above: PathReading, marks: Sequence[re.Pattern[str]], varying: Sequence[str]
) -> Level:
    """Parse one path component, and add the settings in its markers to ``above``.

    A parent's words are dropped from the start, and those in ``varying`` from anywhere.
    """
    if name == presets.STAMP_MEAN:
        above.marks["ensemble"] = "mean"
        return Level("", name)
    if name.startswith(presets.CLAM_RESULT):
        return Level(name, WORDS)
    # The spans that are not free text, with their templates.
    spans = [(*match.span(), "*-") for match in [presets.SLIDEFLOW_NUMBER.match(name)] if match]
    for match in (match for mark in marks for match in mark.finditer(name)):
        spans.append((*match.span(), _template(match)))
        for setting, value in match.groupdict().items():
            if value:
                normalised = (value.lstrip("0") or "0") if value.isdecimal() else value.lower()
                earlier = above.marks.get(setting, normalised)  # As in nested cross-validation.
                above.marks[setting] = (
                    normalised if earlier == normalised else f"{earlier}/{normalised}"
                )
    for parent_words in filter(None, (level.words for level in above.levels)):
        start = "(?<![^_ -])" if parent_words in varying else "^"
        if parent_words in name and (
            repeated := re.search(rf"{start}{re.escape(parent_words)}(?=$|[_ -].)", name)
        ):
            spans.append((*repeated.span(), "*"))
    return _without(name, spans)


def _template(match: re.Match[str]) -> str:
    text = match.string[: match.end()]
    for setting in sorted(match.groupdict(), key=match.start, reverse=True):
        if match[setting]:
            text = f"{text[: match.start(setting)]}{{{setting}}}{text[match.end(setting) :]}"
    return text[match.start() :]


def _without(name: str, spans: list[tuple[int, int, str]]) -> Level:
    words, template, done = [], "", 0
    for start, end, text in [*sorted(spans), (len(name), len(name), "")]:
        if start >= done:
            between = name[done:start]
            free_text = _trimmed(between, follows_mark=done > 0, precedes_mark=start < len(name))
            if free_text and not _GENERIC.fullmatch(free_text):
                words.append(free_text)
                # In a pattern, two gaps need some text between them.
                around = f"{template[-1:]}{between}{text[:1]}"
                if f"}}{free_text}" not in around and f"{free_text}{{" not in around:
                    between = between.replace(free_text, WORDS if len(words) == 1 else "*")
            template, done = template + between + text, end
    return Level("_".join(words), template)


def _trimmed(text: str, *, follows_mark: bool, precedes_mark: bool) -> str:
    """Strip separators next to a marker, but keep a sign as in ``HER2-`` or ``HER2-_fold1``."""
    if follows_mark:
        text = text.lstrip(_SEPARATORS)
    if not precedes_mark:
        return text
    bare = text.rstrip(_SEPARATORS)
    return f"{bare}-" if bare and text[len(bare) : -1].startswith("-") else bare
