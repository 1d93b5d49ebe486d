"""Train four small patch classifiers, each with its own flaw or remedy."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from pathforge_core.demo.encoders import ENCODERS, Features
from pathforge_core.demo.patches import TRAINED_LABELS, Patch

Layer = tuple[Features, Features]
"""Weights (inputs, outputs) and biases (outputs,)."""

_LEARNING_RATE = 0.15
_MOMENTUM = 0.9


@dataclass(frozen=True, slots=True)
class Classifier:
    """How to train one network. Without ``hidden`` layers it is softmax regression."""

    name: str
    epochs: int
    hidden: tuple[int, ...] = ()
    encoders: tuple[str, ...] = tuple(ENCODERS)
    class_weighted: bool = False


CLASSIFIERS = (
    Classifier("linear", epochs=150),
    Classifier("linear_weighted", epochs=150, class_weighted=True),
    Classifier("linear_edges_only", epochs=200, encoders=("edge_texture",)),
    # Trained until it has memorised its patches, which makes it overconfident.
    Classifier("mlp_overtrained", epochs=500, hidden=(32, 32)),
)


def train_and_predict(
    classifier: Classifier, patches: Sequence[Patch], rng: np.random.Generator
) -> list[tuple[Patch, Features]]:
    """Fit on the training split, and return the other patches' logits of ``TRAINED_LABELS``."""
    inputs = np.hstack(
        [[patch.features[name] for patch in patches] for name in classifier.encoders]
    )
    training = np.array([patch.split == "train" for patch in patches])
    inputs = (inputs - inputs[training].mean(axis=0)) / inputs[training].std(axis=0)
    labels = np.array([patch.label for patch in patches])
    targets = labels[training, None] == np.array(TRAINED_LABELS)
    logits = _forward(_fit(classifier, inputs[training], targets, rng), inputs)[-1]
    return [(patches[row], logits[row]) for row in np.flatnonzero(~training).tolist()]


def _fit(
    classifier: Classifier, inputs: Features, targets: NDArray[np.bool_], rng: np.random.Generator
) -> list[Layer]:
    """Minimise cross-entropy against one-hot ``targets`` by full-batch descent with momentum."""
    importance = np.ones((len(inputs), 1), dtype=np.float32)
    if classifier.class_weighted:
        importance /= targets @ targets.sum(axis=0)[:, None]
    importance /= importance.sum()

    layers = [
        (rng.standard_normal((m, n), dtype=np.float32) / m**0.5, np.zeros(n, dtype=np.float32))
        for m, n in pairwise([inputs.shape[1], *classifier.hidden, targets.shape[1]])
    ]
    velocities = [(np.zeros_like(weights), np.zeros_like(biases)) for weights, biases in layers]
    for _ in range(classifier.epochs):
        *activations, logits = _forward(layers, inputs)
        odds = np.exp(np.maximum(logits - logits.max(axis=1, keepdims=True), -30))
        error = (odds / odds.sum(axis=1, keepdims=True) - targets) * importance
        for depth in reversed(range(len(layers))):
            gradients = activations[depth].T @ error, error.sum(axis=0)
            if depth:
                error = (error @ layers[depth][0].T) * (activations[depth] > 0)
            for values, velocity, gradient in zip(
                layers[depth], velocities[depth], gradients, strict=True
            ):
                velocity[:] = _MOMENTUM * velocity - _LEARNING_RATE * gradient
                values += velocity
    return layers


def _forward(layers: Sequence[Layer], inputs: Features) -> list[Features]:
    """Return each layer's input, then the logits."""
    activations = [inputs]
    for weights, biases in layers[:-1]:
        activations.append(np.maximum(activations[-1] @ weights + biases, 0))
    weights, biases = layers[-1]
    return [*activations, activations[-1] @ weights + biases]
