"""Reading a scan."""

from pathlib import Path

import nibabel as nib
import numpy as np

from petgan.imaging.volume import Volume


def read_scan(path: Path) -> Volume:
    image = nib.load(path)
    return Volume(image.get_fdata(dtype=np.float32), image.affine)
