"""Each lab's decision rule and loader as a plain loop, and synthetic scores to try them on."""

import csv
import json

import numpy as np
from scipy.special import softmax

from tests.builders import write_table

RULES = ("top", "sykepic", "cencoos", "whoi")


def verdict(rule, scores, thresholds):
    """Return a class's position or -1. A class without a threshold has None."""
    positions = range(len(scores))
    top = max(positions, key=scores.__getitem__)
    if rule == "top":
        return top if thresholds[top] is None or scores[top] >= thresholds[top] else -1
    if rule == "sykepic":
        passing = [c for c in positions if thresholds[c] is not None and scores[c] >= thresholds[c]]
    else:
        passing = [c for c in positions if scores[c] > thresholds[c]]
    if rule == "whoi" and len(passing) > 1:
        return top
    return max(passing, key=scores.__getitem__, default=-1)


def predicted_labels(rule, scores, thresholds):
    thresholds = list(thresholds)
    return np.array([verdict(rule, row, thresholds) for row in np.asarray(scores, float).tolist()])


def loaded(form, text, classes):
    """Return the thresholds that a lab's loader gets from a file, in the order of the scores."""
    if form == "csv":
        return [float(row["Threshold"]) for row in csv.DictReader(text.splitlines())]
    if form == "smhi":
        scored_runs = json.loads(text)["class_metrics"]
        return [scored_runs[str(number)]["threshold"] for number in range(len(classes))]
    by_name = {name: float(value) for name, value in map(str.split, text.splitlines())}
    return [by_name.get(name) for name in classes]


def synthetic(seed=0, rows=400, classes=5, skill=1.6):
    """Return probabilities and true classes. Two decimals give ties, and scores on the grid."""
    rng = np.random.default_rng(seed)
    truth = rng.choice(classes, rows, p=softmax(-0.5 * np.arange(classes)))
    logits = 1.5 * (rng.normal(size=(rows, classes)) + skill * np.eye(classes)[truth])
    return softmax(logits, axis=1).round(2), truth


def write_scores(path, classes, scores, truth=None):
    header, rows = [f"prob_{name}" for name in classes], np.asarray(scores).tolist()
    if truth is not None:
        header = ["true_label", *header]
        rows = [[[*classes, "other"][at], *row] for at, row in zip(truth, rows, strict=True)]
    return write_table(path, [header, *rows])
