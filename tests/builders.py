"""Small projects, written as PathForge would write them."""

import csv
import json

import numpy as np
from openpyxl import Workbook
from scipy.special import softmax

from pathforge_core.model.options import Options
from pathforge_core.workspace.run_set import RunSet
from pathforge_core.workspace.workspace import Workspace


def write_table(path, rows):
    path.parent.mkdir(parents=True, exist_ok=True)
    if path.suffix == ".xlsx":
        workbook = Workbook()
        for row in rows:
            workbook.active.append(list(row))
        for row in workbook.active.iter_rows():
            for cell in row:
                if cell.data_type == "f":
                    cell.data_type = "s"
        workbook.save(path)
    else:
        with path.open("w", newline="", encoding="utf-8") as file:
            csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",").writerows(rows)
    return path


def annotate(project, labels, **columns):
    """``labels`` and each of ``columns`` map slide ids to values."""
    rows = [
        ["d", slide, label, *(column.get(slide, "") for column in columns.values())]
        for slide, label in labels.items()
    ]
    return write_table(
        project / "annotations.csv", [["dataset", "slide", "category", *columns], *rows]
    )


def score_of(hits, hit):
    return hits[hit] if isinstance(hits, dict) else "0.5"


def result_rows(hits):
    depth = max(map(len, hits.values()))
    header = [f"rank_{rank + 1}_{part}" for rank in range(depth) for part in ("sample_id", "score")]
    rows = [
        [query, *(cell for hit in found for cell in (hit, score_of(found, hit)))]
        for query, found in hits.items()
    ]
    return [
        ["query_sample_id", *header],
        *(row + [""] * (2 * depth + 1 - len(row)) for row in rows),
    ]


def add_run(project, hits, name="a", *, suffix="xlsx", **manifest):
    """``hits`` maps each query to its hits, or to their scores. All slides are references."""
    folder = project / "eval_slide_retrieval" / "t_f" / "r" / "s" / f"run_{name}"
    write_table(folder / f"query_results.{suffix}", result_rows(hits))
    annotations = project / "annotations.csv"
    slides = len(annotations.read_text("utf-8").splitlines()) - 1 if annotations.exists() else 0
    defaults = {
        "aggregation_level": "slide",
        "exclusion_level": "patient",
        "feature_extraction": f"net_{name}",
        "num_queries": len(hits),
        "num_reference_items": slides,
        "representation_id": "r",
        "search_method": "s",
        "search_params": {},
        "slide_representation": "r",
        "slide_representation_params": {},
        "tiling_id": "256px_0.5mpp",
        "top_k_saved": max(map(len, hits.values())),
    }
    (folder / "manifest.json").write_text(json.dumps(defaults | manifest))
    return folder


def small_project(project, runs="ab", labels=("A", "B", "C"), suffix="xlsx"):
    """24 slides, two to a patient, with five seeded random hits each."""
    slides = [f"s{number:02}" for number in range(24)]
    annotate(
        project,
        {slide: labels[at // 2 % len(labels)] for at, slide in enumerate(slides)},
        patient={slide: f"p{at // 2:02}" for at, slide in enumerate(slides)},
        center={slide: "east" if at < 12 else "west" for at, slide in enumerate(slides)},
    )
    return [add_run(project, random_hits(slides, name), name, suffix=suffix) for name in runs]


def random_hits(slides, seed):
    rng = np.random.default_rng(list(seed.encode()))
    others = (
        [s for other, s in enumerate(slides) if other // 2 != at // 2] for at in range(len(slides))
    )
    return {
        s: rng.choice(pool, 5, replace=False).tolist()
        for s, pool in zip(slides, others, strict=True)
    }


def run_set_of(path, **options):
    """Open a folder's runs of its first task."""
    catalog = Workspace(path, Options(**options)).catalog
    return RunSet.of(catalog, catalog.tasks[0])


def scored_runs_of(path, **options):
    return run_set_of(path, **options).scored_runs()


def write_classifier(path, size=120, skill=1.5, seed=0, classes=("a", "b", "c")):
    """Write synthetic probabilities to two decimals, so that many tie; return the truth too."""
    rng, truth = np.random.default_rng(seed), np.arange(size) % len(classes)
    logits = rng.normal(size=(size, len(classes))) + skill * np.eye(len(classes))[truth]
    chances = rng.multinomial(100, softmax(logits, axis=1)) / 100
    header = ["id", "patient", "center", "label", *(f"prob_{name}" for name in classes)]
    rows = (
        [f"i{at}", f"p{at % (size // 2)}", f"c{at % (size // 2) // 6 % 8}", classes[code], *row]
        for at, (code, row) in enumerate(zip(truth, chances.tolist(), strict=True))
    )
    write_table(path, [header, *rows])
    return truth, chances
