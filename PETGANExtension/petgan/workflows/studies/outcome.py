"""Every arm's scores on the test scans, gathered over the folds."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from petgan.core.cohort import Cohort, Row
from petgan.stats.performance import Estimate, Tested, best_threshold
from petgan.workflows.classifiers.examples import is_positive
from petgan.workflows.studies.experiment import ARMS, Experiment, Scores, Trial
from petgan.workflows.studies.folds import Fold

BASELINE = "SUVR threshold"


@dataclass(frozen=True, eq=False)
class Arm:
    """`outputs` is [seeds, scans, levels], in log-odds, for the scans of `tested`."""

    key: str
    name: str
    tested: Tested
    outputs: np.ndarray

    @property
    def scores(self) -> np.ndarray:
        return self.outputs.mean(axis=2)

    @cached_property
    def estimates(self) -> dict[str, Estimate]:
        return self.tested.estimates(self.scores)


class Outcome:
    """`arms[classifier][arm]` are the clean ones. They and `baseline` were tested on `rows`."""

    def __init__(self, experiment: Experiment, folds: list[Fold], scores: list[Scores]) -> None:
        self.folds, self.classifiers = folds, experiment.classifiers
        self.rows = [row for fold in folds for row in fold.test]
        self.tested = _tested([fold.test.rows for fold in folds])
        margins = np.concatenate([_suvr_margins(fold) for fold in folds])
        self.baseline = Arm("threshold", BASELINE, self.tested, margins[None, :, None])

        def gather(classifier: str, arm: str, tested: Tested) -> Arm:
            trials = [Trial(classifier, arm, n) for n in range(experiment.task.seeds)]
            outputs = np.stack([np.concatenate([by[t] for by in scores]) for t in trials])
            return Arm(f"{classifier}_{arm}", ARMS[arm], tested, outputs)

        clean = [arm for arm in experiment.arms if arm != "leaky"]
        self.arms = {c: {a: gather(c, a, self.tested) for a in clean} for c in self.classifiers}
        self.leaky: dict[str, list[Arm]] = {classifier: [] for classifier in self.classifiers}
        if "leaky" in experiment.arms:
            mixed = [fold.test.rows + fold.leaked_test.rows for fold in folds]
            real = np.array([row.origin != "synthetic" for rows in mixed for row in rows])
            for classifier, found in self.leaky.items():
                arm = gather(classifier, "leaky", _tested(mixed))
                name = "Leaky protocol, its real test scans only"
                found += [arm, Arm(f"{arm.key}_real", name, self.tested, arm.outputs[:, real])]


def _tested(rows_by_fold: Sequence[Sequence[Row]]) -> Tested:
    rows = [row for rows in rows_by_fold for row in rows]
    # The leaky protocol counts a synthetic scan as one more subject.
    subjects = [f"{row.origin == 'synthetic'} {row.subject}" for row in rows]
    folds = np.repeat(range(len(rows_by_fold)), [len(rows) for rows in rows_by_fold])
    return Tested(is_positive(rows), np.array(subjects), folds)


def _suvr_margins(fold: Fold) -> np.ndarray:
    """How far each test scan lies above the cut-off that does best on the training scans."""
    return _suvrs(fold.test) - best_threshold(_suvrs(fold.training), is_positive(fold.training))


def _suvrs(cohort: Cohort) -> np.ndarray:
    return np.array([float(row.extra["suvr"]) for row in cohort])
