"""The atlas's mean head as a volume node."""

from typing import Any

import numpy as np
import slicer

from petgan.core.files import DATA
from petgan.core.spaces import MNI
from petgan.scene.volumes import KIND

_NAME = "Demo T1 (mean head)"


def template_mri(scene: Any) -> Any:
    """The same node each time, for as long as it is in the scene."""
    if node := scene.GetFirstNode(_NAME, "vtkMRMLScalarVolumeNode"):
        return node
    node = scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", _NAME)
    node.SetAttribute(KIND, "anatomy")
    node.SetSpacing([MNI.spacing] * 3)
    node.SetOrigin(MNI.origin)
    with np.load(DATA / "atlas" / "atlas.npz") as atlas:
        slicer.util.updateVolumeFromArray(node, atlas["t1"].T.astype(np.float32))
    node.CreateDefaultDisplayNodes()
    node.GetDisplayNode().AutoWindowLevelOff()
    node.GetDisplayNode().SetWindowLevelMinMax(20, 170)  # White matter is stored near 128.
    return node
