"""The stored values of a DICOM file's images."""

import subprocess
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any, BinaryIO

import nibabel as nib
import numpy as np
import pydicom
from pydicom import encaps, pixels, uid

from petgan.core.errors import PetganError
from petgan.imaging.dicom.headers import parsing
from petgan.imaging.formats.recording import check_size, damaged

MAX_IMAGES_IN_FILE = 200_000

_KEYWORDS = ("PixelData", "FloatPixelData", "DoubleFloatPixelData")
_UNDEFINED_LENGTH = 0xFFFFFFFF
_FOR_DCM2NIIX = (uid.JPEGLossless, uid.JPEGLosslessSV1, *uid.JPEGLSTransferSyntaxes)
_SECONDS_A_SLICE = 60


@dataclass(frozen=True, eq=False)
class Pixels:
    """Where a file's pixels start and how they are packed, so that its header is parsed once."""

    path: Path
    offset: int
    syntax: uid.UID
    options: dict[str, Any]

    @classmethod
    def of(cls, path: Path, dataset: Any) -> "Pixels":
        """Refuses a file that is past a limit, or too short for what its header claims."""
        keyword = next((keyword for keyword in _KEYWORDS if keyword in dataset), None)
        if keyword is None:
            raise damaged(path)
        element = dataset.get_item(keyword, keep_deferred=True)
        options = pixels.as_pixel_options(dataset, pixel_keyword=keyword, pixel_vr=element.VR)
        syntax = dataset.file_meta.get("TransferSyntaxUID", uid.ImplicitVRLittleEndian)
        found = cls(path, element.value_tell, syntax, options)
        voxel_bytes = dataset.BitsAllocated // 8
        check_size(path, (dataset.Columns, dataset.Rows, 2), 1, voxel_bytes)
        if found.count > MAX_IMAGES_IN_FILE:
            raise PetganError(
                f"{path} claims {found.count:,} images, over the limit of {MAX_IMAGES_IN_FILE:,}. "
                "Export the late frames only."
            )
        needed = dataset.Columns * dataset.Rows * found.count * voxel_bytes
        room = min(element.length, path.stat().st_size - found.offset)
        if element.length != _UNDEFINED_LENGTH and needed > room:
            raise damaged(path)
        return found

    @property
    def count(self) -> int:
        return self.options["number_of_frames"]

    def read(self, index: int) -> np.ndarray:
        """Image `index`, as [row, column]."""
        with parsing(self.path), self.path.open("rb") as stream:
            stream.seek(self.offset)
            if self.syntax in _FOR_DCM2NIIX:
                return self._through_dcm2niix(stream, index)
            decoder = pixels.get_decoder(self.syntax)
            if not decoder.is_available:
                raise PetganError(
                    f"{self.path} is packed as '{self.syntax.name}'. Export it uncompressed."
                )
            return decoder.as_array(stream, index=index, **self.options)[0]

    def _through_dcm2niix(self, stream: BinaryIO, index: int) -> np.ndarray:
        """pydicom has no decoder for these. dcm2niix gets the bare image, and no patient."""
        import dcm2niix

        bare = pydicom.Dataset()
        bare.file_meta = pydicom.dataset.FileMetaDataset()
        bare.file_meta.TransferSyntaxUID = self.syntax
        bare.SOPClassUID, bare.SOPInstanceUID = uid.MRImageStorage, uid.generate_uid()
        bare.Rows, bare.Columns = self.options["rows"], self.options["columns"]
        bare.SamplesPerPixel, bare.PhotometricInterpretation = 1, "MONOCHROME2"
        bare.BitsAllocated = self.options["bits_allocated"]
        bare.BitsStored = self.options["bits_stored"]
        bare.PixelRepresentation = self.options["pixel_representation"]
        bare.ImageOrientationPatient, bare.ImagePositionPatient = [1, 0, 0, 0, 1, 0], [0, 0, 0]
        bare.PixelSpacing = [1, 1]
        packed = encaps.get_frame(stream, index, number_of_frames=self.count)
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
        return image.get_fdata().reshape(bare.Columns, bare.Rows).T
