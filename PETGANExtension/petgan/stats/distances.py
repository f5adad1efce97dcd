"""Distances between two sets of features, each [samples, features]."""

import numpy as np


def squared_distances(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    centre = first.mean(0, dtype=np.float64)
    first, second = first - centre, second - centre
    lengths = np.square(first).sum(1)[:, None] + np.square(second).sum(1)
    return np.maximum(lengths - 2 * first @ second.T, 0)


def mmd(real: np.ndarray, synthetic: np.ndarray) -> float:
    """Kang's MMD: the root of the biased estimate, with the kernel exp(-d² / 2m).

    m is the mean of the whole real-to-real matrix of squared distances.
    """
    pooled = np.concatenate([real, synthetic])
    squared, n = squared_distances(pooled, pooled), len(real)
    kernel = np.exp(-squared / (2 * max(squared[:n, :n].mean(), 1e-12)))
    estimate = kernel[:n, :n].mean() + kernel[n:, n:].mean() - 2 * kernel[:n, n:].mean()
    return float(np.sqrt(max(estimate, 0)))
