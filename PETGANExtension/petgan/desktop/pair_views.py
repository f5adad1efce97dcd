"""Two slices side by side, in nodes that differ in nothing but their side and their pixels."""

from typing import Any

import numpy as np
import slicer

from petgan.core.spaces import SLAB
from petgan.desktop.stage import Stage
from petgan.scene.volumes import GREY

_SIDES = {"Red": "Left", "Yellow": "Right"}
_MARGIN = 1.05


class PairViews:
    def __init__(self, stage: Stage) -> None:
        slicer.app.layoutManager().setLayout(slicer.vtkMRMLLayoutNode.SlicerLayoutSideBySideView)
        slicer.app.processEvents()  # The views take their new size here.
        self._views = [stage.view(name) for name in _SIDES]
        self._volumes = [stage.add_volume(_blank(name), GREY) for name in _SIDES.values()]
        for view, volume in zip(self._views, self._volumes, strict=True):
            composite = view.GetSliceCompositeNode()
            composite.SetBackgroundVolumeID(volume.GetID())
            composite.SetForegroundVolumeID(None)
            composite.SetLabelVolumeID(None)
            composite.SetLinkedControl(True)
            composite.SetHotLinkedControl(True)
            _fit(view.GetSliceNode())

    def show(self, slices: np.ndarray) -> None:
        """`slices` is [side, y, x]. Of a reader's changes, only zoom and pan stay."""
        for view, volume, pixels in zip(self._views, self._volumes, slices, strict=True):
            slicer.util.updateVolumeFromArray(volume, pixels[np.newaxis])
            volume.GetDisplayNode().AutoWindowLevelOff()
            volume.GetDisplayNode().SetWindowLevelMinMax(0, 255)
            view.GetSliceNode().SetOrientation("Axial")
            view.GetSliceNode().JumpSliceByOffsetting(0.0, 0.0, 0.0)


def _blank(name: str) -> Any:
    volume = slicer.vtkMRMLScalarVolumeNode()
    volume.SetName(name)
    volume.SetSpacing([SLAB.spacing] * 3)
    volume.SetOrigin(*(-(count - 1) * SLAB.spacing / 2 for count in SLAB.shape[:2]), 0.0)
    return volume


def _fit(view: Any) -> None:
    width, height, _ = view.GetDimensions()
    pixel = _MARGIN * SLAB.spacing * max(SLAB.shape[0] / width, SLAB.shape[1] / height)
    view.SetOrientation("Axial")
    view.SetFieldOfView(width * pixel, height * pixel, view.GetFieldOfView()[2])
    view.SetXYZOrigin(0.0, 0.0, 0.0)
    view.JumpSliceByCentering(0.0, 0.0, 0.0)
