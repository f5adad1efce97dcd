"""Scores of a visual Turing test."""

from dataclasses import dataclass

import numpy as np
from scipy import stats


@dataclass(frozen=True)
class Accuracy:
    """With Clopper and Pearson's exact 95% interval, and the two-sided p against guessing."""

    pairs: int
    correct: float
    value: float
    low: float
    high: float
    p: float


def accuracy(marks: np.ndarray) -> Accuracy:
    """For each pair, 1 or 0; or the share of several readers who were right.

    Readers of one pair are not independent trials. Counting it once errs on the wide side.
    """
    n, k = len(marks), float(marks.sum())
    low = stats.beta.ppf(0.025, k, n - k + 1) if k > 0 else 0
    high = stats.beta.ppf(0.975, k + 1, n - k) if k < n else 1
    fewer = min(k, n - k)
    p = min(1, 2 * stats.beta.cdf(0.5, n - fewer, fewer + 1))  # The binomial's tail.
    return Accuracy(n, k, k / n, float(low), float(high), float(p))


def cohen_kappa(first: np.ndarray, second: np.ndarray) -> float | None:
    """Of two readers' choices, as truth values. None if neither ever changes side."""
    a, b = first.mean(), second.mean()
    return _beyond_chance((first == second).mean(), a * b + (1 - a) * (1 - b))


def fleiss_kappa(choices: np.ndarray) -> float | None:
    """Of truth values [readers, pairs]."""
    readers, chosen, share = len(choices), choices.sum(0), choices.mean()
    disagreement = (2 * chosen * (readers - chosen)).mean() / (readers * (readers - 1))
    return _beyond_chance(1 - disagreement, share**2 + (1 - share) ** 2)


def _beyond_chance(observed: float, expected: float) -> float | None:
    return float((observed - expected) / (1 - expected)) if expected < 1 else None
