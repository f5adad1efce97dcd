"""The experiment of Yan et al. 2018: does PET made from MRI help to predict progression?"""

from __future__ import annotations

import random
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.cohorts.table import read_cohort, write_cohort
from petgan.core.card import WEIGHTS_FILE, open_model
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Cell, Result, Table
from petgan.imaging.normalization import align_mri, rigid_part
from petgan.imaging.reading import read_scan
from petgan.imaging.volume import Volume
from petgan.imaging.writing import write_volume
from petgan.learn.training import train
from petgan.learn.weights import save_tensors
from petgan.workflows.classifiers import progression
from petgan.workflows.classifiers.examples import Examples
from petgan.workflows.prepared_files import is_prepared
from petgan.workflows.studies.experiment import Experiment, Trial
from petgan.workflows.studies.folds import Fold
from petgan.workflows.studies.outcome import Outcome
from petgan.workflows.training import fingerprint

if TYPE_CHECKING:
    from petgan.tasks.study import StudyProgression

_ENLARGED = "progressive"


@dataclass(frozen=True)
class YanExperiment(Experiment):
    task: StudyProgression

    kind = "progression"
    generator_kind = "mri2pet"
    paper_folds = 10

    @property
    def classifiers(self) -> dict[str, str]:
        return {"resnet": f"ResNet-{progression.recipe_of(self.task).depth}"}

    @property
    def arms(self) -> list[str]:
        return super().arms + ["leaky"] * self.task.with_leaky_protocol

    def spare_rows(self, table: Cohort) -> Cohort:
        wanted = table.where(label=_ENLARGED) if "synthetic" in self.arms else ()
        return Cohort(tuple(row for row in wanted if row.mri and not row.pet))

    def prepare_spare(self, spare: Cohort, folder: Path, progress: Progress) -> Cohort:
        """Turned into the pose of prepared scans, so that PET made from them lies as those do."""
        rows = []
        for row in progress.track(spare, "Aligning MRIs"):
            assert row.mri
            with suppress(PetganError):
                mri = read_scan(row.mri, "mri")
                digest = mri.digest()
                if not (path := folder / f"{digest}.nii.gz").exists():
                    pose = np.linalg.inv(rigid_part(align_mri(mri)))
                    write_volume(Volume(mri.data, pose @ mri.affine), path)
                rows.append(replace(row, mri=path, extra={"mri_digest": digest}))
        return Cohort(tuple(rows))

    def check(self, fold: Fold) -> None:
        if all(map(is_prepared, scans := fold.training.rows + fold.test.rows)):
            progression.pose_of(scans)
        if "synthetic" not in self.arms:
            return
        pairs = 0 if self.task.generator else 2
        if not _donors(fold) or len(self.generator_rows(fold).subjects) < pairs:
            raise PetganError(
                f"Fold {fold.number} has too few {_ENLARGED} subjects with an MRI to synthesize "
                "from. Fill in the `mri` column, or leave synthetic out of --arms."
            )

    def generator_rows(self, fold: Fold) -> Cohort:
        """The paper's generator has no input for the burden, so it learns one class alone."""
        rows = (
            fold.training.where(label=_ENLARGED) if self.task.preset == "paper" else fold.training
        )
        return Cohort(tuple(row for row in rows if row.mri))

    def synthesize(self, model: Path, fold: Fold, folder: Path, progress: Progress) -> Cohort:
        """Each MRI gets the burden of one of the progressive training scans, drawn at random."""
        span = open_model(model, "mri2pet").card.centiloid_range
        enlarged = fold.training.where(label=_ENLARGED)
        burdens = [float(row.extra["centiloid"]) for row in enlarged if row.extra.get("centiloid")]
        if span and not burdens:
            raise PetganError(
                "The scans' tracer is unknown, so their burdens are too. Add a `tracer` column."
            )
        if span:
            burdens = np.clip(burdens, span[0], span[1]).tolist()
        chance, donors = random.Random(self.task.seed), []
        for row in _donors(fold):
            burden = {"centiloid": f"{chance.choice(burdens):g}"} if span else {}
            donors.append(Row(row.subject, row.visit, mri=row.mri, label=row.label, extra=burden))
        table = write_cohort(Cohort(tuple(donors)), folder / "donors.csv")
        made = self.task.generate(model, table, folder / "synthetic").run(progress)
        return read_cohort(made.files["cohort"])

    def read(self, cohort: Cohort, folder: Path, progress: Progress) -> Examples:
        spacing = progression.recipe_of(self.task).spacing
        return progression.read_scans(cohort, spacing, folder, progress)

    def test(
        self, trial: Trial, training: Examples, test: Examples, folder: Path, progress: Progress
    ) -> np.ndarray:
        task, recipe, weights = self.task, progression.recipe_of(self.task), folder / WEIGHTS_FILE
        build, schedule = progression.plan_training(
            task,
            training,
            balanced=trial.arm == "rebalanced",
            augmented=trial.arm == "conventional",
            seed=task.seed + trial.repeat,
        )
        data = fingerprint(Cohort(training.rows))
        save_tensors(weights, train(build, schedule, folder, data, progress).best)
        network = progression.load_progression(weights, recipe.depth, recipe.width, task.device)
        return network.log_odds(test.inputs, recipe.batch_size)[:, None]

    def add_papers_view(self, result: Result, outcome: Outcome) -> None:
        rows: list[list[Cell]] = []
        for arm in (
            outcome.baseline,
            *outcome.arms["resnet"].values(),
            *outcome.leaky["resnet"][:1],
        ):
            by_fold = arm.tested.by_fold(arm.scores)
            rows.append([arm.name, _spread(by_fold["auc"]), _spread(by_fold["accuracy"])])
        result.tables["yan"] = Table(
            "ROC AUC and accuracy over the folds",
            ["arm", "auc", "accuracy"],
            rows,
            "Mean ± standard deviation, as in Yan's Table 2.",
        )

    def methods(self) -> str:
        recipe = progression.recipe_of(self.task)
        return (
            f"A 3D pre-activation ResNet-{recipe.depth} of width {recipe.width} classified PET at "
            f"{recipe.spacing:g} mm (Adam at {recipe.rate:g}, batches of {recipe.batch_size}, "
            f"{recipe.epochs} epochs). Real subjects held out of training chose its checkpoint. "
            "A conventional arm turns scans by up to 20° and mirrors them; a re-balancing arm "
            "draws the classes equally often; a synthetic arm adds PET that the MRI-to-PET GAN "
            "made from the MRIs of progressive subjects who were not being tested."
        )


def _donors(fold: Fold) -> tuple[Row, ...]:
    return fold.spare.rows or tuple(row for row in fold.training.where(label=_ENLARGED) if row.mri)


def _spread(values: np.ndarray) -> str:
    return f"{values.mean():.2f}" + (f" ± {values.std(ddof=1):.2f}" if len(values) > 1 else "")
