"""A synthetic study of three methods, two folds and four classes, written in any of its guises."""

import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from hypothesis import settings
from scipy.special import softmax

from tests.trees import save

CLASSES = ["a", "b", "c", "d"]
SKILLS = {"strong": 2.4, "fair": 2.2, "weak": 0.2}
#: Each example writes and scores a folder.
few_examples = settings(max_examples=4)


def study(seed):
    """Return one row for each method and slide. A patient has two slides."""
    rng, patients = np.random.default_rng(seed), np.arange(128) // 2
    slides = pd.DataFrame(
        {
            "slide_id": [f"s{at}" for at in range(128)],
            "patient": [f"p{at}" for at in patients],
            "site": np.where(patients < 40, "north", "south"),
            "label": np.array(CLASSES)[patients % 4],
            "fold": patients // 4 % 2,
        }
    )
    methods = []
    for method, skill in SKILLS.items():
        chances = softmax(rng.normal(size=(128, 4)) + skill * np.eye(4)[patients % 4], axis=1)
        scores = {f"prob_{name}": column for name, column in zip(CLASSES, chances.T, strict=True)}
        methods.append(slides.assign(method=method, **scores))
    return pd.concat(methods, ignore_index=True)


def written(rows, parent, change=lambda rows: rows):
    """Write a new folder, with ``change`` applied to each file."""
    root = Path(tempfile.mkdtemp(dir=parent), "results")
    for (method, fold), own in rows.groupby(["method", "fold"]):
        save(root / method / f"fold_{fold}.csv", change(own.drop(columns=["method", "fold"])))
    return root


def top_class(rows):
    return rows.filter(like="prob_").idxmax(axis=1).str.removeprefix("prob_")


def class_map(root, groups):
    save(
        path := root.parent / "groups.csv", pd.DataFrame(groups.items(), columns=["class", "kind"])
    )
    return path
