"""How long a study will take, from a few seconds' rehearsal of each stage on this machine."""

import shutil
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from petgan.core.cohort import Cohort
from petgan.core.progress import Listener, Progress
from petgan.workflows.classifiers.examples import Examples, is_positive
from petgan.workflows.studies.experiment import Experiment, Trial
from petgan.workflows.studies.folds import Fold

_REHEARSAL_SECONDS = 2.0
# The first steps tune kernels and capture the CUDA graph.
_WARM_UP_STEPS = 4
_STAND_INS = 32


@dataclass(frozen=True)
class Costs:
    """Seconds for one fold's generator, for reading its scans, and for one trial by classifier."""

    generator: float
    reading: float
    trials: dict[str, float]

    def of_study(self, experiment: Experiment, folds: int) -> float:
        training = sum(self.trials[trial.classifier] for trial in experiment.trials)
        generators = folds + ("leaky" in experiment.arms)
        return generators * self.generator + folds * (self.reading + training)


def rehearse(experiment: Experiment, fold: Fold, folder: Path, progress: Progress) -> Costs:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir()
    try:
        generator = 0.0
        if "synthetic" in experiment.arms:
            generator = extrapolate(partial(experiment.generator, fold, folder), progress)
        reading, shape = _reading(experiment, fold, folder, progress)
        training = _stand_ins(fold.training, shape)
        first = training[np.arange(len(fold.training)) == 0]
        trials = {
            name: extrapolate(
                partial(experiment.test, Trial(name, "none", 0), training, first, folder / name),
                progress,
            )
            for name in experiment.classifiers
        }
    finally:
        shutil.rmtree(folder, ignore_errors=True)
    return Costs(generator, reading, trials)


def extrapolate(work: Callable[[Progress], object], progress: Progress) -> float:
    """The seconds that `work` would take. It is stopped once its pace of training is known."""
    watch, start = _Stopwatch(progress), time.monotonic()
    with suppress(_Enough):
        work(Progress(watch))
    return time.monotonic() - start + watch.seconds_left


def in_words(seconds: float) -> str:
    for unit, length in (("days", 86_400), ("hours", 3600), ("minutes", 60)):
        if seconds >= 2 * length:
            return f"about {seconds / length:.0f} {unit}"
    return "under 2 minutes"


class _Enough(Exception):
    """Unlike Cancel, this leaves no checkpoint."""


class _Stopwatch(Listener):
    def __init__(self, outer: Progress) -> None:
        self.seconds_left = 0.0
        self._outer = outer
        self._marks: list[tuple[float, float]] = []

    def advanced(self, fraction: float, message: str) -> None:
        self._outer.update(0, "Estimating the time")
        if not message.startswith("Training"):
            return
        self._marks.append((fraction, now := time.monotonic()))
        if len(self._marks) > _WARM_UP_STEPS + 1:
            earlier, then = self._marks[_WARM_UP_STEPS]
            if now - then > _REHEARSAL_SECONDS and fraction > earlier:
                self.seconds_left = (1 - fraction) * (now - then) / (fraction - earlier)
                raise _Enough


def _reading(
    experiment: Experiment, fold: Fold, folder: Path, progress: Progress
) -> tuple[float, tuple[int, ...]]:
    """Timed on the second of two scans, once the atlas and networks are loaded."""
    added = experiment.varied(fold.training)
    for row in (added.rows or fold.training.rows)[:2]:
        start = time.monotonic()
        shape = experiment.read(Cohort((row,)), folder, progress.part(0, 0)).store.shape[1:]
    copies = len({"conventional", "synthetic"} & set(experiment.arms)) if len(added) else 0
    scans = len(fold.test) + (1 + copies) * len(fold.training)
    return (time.monotonic() - start) * scans, shape


def _stand_ins(cohort: Cohort, shape: tuple[int, ...]) -> Examples:
    """Noise costs a classifier as much as scans do, and need not be read."""
    store = np.random.default_rng(0).random((_STAND_INS, *shape), np.float32)
    places = (2 * np.arange(len(cohort)) + is_positive(cohort)) % _STAND_INS
    return Examples(cohort.rows, store, places)
