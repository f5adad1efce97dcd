"""NIfTI 1 and 2 and Analyze, as one file or a pair, packed or not."""

import gzip
import math
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

import nibabel as nib
import numpy as np
from nibabel.arrayproxy import ArrayProxy
from nibabel.spatialimages import HeaderDataError

from petgan.core.errors import PetganError
from petgan.imaging.formats.geometry import check_affine, shear, stated_affine
from petgan.imaging.formats.recording import (
    BEST_DEFLATE_RATIO,
    MAX_HEADER_BYTES,
    OVERRUN_BYTES,
    Frame,
    Recording,
    check_size,
    damaged,
)
from petgan.imaging.volume import Volume

_MILLIMETRES = {1: 1000.0, 3: 0.001}  # By NIfTI's codes for metres and microns.
_FAULTS = (EOFError, zlib.error, gzip.BadGzipFile, HeaderDataError, KeyError, ValueError)


@contextmanager
def open_nifti(path: Path, orientation: str = "") -> Iterator[Recording]:
    header, voxels = read_header(path), _part(path, ".img")
    try:
        shape, dtype = header.get_data_shape(), header.get_data_dtype()
        offset, (slope, intercept) = header.get_data_offset(), header.get_slope_inter()
    except (*_FAULTS, OverflowError) as error:
        raise damaged(path) from error
    if dtype.kind not in "iuf" or sum(size > 1 for size in shape[3:]) > 1:
        raise PetganError(f"{path} holds colours or vectors, not a scan. Give the scan itself.")
    if header.get("intent_code") in (1006, 1007):
        raise PetganError(f"{path} is a displacement field, not a scan. Give the scan itself.")
    shape, count = shape[:3], math.prod(shape[3:])
    check_size(path, shape, count, dtype.itemsize)
    if ".nii" in path.name.lower()[-7:]:
        offset = max(offset, header.single_vox_offset)
    end = offset + math.prod(shape) * count * dtype.itemsize
    room = voxels.stat().st_size * (BEST_DEFLATE_RATIO if _is_packed(voxels) else 1)
    if not 0 <= offset <= MAX_HEADER_BYTES or end > room:
        raise damaged(voxels)
    affine, notes = _placement(path, header, orientation)

    with _open(voxels) as stream:
        layout = ((*shape, count), dtype, offset, slope or 1.0, intercept or 0.0)
        proxy = ArrayProxy(stream, layout, mmap=False)

        def load(index: int) -> Volume:
            try:
                with np.errstate(over="ignore"):  # Infinity counts as missing.
                    stored = proxy if count == 1 else proxy[..., index]
                    data = np.asarray(stored, np.float32).reshape(shape)
                if stream.tell() == end:
                    stream.read(OVERRUN_BYTES)  # gzip verifies its checksum only at the end.
            except (*_FAULTS, OSError) as error:
                raise damaged(voxels) from error
            return Volume(np.require(data, np.float32, "W"), affine)

        yield Recording([Frame(partial(load, index)) for index in range(count)], notes=notes)


def read_header(path: Path) -> Any:
    """The fixed header alone: its extensions can be of any size, and none is needed."""
    try:
        with _open(_part(path, ".hdr")) as stream:
            block = stream.read(nib.Nifti2Header.sizeof_hdr)
    except _FAULTS as error:
        raise damaged(path) from error
    for kind in (nib.Nifti2Header, nib.Nifti1Header, nib.Spm99AnalyzeHeader):
        if kind.may_contain_header(block):
            is_analyze = kind is nib.Spm99AnalyzeHeader
            if not is_analyze or _part(path, ".hdr") != _part(path, ".img"):
                return kind(block[: kind.sizeof_hdr], check=False)
    raise PetganError(
        f"{path} is truncated, damaged or not a NIfTI file. Copy or download it again."
    )


def _placement(path: Path, header: Any, orientation: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Choose between qform and sform as ITK does, so that Slicer shows the scan in that place."""
    affine: Any
    qform = sform = None
    if isinstance(header, nib.Nifti1Header):
        sform = header.get_sform() if header["sform_code"] > 0 else None
        qform = _qform(header) if header["qform_code"] > 0 else None
    if sform is None and qform is None:
        shape, spacing = header.get_data_shape()[:3], header.get_zooms()[:3]
        affine = check_affine(path, stated_affine(path, orientation, shape, spacing))
        return affine, (f"The file stores no orientation; {orientation.upper()} is as stated.",)

    affine = qform
    notes: tuple[str, ...] = ()
    if sform is not None and _agree(sform, qform, np.abs(header["pixdim"][1:4])):
        affine = sform
    elif sform is not None:
        affine = _as_itk_places(header, otherwise=sform)
        used = "sform" if np.allclose(affine, sform, atol=1e-3) else "qform or stated voxel size"
        notes = (f"The header gives two places. The {used} is used, as in Slicer.",)
    unit = _MILLIMETRES.get(int(header["xyzt_units"]) & 7, 1.0)
    return check_affine(path, np.diag([unit, unit, unit, 1.0]) @ affine), notes


def _as_itk_places(header: Any, otherwise: np.ndarray) -> np.ndarray:
    """ITK's rule has corners that no summary matches, so ITK reads an empty file of this pose."""
    import SimpleITK as sitk

    from petgan.imaging.resampling import from_itk

    empty = nib.Nifti1Header()
    empty.set_data_shape((2, 2, 2))
    empty["pixdim"][:4], empty["vox_offset"] = header["pixdim"][:4], empty.single_vox_offset
    for name in empty:
        if name.startswith(("qform", "sform", "quatern", "qoffset", "srow")):
            empty[name] = header[name]
    was_loud = sitk.ProcessObject.GetGlobalWarningDisplay()
    sitk.ProcessObject.GlobalWarningDisplayOff()
    with tempfile.TemporaryDirectory(prefix="petgan-") as folder:
        probe = Path(folder, "probe.nii")
        probe.write_bytes(empty.binaryblock + bytes(4 + 8 * 4))
        try:
            return from_itk(sitk.ReadImage(str(probe))).affine
        except RuntimeError:  # A sheared sform with no qform.
            return otherwise
        finally:
            sitk.ProcessObject.SetGlobalWarningDisplay(was_loud)


def _qform(header: Any) -> np.ndarray | None:
    header = header.copy()
    header["pixdim"][0] = -1 if header["pixdim"][0] < 0 else 1
    header["pixdim"][1:4] = np.abs(header["pixdim"][1:4])
    try:
        with np.errstate(all="ignore"):
            return header.get_qform()
    except ValueError:  # Not a rotation.
        return None


def _agree(sform: np.ndarray, qform: np.ndarray | None, spacing: np.ndarray) -> bool:
    """Whether the rest of the header, which cannot hold shear, is as near the sform as can be."""
    with np.errstate(all="ignore"):
        slack = 1e-3 + shear(sform) * spacing
        if qform is None:
            return bool((np.abs(np.linalg.norm(sform[:3, :3], axis=0) - spacing) <= slack).all())
        same_axes = (np.abs(sform - qform)[:3, :3] <= slack).all()
    return bool(same_axes and np.allclose(sform[:3, 3], qform[:3, 3], atol=1e-3))


def _part(path: Path, suffix: str) -> Path:
    """The file of a pair that has this suffix. A single file is both of its own parts."""
    name = path.name.lower().removesuffix(".gz")
    if name.endswith((".nii", suffix)):
        return path
    stem = path.name[: len(name) - len(suffix)]
    for ending in (suffix, suffix.upper(), f"{suffix}.gz", f"{suffix}.gz".upper()):
        if (mate := path.with_name(stem + ending)).is_file():
            return mate
    raise PetganError(f"{path} needs {stem}{suffix} beside it. Copy both files.")


def _is_packed(path: Path) -> bool:
    """By content for a .nii, because browsers unpack a download and keep its name."""
    if path.suffix.lower() in (".hdr", ".img"):
        return False
    with path.open("rb") as stream:
        return stream.read(2) == b"\x1f\x8b"


def _open(path: Path) -> Any:
    return gzip.open(path) if _is_packed(path) else path.open("rb")
