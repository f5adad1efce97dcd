"""`petgan train amyloid`, `petgan train progression` and `petgan classify`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.spaces import LEVELS
from petgan.core.tracers import find_tracer
from petgan.tasks.evaluate import FeatureWeights
from petgan.tasks.options import About
from petgan.tasks.task import Device, Preset, Seed, Task, Workers


@dataclass(frozen=True, kw_only=True)
class ClassifierFields(Task):
    cohort: Annotated[
        Path, About("A table with `pet` and `label`; raw scans are prepared first", "table")
    ]
    preset: Preset = "modern"
    seed: Seed = 0
    device: Device = "auto"
    workers: Workers = 0

    @property
    def resumable(self) -> bool:
        return True


@dataclass(frozen=True, kw_only=True)
class AmyloidFields(ClassifierFields):
    levels: Annotated[
        tuple[int, ...],
        About(
            "Slab levels to classify, such as Kang's 4 10 16 22 28 34; all 36 if left out",
            advanced=True,
            minimum=1,
            maximum=LEVELS,
        ),
    ] = ()
    trials: Annotated[
        int, About("Settings that each SVM's search tries", advanced=True, minimum=1, maximum=1000)
    ] = 25
    epochs: Annotated[int, About("Epochs of the networks", advanced=True, minimum=1)] = 300
    feature_weights: FeatureWeights = None


@dataclass(frozen=True, kw_only=True)
class ProgressionFields(ClassifierFields):
    """Those left out come from the preset."""

    depth: Annotated[
        Literal[10, 18, 34, 50, 101, 152] | None,
        About("Layers of the ResNet; left out, 18, or 152 with the paper's preset"),
    ] = None
    epochs: Annotated[int | None, About("Epochs of the ResNet; left out, 100", minimum=1)] = None
    width: Annotated[
        int | None,
        About("Channels in the ResNet's first stage", advanced=True, minimum=1, maximum=128),
    ] = None
    spacing: Annotated[
        float | None,
        About("Size of the ResNet's voxels: 1.5, 3, 6 or 12 mm", advanced=True),
    ] = None
    batch_size: Annotated[
        int | None,
        About("Scans in each step", advanced=True, adjustable=True, minimum=1, maximum=1024),
    ] = None
    rate: Annotated[float | None, About("Learning rate", advanced=True, minimum=1e-8)] = None

    def check(self) -> None:
        if self.spacing not in (None, 1.5, 3, 6, 12):
            raise PetganError(f"--spacing is {self.spacing}, and must be 1.5, 3, 6 or 12.")


@dataclass(frozen=True, kw_only=True)
class TrainAmyloid(AmyloidFields):
    """Train a classifier that reads a PET as amyloid negative or positive, level by level.

    Its figures come from nested cross-validation over subjects. Run the same command again to
    resume.
    """

    verb = "train amyloid"

    method: Annotated[
        Literal["svm", "network"], About("What classifies each level's DenseNet121 features")
    ] = "svm"

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.classifiers.train import train_amyloid

        return train_amyloid(self, out, progress)


@dataclass(frozen=True, kw_only=True)
class TrainProgression(ProgressionFields):
    """Train a 3D ResNet that tells progressive from stable MCI on a PET.

    Run the same command again to resume.
    """

    verb = "train progression"

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.classifiers.train import train_progression

        return train_progression(self, out, progress)


@dataclass(frozen=True, kw_only=True)
class Classify(Task):
    """Apply a trained classifier to a PET, beside its measured SUVR. For research use only."""

    verb = "classify"

    pet: Annotated[Path, About("An amyloid PET, raw or prepared", "scan", "PET")]
    model: Annotated[
        str, About("A folder from `petgan train amyloid` or `petgan train progression`", "model")
    ]
    mri: Annotated[
        Path | None, About("The subject's T1 MRI, to normalise through", "scan", "MRI")
    ] = None
    tracer: Annotated[
        str, About("The PET's tracer, if its header does not name it", advanced=True)
    ] = ""
    feature_weights: FeatureWeights = None
    device: Device = "auto"

    def check(self) -> None:
        if self.tracer:
            find_tracer(self.tracer)

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.classifiers.classify import classify

        return classify(self, out, progress)
