"""Telling the rows that a rerun has appended from the several rows that a sample may have."""

from collections import Counter
from collections.abc import Hashable, Sequence
from dataclasses import replace
from itertools import groupby

import numpy as np

from pathforge_core.formats.predictions.model import RawPredictions
from pathforge_core.model.problem import ask, warn
from pathforge_core.model.rule import SAMPLE_ROLES, Rule
from pathforge_core.model.settings import COHORT_COLUMNS, is_fold
from pathforge_core.model.text import count, normalize_name
from pathforge_core.model.vocabulary import TCGA_PATIENT

#: With more rows than this for a typical id, the rows are its parts, such as tiles.
_MAX_RERUNS = 3
#: Fewer samples than this may recur in a second pass by chance.
_MIN_RESTART = 5
#: If more of the repeated ids have several true labels, the ids do not identify samples.
_MAX_RELABELLED = 0.1


def without_reruns(raw: RawPredictions, rule: Rule) -> RawPredictions:
    """Keep one of each sample's equal rows, and ask what to do if a sample's rows differ.

    Rows are of one sample if they agree in their id and true label, and in every column that
    names a fold, a cohort or a part of a sample.
    """
    names = raw.ids or raw.columns.get("patient") or raw.columns.get("case") or []
    if len(set(names)) == len(names) or rule.repeated_ids == "parts":
        return raw
    known = {*SAMPLE_ROLES, *COHORT_COLUMNS, *map(normalize_name, rule.named("slide", "parts"))}
    columns = [x for name, x in raw.columns.items() if name in known or is_fold(name, x[0])]
    # Hashes spare a large file of tiles a tuple for each row.
    if len(set(map(hash, zip(names, *columns, strict=True)))) == len(names):
        return raw
    keys = [key if key[0] else (row,) for row, key in enumerate(zip(names, *columns, strict=True))]
    samples = list(zip(keys, raw.truth or [""] * len(raw), strict=True))
    if rule.repeated_ids:
        rows = list(enumerate(keys))[:: 1 if rule.repeated_ids == "last" else -1]
        return raw.take(np.array(sorted({key: row for row, key in rows}.values())))
    if len(set(samples)) == len(samples) or not _has_rerun(raw, keys, samples):
        return raw
    first_rows: dict[Hashable, int] = {}
    firsts = np.array([first_rows.setdefault(sample, row) for row, sample in enumerate(samples)])
    differs = np.zeros(len(raw), bool)
    for outputs in (raw.scores, raw.confidence, raw.predicted):
        if outputs is not None:
            values = np.asarray(outputs).reshape(len(raw), -1)
            is_known = (values == values) | (values[firsts] == values[firsts])
            differs |= ((values != values[firsts]) & is_known).any(axis=1)
    if differs.any() and _are_parts(raw, samples):
        return raw
    if stale := dict.fromkeys(names[row] for row in np.flatnonzero(differs).tolist()):
        raise ask(
            "rerun",
            f"{count(len(stale), 'id')} repeated with another prediction, as when a rerun appends "
            "to a file",
            "Remove the stale rows, or say in the layout which count: repeated_ids: last, or "
            "parts if they are a sample's tiles or slides.",
            found=stale,
            repeated_ids=["last", "first", "parts"],
        )
    copies = [names[row] for row in np.flatnonzero(firsts != np.arange(len(raw))).tolist()]
    cause = f"{count(len(copies), 'row')} left out: an earlier row is the same"
    problem = warn("duplicate-rows", cause, "Remove the copies.", found=copies)
    kept = raw.take(np.unique(firsts))
    patients = kept.columns.get("patient", [])
    ids = kept.ids or (patients if len(set(patients)) == len(kept) else None)
    return replace(kept, ids=ids, problems=[*raw.problems, problem])


def _has_rerun(raw: RawPredictions, keys: Sequence[Hashable], samples: Sequence[Hashable]) -> bool:
    repeated = sum(size > 1 for size in Counter(keys).values())
    if len(sizes := Counter(samples)) - len(set(keys)) > _MAX_RELABELLED * repeated:
        return False
    blocks = [sample for sample, _ in groupby(samples)]
    if _starts_again(blocks):
        return True
    if not raw.ids or np.median(list(sizes.values())) > _MAX_RERUNS:
        return False
    return not (_may_be_patient(raw) and repeated > len(sizes) / 10)


def _are_parts(raw: RawPredictions, samples: Sequence[Hashable]) -> bool:
    """Return whether each sample's rows lie together, as its cores or tiles do.

    Slides with at most two rows each are rather a rerun that was sorted afterwards.
    """
    sizes = Counter(samples)
    if sum(1 for _ in groupby(samples)) > len(sizes):
        return False
    return _may_be_patient(raw) or max(sizes.values()) > 2


def _may_be_patient(raw: RawPredictions) -> bool:
    """Return whether the ids are of no stated kind, and so may be patients' with several rows."""
    return raw.columns.keys().isdisjoint(("patient", "case")) and (
        not raw.has_slide_ids or all(map(TCGA_PATIENT.fullmatch, raw.ids or ()))
    )


def _starts_again(blocks: list[Hashable]) -> bool:
    """Return whether the samples come in whole passes, none of which has a sample twice."""
    passes, seen = 1, set[Hashable]()
    for sample in blocks:
        if sample in seen:
            passes, seen = passes + 1, set()
        seen.add(sample)
    times = Counter(blocks).values()
    return passes == max(times) and sum(each > 1 for each in times) >= _MIN_RESTART
