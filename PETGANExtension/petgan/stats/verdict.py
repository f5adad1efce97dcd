"""From the permutation statistics of every class to two findings, each at one error rate."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import stats

from petgan.stats.permutation import Evidence, adjusted_p, critical_score

# Kang's level. Each of the three findings (with copying) is a false alarm about this often.
ALPHA = 0.01
POWER = 0.9
# A smaller loss of variety makes a set distinguishable, but is not called a collapse.
COLLAPSED_VARIETY = 0.75


@dataclass(frozen=True)
class Finding:
    """Of one class. Its p-values allow for every statistic and class."""

    p_values: dict[str, float]
    p_by_level: np.ndarray
    variety: float
    collapse_p: float
    detectable_accuracy: float
    # In standard deviations between subjects.
    detectable_shift: float
    enough_subjects: bool

    @property
    def p(self) -> float:
        return min(self.p_values.values())

    @property
    def distinguishable(self) -> bool:
        return self.p <= ALPHA

    @property
    def collapsed(self) -> bool:
        return self.collapse_p <= ALPHA and self.variety < COLLAPSED_VARIETY


def judge(evidence: dict[str, Evidence], sizes: dict[str, tuple[int, int]]) -> dict[str, Finding]:
    """`sizes` holds each class's numbers of real and synthetic subjects."""
    family = np.array([row for one in evidence.values() for row in one.differences.values()])
    p_values = iter(adjusted_p(family).tolist())
    collapse_ps = adjusted_p(-np.log([one.variety for one in evidence.values()]))
    reach = critical_score(family, ALPHA) + stats.norm.ppf(POWER)
    findings = {}
    for (label, one), collapse_p in zip(evidence.items(), collapse_ps, strict=True):
        n, m = sizes[label]
        # Swapping two equal sets gives the same statistic, so the truth ties with its mirror.
        smallest_p = len(evidence) * (2 if n == m else 1) / math.comb(n + m, n)
        findings[label] = Finding(
            p_values={name: next(p_values) for name in one.differences},
            p_by_level=adjusted_p(one.mmd_by_level),
            variety=float(one.variety[0]),
            collapse_p=float(collapse_p),
            detectable_accuracy=0.5 + reach * one.differences["1-NN accuracy"][1:].std(),
            detectable_shift=reach * math.sqrt(1 / n + 1 / m),
            enough_subjects=smallest_p < ALPHA / 2,
        )
    return findings
