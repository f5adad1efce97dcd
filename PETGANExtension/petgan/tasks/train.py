from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.tasks.options import About
from petgan.tasks.task import Device, Preset, Seed, Task, Workers


@dataclass(frozen=True, kw_only=True)
class TrainGenerator(Task):
    """The fields that both GANs take. Those left out come from the preset."""

    cohort: Annotated[Path, About("The cohort table; raw scans are prepared first", "table")]
    preset: Preset = "modern"
    steps: Annotated[
        int | None,
        About(
            "Training steps; raise it to train a finished run further", adjustable=True, minimum=1
        ),
    ] = None
    minutes: Annotated[
        float | None,
        About("Stop after this many minutes of training in all", adjustable=True, minimum=0.01),
    ] = None
    batch_size: Annotated[
        int | None,
        About("Examples in each step", advanced=True, adjustable=True, minimum=1, maximum=4096),
    ] = None
    rate: Annotated[
        float | None, About("Learning rate", advanced=True, adjustable=True, minimum=1e-8)
    ] = None
    width: Annotated[
        int, About("Channels in the networks' finest layers", advanced=True, minimum=1, maximum=256)
    ] = 32
    validate_every: Annotated[
        int | None,
        About("Steps between validations and previews", advanced=True, adjustable=True, minimum=1),
    ] = None
    seed: Seed = 0
    device: Device = "auto"
    workers: Workers = 0

    @property
    def resumable(self) -> bool:
        return True


@dataclass(frozen=True, kw_only=True)
class TrainMri2Pet(TrainGenerator):
    """Train a 3D GAN that turns a T1 MRI into an amyloid PET.

    Every row of the cohort needs `mri` and `pet`. Run the same command again to resume.
    """

    verb = "train mri2pet"

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.train_mri2pet import train_mri2pet

        return train_mri2pet(self, out, progress)


@dataclass(frozen=True, kw_only=True)
class TrainSlices(TrainGenerator):
    """Train a GAN that draws negative and positive PET slices from noise.

    Every row of the cohort needs `pet` and an amyloid `label`. Run the same command again to
    resume.
    """

    verb = "train slices"

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.train_slices import train_slices

        return train_slices(self, out, progress)
