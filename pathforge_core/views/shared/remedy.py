"""The ``dashboard.yaml`` that answers all the open questions about a folder's columns."""

from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, takewhile
from typing import Any, NamedTuple

from pathforge_core.formats import dashboard_file
from pathforge_core.model.column_mapping import ColumnMapping
from pathforge_core.model.evaluation import CategoricalEvaluation
from pathforge_core.model.problem import SEVERAL, InputError, Question
from pathforge_core.model.run import Run
from pathforge_core.tasks.predictions.run import FileRun
from pathforge_core.workspace.run_set import RunSet

#: How many questions in a row are answered for one kind of file, and how many answers are tried.
_MAX_QUESTIONS, _MAX_TRIES = 4, 24
_MAX_KINDS = 20


class _Answer(NamedTuple):
    mapping: ColumnMapping
    questions: tuple[Question, ...]
    warnings: int


def suggested_settings(run_set: RunSet) -> str:
    """Return the folder's settings with an answer to each question, or "" if none is open.

    Of the answers with which a file can be read, the first with the fewest warnings is taken. A
    comment lists the others.
    """
    study = (*run_set.runs, *run_set.other_runs)
    runs = [run for each in study for run in each.sources if isinstance(run, FileRun)]
    kinds: dict[Hashable, list[FileRun]] = {}
    for run in runs:
        if problems := [each for each in run.summarize().problems if each.questions]:
            kinds.setdefault((run.spec.header, problems[-1].questions), []).append(run)
    answers, comments = dict[str, ColumnMapping](), list[str]()
    for alike in list(kinds.values())[:_MAX_KINDS]:
        tries = islice(_answers(alike[0], ColumnMapping(), ()), _MAX_TRIES)
        if found := min(filter(None, tries), key=lambda each: each.warnings, default=None):
            patterns = patterns_for(alike, run_set.catalog.found)
            answers |= dict.fromkeys(patterns, found.mapping)
            comments += [
                f"{patterns[0]}: {key} may be {' or '.join(candidates)}".replace(SEVERAL, ", ")
                for key, candidates in found.questions
                if len(candidates) > 1 and getattr(found.mapping, key)
            ]
    dashboard = run_set.catalog.location.dashboard_file()[0]
    return dashboard_file.lines_for(answers, dashboard, comments) if answers else ""


def _answers(
    run: FileRun, mapping: ColumnMapping, asked: tuple[Question, ...]
) -> Iterator[_Answer | None]:
    """Search depth first. Yield each answer that works, and None for each that does not."""
    try:
        evaluation = run.read_as(mapping).load()
    except InputError as error:
        yield None
        for question in error.problem.questions if len(asked) < _MAX_QUESTIONS else ():
            key, candidates = question
            for candidate in () if getattr(mapping, key) else candidates:
                is_list = isinstance(getattr(mapping, key), tuple)
                value: Any = tuple(candidate.split(SEVERAL)) if is_list else candidate
                for found in _answers(run, replace(mapping, **{key: value}), (*asked, question)):
                    yield found and _as_models(found, question)
    else:
        # A low c-index gets a warning, which must not decide the direction of a risk.
        has_classes = isinstance(evaluation, CategoricalEvaluation)
        yield _Answer(mapping, asked, len(evaluation.problems) if has_classes else 0)


def _as_models(answer: _Answer, question: Question) -> _Answer:
    """Where several columns could be the model's output, make a run of each, and guess none."""
    (key, candidates), mapping = question, answer.mapping
    is_single = key in ("prediction", "risk") or (key == "scores" and len(mapping.scores) == 1)
    if not is_single or len(candidates) < 2 or mapping.models:
        return answer
    models = tuple(name for name in candidates if name != mapping.label)
    blank = {key: getattr(ColumnMapping(), key)}
    return answer._replace(mapping=replace(mapping, **blank, models=models))


def patterns_for(runs: Sequence[FileRun], all_runs: Sequence[Run]) -> list[str]:
    """Return one pattern for the files if there is one that matches no others, else their paths."""
    paths = list(dict.fromkeys(run.spec.pattern for run in runs))
    start = _shared_start(paths)
    end = _shared_start([path.removeprefix(start)[::-1] for path in paths])[::-1]
    pattern = f"{start}*{end}"
    others = (run.spec.pattern for run in all_runs if isinstance(run, FileRun))
    matched = {path for path in others if dashboard_file.matches(path, pattern)}
    return [pattern] if len(paths) > 1 and matched == set(paths) else paths


def _shared_start(texts: Sequence[str]) -> str:
    shared = takewhile(lambda letters: len(set(letters)) == 1, zip(*texts, strict=False))
    return "".join(letters[0] for letters in shared)
