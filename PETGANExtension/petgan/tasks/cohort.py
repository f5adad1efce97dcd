"""petgan cohort"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.tracers import find_tracer
from petgan.tasks.options import About
from petgan.tasks.task import Task


@dataclass(frozen=True, kw_only=True)
class FindCohort(Task):
    """List the amyloid PET scans in a folder, each with its MRI or CT, as a cohort table.

    The folder can be a PACS export, a BIDS data set, an ADNI download or plain image files.
    Every scan that is left out is listed with the reason. PACS patients get pseudonyms.
    """

    verb = "cohort"

    folder: Annotated[Path, About("The folder of scans", "folder", positional=True)]
    labels: Annotated[
        Path | None, About("A table of labels, by patient ID or subject name", "table")
    ] = None
    tracer: Annotated[
        str, About("Keep only this amyloid tracer, and assume it for scans that name none")
    ] = ""
    label_column: Annotated[str, About("Which column holds the labels", advanced=True)] = ""
    max_days: Annotated[
        int, About("Most days between a PET and its MRI or label", advanced=True, minimum=0)
    ] = 365
    prefer: Annotated[
        str,
        About("Of several scans at a visit, take one with this in its description", advanced=True),
    ] = ""
    key: Annotated[
        Path | None, About("An earlier key.csv, whose pseudonyms are kept", "table", advanced=True)
    ] = None

    def check(self) -> None:
        if self.tracer:
            find_tracer(self.tracer)
        if self.label_column and not self.labels:
            raise PetganError("--label-column names a column of --labels. Give that table too.")

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.cohort import find_cohort

        return find_cohort(self, out, progress)
