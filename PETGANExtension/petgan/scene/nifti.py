"""Volume nodes to and from NIfTI, with the shear and description that Slicer's I/O drops."""

import math
from pathlib import Path
from typing import Any

import numpy as np
import slicer
import vtk

from petgan.core.errors import PetganError

_MILLIMETRES = 2
_MOST_VOXELS = 2**30


def read_into(node: Any, path: Path) -> None:
    """Give `node` the voxels and geometry of a file that PETGAN wrote."""
    reader = _reader(path)
    is_sound = reader and reader.GetSFormMatrix() and _voxels(reader) <= _MOST_VOXELS
    if is_sound:
        reader.Update()
    if not is_sound or reader.GetErrorCode():
        raise PetganError(f"{path} is missing or damaged. Run the task again.")
    image = vtk.vtkImageData()
    image.ShallowCopy(_rescaled(reader))
    affine = slicer.util.arrayFromVTKMatrix(reader.GetSFormMatrix())
    node.SetIJKToRASMatrix(
        slicer.util.vtkMatrixFromArray(affine @ np.diag([*image.GetSpacing(), 1.0]))
    )
    image.SetSpacing(1, 1, 1)  # MRML keeps geometry in the node.
    node.SetAndObserveImageData(image)


def read_description(path: Path) -> str:
    reader = _reader(path)
    if not reader:
        return ""
    description = reader.GetNIFTIHeader().GetDescrip()
    return description if isinstance(description, str) else ""


def write(voxels: Any, affine: np.ndarray, path: Path, description: str) -> None:
    spacing = np.linalg.norm(affine[:3, :3], axis=0)
    image = vtk.vtkImageData()
    image.ShallowCopy(voxels)
    image.SetSpacing(*spacing)
    header = vtk.vtkNIFTIImageHeader()
    header.SetXYZTUnits(_MILLIMETRES)
    writer = vtk.vtkNIFTIImageWriter()
    writer.SetInputData(image)
    writer.SetNIFTIHeader(header)
    writer.SetDescription(description)
    writer.SetSFormMatrix(slicer.util.vtkMatrixFromArray(affine / [*spacing, 1.0]))
    writer.SetFileName(str(path))
    writer.Write()
    if writer.GetErrorCode():
        raise PetganError(f"Cannot write {path}. Check the free disk space.")


def _reader(path: Path) -> Any:
    reader = vtk.vtkNIFTIImageReader()
    reader.SetFileName(str(path))
    if not (path.is_file() and reader.CanReadFile(str(path))):
        return None
    reader.UpdateInformation()
    return reader


def _voxels(reader: Any) -> int:
    header = reader.GetNIFTIHeader()
    return math.prod(header.GetDim(axis + 1) for axis in range(header.GetDim(0)))


def _rescaled(reader: Any) -> Any:
    slope, intercept = reader.GetRescaleSlope(), reader.GetRescaleIntercept()
    if not abs(slope) > 0 or (slope, intercept) == (1, 0):
        return reader.GetOutput()
    scale = vtk.vtkImageShiftScale()
    scale.SetInputData(reader.GetOutput())
    scale.SetOutputScalarTypeToFloat()
    scale.SetShift(intercept / slope)
    scale.SetScale(slope)
    scale.Update()
    return scale.GetOutput()
