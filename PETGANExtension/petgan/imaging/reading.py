"""Reading a scan, whatever its format, as one static volume."""

from pathlib import Path
from typing import Literal

import numpy as np

from petgan.core.errors import PetganError
from petgan.imaging.formats.nifti import open_nifti, read_header
from petgan.imaging.volume import Volume
from petgan.imaging.writing import Stamp

Modality = Literal["pet", "mri", "ct"]

_NIFTI = (".nii", ".nii.gz", ".hdr", ".img", ".hdr.gz", ".img.gz")


def read_scan(path: str | Path, modality: Modality | None = None) -> Volume:
    path = Path(path)
    if not path.exists():
        raise PetganError(f"{path} does not exist. Check the path.")
    if path.name.lower().endswith(_NIFTI):
        with open_nifti(path) as recording:
            volumes = [frame.load() for frame in recording.frames]
    else:
        from petgan.imaging.formats.text_headers import open_text_header

        volumes = [frame.load() for frame in open_text_header(path).frames]
    return volumes[0].with_data(np.mean([volume.data for volume in volumes], axis=0))


def read_stamp(path: str | Path) -> Stamp:
    """What PETGAN wrote in a file's header; an empty stamp for any other scan."""
    path = Path(path)
    if not (path.is_file() and path.name.lower().endswith(_NIFTI)):
        return Stamp()
    return Stamp.parse(read_header(path)["descrip"].item().decode(errors="replace"))


def read_tracer(path: str | Path) -> str:
    return ""
