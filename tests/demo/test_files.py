"""The demo's promises, measured from its files without the product's readers."""

import hashlib
import json
from dataclasses import dataclass
from io import BytesIO
from itertools import product

import h5py
import numpy as np
import pandas as pd
import pytest
import yaml
from openpyxl import load_workbook
from PIL import Image
from scipy.optimize import minimize_scalar
from scipy.special import log_softmax

from pathforge_core.demo import store
from pathforge_core.demo.cohort import make_cohort


@dataclass
class SavedRun:
    name: str
    manifest: dict
    rows: list

    @property
    def hits(self):
        return {row[0]: [hit for hit in row[1::2] if hit] for row in self.rows}


@pytest.fixture(scope="module")
def written(demo):
    """The demo's folder, which was moved after writing."""
    return demo.parent


@pytest.fixture(scope="module")
def slides(written):
    return pd.read_csv(written / "synthetic_demo/annotations.csv", index_col="slide")


@pytest.fixture(scope="module")
def runs(written):
    found = []
    for folder in sorted(written.glob("synthetic_demo/eval_slide_retrieval/*/*/*/run_*")):
        workbook = load_workbook(folder / "query_results.xlsx", read_only=True)
        rows = list(workbook["Sheet1"].values)[1:]
        workbook.close()
        manifest = json.loads((folder / "manifest.json").read_text())
        found.append(SavedRun(folder.name, manifest, rows))
    return found


@pytest.fixture(scope="module")
def grid(runs):
    return [run for run in runs if run.manifest["exclusion_level"] == "patient"]


@pytest.fixture(scope="module")
def predictions(written):
    paths = written.glob("synthetic_demo/eval_classification/*/predictions.csv")
    return {path.parent.name: pd.read_csv(path) for path in paths}


def agreement(run, column):
    """Each query's share of its top five that has the query's value in ``column``."""
    value = column.to_dict()
    return pd.Series(
        {q: sum(value[hit] == value[q] for hit in hits[:5]) / 5 for q, hits in run.hits.items()}
    )


def macro_precision(run, slides):
    return agreement(run, slides.category).groupby(slides.category).mean().mean()


def correct(table):
    return table.filter(like="logit_").idxmax(axis=1) == "logit_" + table.true_label


def temperature(table):
    logits = table[table.split == "val"].filter(like="logit_")
    truth = logits.columns.get_indexer("logit_" + table.true_label[logits.index])
    known, truth = logits.to_numpy()[truth >= 0], truth[truth >= 0]

    def loss(t):
        return -log_softmax(known / t, axis=1)[np.arange(len(truth)), truth].mean()

    return minimize_scalar(loss, bounds=(0.1, 20)).x


def test_demo_says_it_is_synthetic(written):
    assert "synthetic" in (written / "config.yaml").read_text().splitlines()[0]
    assert "synthetic" in (written / "synthetic_demo/README.txt").read_text()
    assert json.loads((written / "synthetic_demo/project.json").read_text())["synthetic"] is True


def test_no_input_names_the_folder_it_was_written_in(written):
    for path in written.rglob("*.*"):
        if path.suffix in {".yaml", ".json", ".csv"} and path.stem != "evaluation_metrics":
            assert ".demo-" not in path.read_text()


def test_same_seed_draws_the_same_slides(monkeypatch):
    monkeypatch.setattr("pathforge_core.demo.cohort.SLIDES_PER_LABEL", {"tumour": 4})
    first, second = (make_cohort(np.random.default_rng(0)) for _ in range(2))
    np.testing.assert_array_equal([s.picture for s in first], [s.picture for s in second])


def test_labels_are_imbalanced_and_a_patient_has_one(slides):
    counts = slides.category.value_counts()
    assert (len(slides), counts.max(), counts.min()) == (223, 66, 8)
    assert set(slides.patient.value_counts()) == {1, 2, 3, 4}
    assert (slides.groupby("patient")[["category", "center"]].nunique() == 1).all(axis=None)


def test_config_lists_exactly_the_grid(written, grid):
    axes = yaml.safe_load((written / "config.yaml").read_text())["benchmark_parameters"]
    expected = product(
        [f"{px}px_{mpp}mpp" for px, mpp in product(axes["tile_px"], axes["tile_mpp"])],
        axes["feature_extraction"],
        [name for entry in axes["retrieval_representation"] for name in entry],
        [name for entry in axes["search_strategy"] for name in entry],
    )
    keys = ("tiling_id", "feature_extraction", "slide_representation", "search_method")
    assert sorted(tuple(run.manifest[key] for key in keys) for run in grid) == sorted(expected)
    logged = pd.read_csv(written / "synthetic_demo/benchmark_results.csv").output_dir
    assert [(written / folder).is_dir() for folder in logged] == [True] * 24


def test_runs_follow_pathforge_format(runs):
    for run in runs:
        digest = hashlib.md5(json.dumps(run.manifest, sort_keys=True).encode()).hexdigest()
        assert (run.name, len(run.manifest)) == (f"run_{digest[:8]}", 12)
        assert run.manifest["top_k_saved"] == max(map(len, run.hits.values()))
        assert all(isinstance(cell, str | None) for row in run.rows for cell in row)


def test_precision_is_spread_with_a_close_race_at_the_top(grid, slides):
    scores = sorted(macro_precision(run, slides) for run in grid)
    assert 0.3 < scores[0] < 0.55
    assert 0.7 < scores[-1] < 0.87
    assert scores[-1] - scores[-3] < 0.04


def test_only_the_cutoff_search_returns_short_lists(grid):
    for run in grid:
        short = np.mean([len(hits) < 10 for hits in run.hits.values()])
        assert (short > 0) == (run.manifest["search_method"] == "cosine-cutoff")
        assert short < 0.6


def test_only_the_run_without_exclusion_leaks(runs, grid, slides):
    (leaky,) = (run for run in runs if run.manifest["exclusion_level"] == "none")
    assert all(hits[0] == query for query, hits in leaky.hits.items())
    assert (agreement(leaky, slides.patient) > 1 / 5).mean() > 0.4
    assert all(agreement(run, slides.patient).max() == 0 for run in grid)


def test_only_the_colour_encoder_prefers_its_own_centre(grid, slides):
    chance = (slides.center.value_counts(normalize=True) ** 2).sum()
    for run in grid:
        excess = agreement(run, slides.center).mean() - chance
        if run.manifest["feature_extraction"] == "colour_moments":
            assert excess > 0.2
        else:
            assert excess < 0.08


def test_every_slide_has_a_thumbnail(written, slides):
    for slide in slides.index:
        with h5py.File(written / f"artifacts/synthetic/{slide}.h5") as file:
            assert Image.open(BytesIO(file["thumbnail/image"][()].tobytes())).format == "JPEG"


def test_cached_tiles_are_distinct_tiles_of_the_slide(written, slides, runs):
    folder = written / "artifacts/synthetic"
    for slide in slides.index[:12]:
        with (
            h5py.File(folder / f"{slide}.h5") as artifact,
            h5py.File(folder / f"slide_retrieval/slide/{slide}.h5") as cache,
        ):
            for run in runs:
                bag = f"bags/{run.manifest['tiling_id']}"
                group = cache[f"{bag}/retrieval_representations"][run.manifest["representation_id"]]
                chosen = group["additional_data/selected_indices"][()]
                assert len(set(chosen)) == len(group["embedding"])
                np.testing.assert_array_equal(
                    artifact[f"{bag}/coords"][()][chosen, :2],
                    group["additional_data/selected_coords"],
                )


def test_classifiers_share_rows_and_splits_share_no_patient(written, predictions):
    first, *others = (table.iloc[:, :5] for table in predictions.values())
    assert [table.equals(first) for table in others] == [True] * 3
    assert set(first.split) == {"val", "test"}
    assert first.groupby("patient").split.nunique().max() == 1
    assert all((written / "synthetic_demo" / path).is_file() for path in first.image_path)


def test_one_label_is_unseen_and_some_are_rare(predictions):
    table = predictions["linear"]
    correction = table[~("logit_" + table.true_label).isin(table.columns)]
    assert (set(correction.true_label), set(correction.split)) == ({"nerve"}, {"val", "test"})
    assert (table[table.split == "val"].true_label.value_counts() < 20).sum() >= 2


def test_classifiers_are_imperfect_and_one_is_weak(predictions):
    accuracy = pd.Series({name: correct(table).mean() for name, table in predictions.items()})
    assert accuracy.between(0.65, 0.92).all()
    assert accuracy.pop("linear_edges_only") < accuracy.min() - 0.04


def test_overtrained_classifier_is_overconfident(predictions):
    assert temperature(predictions["mlp_overtrained"]) > 2
    assert 0.7 < temperature(predictions["linear"]) < 1.4


def test_an_empty_folder_is_filled_and_not_replaced(tmp_path, monkeypatch):
    def write_demo(folder):
        (folder / "runs").mkdir()
        (folder / "config.yaml").touch()

    monkeypatch.setattr("pathforge_core.demo.project.write_demo", write_demo)
    monkeypatch.setattr(store, "_evaluate", lambda _: None)
    (folder := tmp_path / "empty").mkdir()
    inode = folder.stat().st_ino
    assert store.create_demo(folder).is_file()
    assert ((folder / "runs").is_dir(), folder.stat().st_ino) == (True, inode)
