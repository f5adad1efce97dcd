"""Distances between two sets of features, each [samples, features]."""

import math

import numpy as np

NEIGHBOURS = 5  # Of precision, recall, density and coverage, as Naeem et al. 2020 advise.
_TINY = 1e-12


def measure(
    real: np.ndarray, synthetic: np.ndarray, neighbours: int = NEIGHBOURS
) -> dict[str, float]:
    """Every metric. Each set needs two samples or more."""
    real, synthetic = real.astype(float), synthetic.astype(float)
    pooled, n = np.concatenate([real, synthetic]), len(real)
    squared = squared_distances(pooled)
    usual_fid = fid(real, synthetic)
    on_real, on_synthetic = _nn_accuracies(squared, n)
    gaussian = gaussian_kernel(squared, squared[:n, :n].mean())
    return {
        "mmd": _root_of_biased_mmd(gaussian, n),
        "fid": usual_fid,
        "frechet_distance": math.sqrt(usual_fid),
        "nn_accuracy": (on_real + on_synthetic) / 2,
        "nn_accuracy_real": on_real,
        "nn_accuracy_synthetic": on_synthetic,
        "mmd2_unbiased": _unbiased_mmd(gaussian, n),
        "kid": _unbiased_mmd((pooled @ pooled.T / pooled.shape[1] + 1) ** 3, n),
        **_manifold_overlap(squared, n, neighbours),
    }


def mmd(real: np.ndarray, synthetic: np.ndarray) -> float:
    """Kang's MMD: the root of the biased estimate, with the kernel exp(-d² / 2m).

    m is the mean of the whole real-to-real matrix of squared distances.
    """
    squared, n = squared_distances(np.concatenate([real, synthetic])), len(real)
    return _root_of_biased_mmd(gaussian_kernel(squared, squared[:n, :n].mean()), n)


def fid(real: np.ndarray, synthetic: np.ndarray) -> float:
    """The usual, squared, FID.

    With covariances AᵀA and BᵀB, the trace of the root of their product is the sum of the singular
    values of ABᵀ. That matrix is only n × n, and the sum is real whatever the rank.
    """
    first, second = _covariance_factor(real), _covariance_factor(synthetic)
    shared = np.linalg.svdvals(first @ second.T).sum()
    offset = real.mean(0, dtype=float) - synthetic.mean(0, dtype=float)
    spread = np.square(first).sum() + np.square(second).sum() - 2 * shared
    return max(float(offset @ offset + spread), 0.0)


def squared_distances(first: np.ndarray, second: np.ndarray | None = None) -> np.ndarray:
    """From each row of `first` to each row of `second`, or of `first` itself."""
    centre = first.mean(0, dtype=float)
    first = first - centre
    second = first if second is None else second - centre
    lengths = np.square(first).sum(1)[:, None] + np.square(second).sum(1)
    squared = lengths - 2 * (first @ second.T)
    squared[squared <= _TINY * lengths] = 0  # Equal samples tie, whatever the rounding.
    return squared


def gaussian_kernel(squared: np.ndarray, scale: float) -> np.ndarray:
    return np.exp(squared / (-2 * max(scale, _TINY)))


def nearest_neighbours(squared: np.ndarray) -> np.ndarray:
    """Row i marks the nearest other sample. Those that tie share its vote."""
    others = without_self(squared)
    nearest = others <= others.min(1, keepdims=True) * (1 + _TINY)
    return nearest / nearest.sum(1, keepdims=True)


def without_self(squared: np.ndarray) -> np.ndarray:
    others = squared.copy()
    np.fill_diagonal(others, np.inf)
    return others


def _covariance_factor(samples: np.ndarray) -> np.ndarray:
    factor = (samples - samples.mean(0, dtype=float)) / math.sqrt(len(samples) - 1)
    return np.asarray(np.linalg.qr(factor, mode="r")) if len(factor) > factor.shape[1] else factor


def _root_of_biased_mmd(kernel: np.ndarray, n: int) -> float:
    estimate = kernel[:n, :n].mean() + kernel[n:, n:].mean() - 2 * kernel[:n, n:].mean()
    return math.sqrt(max(estimate, 0))


def _unbiased_mmd(kernel: np.ndarray, n: int) -> float:
    blocks = kernel[:n, :n], kernel[n:, n:]
    within = sum((block.sum() - block.trace()) / (block.size - len(block)) for block in blocks)
    return float(within - 2 * kernel[:n, n:].mean())


def _nn_accuracies(squared: np.ndarray, n: int) -> tuple[float, float]:
    """Leave-one-out, on equal sets. A larger set is taken in parts, until all of it is used."""
    size = min(n, len(squared) - n)
    chance = np.random.default_rng(0)
    sets = [chance.permutation(n), n + chance.permutation(len(squared) - n)]
    halves = []
    for start in range(0, len(squared) - size, size):
        part = np.concatenate([s.take(range(start, start + size), mode="wrap") for s in sets])
        votes = nearest_neighbours(squared[np.ix_(part, part)])
        halves.append([votes[:size, :size].sum() / size, votes[size:, size:].sum() / size])
    on_real, on_synthetic = np.mean(halves, axis=0)
    return float(on_real), float(on_synthetic)


def _manifold_overlap(squared: np.ndarray, n: int, neighbours: int) -> dict[str, float]:
    """Kynkäänniemi et al. 2019 and Naeem et al. 2020: who lies in whose nearest-neighbour ball."""
    k = min(neighbours, n - 1, len(squared) - n - 1)
    across = squared[:n, n:]
    near_real = across < np.partition(squared[:n, :n], k)[:, k, None]
    near_synthetic = across < np.partition(squared[n:, n:], k)[:, k]
    return {
        "precision": float(near_real.any(0).mean()),
        "recall": float(near_synthetic.any(1).mean()),
        "density": float(near_real.sum(0).mean() / k),
        "coverage": float(near_real.any(1).mean()),
    }
