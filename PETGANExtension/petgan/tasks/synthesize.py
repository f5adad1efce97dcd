from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from petgan.core.card import DEMO
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.tasks.options import About
from petgan.tasks.task import Device, Task


@dataclass(frozen=True, kw_only=True)
class Synthesize(Task):
    """Make a synthetic amyloid PET from a T1 MRI, at a burden that you choose.

    The PET is in SUVR and overlays the MRI. It is no finding about the patient: an MRI says
    little about amyloid. In a cohort, a `centiloid` column sets the burden row by row.
    """

    verb = "synthesize"

    mri: Annotated[
        Path | None, About("A T1-weighted MRI, whole-head or skull-stripped", "scan", "MRI")
    ] = None
    cohort: Annotated[Path | None, About("A cohort table with an `mri` column", "table")] = None
    model: Annotated[str, About("A folder from `petgan train mri2pet`, or demo", "model")] = DEMO
    centiloid: Annotated[
        float | None,
        About(
            "The amyloid burden to draw: 0 is none, 100 is typical of Alzheimer's disease; "
            "left out, the model's default",
            minimum=-30,
            maximum=250,
        ),
    ] = None
    device: Device = "auto"

    @property
    def resumable(self) -> bool:
        return self.cohort is not None

    def check(self) -> None:
        self.require_one("mri", "cohort")

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.synthesize import synthesize

        return synthesize(self, out, progress)
