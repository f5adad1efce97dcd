"""What a study asks of a paper's experiment."""

from __future__ import annotations

from abc import ABC, abstractmethod
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, ClassVar

import numpy as np

from petgan.cohorts.table import write_cohort
from petgan.core.card import ModelKind, open_model
from petgan.core.cohort import Cohort
from petgan.core.progress import Progress
from petgan.core.result import RESULT_FILE, Result
from petgan.workflows.classifiers.examples import Examples
from petgan.workflows.studies.folds import Fold

if TYPE_CHECKING:
    from petgan.tasks.study import StudyAmyloid, StudyProgression
    from petgan.workflows.studies.outcome import Outcome

ARMS = {
    "none": "No augmentation",
    "conventional": "Conventional",
    "rebalanced": "Class re-balancing",
    "synthetic": "Synthetic",
    "leaky": "Synthetic, leaky protocol",
}


@dataclass(frozen=True)
class Trial:
    """One classifier to train in each fold. `repeat` counts the seeds, from 0."""

    classifier: str
    arm: str
    repeat: int

    @property
    def name(self) -> str:
        return f"{self.classifier}-{self.arm}-{self.repeat + 1}"


# Log-odds [scans, outputs], by trial. A scan's own is the mean over its outputs.
Scores = dict[Trial, np.ndarray]


class Experiment(ABC):
    """It is sent to the process that runs a fold, so it holds nothing but its task."""

    kind: ClassVar[str]
    generator_kind: ClassVar[ModelKind]
    paper_folds: ClassVar[int]

    task: StudyAmyloid | StudyProgression

    @property
    @abstractmethod
    def classifiers(self) -> dict[str, str]:
        """Their names for readers, by key."""

    @property
    def arms(self) -> list[str]:
        return [arm for arm in ARMS if arm == "none" or arm in self.task.arms]

    @property
    def trials(self) -> list[Trial]:
        repeats = range(self.task.seeds)
        return [Trial(c, arm, n) for c in self.classifiers for arm in self.arms for n in repeats]

    def spare_rows(self, table: Cohort) -> Cohort:
        """Rows with no PET that the experiment can still use."""
        return Cohort(())

    def prepare_spare(self, spare: Cohort, folder: Path, progress: Progress) -> Cohort:
        return spare

    def supplied_digests(self) -> list[str]:
        """Of the weights that come from outside the study."""
        if not self.task.generator:
            return []
        return [open_model(self.task.generator, self.generator_kind).provenance()["model_digest"]]

    def check(self, fold: Fold) -> None:  # noqa: B027
        """Refuse a fold that cannot be run, before any work."""

    def varied(self, training: Cohort) -> Cohort:
        """The rows that the conventional arm adds, if it does not vary scans as it trains."""
        return Cohort(())

    def generator_rows(self, fold: Fold) -> Cohort:
        return fold.training

    def generator(self, fold: Fold, folder: Path, progress: Progress) -> Path:
        """The supplied model, or one trained on the fold's training subjects."""
        if self.task.generator:
            return open_model(self.task.generator, self.generator_kind).folder
        out = folder / "generator"
        if not (out / RESULT_FILE).exists():
            table = write_cohort(self.generator_rows(fold), folder / "generator.csv")
            self.task.train_generator(table, out).run(progress)
        return out / "model"

    @abstractmethod
    def synthesize(self, model: Path, fold: Fold, folder: Path, progress: Progress) -> Cohort: ...

    @abstractmethod
    def read(self, cohort: Cohort, folder: Path, progress: Progress) -> Examples: ...

    @abstractmethod
    def test(
        self, trial: Trial, training: Examples, test: Examples, folder: Path, progress: Progress
    ) -> np.ndarray:
        """Train in `folder`, and return the test scans' log-odds as [scans, outputs]."""

    @abstractmethod
    def add_papers_view(self, result: Result, outcome: Outcome) -> None:
        """Add the tables and figures that the paper has."""

    @abstractmethod
    def methods(self) -> str:
        """The generator, the classifiers and the arms, for the report's Methods."""
