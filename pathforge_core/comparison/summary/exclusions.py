"""Why a cell is not compared with the rest of its column."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from pathforge_core.comparison.alignment import SAME_VARIANT, other_variant
from pathforge_core.comparison.groups import aspect_titles, differences
from pathforge_core.comparison.summary.arrangement import Arrangement
from pathforge_core.comparison.summary.cells import Cells
from pathforge_core.comparison.summary.members import CellMember
from pathforge_core.model.metric import Metric
from pathforge_core.model.settings import COHORTS
from pathforge_core.model.text import count
from pathforge_core.model.vocabulary import words

_TRAINING_WORDS = frozenset(("train", "training", "trn"))
_HELD_OUT_WORDS = frozenset(("test", "testing", "val", "valid", "validation", "holdout"))
_CAUSES_SHOWN = 3
_SAME_SAMPLES = "Cells are compared only on the same samples, fold by fold."


class Exclusion(NamedTuple):
    #: A few words for the caption, which follow "as it".
    brief: str
    #: The whole reason, which names the files.
    cause: str
    remedy: str


_COHORTS_AS_ROWS = Exclusion(
    "is of another cohort", "its rows are different cohorts", "Make the cohorts the columns."
)
_TRAINING = Exclusion(
    "is of training samples",
    "its name says that the models were trained on those samples",
    "If they were not, give the column another name under names in dashboard.yaml.",
)


def column_exclusion(grid: Arrangement, column: str, alike: Sequence[Cells]) -> Exclusion | None:
    """Say why no cell of a column is compared, if there is one reason for all of them."""
    if _names_training(column) and not all(map(_names_training, grid.columns)):
        return _TRAINING
    are_all_apart = len(alike) > 1 and len(alike[0]) == 1
    return _COHORTS_AS_ROWS if are_all_apart and set(grid.axes.rows) & set(COHORTS) else None


def _names_training(column: str) -> bool:
    return bool(words(column) & _TRAINING_WORDS) and not words(column) & _HELD_OUT_WORDS


def cell_exclusion(
    cell: Sequence[CellMember], other: Sequence[CellMember], other_row: str, metric: Metric
) -> Exclusion:
    """Say how ``cell`` differs from the ``other`` one, which it cannot be compared with."""
    scored_runs = [member.scored for member in (*cell, *other)]
    if len({scored.lists_samples for scored in scored_runs}) > 1:
        cause = f"only one of it and {other_row} has a prediction for each sample"
        return Exclusion("mixes saved and recomputed figures", cause, _SAME_SAMPLES)
    if reasons := list(_sample_differences(cell, other, other_row)):
        briefs, causes = zip(*reasons, strict=True)
        more = f"; and {len(causes) - _CAUSES_SHOWN:,} more" if len(causes) > _CAUSES_SHOWN else ""
        remedy = f"{_SAME_SAMPLES} Finish or restore the files."
        return Exclusion(briefs[0], "; ".join(causes[:_CAUSES_SHOWN]) + more, remedy)
    if len({scored.result(metric).variant for scored in scored_runs}) > 1:
        return Exclusion("counts other classes", other_variant(metric), SAME_VARIANT)
    firsts = [min(members, key=lambda member: member.samples).scored for members in (cell, other)]
    if aspects := differences(firsts):
        titles = aspect_titles(scored_runs[0].task, aspects)
        cause = f"it differs from {other_row} in {titles}"
        return Exclusion(f"differs in {titles}", cause, "Run them with the same settings.")
    cause = f"its folds are not repeated as evenly as those of {other_row}"
    return Exclusion("repeats its folds unevenly", cause, "Run the missing seeds.")


def _sample_differences(
    cell: Sequence[CellMember], other: Sequence[CellMember], other_row: str
) -> Iterator[tuple[str, str]]:
    ours, theirs = ({member.samples: member for member in side} for side in (cell, other))
    missing = {member.repeat: member for key, member in theirs.items() if key not in ours}
    for member in (member for key, member in ours.items() if key not in theirs):
        path = member.origin
        if (partner := missing.pop(member.repeat, None)) is None:
            yield "has other folds", f"{other_row} has no run on the samples of {path}"
        else:
            yield "has other samples", f"{path} {_against(member, partner)}"
    for repeat, member in missing.items():
        lack = f"it has no value for {repeat or 'some samples'}"
        yield "lacks a fold", f"{lack}, which {member.origin} has"


def _against(member: CellMember, partner: CellMember) -> str:
    """Describe how one run's samples differ from another's, as the end of a sentence."""
    noun, path = member.scored.sample_noun, partner.origin
    if not member.scored.lists_samples:
        return f"is on other samples than {path}"
    ours, theirs = member.scored.evaluate(), partner.scored.evaluate()
    our_ids, their_ids = set(ours.samples.shared_ids()), set(theirs.samples.shared_ids())
    relabelled = len(our_ids & their_ids) - len(set(ours.keys()) & set(theirs.keys()))
    if ours.row_id_prefix or theirs.row_id_prefix:
        sizes = f"{count(len(ours.samples), 'row')} against {len(theirs.samples):,}"
        return f"has no ids, and other labels than {path} ({sizes})"
    counts = {
        "lacks": len(their_ids - our_ids),
        "adds": len(our_ids - their_ids),
        "has another label for": relabelled,
    }
    phrase = " and ".join(f"{verb} {count(size, noun)}" for verb, size in counts.items() if size)
    return f"{phrase}, against the {len(their_ids):,} of {path}"
