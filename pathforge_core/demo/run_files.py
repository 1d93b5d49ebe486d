"""Write retrieval runs under the names and in the formats that PathForge uses."""

import hashlib
import json
from collections.abc import Mapping, Sequence
from pathlib import Path

from openpyxl import Workbook

from pathforge_core.demo.retrieval import REPRESENTATIONS, SEARCHES, TILE_MPP, Index, Run
from pathforge_core.demo.writing import write_csv, write_json


def tiling_id(tile_px: int) -> str:
    """Return PathForge's name for a tiling, such as ``96px_0.5mpp``."""
    return f"{tile_px}px_{TILE_MPP:g}mpp"


def representation_id(index: Index) -> str:
    """Return the key that ties a manifest to a representation cache."""
    digest = _digest(REPRESENTATIONS[index.representation])
    return f"{index.encoder}__{index.representation}__{digest[:16]}"


def write_run(project: Path, run: Run) -> None:
    """Write a run's manifest and workbook. It is left unevaluated."""
    folder = project / _run_folder(run)
    write_json(folder / "manifest.json", _manifest(run))

    workbook = Workbook(write_only=True)
    sheet = workbook.create_sheet("Sheet1")
    ranks = range(1, _longest_list(run) + 1)
    sheet.append(
        ["query_sample_id", *(f"rank_{n}_{part}" for n in ranks for part in ("sample_id", "score"))]
    )
    for query, hits in run.hits.items():
        sheet.append([query, *(cell for hit, score in hits for cell in (hit, f"{score:.4f}"))])
    workbook.save(folder / "query_results.xlsx")


def write_benchmark_results(project: Path, runs: Sequence[Run]) -> None:
    """Write PathForge's log of attempted combinations, without its training-only columns."""
    rows = [
        {
            "run_index": number,
            "project_name": project.name,
            "mode": "benchmark",
            "task": "slide_retrieval",
            "status": "success",
            "objective_metric": "val_loss",
            "objective_value": "",
            "error": "",
            "feature_extraction": run.index.encoder,
            "tile_px": run.index.tile_px,
            "tile_mpp": TILE_MPP,
            "tile_px_params": "{}",
            "tile_mpp_params": "{}",
            "feature_extraction_params": "{}",
            "color_norm": "",
            "color_norm_params": "{}",
            "retrieval_representation": run.index.representation,
            "retrieval_representation_params": json.dumps(
                REPRESENTATIONS[run.index.representation]
            ),
            "search_strategy": run.search,
            "search_strategy_params": json.dumps(SEARCHES[run.search]),
            "output_dir": f"{project.name}/{_run_folder(run).as_posix()}",
            "num_queries": len(run.hits),
            "num_reference_items": len(run.index.embeddings),
            "rank": "",
        }
        for number, run in enumerate(runs)
    ]
    write_csv(project / "benchmark_results.csv", rows)


def _run_folder(run: Run) -> Path:
    return Path(
        "eval_slide_retrieval",
        f"{tiling_id(run.index.tile_px)}_{run.index.encoder}",
        run.index.representation,
        run.search,
        f"run_{_digest(_manifest(run))[:8]}",
    )


def _manifest(run: Run) -> dict[str, object]:
    return {
        "aggregation_level": "slide",
        "exclusion_level": run.exclusion,
        "feature_extraction": run.index.encoder,
        "num_queries": len(run.hits),
        "num_reference_items": len(run.index.embeddings),
        "representation_id": representation_id(run.index),
        "search_method": run.search,
        "search_params": SEARCHES[run.search],
        "slide_representation": run.index.representation,
        "slide_representation_params": REPRESENTATIONS[run.index.representation],
        "tiling_id": tiling_id(run.index.tile_px),
        "top_k_saved": _longest_list(run),
    }


def _longest_list(run: Run) -> int:
    return max(map(len, run.hits.values()))


def _digest(values: Mapping[str, object]) -> str:
    text = json.dumps(values, sort_keys=True)
    return hashlib.md5(text.encode(), usedforsecurity=False).hexdigest()
