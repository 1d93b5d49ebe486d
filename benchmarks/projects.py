"""Large synthetic projects in PathForge's format, with random hits."""

import io
import json
import shutil
import subprocess
import sys
import zipfile
from functools import cache
from pathlib import Path

import numpy as np
from openpyxl import Workbook
from openpyxl.utils import get_column_letter

COMMAND = [sys.executable, "-m", "pathforge_dashboard"]
LABELS = 30
_SHEET = "xl/worksheets/sheet1.xml"


@cache
def evaluated_project(scratch: Path, runs: int = 200, queries: int = 2000, depth: int = 10) -> Path:
    """Write a project in which every run has saved metrics, so that each is verified too."""
    project, rng = scratch / f"project-{runs}-{queries}-{depth}", np.random.default_rng(0)
    project.mkdir()
    patients = np.arange(queries) // 3
    labels = np.sort(rng.choice(LABELS, patients[-1] + 1, p=_long_tail()))[patients]
    rows = (f"d,S{s:05},C{s},P{p},L{labels[s]:02},site{p % 4}\n" for s, p in enumerate(patients))
    (project / "annotations.csv").write_text(
        "dataset,slide,case,patient,category,center\n" + "".join(rows)
    )
    first, size = labels.searchsorted(labels), np.bincount(labels)[labels]
    for number in range(runs):
        alike = first[:, None] + rng.integers(0, size[:, None], (queries, depth))
        right = rng.random((queries, depth)) < rng.uniform(0.3, 0.7)
        hits = np.where(right, alike, rng.integers(0, queries, (queries, depth)))
        hits = np.where(patients[hits] == patients[:, None], (hits + 3) % queries, hits)
        folder = _run_folder(project, number, queries, depth)
        _write_workbook(folder / "query_results.xlsx", hits, rng.random(hits.shape))
    subprocess.run([*COMMAND, "metrics", str(project), "--write"], check=True, capture_output=True)
    return project


@cache
def tenfold(project: Path) -> Path:
    """Repeat a project's runs under other settings. The cache goes by path, so each is read."""
    larger = project.with_name(f"{project.name}-tenfold")
    larger.mkdir()
    shutil.copy(project / "annotations.csv", larger)
    for number, source in enumerate(sorted(project.rglob("run_*")) * 10):
        manifest = json.loads((source / "manifest.json").read_text())
        folder = _run_folder(larger, number, manifest["num_queries"], manifest["top_k_saved"])
        for name in ("query_results.xlsx", "evaluation_metrics.json"):
            (folder / name).hardlink_to(source / name)
    return larger


def _long_tail() -> np.ndarray:
    weights = 1 / np.arange(5, LABELS + 5)
    return weights / weights.sum()


def _run_folder(project: Path, number: int, queries: int, depth: int) -> Path:
    tiling, search = f"{256 * (1 + number % 2)}px_0.5mpp", f"search{number // 2 % 2}"
    representation, features = f"mosaic{number // 4 % 5}", f"encoder{number // 20}"
    folder = project / "eval_slide_retrieval" / f"{tiling}_{features}" / representation / search
    (folder := folder / f"run_{number:08x}").mkdir(parents=True)
    manifest = {
        "aggregation_level": "slide",
        "exclusion_level": "patient",
        "feature_extraction": features,
        "num_queries": queries,
        "num_reference_items": queries,
        "representation_id": representation,
        "search_method": search,
        "search_params": {"k": depth},
        "slide_representation": representation,
        "slide_representation_params": {},
        "tiling_id": tiling,
        "top_k_saved": depth,
    }
    (folder / "manifest.json").write_text(json.dumps(manifest))
    return folder


def _write_workbook(path: Path, hits: np.ndarray, scores: np.ndarray) -> None:
    """Write the XML that openpyxl writes for PathForge, but twenty times as fast."""
    ranks = range(1, hits.shape[1] + 1)
    header = [
        "query_sample_id",
        *(f"rank_{n}_{part}" for n in ranks for part in ("sample_id", "score")),
    ]
    letters = [get_column_letter(number + 1) for number in range(len(header))]
    cells = (
        f'<c r="{x}{{0}}" t="inlineStr"><is><t>{{{n}}}</t></is></c>'
        for n, x in enumerate(letters, 1)
    )
    row = f'<row r="{{0}}">{"".join(cells)}</row>'
    body = [row.format(1, *header)]
    for query, pairs in enumerate(zip(hits.tolist(), scores.round(3).tolist(), strict=True)):
        values = (text for hit, score in zip(*pairs, strict=True) for text in (f"S{hit:05}", score))
        body.append(row.format(query + 2, f"S{query:05}", *values))
    sheet = (
        '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main">'
        f'<dimension ref="A1:{letters[-1]}{len(body)}" />'
        f"<sheetData>{''.join(body)}</sheetData></worksheet>"
    )
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as workbook:
        for name, data in (_empty_workbook() | {_SHEET: sheet.encode()}).items():
            workbook.writestr(name, data)


@cache
def _empty_workbook() -> dict[str, bytes]:
    Workbook().save(stream := io.BytesIO())
    with zipfile.ZipFile(stream) as workbook:
        return {name: workbook.read(name) for name in workbook.namelist()}
