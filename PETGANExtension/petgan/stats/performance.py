"""How well classifiers do on the same test scans, with paired intervals over subjects."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy import stats
from sklearn.metrics import roc_curve

MEASURES = {"accuracy": "Accuracy", "balanced_accuracy": "Balanced accuracy", "auc": "ROC AUC"}
FALSE_POSITIVE_RATES = np.linspace(0, 1, 101)
_DRAWS = 4000


@dataclass(frozen=True)
class Estimate:
    """A figure and draws from its uncertainty. Subtracting two from one `Tested` pairs them."""

    value: float
    draws: np.ndarray

    @property
    def interval(self) -> tuple[float, float]:
        """95%, and never leaving out the figure itself."""
        low, high = np.quantile(self.draws, [0.025, 0.975])
        return min(float(low), self.value), max(float(high), self.value)

    def __sub__(self, other: Estimate) -> Estimate:
        return Estimate(self.value - other.value, self.draws - other.draws)


class Tested:
    """The scans that were tested: each one's class, subject and fold.

    Methods take `scores[seeds, scans]`, log-odds of the positive class, and average over the seeds.
    A subject counts once, however many visits it has.
    """

    def __init__(self, positive: np.ndarray, subjects: np.ndarray, folds: np.ndarray) -> None:
        self.positive = np.asarray(positive, bool)
        self.folds = np.asarray(folds)
        _, self._subject, visits = np.unique(subjects, return_inverse=True, return_counts=True)
        self.subject_count = len(visits)
        self._weights = 1 / visits[self._subject]
        self._random = np.random.default_rng(0)
        # The Bayesian bootstrap: unlike resampling, it never loses a small class.
        by_subject = self._random.exponential(size=(_DRAWS, self.subject_count))
        self._weightings = np.vstack([self._weights, by_subject[:, self._subject] * self._weights])

    def estimates(self, scores: np.ndarray) -> dict[str, Estimate]:
        measured = self._measure(scores, self._weightings)
        return {name: self._estimate(values) for name, values in measured.items()}

    def by_fold(self, scores: np.ndarray) -> dict[str, np.ndarray]:
        """Each measure in each fold."""
        return self._measure(scores, (self.folds == np.unique(self.folds)[:, None]) * self._weights)

    def accuracy(self, scores: np.ndarray) -> float:
        return float(np.average(self._right(scores), weights=self._weights))

    def paired_p(self, first: np.ndarray, second: np.ndarray) -> float:
        """Two-sided p for equal balanced accuracy, by swapping the classifiers within subjects."""
        class_weights = np.bincount(self.positive, self._weights)[self.positive.astype(int)]
        gains = (self._right(first) - self._right(second)) * self._weights / class_weights
        by_subject = np.bincount(self._subject, gains)
        swaps = np.random.default_rng(0).choice([-1.0, 1.0], (_DRAWS, self.subject_count))
        as_large = np.abs(swaps @ by_subject) >= abs(by_subject.sum()) - 1e-12
        return float((1 + as_large.sum()) / (1 + _DRAWS))

    def roc(self, scores: np.ndarray) -> np.ndarray:
        """The true positive rate at `FALSE_POSITIVE_RATES`, averaged over folds and seeds."""
        curves = []
        for fold in np.unique(self.folds):
            held = self.folds == fold
            for one_seed in scores:
                false, true, _ = roc_curve(
                    self.positive[held], one_seed[held], sample_weight=self._weights[held]
                )
                curves.append(np.interp(FALSE_POSITIVE_RATES, false, true))
        return np.mean(curves, axis=0)

    def _right(self, scores: np.ndarray) -> np.ndarray:
        return ((scores > 0) == self.positive).mean(axis=0)

    def _measure(self, scores: np.ndarray, weightings: np.ndarray) -> dict[str, np.ndarray]:
        right, yes, no = self._right(scores), self.positive, ~self.positive
        on_yes, on_no = weightings[:, yes], weightings[:, no]
        sensitivity = on_yes @ right[yes] / on_yes.sum(axis=1)
        specificity = on_no @ right[no] / on_no.sum(axis=1)
        # Each fold has its own classifier, so scores are ranked only within a fold.
        comparable = self.folds[yes, None] == self.folds[no]
        ranked = sum((np.sign(s[yes, None] - s[no]) + 1) / 2 for s in scores) / len(scores)
        wins = (on_yes @ (ranked * comparable) * on_no).sum(axis=1)
        return {
            "accuracy": weightings @ right / weightings.sum(axis=1),
            "balanced_accuracy": (sensitivity + specificity) / 2,
            "auc": wins / (on_yes @ comparable * on_no).sum(axis=1),
        }

    def _estimate(self, values: np.ndarray) -> Estimate:
        # Jeffreys's prior, half a subject right and half wrong, keeps a perfect score uncertain.
        right, wrong = self._random.gamma(0.5, size=(2, _DRAWS))
        value, count = float(values[0]), self.subject_count
        draws = np.clip(value + self._widening() * (values[1:] - value), 0, 1)
        return Estimate(value, (count * draws + right) / (count + right + wrong))

    def _widening(self) -> float:
        """A bootstrap is too narrow on few subjects: it lacks Bessel's and Student's factors."""
        smaller_class = max(np.bincount(self.positive, self._weights).min(), 2)
        student = stats.t.ppf(0.975, max(self.subject_count - 2, 1)) / stats.norm.ppf(0.975)
        return float(np.sqrt((smaller_class + 1) / (smaller_class - 1)) * student)


def best_threshold(values: np.ndarray, positive: np.ndarray) -> float:
    """The cut-off with the best balanced accuracy, midway between the two values beside it."""
    false, true, cuts = roc_curve(positive, values, drop_intermediate=False)
    best = 1 + int(np.argmax((true - false)[1:]))
    return float(cuts[best : best + 2].mean())
