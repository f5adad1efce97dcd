"""A scan under review in three planes: under the atlas's outlines, or over its own MRI."""

from pathlib import Path
from typing import Any

import numpy as np
import slicer

from petgan.core.files import DATA
from petgan.core.spaces import MNI
from petgan.desktop import workbench
from petgan.desktop.stage import Stage
from petgan.scene.volumes import GREY, read_volume

BRAIN_CENTRE = np.array([0.0, -20.0, 8.0])  # In MNI space.
# These planes cross the cerebellum, the precuneus and the frontal cortex.
_PLANES = (6.0, -56.0, 10.0)
_OUTLINES = {"Head": (1.0, 0.85, 0.2), "Cortex": (1.0, 0.35, 0.35), "Reference": (0.2, 0.9, 1.0)}
_COLOURED = "vtkMRMLPETProceduralColorNodePET-Rainbow2"


class ReviewViews:
    def __init__(self, stage: Stage, reference: str) -> None:
        self._stage = stage
        self._labels = _atlas_labels(reference)
        self._is_arranged = False

    def show(self, pet: Path | None, anatomy: Path | None = None) -> Any:
        """Returns the PET's node. Where the reviewer has scrolled to stays, from scan to scan."""
        self._stage.clear()
        node = pet and self._add_scan(pet, "PET", _COLOURED if anatomy else GREY)
        if anatomy:
            layers = self._add_scan(anatomy, "Anatomy", GREY), node, None
        else:
            layers = node, None, self._add_outlines()
        if not self._is_arranged:
            workbench().viewer.views.overlay(layers[0] or layers[2])
            self.centre_on(BRAIN_CENTRE)
            for view in self._stage.views():
                view.GetSliceNode().JumpSliceByOffsetting(*_PLANES)
            self._is_arranged = True
        for view in self._stage.views():
            composite = view.GetSliceCompositeNode()
            background, foreground, labels = (layer and layer.GetID() for layer in layers)
            composite.SetBackgroundVolumeID(background)
            composite.SetForegroundVolumeID(foreground)
            composite.SetLabelVolumeID(labels)
            composite.SetForegroundOpacity(0.35)
            composite.SetLabelOpacity(0.8)
        return node

    def forget_place(self) -> None:
        self._is_arranged = False

    def centre_on(self, point: np.ndarray) -> None:
        for view in self._stage.views():
            view.GetSliceNode().JumpSliceByCentering(*point)

    def _add_scan(self, path: Path, name: str, colours: str) -> Any:
        node = self._stage.add_volume(read_volume(path, f"Review {name}", "grey", False), colours)
        voxels = np.nan_to_num(slicer.util.arrayFromVolume(node)[::2, ::2, ::2])
        low, high = np.percentile(voxels, [1, 99.8])
        node.GetDisplayNode().AutoWindowLevelOff()
        node.GetDisplayNode().SetWindowLevelMinMax(float(low), float(high))
        if colours == _COLOURED:  # The anatomy shows through the air and the scalp.
            node.GetDisplayNode().SetThreshold(0.35 * high, float(np.finfo(np.float32).max))
            node.GetDisplayNode().ApplyThresholdOn()
        return node

    def _add_outlines(self) -> Any:
        colours = slicer.vtkMRMLColorTableNode()
        colours.SetTypeToUser()
        colours.SetNumberOfColors(len(_OUTLINES) + 1)
        colours.SetColor(0, "None", 0, 0, 0, 0)
        for code, (name, colour) in enumerate(_OUTLINES.items(), start=1):
            colours.SetColor(code, name, *colour, 1)
        node = slicer.vtkMRMLLabelMapVolumeNode()
        node.CopyContent(self._labels, False)
        node.SetName("Atlas regions")
        self._stage.add_volume(node, self._stage.add(colours).GetID())
        node.GetDisplayNode().SetSliceIntersectionThickness(2)
        return node


def _atlas_labels(reference: str) -> Any:
    """Numbered as `_OUTLINES`. `imaging.atlas` needs packages that Slicer may lack.

    The first label is the head round the brain. The brain itself would be outlined along each
    region within it too.
    """
    with np.load(DATA / "atlas" / "atlas.npz") as atlas:
        labels = (atlas["head"] & (atlas["depth"] <= 0)).astype(np.uint8)
        labels[atlas["cortex"]] = 2
        labels[atlas[reference if reference in atlas else "whole-cerebellum"]] = 3
    node = slicer.vtkMRMLLabelMapVolumeNode()
    node.SetSpacing([MNI.spacing] * 3)
    node.SetOrigin(MNI.origin)
    slicer.util.updateVolumeFromArray(node, np.ascontiguousarray(labels.T))
    return node
