"""The reference pool: which samples a run could have retrieved."""

from dataclasses import dataclass

import numpy as np

from pathforge_core.model.arrays import Flags, Ints
from pathforge_core.model.problem import refuse
from pathforge_core.model.text import count
from pathforge_core.tasks.retrieval.cohort import UNKNOWN, Cohort


@dataclass(frozen=True, slots=True, eq=False)
class Pool:
    """The reference samples. Both arrays have one element per cohort sample.

    A query cannot retrieve a sample that has the same code in ``groups``.
    """

    members: Flags
    groups: Ints

    def findable(self, queries: Ints, kinds: Ints, wanted: Ints) -> Ints:
        """Count, for each query, the retrievable references whose kind equals ``wanted``.

        ``kinds`` has a code of -1 or more for each cohort sample. ``queries`` and ``wanted``
        are broadcast against each other.
        """
        width = int(max(kinds.max(), wanted.max(initial=0))) + 2
        pooled = kinds[self.members].astype(np.int64) + 1
        everywhere = np.bincount(pooled, minlength=width)[wanted + 1]
        by_group = np.sort(self.groups[self.members] * width + pooled)
        excluded_keys = self.groups[queries] * width + wanted + 1
        return everywhere - (
            by_group.searchsorted(excluded_keys, "right") - by_group.searchsorted(excluded_keys)
        )


def find_pool(
    cohort: Cohort,
    *,
    listed: list[str] | None,
    datasets: dict[str, tuple[str, ...]],
    size: int | None,
    retrieved: Ints,
    exclusion: str,
) -> Pool:
    """Determine the pool from the ``listed`` ids, or the first fitting ``datasets``, or all
    samples.

    A candidate fits if it has the ``size`` that the manifest states and contains everything
    that the run ``retrieved``. This rejects the datasets named in a stale evaluation file.
    """
    groups = cohort.groups(exclusion)
    if listed is not None:
        return Pool(_flags_of_ids(cohort, listed), groups)
    candidates = {source: cohort.in_datasets(names) for source, names in datasets.items() if names}
    if size is not None:
        candidates["all annotated samples"] = np.ones(len(groups), bool)
    for members in candidates.values():
        if size in (None, members.sum()) and members[retrieved].all():
            return Pool(members, groups)
    tried = "".join(f"; {source}: {members.sum():,}" for source, members in candidates.items())
    raise refuse(
        "no-pool",
        "nDCG and TREC mAP need the reference pool, and no known set of samples both has its "
        f"size and holds its hits (manifest: {'unstated' if size is None else f'{size:,}'}{tried})",
        "Give the config that made this run with `config`.",
    )


def _flags_of_ids(cohort: Cohort, ids: list[str]) -> Flags:
    rows = cohort.find([name.strip() for name in ids])
    if missing := [ids[at] for at in np.flatnonzero(rows == UNKNOWN)]:
        raise refuse(
            "unlabelled-pool",
            f"nDCG and TREC mAP need a label for every reference, and the annotations lack "
            f"{count(len(missing), 'reference')}",
            "Add them, or point `annotations` at the file that this run used.",
            found=missing,
        )
    return np.bincount(rows, minlength=len(cohort.table.ids)) > 0
