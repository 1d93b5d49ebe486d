"""Toy models of whole slides: a benchmark that classifies, and a study that regresses."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from itertools import product

import numpy as np
from scipy.special import log_softmax, softmax

from pathforge_core.demo.cohort import SLIDES_PER_LABEL, Slide
from pathforge_core.demo.encoders import ENCODERS, Features
from pathforge_core.demo.training_files import Training

_EPOCHS, _STEPS = 10, 4
_TRIALS = 24
#: From this trial on, one whose third epoch is among the worst quarter so far is stopped.
_FIRST_PRUNED = 6
_POOLS: dict[str, Callable[..., Features]] = {"MeanPool": np.mean, "MaxPool": np.max}


def benchmark(slides: Sequence[Slide], bags: Mapping[str, Features]) -> Iterator[Training]:
    """Classify slides from each encoder's tiles."""
    truth = np.array([list(SLIDES_PER_LABEL).index(slide.label) for slide in slides])
    targets, held = np.eye(truth.max() + 1)[truth], _is_held_out(slides)
    for encoder, model in product(ENCODERS, _POOLS):
        settings = {"feature_extraction": encoder, "mil": model, "loss": "CrossEntropyLoss"}
        epochs, matrices = [], []
        pooled = _POOLS[model](bags[encoder], axis=1)
        for logits in _descent(pooled, targets, held, 0.5, partial(softmax, axis=1)):
            losses = -(targets * log_softmax(logits, axis=1)).sum(axis=1)
            matrix = targets[held].T @ np.eye(len(targets.T))[logits[held].argmax(1)]
            matrices.append(matrix)
            logged = {"train_loss_epoch": losses[~held].mean(), "val_loss": losses[held].mean()}
            logged["val_accuracy"] = matrix.trace() / matrix.sum()
            logged["val_balanced_accuracy"] = (matrix.diagonal() / matrix.sum(axis=1)).mean()
            epochs.append({name: float(value) for name, value in logged.items()})
        kept = int(np.argmax([each["val_balanced_accuracy"] for each in epochs]))
        counts = matrices[kept].astype(int).tolist()
        yield Training(
            settings, epochs, kept, {"labels": list(range(len(counts))), "confusion_matrix": counts}
        )


def study(
    slides: Sequence[Slide], bags: Mapping[str, Features], rng: np.random.Generator
) -> Iterator[Training]:
    """Predict how dark a slide's tissue is, with parameters drawn at random."""
    darkness = np.array([-slide.picture[slide.mask > 0.9].mean() for slide in slides])
    targets, held = ((darkness - darkness.mean()) / darkness.std())[:, None], _is_held_out(slides)
    thirds: list[float] = []
    for number in range(_TRIALS):
        rate, width = float(10 ** rng.uniform(-2.5, -0.7)), int(rng.choice([4, 8, 16]))
        model = str(rng.choice(list(_POOLS)))
        settings = {"lr": rate, "mil": model, "z_dim": width}
        pooled = _POOLS[model](bags["edge_texture"], axis=1)
        hidden = np.tanh(pooled @ rng.normal(size=(pooled.shape[1], width)) / pooled.shape[1])
        outputs = list(_descent(hidden, targets, held, rate, lambda output: output))
        epochs = [_errors((output - targets).ravel(), held) for output in outputs]
        thirds.append(epochs[2]["val_loss"])
        if number >= _FIRST_PRUNED and thirds[-1] > np.quantile(thirds, 0.75):
            yield Training(settings, epochs[:3])
            continue
        kept = int(np.argmin([each["val_loss"] for each in epochs]))
        true, predicted = targets[held].ravel(), outputs[kept][held].ravel()
        curves = {"true": true, "pred": predicted, "residuals": predicted - true}
        yield Training(settings, epochs, kept, {key: each.tolist() for key, each in curves.items()})


def _is_held_out(slides: Sequence[Slide]) -> np.ndarray:
    """Hold out every third patient of each label."""
    patients = sorted({(slide.label, slide.patient) for slide in slides})
    held = {patient for _, patient in patients[::3]}
    return np.array([slide.patient in held for slide in slides])


def _descent(
    features: Features,
    targets: Features,
    held: np.ndarray,
    rate: float,
    link: Callable[[Features], Features],
) -> Iterator[Features]:
    """Fit a linear layer, and yield its outputs for all slides after each epoch."""
    scaled = (features - features.mean(axis=0)) / features.std(axis=0)
    inputs = np.column_stack([scaled, np.ones(len(scaled))])
    weights = np.zeros((inputs.shape[1], targets.shape[1]))
    for _ in range(_EPOCHS):
        for _ in range(_STEPS):
            errors = link(inputs[~held] @ weights) - targets[~held]
            weights -= rate * inputs[~held].T @ errors / len(errors)
        yield inputs @ weights


def _errors(residuals: Features, held: np.ndarray) -> dict[str, float]:
    squares = float((residuals[held] ** 2).mean())
    logged = {"train_loss_epoch": float((residuals[~held] ** 2).mean()), "val_loss": squares}
    return logged | {"val_mae": float(abs(residuals[held]).mean()), "val_mse": squares}
