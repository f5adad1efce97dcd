"""Nodes out to files, where the viewer shows them."""

from pathlib import Path
from typing import Any

import slicer
import vtk

from petgan.core.errors import PetganError
from petgan.scene import nifti
from petgan.scene.volumes import stamp_of


def is_node(value: Any) -> bool:
    return isinstance(value, slicer.vtkMRMLNode)


def write_nodes(settings: dict[str, Any], folder: Path) -> dict[str, Any]:
    """`settings` with each node replaced by a file in `folder`.

    A file is named after its setting, since a node's name often holds the patient's.
    """
    nodes = {name: value for name, value in settings.items() if is_node(value)}
    volumes = [node for node in nodes.values() if node.IsA("vtkMRMLVolumeNode")]
    files = {}
    for name, node in nodes.items():
        if not node.IsA("vtkMRMLTransformNode"):
            files[name] = write_volume(node, folder / f"{name}.nii")
            continue
        # A scan under this transform is written already moved, and must not move twice.
        applied = any(node in _parents(volume) for volume in volumes)
        identity = slicer.vtkMRMLLinearTransformNode()
        files[name] = write_transform(identity if applied else node, folder / f"{name}.tfm")
    return settings | files


def write_volume(node: Any, path: Path) -> Path:
    """Write NIfTI, with the node's parent transforms applied. The node does not change."""
    if not node.IsA("vtkMRMLScalarVolumeNode") or not node.GetImageData():
        raise PetganError(f"'{node.GetName()}' holds no scan. Choose a loaded volume.")
    if node.GetImageData().GetNumberOfScalarComponents() != 1:
        raise PetganError(f"'{node.GetName()}' is a colour or vector image. Choose a scan.")
    stamp, placed = stamp_of(node), slicer.vtkMRMLScalarVolumeNode()
    placed.CopyOrientation(node)
    placed.SetAndObserveImageData(node.GetImageData())
    if parent := node.GetParentTransformNode():
        placed.ApplyTransform(_to_world(parent))
        stamp = stamp.replace(" MNI", "", 1)
    matrix = vtk.vtkMatrix4x4()
    placed.GetIJKToRASMatrix(matrix)
    nifti.write(placed.GetImageData(), slicer.util.arrayFromVTKMatrix(matrix), path, stamp)
    return path


def write_transform(node: Any, path: Path) -> Path:
    """Write the ITK file that resamples a scan to where `node` and its parents would move it."""
    whole = slicer.vtkMRMLTransformNode()
    whole.SetAndObserveTransformToParent(_to_world(node))
    storage = slicer.vtkMRMLTransformStorageNode()
    storage.SetFileName(str(path))
    if not storage.WriteData(whole):
        raise PetganError(f"The transform '{node.GetName()}' cannot be saved. Use a linear one.")
    return path


def _to_world(node: Any) -> Any:
    if node.IsTransformToWorldLinear():
        matrix, transform = vtk.vtkMatrix4x4(), vtk.vtkTransform()
        node.GetMatrixTransformToWorld(matrix)
        transform.SetMatrix(matrix)
    else:
        transform = vtk.vtkGeneralTransform()
        node.GetTransformToWorld(transform)
    return transform


def _parents(node: Any) -> list[Any]:
    parent = node.GetParentTransformNode()
    return [parent, *_parents(parent)] if parent else []
