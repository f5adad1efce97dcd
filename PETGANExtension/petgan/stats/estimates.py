"""The metrics at each level, with intervals, and beside real against real at the same n.

Features are [subjects, levels, features]. Every draw takes whole subjects, with all their levels.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy import stats

from petgan.core.progress import SILENT, Progress
from petgan.stats.distances import NEIGHBOURS, measure

_HALF_SAMPLES = 24
_MATCHED_DRAWS = 6
_UNBOUNDED = ("mmd2_unbiased", "kid")
_AT_MOST_ONE = ("nn_accuracy", "precision", "recall", "coverage")

# For each metric, its values with the levels on the last axis.
Scores = dict[str, np.ndarray]


@dataclass(frozen=True)
class Estimates:
    """`whole` uses every subject. `matched` and `baseline` are both at `matched_n` a side."""

    whole: Scores
    halves: Scores
    matched: Scores
    baseline: Scores
    matched_n: int
    baseline_is_training: bool

    def interval(self, metric: str, level: int | slice = slice(None)) -> tuple[float, float]:
        """95%, for one level (an index) or the mean of all.

        A statistic varies between halves of a sample about as it does between whole samples.
        The bootstrap would not do: its repeated subjects are each other's nearest neighbours.
        """
        centre = float(np.mean(self.whole[metric][level]))
        halves = self.halves[metric][:, level].reshape(_HALF_SAMPLES, -1).mean(1)
        reach = stats.t.ppf(0.975, _HALF_SAMPLES - 1) * halves.std(ddof=1)
        lowest = -np.inf if metric in _UNBOUNDED else 0
        highest = 1 if metric.startswith(_AT_MOST_ONE) else np.inf
        low, high = np.clip([centre - reach, centre + reach], lowest, highest)
        return float(low), float(high)


def estimate(
    real: np.ndarray,
    synthetic: np.ndarray,
    training: np.ndarray | None,
    chance: np.random.Generator,
    progress: Progress = SILENT,
) -> Estimates:
    """Real against real is training against held-out, or two halves of `real` if that is more."""
    others = training if training is not None and len(training) >= len(real) // 2 else None
    n = min(len(synthetic), len(real) // 2 if others is None else min(len(real), len(others)))

    def some(features: np.ndarray, count: int) -> np.ndarray:
        return features[chance.permutation(len(features))[:count]]

    def half(features: np.ndarray) -> np.ndarray:
        return some(features, max(2, len(features) // 2))

    matched, baseline = [], []
    nothing_to_draw = others is not None and len(real) == len(synthetic) == len(others)
    draws = range(1 if nothing_to_draw else _MATCHED_DRAWS)
    for _ in progress.part(0, 0.4).track(draws, "Measuring real against real"):
        shuffled = some(real, len(real))
        matched.append(_by_level(shuffled[:n], some(synthetic, n)))
        second = shuffled[n : 2 * n] if others is None else some(others, n)
        baseline.append(_by_level(shuffled[:n], second))
    # Half the neighbours of half the subjects reach as far.
    halves = [
        _by_level(half(real), half(synthetic), NEIGHBOURS // 2)
        for _ in progress.part(0.4, 1).track(range(_HALF_SAMPLES), "Estimating intervals")
    ]
    return Estimates(
        whole=_by_level(real, synthetic),
        halves=_stack(halves),
        matched={name: values.mean(0) for name, values in _stack(matched).items()},
        baseline={name: values.mean(0) for name, values in _stack(baseline).items()},
        matched_n=n,
        baseline_is_training=others is not None,
    )


def welch_interval(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each column, the mean of `second` less that of `first`, and its 95% interval."""
    with warnings.catch_warnings(action="ignore"):  # A collapsed set has no variance.
        low, high = stats.ttest_ind(second, first, equal_var=False).confidence_interval()
    return second.mean(0) - first.mean(0), low, high


def _by_level(first: np.ndarray, second: np.ndarray, neighbours: int = NEIGHBOURS) -> Scores:
    return _stack([measure(first[:, n], second[:, n], neighbours) for n in range(first.shape[1])])


def _stack(scores: list[dict[str, float]] | list[Scores]) -> Scores:
    return {name: np.array([one[name] for one in scores]) for name in scores[0]}
