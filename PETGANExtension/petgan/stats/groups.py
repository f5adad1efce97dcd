"""The tests that Kang et al. 2020 (section 2.6) use to compare two groups."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import stats

ALPHA = 0.01


@dataclass(frozen=True)
class Comparison:
    test: str
    p: float


def compare_numbers(first: np.ndarray, second: np.ndarray) -> Comparison:
    """Welch's t-test when both groups pass as normal, else Mann-Whitney's U. Two-sided."""
    if _passes_as_normal(first) and _passes_as_normal(second):
        return Comparison("t-test", float(stats.ttest_ind(first, second, equal_var=False).pvalue))
    if np.ptp(np.concatenate([first, second])) == 0:
        return Comparison("Mann-Whitney", 1.0)
    return Comparison("Mann-Whitney", float(stats.mannwhitneyu(first, second).pvalue))


def compare_counts(counts: Sequence[Sequence[int]]) -> Comparison:
    """`counts[category][group]`. As in the paper's Table 1, there is no continuity correction."""
    return Comparison("chi-squared", float(stats.chi2_contingency(counts, correction=False).pvalue))


def _passes_as_normal(values: np.ndarray) -> bool:
    """Kolmogorov-Smirnov, with Lilliefors's null, since the mean and spread are estimated."""
    if len(values) < 4 or np.ptp(values) < 1e-12:
        return False
    draws = np.random.default_rng(0).normal(size=(2000, len(values)))
    return bool(np.mean(_distance_from_normal(draws) >= _distance_from_normal(values)) >= ALPHA)


def _distance_from_normal(values: np.ndarray) -> np.ndarray:
    standard = stats.zscore(values, axis=-1, ddof=1)
    return stats.ks_1samp(standard, stats.norm.cdf, axis=-1, method="asymp").statistic
