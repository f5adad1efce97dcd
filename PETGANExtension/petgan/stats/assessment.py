"""Everything that is computed from the features of each class."""

from dataclasses import dataclass

import numpy as np

from petgan.core.progress import SILENT, Progress
from petgan.stats.estimates import Estimates, estimate
from petgan.stats.permutation import gather_evidence
from petgan.stats.verdict import Finding, judge

# Real against real takes two halves, and a covariance takes two subjects.
FEWEST_SUBJECTS = 4


@dataclass(frozen=True)
class Samples:
    """One class. Features are [subjects, levels, features], and uptake is [subjects, regions]."""

    real: np.ndarray
    synthetic: np.ndarray
    training: np.ndarray | None = None
    uptake: tuple[np.ndarray, np.ndarray] | None = None  # Of real, and of synthetic.


@dataclass(frozen=True)
class Assessment:
    samples: Samples
    estimates: Estimates
    finding: Finding


def find(
    classes: dict[str, Samples], chance: np.random.Generator, progress: Progress = SILENT
) -> dict[str, Finding]:
    evidence = {
        label: gather_evidence(one.real, one.synthetic, one.uptake, chance, part)
        for (label, one), part in zip(classes.items(), _shares(progress, classes), strict=True)
    }
    sizes = {label: (len(one.real), len(one.synthetic)) for label, one in classes.items()}
    return judge(evidence, sizes)


def assess(
    classes: dict[str, Samples], seed: int, progress: Progress = SILENT
) -> dict[str, Assessment]:
    chance = np.random.default_rng(seed)
    findings = find(classes, chance, progress.part(0, 0.3))
    parts = _shares(progress.part(0.3, 1), classes)
    return {
        label: Assessment(
            one, estimate(one.real, one.synthetic, one.training, chance, part), findings[label]
        )
        for (label, one), part in zip(classes.items(), parts, strict=True)
    }


def at_most(most: int, count: int, chance: np.random.Generator) -> np.ndarray:
    """The indices of a random `most` out of `count`, in order."""
    return np.sort(chance.permutation(count)[:most])


def _shares(progress: Progress, classes: dict[str, Samples]) -> list[Progress]:
    return [progress.part(n / len(classes), (n + 1) / len(classes)) for n in range(len(classes))]
