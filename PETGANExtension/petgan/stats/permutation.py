"""Permutation tests of real against synthetic. A subject moves with all of its levels.

A statistic is an array: its true value first, then its value under each relabelling. Nothing in
one (a bandwidth, a scale) may depend on which set a subject is in, or the test is not exact.
"""

from dataclasses import dataclass

import numpy as np

from petgan.core.progress import SILENT, Progress
from petgan.stats.distances import (
    gaussian_kernel,
    nearest_neighbours,
    squared_distances,
    without_self,
)

PERMUTATIONS = 1999


@dataclass(frozen=True)
class Evidence:
    """The statistics of one class. In `differences`, a larger value speaks for a difference."""

    differences: dict[str, np.ndarray]
    mmd_by_level: np.ndarray
    # How far synthetic scans lie from their nearest fellow, over the same for real scans.
    variety: np.ndarray


def gather_evidence(
    real: np.ndarray,
    synthetic: np.ndarray,
    uptake: tuple[np.ndarray, np.ndarray] | None,
    chance: np.random.Generator,
    progress: Progress = SILENT,
) -> Evidence:
    """Features are [subjects, levels, features]; `uptake` is each set's [subjects, regions]."""
    n, m = len(real), len(synthetic)
    is_real = _relabellings(n, m, chance)
    size = min(n, m)
    equal_sets = np.concatenate([chance.permutation(n)[:size], n + chance.permutation(m)[:size]])
    is_real_of_equal = _relabellings(size, size, chance)
    by_level, standardised, accuracy, gaps = [], [], [], []
    for level in progress.track(range(real.shape[1]), "Running permutation tests"):
        pooled = np.concatenate([real[:, level], synthetic[:, level]]).astype(float)
        squared = squared_distances(pooled)
        by_level.append(_mmd(squared, is_real))
        standardised.append(_mmd(squared_distances(standardise(pooled)), is_real))
        squared = squared[np.ix_(equal_sets, equal_sets)]
        on_real, on_synthetic, _ = _block_sums(nearest_neighbours(squared), is_real_of_equal)
        accuracy.append((on_real + on_synthetic) / (2 * size))
        gaps.append(_gaps_to_fellows(squared, is_real_of_equal))
    differences = {
        "MMD": np.mean(by_level, 0),
        "MMD of standardised features": np.mean(standardised, 0),
        "1-NN accuracy": np.mean(accuracy, 0),
    }
    if uptake is not None:
        differences |= _uptake_differences(np.concatenate(uptake), is_real)
    real_gap, synthetic_gap = np.mean(gaps, 0) + 1e-12
    return Evidence(differences, np.array(by_level), synthetic_gap / real_gap)


def adjusted_p(statistics: np.ndarray) -> np.ndarray:
    """For each row, a p-value that allows for all the rows (Westfall and Young's maximum)."""
    scores = standardise(statistics.T).T
    return (scores.max(0) >= scores[:, :1] - 1e-9).mean(1)


def critical_score(statistics: np.ndarray, alpha: float) -> float:
    """The standard deviations by which a row must stand out for its adjusted p to reach `alpha`."""
    return float(np.quantile(standardise(statistics.T[1:]).max(1), 1 - alpha))


def standardise(samples: np.ndarray) -> np.ndarray:
    """Each column to mean 0 and variance 1; a constant one to 0."""
    spread = samples.std(0)
    varies = spread > 1e-9 * np.abs(samples).max(0)
    return (samples - samples.mean(0)) / np.where(varies, spread, np.inf)


def _relabellings(n: int, m: int, chance: np.random.Generator) -> np.ndarray:
    truth = np.arange(n + m) < n
    return np.vstack([truth, chance.permuted(np.tile(truth, (PERMUTATIONS, 1)), axis=1)])


def _block_sums(matrix: np.ndarray, is_real: np.ndarray) -> tuple[np.ndarray, ...]:
    """Sums over the pairs that are both real, both synthetic, and mixed."""
    marks = is_real.astype(float)
    both_real = ((marks @ matrix) * marks).sum(1)
    mixed = marks @ (matrix.sum(0) + matrix.sum(1)) - 2 * both_real
    return both_real, matrix.sum() - both_real - mixed, mixed


def _mmd(squared: np.ndarray, is_real: np.ndarray) -> np.ndarray:
    n = int(is_real[0].sum())
    m = len(squared) - n
    kernel = gaussian_kernel(without_self(squared), squared.mean())
    both_real, both_synthetic, mixed = _block_sums(kernel, is_real)
    return both_real / (n * (n - 1)) + both_synthetic / (m * (m - 1)) - mixed / (n * m)


def _uptake_differences(uptake: np.ndarray, is_real: np.ndarray) -> dict[str, np.ndarray]:
    scores = standardise(uptake)
    # Regions rise and fall together. Whitening shows a change in their proportions too.
    directions, strengths, _ = np.linalg.svd(scores, full_matrices=False)
    whitened = directions[:, strengths > 1e-6]
    return {
        "mean regional SUVR": np.abs(is_real @ scores).max(1),
        "pattern of regional SUVR": _mmd(squared_distances(whitened), is_real),
    }


def _gaps_to_fellows(squared: np.ndarray, is_real: np.ndarray) -> np.ndarray:
    """The summed distance to the nearest subject of the same set: for real, and for synthetic."""
    order = without_self(squared).argsort(1)
    gaps = np.zeros(is_real.shape)
    labelling, subject = np.indices(is_real.shape).reshape(2, -1)
    for neighbours in order.T:  # Each rank settles about half of those that remain.
        found = is_real[labelling, neighbours[subject]] == is_real[labelling, subject]
        settled = subject[found]
        gaps[labelling[found], settled] = np.sqrt(squared[settled, neighbours[settled]])
        labelling, subject = labelling[~found], subject[~found]
        if not len(subject):
            break
    return np.array([(gaps * is_real).sum(1), (gaps * ~is_real).sum(1)])
