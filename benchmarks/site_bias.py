"""How often the audit flags a nearest-neighbour search for retrieving by site."""

from collections.abc import Iterator
from itertools import product
from pathlib import Path
from typing import Any, cast

import numpy as np
from scipy.spatial.distance import cdist

from benchmarks.timing import Line, finds, separates
from pathforge_core.model.arrays import Floats, Ints
from pathforge_core.model.samples import Samples, SampleTable
from pathforge_core.tasks.retrieval.audits import SiteShare, site_share
from pathforge_core.tasks.retrieval.cohort import Cohort
from pathforge_core.tasks.retrieval.evaluation import RetrievalEvaluation
from pathforge_core.tasks.retrieval.pool import Pool

_TRIALS, _K, _KINDS, _FEATURES = 400, 5, 3, 8
_ARCHIVE = 100


def measure(scratch: Path) -> Iterator[Line]:
    cases = list(product((10, 30, 150), (False, True)))
    yield separates(
        "Site bias is flagged without any", [flagged(*each, 0) for each in cases], _TRIALS
    )
    yield finds("A strong site bias is flagged", [flagged(*each, 3) for each in cases], _TRIALS)


def flagged(patients: int, is_archive: bool, pull: float, trials: int = _TRIALS) -> float:
    """A site moves its slides' features by ``pull`` standard deviations."""
    rng, sizes = np.random.default_rng(10), (0 if is_archive else _ARCHIVE, patients)
    audits = (_audit(*(_slides(size, pull, rng) for size in sizes)) for _ in range(trials))
    return float(np.mean([share.is_biased for share in audits]))


def _slides(patients: int, pull: float, rng: np.random.Generator) -> tuple[Ints, Floats]:
    """Return each slide's label and site, and its features. A patient has two slides."""
    kinds, axes = rng.integers(_KINDS, size=(patients, 2)), np.eye(_FEATURES)
    means = 2 * axes[kinds[:, 0]] + pull * axes[_KINDS + kinds[:, 1]]
    features = rng.normal(means, 0.8).repeat(2, axis=0)
    return kinds.repeat(2, axis=0), rng.normal(features, 0.6)


def _audit(archive: tuple[Ints, Floats], queries: tuple[Ints, Floats]) -> SiteShare:
    """Search the archive or, if it is empty, the other patients among the queries."""
    kinds, features = (np.concatenate(each) for each in zip(archive, queries, strict=True))
    rows = np.arange(len(kinds))
    patients, asking = rows // 2, rows[len(archive[0]) :]
    references = rows[: len(archive[0]) or None]
    distances = cdist(features[asking], features[references])
    distances[patients[references] == patients[asking, None]] = np.inf
    hits, is_reference = distances.argpartition(_K)[:, :_K], rows < len(references)
    columns = {"slide": rows, "patient": patients, "label": kinds[:, 0], "site": kinds[:, 1]}
    texts = {name: list(map(str, values)) for name, values in columns.items()}
    table = SampleTable(texts["slide"], texts)
    cohort = Cohort(Path(), "slide", cast(Any, None), table, rows, {})
    evaluation = RetrievalEvaluation.of(
        Samples(table, asking),
        hits,
        cohort,
        table.categories("label"),
        Pool(is_reference, patients),
    )
    return site_share(evaluation, "site", _K)
