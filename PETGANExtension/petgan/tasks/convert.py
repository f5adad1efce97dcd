"""petgan convert"""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.tasks.options import About
from petgan.tasks.task import Task

Series = Annotated[
    str, About("Number or description of the DICOM series, when several fit", advanced=True)
]
Frames = Annotated[
    tuple[int, ...],
    About("First and last frame to average, from 1 in time order", advanced=True, minimum=1),
]
Minutes = Annotated[
    tuple[float, ...],
    About("Start and end of the frames to average, in minutes after injection", advanced=True),
]


@dataclass(frozen=True, kw_only=True)
class Convert(Task):
    """Turn a scan into one static NIfTI file, as every other command reads it.

    From a PACS folder it takes the attenuation-corrected PET. Dynamic frames are realigned and
    averaged by duration. The header of the new file says nothing of the patient.
    """

    verb = "convert"

    scan: Annotated[
        Path,
        About(
            "A DICOM folder or file, or a NIfTI, NRRD or MetaImage file", "scan", positional=True
        ),
    ]
    modality: Annotated[
        Literal["pet", "mri", "ct"] | None,
        About("Which scan to take from a DICOM folder; left out, the PET if there is one"),
    ] = None
    series: Series = ""
    frames: Frames = ()
    minutes: Minutes = ()
    orientation: Annotated[
        str,
        About("For a file that stores none: where its three axes run, such as LAS", advanced=True),
    ] = ""

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.convert import convert

        return convert(self, out, progress)
