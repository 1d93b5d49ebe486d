"""Finding the run of predictions that each row of a summary is about."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pathforge_core.formats.saved_metrics import split_named
from pathforge_core.formats.saved_rows import SavedRow, SavedRows
from pathforge_core.model.problem import Problem, warn
from pathforge_core.model.scope import Pairs
from pathforge_core.model.settings import FOLD, is_fold
from pathforge_core.model.text import count, normalize_name
from pathforge_core.runtime.stamp import Stamped
from pathforge_core.sources.predictions.run import FileRun
from pathforge_core.sources.verification import SavedResult

#: A summary with more rows times runs than this is about a whole study, and is not matched.
_MAX_PAIRS = 200_000


def with_saved_results(
    summaries: Mapping[Stamped, SavedRows], runs: Sequence[FileRun]
) -> tuple[dict[str, FileRun], set[Stamped], list[Problem]]:
    """Give each run the rows that are about it alone, of the summaries in or above its folder.

    Return the changed runs by id, the summaries that were used, and a warning for the folds that
    have no predictions.
    """
    checked: dict[str, FileRun] = {}
    used, lacking = set(), []
    below = runs_below(runs) if summaries else {}
    for file, summary in summaries.items():
        if len(summary.rows) * len(own := below.get(file.path.parent, ())) > _MAX_PAIRS:
            continue
        candidates = [_Candidate(run, file.path.parent) for run in own]
        unmatched = []
        for row in summary.rows:
            fits = [(each, at) for each in candidates if (at := each.slices_for(row)) is not None]
            fits = [fit for fit in fits if fit[0].split == row.split] or fits
            if len(fits) == 1:
                run = checked.get(fits[0][0].run.id, fits[0][0].run)
                result = SavedResult(file.path.name, fits[0][1], row.values)
                checked[run.id] = replace(run, saved=(*run.saved, result))
                used.add(file)
            elif not fits and [name for name, _ in row.settings] == [FOLD]:
                unmatched.append(f"fold {row.settings[0][1]} of {file.path.parent.name}")
        lacking += unmatched if file in used else []
    cause = f"Summaries list {count(len(lacking), 'fold')} whose predictions are missing"
    problem = warn(
        "folds-missing", cause, "Only folds with predictions count. Restore them.", found=lacking
    )
    return checked, used, [problem] if lacking else []


def runs_below(runs: Sequence[FileRun]) -> dict[Path, list[FileRun]]:
    """List the runs in or below each folder."""
    below: dict[Path, list[FileRun]] = {}
    for run in runs:
        for folder in run.files[0].path.parents:
            below.setdefault(folder, []).append(run)
    return below


class _Candidate:
    """A run, with what its settings and its path below the summary's folder say about it."""

    def __init__(self, run: FileRun, folder: Path) -> None:
        path = run.files[0].path.relative_to(folder).as_posix()
        self.run, self.split = run, split_named(path)
        self.text = f"_{normalize_name(re.sub('[/.]', '_', path))}_"
        folds = [value for name, value in run.settings.items() if is_fold(name, value)]
        numbers = {str(int(number)) for number in re.findall("[0-9]{1,9}", path)}
        self.folds = set(folds or (numbers if len(numbers) == 1 else ()))

    def slices_for(self, row: SavedRow) -> Pairs | None:
        """Return the run's rows that a summary's row is about, or None if it is about others."""
        if self.split == "train" or (self.split and row.split and self.split != row.split):
            return None
        settings, slices = dict(row.settings), []
        fold = settings.pop(FOLD, None)
        has_fold_column = bool(self.run.rule.named(FOLD)) and not self.folds
        if fold and has_fold_column:
            column = normalize_name(self.run.rule.fold)
            slices.append((column if is_fold(column, fold) else FOLD, fold))
        elif self.folds != ({fold} if fold else set()) or has_fold_column:
            # Without a fold, a row may be about the folds' mean or about their pooled samples.
            return None
        own = set(map(normalize_name, self.run.settings.values()))
        values = map(normalize_name, settings.values())
        is_named = all(value in own or f"_{value}_" in self.text for value in values)
        return tuple(slices) if is_named else None
