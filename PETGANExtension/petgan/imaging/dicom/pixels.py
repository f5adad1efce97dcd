"""The values of slices, each under its own slope."""

import subprocess
import tempfile
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
import pydicom
from pydicom import encaps, pixels, uid

from petgan.core.errors import PetganError
from petgan.imaging.dicom.headers import number, parsing, read_dataset
from petgan.imaging.dicom.slices import Slice

_FOR_DCM2NIIX = (uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes)
_PIXEL_MODULE = (
    *("Rows", "Columns", "SamplesPerPixel", "PhotometricInterpretation"),
    *("BitsAllocated", "BitsStored", "HighBit", "PixelRepresentation"),
)
_SECONDS_A_SLICE = 60


def read_values(slices: Sequence[Slice]) -> np.ndarray:
    """As float32[column, row, slice]."""
    plane = slices[0].plane
    data = np.empty((len(slices), plane.rows, plane.columns), np.float32)
    by_file = sorted(enumerate(slices), key=lambda pair: (pair[1].path, pair[1].index))
    for path, pairs in groupby(by_file, key=lambda pair: pair[1].path):
        places, images = zip(*pairs, strict=True)
        with parsing(path):
            stored = _stored(path, [one.index for one in images])
            for place, one, values in zip(places, images, stored, strict=True):
                data[place] = values * one.slope + one.intercept
    return data.T


def _stored(path: Path, indices: list[int]) -> list[np.ndarray]:
    dataset = read_dataset(path)
    syntax = dataset.file_meta.get("TransferSyntaxUID")
    count = int(number(dataset, "NumberOfFrames") or 1)
    if syntax is None:
        dataset.file_meta.TransferSyntaxUID = syntax = uid.ImplicitVRLittleEndian
    if syntax in _FOR_DCM2NIIX:
        packed = list(encaps.generate_frames(dataset.PixelData, number_of_frames=count))
        return [_unpack(dataset, packed[index]) for index in indices]
    if not pixels.get_decoder(syntax).is_available:
        raise PetganError(f"{path} is packed as '{syntax.name}'. Export it uncompressed.")
    # From the path, pydicom reads only the wanted images of a large file.
    return list(pixels.iter_pixels(path if count > 1 else dataset, indices=indices))


def _unpack(source: Any, packed: bytes) -> np.ndarray:
    """Through dcm2niix, which gets the bare image: no patient, no slope and no geometry."""
    import dcm2niix

    bare = pydicom.Dataset()
    bare.file_meta = pydicom.dataset.FileMetaDataset()
    bare.file_meta.TransferSyntaxUID = source.file_meta.TransferSyntaxUID
    bare.SOPClassUID, bare.SOPInstanceUID = uid.MRImageStorage, uid.generate_uid()
    bare.update({keyword: source.get(keyword) for keyword in _PIXEL_MODULE})
    bare.ImageOrientationPatient, bare.ImagePositionPatient = [1, 0, 0, 0, 1, 0], [0, 0, 0]
    bare.PixelSpacing = [1, 1]
    bare.add_new("PixelData", "OB", encaps.encapsulate([packed]))
    with tempfile.TemporaryDirectory(prefix="petgan-") as folder:
        bare.save_as(Path(folder, "in.dcm"), enforce_file_format=True)
        options = "-g i -s y -b n -z n -l o -y n -f out -o ."  # No defaults file; no row flip.
        subprocess.run(
            [dcm2niix.bin, *options.split(), "in.dcm"],
            cwd=folder,
            check=True,
            capture_output=True,
            timeout=_SECONDS_A_SLICE,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
        )
        image = nib.Nifti1Image.from_bytes(Path(folder, "out.nii").read_bytes())
    return image.get_fdata().reshape(source.Columns, source.Rows).T
