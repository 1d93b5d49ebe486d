"""Assemble the demo, and write the files that describe it as a whole."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np
import yaml

from pathforge_core.demo import retrieval, training
from pathforge_core.demo.artifacts import write_artifacts
from pathforge_core.demo.classifier_files import write_classifiers, write_folds, write_patches
from pathforge_core.demo.cohort import DATASET, Slide, make_cohort
from pathforge_core.demo.encoders import ENCODERS, Features
from pathforge_core.demo.outcomes import write_outcomes
from pathforge_core.demo.patches import make_patches
from pathforge_core.demo.plankton import write_season
from pathforge_core.demo.run_files import write_benchmark_results, write_run
from pathforge_core.demo.training_files import write_benchmark, write_study
from pathforge_core.demo.writing import write_csv, write_json

_SEED = 7
_PROJECT_NAME = "synthetic_demo"
_ANNOTATIONS = f"{_PROJECT_NAME}/annotations.csv"
_ARTIFACTS = f"artifacts/{DATASET}"
_LEAKY_INDEX = (192, "density_bands", "cluster-mosaic")
_OTHER_ENGINE_INDEX = (96, "edge_texture", "even-sample")
_METRICS = ("hit", "precision", "map", "ndcg", "mmv", "macro_f1")
_README = """\
Everything in this project is synthetic. A program drew the slides, patches and particles, and
invented the patients, centres, labels and survival. The rankings and predictions were computed from
those by toy methods. None of it is evidence about real tissue or real models.

Faults put there to be found:
- The colour_moments encoder prefers slides from the query's own centre.
- One run, outside the grid in config.yaml, excludes nothing and so finds the query's own patient.
- The cosine-cutoff search returns short lists for some queries.
- Of the last three slides, one is a duplicate under another patient and label, one is adipose
  tissue that is labelled mucosa, and one is a hub: it is of mixed tissue, and keeps more tiles.
- The mlp_overtrained classifier is overconfident.
- No classifier was trained on the label "nerve".
- In plankton/, one bin is a bead run, five days are missing, and a few labels are wrong.
- In trained/, the saved matrix is not the winner's, and some trials were pruned.
"""


def write_demo(folder: Path) -> Path:
    """Fill an existing, empty folder with the demo and return the path of its config.

    Every call writes the same data. All stored paths are relative, so the folder can be moved.
    """
    project = folder / _PROJECT_NAME
    rngs = np.random.default_rng(_SEED).spawn(5)
    slide_rng, patch_rng, training_rng, study_rng, outcome_rng = rngs

    slides = make_cohort(slide_rng)
    _write_description(project, slides)
    bags = _write_retrieval(project, folder / _ARTIFACTS, slides)
    _write_trained(project / "trained", slides, bags, study_rng)

    write_outcomes(project / "outcomes", slides, bags, outcome_rng)
    patches = make_patches(patch_rng)
    write_patches(project, patches)
    write_classifiers(project / "eval_classification", patches, training_rng)
    write_folds(project / "eval_classification", patches, training_rng)
    write_season(project / "plankton", training_rng)

    config = folder / "config.yaml"
    settings = yaml.safe_dump(_config(), sort_keys=False, default_flow_style=None)
    config.write_text(f"# A synthetic demo: no real slides or patients.\n{settings}", "utf-8")
    return config


def _write_retrieval(
    project: Path, artifacts: Path, slides: Sequence[Slide]
) -> dict[str, Features]:
    """Return each encoder's tiles, for the trained models."""
    indexes = {
        (index.tile_px, index.encoder, index.representation): index
        for index in retrieval.build_indexes(slides)
    }
    grid = [
        retrieval.run_search(index, search, slides, exclusion="patient")
        for index in indexes.values()
        for search in retrieval.SEARCHES
    ]
    leaky = retrieval.run_search(indexes[_LEAKY_INDEX], "nearest-tile", slides, exclusion="none")
    for run in (*grid, leaky):
        write_run(project, run)
    # PathForge logs only its last command, which here is the grid.
    write_benchmark_results(project, grid)
    write_artifacts(artifacts, slides, list(indexes.values()))
    _write_other_engine(project / "mean_tile_engine", indexes[_OTHER_ENGINE_INDEX], slides)
    return {name: indexes[96, name, "even-sample"].embeddings for name in ENCODERS}


def _write_other_engine(folder: Path, index: retrieval.Index, slides: Sequence[Slide]) -> None:
    """Search by each slide's mean tile, and save a row for each hit."""
    embeddings = index.embeddings.mean(axis=1, keepdims=True)
    means = replace(index, embeddings=embeddings, hub_tiles=embeddings[-1])
    hits_by_query = retrieval.run_search(means, "nearest-tile", slides, exclusion="patient").hits
    rows = (
        {"query": query, "rank": rank, "hit": hit, "distance": f"{distance:.4f}"}
        for query, hits in hits_by_query.items()
        for rank, (hit, distance) in enumerate(hits, 1)
    )
    write_csv(folder / "hits.csv", rows)


def _write_trained(
    folder: Path, slides: Sequence[Slide], bags: dict[str, Features], rng: np.random.Generator
) -> None:
    grid, trials = list(training.benchmark(slides, bags)), list(training.study(slides, bags, rng))
    write_benchmark(
        folder / "subtyping", "classification", "balanced_accuracy", grid, lowest_first=False
    )
    write_study(folder / "darkness_study", "regression", "val_loss", trials, lowest_first=True)


def _write_description(project: Path, slides: Sequence[Slide]) -> None:
    info = {
        "project_name": _PROJECT_NAME,
        "created_at": "2026-01-01T09:00:00",
        "annotation_source": _ANNOTATIONS,
        "synthetic": True,
    }
    write_json(project / "project.json", info)
    (project / "README.txt").write_text(_README, encoding="utf-8")
    rows = (
        {"dataset": DATASET, "slide": s.id, "case": f"{s.patient}-C1", "patient": s.patient}
        | {"category": s.label, "center": s.centre, "grade": s.grade}
        for s in slides
    )
    write_csv(project / "annotations.csv", rows)


def _config() -> dict[str, object]:
    return {
        "experiment": {
            "project_name": _PROJECT_NAME,
            "project_root": ".",
            "annotation_file": _ANNOTATIONS,
            "task": "slide_retrieval",
            "mode": "benchmark",
            "aggregation_level": "slide",
            "thumbnail": True,
        },
        "datasets": [
            {
                "name": DATASET,
                "slides_dir": f"slides/{DATASET}",
                "artifacts_dir": _ARTIFACTS,
                "used_for": "query_reference",
            }
        ],
        "slide_retrieval": {"exclusion_level": "patient"},
        "benchmark_parameters": {
            "tile_px": list(retrieval.TILE_SIZES),
            "tile_mpp": [retrieval.TILE_MPP],
            "feature_extraction": list(ENCODERS),
            "color_norm": [None],
            "retrieval_representation": [
                {name: params} for name, params in retrieval.REPRESENTATIONS.items()
            ],
            "search_strategy": [{name: params} for name, params in retrieval.SEARCHES.items()],
        },
        "evaluation": {
            "label_column": "category",
            "metrics": [f"{metric}_at_{k}" for metric in _METRICS for k in (1, 3, 5, 10)],
        },
    }
