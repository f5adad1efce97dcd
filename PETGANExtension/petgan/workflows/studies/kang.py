"""The experiment of Kang et al. 2020: do synthetic slices help to read amyloid status?"""

from __future__ import annotations

from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from scipy import ndimage

from petgan.cohorts.table import read_cohort
from petgan.core.cohort import AMYLOID_LABELS, Cohort, Row
from petgan.core.progress import Progress
from petgan.core.result import Cell, Chart, Result, Series, Table
from petgan.stats.groups import ALPHA, compare_numbers
from petgan.workflows.classifiers.amyloid import FOLDS, NAMES, fit_amyloid, levels_of, read_features
from petgan.workflows.classifiers.examples import Examples
from petgan.workflows.features import FeatureSource
from petgan.workflows.prepared import load_slab
from petgan.workflows.studies.experiment import ARMS, Experiment, Trial
from petgan.workflows.studies.folds import Fold
from petgan.workflows.studies.outcome import Outcome

if TYPE_CHECKING:
    from petgan.tasks.study import StudyAmyloid

_VARIED = "petgan_varied"
_MOST_DEGREES = 10


@dataclass(frozen=True)
class KangExperiment(Experiment):
    task: StudyAmyloid

    kind = "amyloid"
    generator_kind = "slices"
    paper_folds = 1

    @property
    def classifiers(self) -> dict[str, str]:
        return {method: NAMES[method] for method in self.task.methods}

    def supplied_digests(self) -> list[str]:
        return [*super().supplied_digests(), FeatureSource(self.task.feature_weights).digest]

    def varied(self, training: Cohort) -> Cohort:
        marked = (replace(r, origin="synthetic", extra=r.extra | {_VARIED: "1"}) for r in training)
        return Cohort(tuple(marked))

    def synthesize(self, model: Path, fold: Fold, folder: Path, progress: Progress) -> Cohort:
        """As many of each class as are real, so that this arm does not re-balance as well."""
        counts = {label: len(fold.training.where(label=label)) for label in AMYLOID_LABELS}
        made = self.task.generate(model, max(counts.values()), folder / "synthetic").run(progress)
        samples = read_cohort(made.files["cohort"])
        return Cohort(tuple(r for k, n in counts.items() for r in samples.where(label=k).rows[:n]))

    def read(self, cohort: Cohort, folder: Path, progress: Progress) -> Examples:
        return read_features(self.task, cohort, progress, self._slab)

    def test(
        self, trial: Trial, training: Examples, test: Examples, folder: Path, progress: Progress
    ) -> np.ndarray:
        balanced, seed = trial.arm == "rebalanced", self.task.seed + trial.repeat
        score = fit_amyloid(self.task, trial.classifier, training, balanced, seed, folder, progress)
        return score(test.inputs)

    def add_papers_view(self, result: Result, outcome: Outcome) -> None:
        levels, tests = levels_of(self.task), []
        by_level: dict[str, np.ndarray] = {}
        for key, name in self.classifiers.items():
            accuracies = {
                arm: np.array(
                    [outcome.tested.accuracy(s) for s in found.outputs.transpose(2, 0, 1)]
                )
                for arm, found in outcome.arms[key].items()
            }
            by_level |= {f"{key}_{arm}": values for arm, values in accuracies.items()}
            series = [Series(ARMS[arm], levels, one.tolist()) for arm, one in accuracies.items()]
            result.charts[f"levels_{key}"] = Chart(
                f"{name}: accuracy by level",
                "line",
                "Level",
                "Accuracy",
                series,
                caption="As in Kang's Figure 8A.",
            )
            tests += [_papers_test(name, arm, accuracies) for arm in accuracies if arm != "none"]
        result.charts["level_medians"] = self._medians(by_level)
        result.tables["levels"] = Table(
            "Accuracy by level",
            ["level", *by_level],
            [[level, *(float(a[n]) for a in by_level.values())] for n, level in enumerate(levels)],
        )
        result.tables["kang_test"] = Table(
            "Kang's test, with levels taken as independent",
            ["classifier", "arm", "median without", "median with", "test", "p"],
            tests,
            f"The paper's comparison of the levels' accuracies, at {ALPHA}. All levels share one "
            "test set, so this p is not valid: trust the paired differences.",
        )

    def methods(self) -> str:
        task = self.task
        described = {
            "svm": f"an SVM (kernel, C and gamma chosen by {task.trials} trials of Bayesian search "
            f"in {FOLDS}-fold cross-validation within the training subjects)",
            "network": f"a network (128-128-64, Adam at 5e-5, {task.epochs} epochs)",
        }
        return (
            f"Each of {len(levels_of(task))} axial levels was classified from its ImageNet "
            f"DenseNet121 features by {' and by '.join(described[m] for m in self.classifiers)}. "
            "A scan's decision was the mean of its levels' log-odds. A conventional arm adds a "
            f"mirrored copy of each training scan, turned by up to {_MOST_DEGREES}°; a "
            "re-balancing arm weighs the classes equally; a synthetic arm adds a sample of the "
            "slice GAN for each training scan, of the same class."
        )

    def _slab(self, row: Row) -> np.ndarray:
        slab = np.nan_to_num(load_slab(row))
        if _VARIED not in row.extra:
            return slab
        # Seeded by the scan, so that every fold finds the copy's features in the cache.
        chance = np.random.default_rng([self.task.seed, int(abs(slab.sum()))])
        angle = chance.uniform(-_MOST_DEGREES, _MOST_DEGREES)
        return ndimage.rotate(slab[..., ::-1], angle, (1, 2), reshape=False, mode="nearest")

    def _medians(self, by_level: dict[str, np.ndarray]) -> Chart:
        series = []
        for key, name in self.classifiers.items():
            spreads = [by_level[f"{key}_{arm}"] for arm in self.arms]
            low, median, high = np.quantile(spreads, [0.25, 0.5, 0.75], axis=1).tolist()
            series.append(Series(name, [ARMS[arm] for arm in self.arms], median, low, high))
        caption = "Median and quartiles over the levels, as in Kang's Figure 8B."
        return Chart("Accuracy of single levels", "bar", "Arm", "Accuracy", series, [0, 1], caption)


def _papers_test(classifier: str, arm: str, accuracies: dict[str, np.ndarray]) -> list[Cell]:
    pair = accuracies["none"], accuracies[arm]
    found = compare_numbers(*pair)
    return [classifier, ARMS[arm], *(float(np.median(one)) for one in pair), found.test, found.p]
