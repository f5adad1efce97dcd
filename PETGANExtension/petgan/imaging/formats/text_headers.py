"""NRRD and MetaImage, whose headers are text. SimpleITK reads the voxels."""

import math
import re
import zlib
from contextlib import suppress
from functools import cache, partial
from pathlib import Path

import numpy as np
import SimpleITK as sitk

from petgan.core.errors import PetganError
from petgan.imaging.formats.geometry import check_affine, stated_affine
from petgan.imaging.formats.recording import (
    BEST_DEFLATE_RATIO,
    OVERRUN_BYTES,
    Frame,
    Recording,
    check_size,
    damaged,
)
from petgan.imaging.resampling import from_itk
from petgan.imaging.volume import Volume

_HEADER_BYTES = 2**20
_ZLIB_OR_GZIP = 47
_ANATOMICAL_SPACE = re.compile(r"(left|right)-(anterior|posterior)-superior|ras|las|lps", re.I)
_REMARK = re.compile(r"[^:=]*:=")
_META_DIRECTIONS = {"transformmatrix", "orientation", "rotation"}


def open_text_header(path: Path, orientation: str = "") -> Recording:
    fields, header_bytes = read_fields(path)
    voxels = _voxel_file(path, fields)
    reader = sitk.ImageFileReader()
    reader.SetImageIO("NrrdImageIO" if _is_nrrd(path) else "MetaImageIO")
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
    except RuntimeError as error:
        raise damaged(path) from error

    size, components = reader.GetSize(), reader.GetNumberOfComponents()
    # Slicer saves a sequence of volumes with a "list" axis, which ITK takes for components.
    if components > 1 and ("list" not in fields.get("kinds", "") or len(size) > 3):
        raise PetganError(f"{path} holds colours or vectors, not a scan. Give the scan itself.")
    shape, count = size[:3], math.prod(size[3:]) * components
    voxel_bytes = sitk.Image([1, 1], reader.GetPixelID()).GetSizeOfPixelComponent()
    check_size(path, shape, count, voxel_bytes)
    unpacked = math.prod(shape) * count * voxel_bytes
    _check_whole(voxels, header_bytes if voxels == path else 0, unpacked, fields)

    stated, notes = None, []
    if not _is_oriented(fields):
        stated = stated_affine(path, orientation, shape, reader.GetSpacing()[:3])
        notes.append(f"The file stores no orientation; {orientation.upper()} is as stated.")
    whole = cache(reader.Execute)

    def load(index: int) -> Volume:
        try:
            image = whole()
            if components > 1:
                image = sitk.VectorIndexSelectionCast(image, index)
            elif len(size) > 3:
                image = image[:, :, :, index]
        except RuntimeError as error:
            raise damaged(voxels) from error
        volume = from_itk(image)
        affine = check_affine(path, volume.affine if stated is None else stated)
        return Volume(volume.data.astype(np.float32, copy=False), affine)

    return Recording([Frame(partial(load, index)) for index in range(count)], notes=tuple(notes))


def read_fields(path: Path) -> tuple[dict[str, str], int]:
    """The header's fields, by lower-case name, and its length in bytes."""
    with path.open("rb") as stream:
        start = stream.read(_HEADER_BYTES)
    is_nrrd = _is_nrrd(path)
    ending = rb"\r?\n\r?\n|\Z" if is_nrrd else rb"(?m)^\s*ElementDataFile\s*[=:].*(\n|\Z)"
    found = re.search(ending, start)
    if not found or found.end() == _HEADER_BYTES or (is_nrrd and not start.startswith(b"NRRD")):
        raise damaged(path)
    lines = re.split(r"[\r\n]", start[: found.end()].decode(errors="replace"))
    # NRRD's "key:=value" pairs are remarks, and must not pass for fields.
    lines = [line.replace("descrip:=", "descrip:") for line in lines if line.strip()]
    pairs = [re.split(r"[=:]", line, maxsplit=1) for line in lines if not _REMARK.match(line)]
    fields = {"".join(pair[0].lower().split()): pair[-1].strip() for pair in pairs}
    return fields, found.end()


def _voxel_file(path: Path, fields: dict[str, str]) -> Path:
    """A detached header may name only a file in its own folder, or below it."""
    name = fields.get("datafile" if _is_nrrd(path) else "elementdatafile", "LOCAL")
    if name.upper() == "LOCAL":
        return path
    if "\0" in name or not (path.parent / name).resolve().is_relative_to(path.parent.resolve()):
        raise PetganError(
            f"{path} points outside its folder, to {name}. Put the data file beside the header, "
            "and name it there without a folder."
        )
    if name.startswith("LIST") or "%" in name:
        raise PetganError(f"{path} lists many data files. Save the scan as one file.")
    if not (path.parent / name).is_file():
        raise PetganError(f"{path} needs {name} beside it. Copy both files.")
    return path.parent / name


def _check_whole(voxels: Path, start: int, unpacked: int, fields: dict[str, str]) -> None:
    """ITK verifies no checksum, and gives zeros for a MetaImage that it cannot unpack."""
    encoding = fields.get("encoding", "raw").lower()
    is_packed = encoding in ("gz", "gzip") or fields.get("compresseddata", "").lower() == "true"
    needed = unpacked if encoding == "raw" and not is_packed else unpacked / BEST_DEFLATE_RATIO
    if voxels.stat().st_size - start < needed:
        raise damaged(voxels)
    if not is_packed:
        return
    stream, left = zlib.decompressobj(wbits=_ZLIB_OR_GZIP), unpacked + OVERRUN_BYTES
    with voxels.open("rb") as file, suppress(zlib.error):
        file.seek(start)
        while left > 0 and not stream.eof and (chunk := file.read(2**16)):
            left -= len(stream.decompress(chunk))
    if not (stream.eof and 0 < left <= OVERRUN_BYTES):
        raise damaged(voxels)


def _is_oriented(fields: dict[str, str]) -> bool:
    if "spacedirections" in fields:
        is_itk_4d = fields.get("spacedimension") == "4"  # In LPS, which it has no way to say.
        return is_itk_4d or bool(_ANATOMICAL_SPACE.match(fields.get("space", "")))
    return bool(_META_DIRECTIONS & fields.keys())


def _is_nrrd(path: Path) -> bool:
    return path.suffix.lower() in (".nrrd", ".nhdr")
