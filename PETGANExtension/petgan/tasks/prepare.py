from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.tracers import find_tracer
from petgan.tasks.convert import Frames, Minutes, Series
from petgan.tasks.options import About
from petgan.tasks.task import Cluster, Task, Workers


@dataclass(frozen=True, kw_only=True)
class Prepare(Task):
    """Turn a raw amyloid PET, or a cohort of them, into SUVR in MNI space.

    With an MRI, the PET is registered to it and normalised through it. Otherwise the PET is
    normalised by itself. A scan that fails quality control gets no SUVR: in a cohort it is set
    aside with its reason, and running the same command again does only what is left.
    """

    verb = "prepare"

    pet: Annotated[Path | None, About("An amyloid PET of the brain", "scan", "PET")] = None
    mri: Annotated[Path | None, About("The subject's T1-weighted MRI", "scan", "MRI")] = None
    ct: Annotated[Path | None, About("The subject's head CT", "scan", "CT")] = None
    cohort: Annotated[Path | None, About("A cohort table, in place of one PET", "table")] = None
    tracer: Annotated[
        str,
        About("The tracer, for Centiloids; left out, what the scan records", adjustable=True),
    ] = ""
    reference: Annotated[
        Literal["whole-cerebellum", "cerebellar-grey", "cerebellum-brainstem", "pons"],
        About("The region whose mean uptake becomes 1", label="Reference region"),
    ] = "whole-cerebellum"
    normalized: Annotated[
        bool, About("Another tool has already put the PET in MNI space", advanced=True)
    ] = False
    template: Annotated[
        Path | None,
        About("Your site's template from `petgan template`, for PET alone", "scan", advanced=True),
    ] = None
    registration: Annotated[
        Path | None,
        About(
            "An ITK transform that resamples the PET onto the MRI or CT, taken as it is",
            "transform",
            advanced=True,
        ),
    ] = None
    start: Annotated[
        Path | None,
        About(
            "A rough manual alignment to refine: an ITK transform that resamples the PET onto the "
            "MRI or CT or, without those, onto MNI space",
            "transform",
            "Manual start",
            advanced=True,
        ),
    ] = None
    series: Series = ""
    frames: Frames = ()
    minutes: Minutes = ()
    workers: Workers = 0
    cluster: Cluster = ""

    @property
    def resumable(self) -> bool:
        return self.cohort is not None

    def check(self) -> None:
        self.require_one("pet", "cohort")
        if self.tracer:
            find_tracer(self.tracer)
        if self.cohort and (self.mri or self.ct or self.registration or self.start):
            raise PetganError(
                "--mri, --ct, --registration and --start go with --pet. A cohort lists each "
                "scan's MRI and CT in its own columns."
            )
        if self.registration and not (self.mri or self.ct):
            raise PetganError("--registration needs the --mri or --ct that it registers to.")
        if self.registration and self.start:
            raise PetganError("Give --registration or --start, not both.")
        if self.normalized and (self.registration or self.start or self.template or self.ct):
            raise PetganError(
                "A --normalized scan is not moved, so leave out --ct, --template, --registration "
                "and --start."
            )
        if self.template and self.mri:
            raise PetganError("--template is for a PET without an MRI. Leave one of them out.")

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.prepare import prepare

        return prepare(self, out, progress)
