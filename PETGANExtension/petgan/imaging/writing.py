"""Writing NIfTI files, with a header that says what they are and nothing about the patient."""

from dataclasses import dataclass
from pathlib import Path

import nibabel as nib
import numpy as np

from petgan.core.files import atomic
from petgan.imaging.volume import Volume

_SCANNER, _MNI = 1, 4  # NIfTI's codes for a coordinate system.


@dataclass(frozen=True)
class Stamp:
    """What a header's 80-character description says of the image."""

    origin: str = ""  # One of `core.cohort.ORIGINS`.
    units: str = ""  # "suvr" or "grey"; empty for a scanner's own units.
    in_mni: bool = False
    remark: str = ""

    @property
    def description(self) -> str:
        origin = "" if self.origin == "real" else self.origin.upper()
        words = ["PETGAN", origin, self.units.upper(), "MNI" if self.in_mni else ""]
        return "; ".join(filter(None, [" ".join(filter(None, words)), self.remark]))

    @classmethod
    def parse(cls, description: str) -> "Stamp":
        head, _, remark = description.partition("; ")
        words = head.lower().split()
        if words[:1] != ["petgan"]:
            return cls()
        origin = next((word for word in words if word in ("synthetic", "simulated")), "")
        units = next((word for word in words if word in ("suvr", "grey")), "")
        return cls(origin, units, "mni" in words, remark)


def write_volume(volume: Volume, path: Path, stamp: Stamp | None = None) -> Path:
    stamp = stamp or Stamp()
    is_labels = volume.data.dtype in (bool, np.uint8)
    data = volume.data.astype(np.uint8 if is_labels else np.float32, copy=False)
    image = nib.Nifti1Image(data, volume.affine)
    code = _MNI if stamp.in_mni else _SCANNER
    image.set_sform(volume.affine, code)
    image.set_qform(volume.affine, code)
    image.header.set_xyzt_units("mm")
    image.header["descrip"] = stamp.description
    with atomic(path) as draft:
        nib.save(image, draft)
    return path
