"""The support vector machine of Kang et al. 2020 (section 2.3), tuned by Bayesian search."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import optuna
import sklearn
from scipy.optimize import minimize_scalar
from sklearn.svm import SVC

KERNELS = ("linear", "rbf", "poly")


@dataclass(frozen=True)
class Svm:
    """Only arrays, so it is stored without pickle. `kernel` is an index into `KERNELS`."""

    kernel: np.ndarray
    gamma: np.ndarray
    support: np.ndarray
    coefficients: np.ndarray
    intercept: np.ndarray

    def log_odds(self, features: np.ndarray) -> np.ndarray:
        pairs = _Pairs.of(features, self.support)
        gram = pairs.kernel(KERNELS[int(self.kernel.item())], self.gamma.item())
        return gram @ self.coefficients + self.intercept


def fit_svm(
    features: np.ndarray,
    positive: np.ndarray,
    weights: np.ndarray,
    folds: np.ndarray,
    scored: np.ndarray,
    trials: int,
    seed: int,
) -> Svm:
    """Search by cross-validation over `folds`, then fit all of `features[scans, values]`.

    Only scans marked `scored` are validated. A scan in fold -1 is never held out.
    """
    pairs = _Pairs.of(features, features)

    def fitted(gram: np.ndarray, cost: float, rows: np.ndarray) -> SVC:
        machine = SVC(C=cost, kernel="precomputed")
        return machine.fit(gram[np.ix_(rows, rows)], positive[rows], weights[rows])

    def held_out_loss(trial: optuna.Trial) -> float:
        kernel = trial.suggest_categorical("kernel", KERNELS)
        cost = trial.suggest_float("cost", 1, 100, log=True)
        gram = pairs.kernel(kernel, trial.suggest_float("gamma", 1e-4, 0.1, log=True))
        margins = np.zeros(len(positive))
        for fold in np.unique(folds[scored]):
            held, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
            machine = fitted(gram, cost, rest)
            between = gram[np.ix_(held, rest[machine.support_])]
            margins[held] = between @ machine.dual_coef_[0] + machine.intercept_
        slope, loss = _calibrate(margins[scored], positive[scored], weights[scored])
        trial.set_user_attr("slope", slope)
        return loss

    optuna.logging.set_verbosity(optuna.logging.WARNING)
    search = optuna.create_study(sampler=optuna.samplers.TPESampler(seed=seed))
    with sklearn.config_context(assume_finite=True, skip_parameter_validation=True):
        search.optimize(held_out_loss, n_trials=trials)
    best, slope = search.best_params, search.best_trial.user_attrs["slope"]
    gram = pairs.kernel(best["kernel"], best["gamma"])
    machine = fitted(gram, best["cost"], np.arange(len(positive)))
    return Svm(
        kernel=np.array([KERNELS.index(best["kernel"])]),
        gamma=np.array([best["gamma"]]),
        support=features[machine.support_],
        coefficients=slope * machine.dual_coef_[0],
        intercept=slope * machine.intercept_,
    )


@dataclass(frozen=True)
class _Pairs:
    """Products and squared distances, computed once for all the kernels that a search tries."""

    products: np.ndarray
    distances: np.ndarray

    @classmethod
    def of(cls, first: np.ndarray, second: np.ndarray) -> _Pairs:
        first, second = first.astype(float), second.astype(float)
        products = first @ second.T
        return cls(products, (first**2).sum(1)[:, None] + (second**2).sum(1) - 2 * products)

    def kernel(self, name: str, gamma: float) -> np.ndarray:
        if name == "rbf":
            return np.exp(-gamma * self.distances)
        return (gamma * self.products) ** 3 if name == "poly" else self.products


def _calibrate(
    margins: np.ndarray, positive: np.ndarray, weights: np.ndarray
) -> tuple[float, float]:
    """Platt's slope from margin to log-odds, and its log loss.

    With no offset and a positive slope, the decision stays the machine's own, and a level that
    tells nothing gets log-odds near zero.
    """
    agreeing = np.where(positive, margins, -margins)
    doubt = 1 / (np.bincount(positive)[positive.astype(int)] + 2)

    def loss(slope: float) -> float:
        scaled = slope * agreeing
        return float(weights @ (np.logaddexp(0, -scaled) + doubt * scaled) / weights.sum())

    best = minimize_scalar(loss, bounds=(0.01, 20), options={"xatol": 1e-3})
    return float(best.x), float(best.fun)
