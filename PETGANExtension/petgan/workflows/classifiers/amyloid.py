"""Kang's amyloid classifiers: one for each level, on DenseNet121 features."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import asdict, fields
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.cohorts.folds import deal_folds
from petgan.core.card import WEIGHTS_FILE
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.spaces import LEVELS
from petgan.learn.classifiers.levels import LevelNetworks, networks_for
from petgan.learn.classifiers.method import Classification
from petgan.learn.classifiers.trained import TrainedNetwork, load_arrays, save_arrays
from petgan.learn.training import Schedule, train
from petgan.learn.weights import save_tensors
from petgan.stats.svm import Svm, fit_svm
from petgan.workflows.classifiers.examples import Examples
from petgan.workflows.features import FEATURES, slab_features
from petgan.workflows.prepared import load_slab
from petgan.workflows.training import fingerprint

if TYPE_CHECKING:
    from petgan.tasks.classifiers import AmyloidFields

FOLDS = 4
NAMES = {"svm": "SVM", "network": "Network"}
_BATCH_SIZE, _RATE = 32, 5e-5

# Features [scans, levels, values] to log-odds [scans, levels]. A scan's own is their mean.
Scorer = Callable[[np.ndarray], np.ndarray]


def levels_of(task: AmyloidFields) -> list[int]:
    return sorted(set(task.levels)) or list(range(1, LEVELS + 1))


def read_features(
    task: AmyloidFields,
    cohort: Cohort,
    progress: Progress,
    load: Callable[[Row], np.ndarray] = load_slab,
) -> Examples:
    features = slab_features(
        map(load, cohort),
        progress,
        levels=levels_of(task),
        weights=task.feature_weights,
        device=task.device,
        total=len(cohort),
    )
    return Examples.of(cohort, features)


def fit_amyloid(
    task: AmyloidFields,
    method: str,
    examples: Examples,
    balanced: bool,
    seed: int,
    folder: Path,
    progress: Progress,
) -> Scorer:
    """Train, and write the weights into `folder`."""
    fit = _fit_svms if method == "svm" else _fit_networks
    fit(task, examples, balanced, seed, folder, progress)
    return load_amyloid(folder / WEIGHTS_FILE, method, examples.store.shape[1], task.device)


def load_amyloid(weights: Path, method: str, levels: int, device: str) -> Scorer:
    if method == "network":
        network = TrainedNetwork(weights, partial(LevelNetworks, levels, FEATURES), device)
        return partial(network.log_odds, batch_size=_BATCH_SIZE)

    def score(features: np.ndarray) -> np.ndarray:
        return np.stack([svm.log_odds(features[:, n]) for n, svm in enumerate(machines)], axis=1)

    arrays = load_arrays(weights)
    try:
        machines = [Svm(*(arrays[f"{n}/{f.name}"] for f in fields(Svm))) for n in range(levels)]
        score(np.zeros((1, levels, FEATURES))).reshape(1, levels)
    except (LookupError, ValueError, OverflowError) as error:
        raise PetganError(
            f"{weights} does not hold the machines that its card describes. "
            "Restore both files from the same copy."
        ) from error
    return score


def _fit_svms(
    task: AmyloidFields,
    examples: Examples,
    balanced: bool,
    seed: int,
    folder: Path,
    progress: Progress,
) -> None:
    dealt = deal_folds(examples.rows, FOLDS, seed)
    # A varied copy leaves training together with the scan that it came from.
    folds = np.array([dealt.get(row.subject, -1) for row in examples.rows])
    data = examples.labelled(balanced)
    arrays: dict[str, np.ndarray] = {}
    for n in progress.track(range(data.store.shape[1]), "Training, level"):
        features = data.store[data.places, n]
        svm = fit_svm(
            features, data.positive, data.weights, folds, examples.real, task.trials, seed
        )
        arrays |= {f"{n}/{name}": array for name, array in asdict(svm).items()}
    save_arrays(folder / WEIGHTS_FILE, arrays)


def _fit_networks(
    task: AmyloidFields,
    examples: Examples,
    balanced: bool,
    seed: int,
    folder: Path,
    progress: Progress,
) -> None:
    data = examples.labelled(balanced)
    # The paper trains for a fixed time and keeps the last weights, so nothing is held out.
    build = partial(
        Classification,
        network=partial(networks_for, examples.inputs[examples.real]),
        training=data,
        validation=data,
        batch_size=_BATCH_SIZE,
        rate=_RATE,
    )
    steps = task.epochs * math.ceil(examples.real.sum() / _BATCH_SIZE)
    schedule = Schedule(steps, validate_every=steps, seed=seed, device=task.device)
    checkpoint = train(build, schedule, folder, fingerprint(Cohort(examples.rows)), progress)
    save_tensors(folder / WEIGHTS_FILE, checkpoint.best)
