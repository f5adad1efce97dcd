"""Volume nodes that say what they are, in colours that suit them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import slicer

from petgan.core.spaces import SUVR_RANGE
from petgan.scene import nifti

KIND, SYNTHETIC, STAMP = "PETGAN.Kind", "PETGAN.Synthetic", "PETGAN.Stamp"

GREY = "vtkMRMLColorTableNodeGrey"
_PET = "vtkMRMLPETProceduralColorNodePET-HotMetalBlue"
_HEAT = "vtkMRMLPETProceduralColorNodePET-Heat"
_LABELS = "vtkMRMLColorTableNodeLabels"
_DIVERGING = "PETGAN difference"


@dataclass(frozen=True)
class _Look:
    """Without a `window` the image's own range is used. The lowest `hidden` part is clear."""

    legend: str
    colours: str
    window: tuple[float, float] | None = None
    hidden: float = 0.0


_LOOKS = {
    "suvr": _Look("SUVR", _PET, (0.0, SUVR_RANGE), hidden=0.05),
    "activity": _Look("Activity", _PET, hidden=0.05),
    "grey": _Look("grey level", GREY),
    "difference": _Look("SUVR difference", _DIVERGING, (-0.6, 0.6)),
    "saliency": _Look("Saliency", _HEAT, hidden=0.2),
}


def load_volume(scene: Any, path: Path, name: str, kind: str, synthetic: bool = False) -> Any:
    """Add a NIfTI file to the scene. `kind` is an `Image`'s, or "activity" for a raw PET."""
    node = read_volume(path, name, kind, synthetic)
    node.SetName(scene.GenerateUniqueName(node.GetName()))
    scene.AddNode(node)
    dress(node)
    return node


def read_volume(path: Path, name: str, kind: str, synthetic: bool) -> Any:
    """The node has no storage node, so saving the scene never writes over the file."""
    is_labels = kind == "labels"
    node = slicer.vtkMRMLLabelMapVolumeNode() if is_labels else slicer.vtkMRMLScalarVolumeNode()
    nifti.read_into(node, path)
    says_so = any(word in name.lower() for word in ("synthetic", "simulated"))
    node.SetName(f"Synthetic {name}" if synthetic and not says_so else name)
    node.SetAttribute(KIND, kind)
    if synthetic:
        node.SetAttribute(SYNTHETIC, "true")
    if stamp := _stamp_in(path):
        node.SetAttribute(STAMP, stamp)
    return node


def dress(node: Any) -> None:
    """Give a volume of the scene the colours, window and legend of its kind."""
    node.CreateDefaultDisplayNodes()
    display = node.GetDisplayNode()
    if kind_of(node) == "labels":
        display.SetAndObserveColorNodeID(_LABELS)
    if not (look := _LOOKS.get(kind_of(node))):
        return
    low, high = look.window or node.GetImageData().GetScalarRange()
    colours = _diverging(node.GetScene()) if look.colours == _DIVERGING else look.colours
    display.SetAndObserveColorNodeID(colours)
    display.AutoWindowLevelOff()
    display.SetWindowLevelMinMax(low, high)
    if look.hidden:
        display.SetLowerThreshold(low + look.hidden * (high - low))
        display.SetUpperThreshold(float(np.finfo(np.float32).max))
        display.ApplyThresholdOn()
    _add_legend(node, look.legend, decimals=0 if high >= 30 else 1 if high >= 0.5 else 3)


def kind_of(node: Any) -> str:
    return node.GetAttribute(KIND) or ""


def is_synthetic(node: Any) -> bool:
    return bool(node.GetAttribute(SYNTHETIC))


def is_in_mni(node: Any) -> bool:
    return "MNI" in stamp_of(node).partition(";")[0].split()


def stamp_of(node: Any) -> str:
    """What PETGAN wrote in the header of this node's file, however the file was loaded."""
    storage = node.GetStorageNode()
    file = storage.GetFileName() if storage else None
    return node.GetAttribute(STAMP) or (_stamp_in(Path(file)) if file else "")


def _stamp_in(path: Path) -> str:
    """Another program's description may name the patient, so only PETGAN's is kept."""
    description = nifti.read_description(path)
    return description if description.startswith("PETGAN") else ""


def _add_legend(node: Any, title: str, decimals: int) -> None:
    legend = slicer.vtkSlicerColorLogic.AddDefaultColorLegendDisplayNode(node)
    marked = is_synthetic(node) and kind_of(node) in ("suvr", "grey")
    legend.SetTitleText(f"Synthetic {title}" if marked else title)
    legend.SetLabelFormat(f"%.{decimals}f")
    legend.SetNumberOfLabels(7)
    legend.SetSize(0.09, 0.4)
    legend.GetLabelTextProperty().SetFontFamilyToArial()
    # Saliency lies over a PET, whose own legend takes the right side.
    legend.SetPosition(0.02 if kind_of(node) == "saliency" else 0.98, 0.8)


def _diverging(scene: Any) -> str:
    """Blue, through black at zero, to orange."""
    node = scene.GetFirstNode(_DIVERGING, "vtkMRMLProceduralColorNode")
    if not node:
        node = scene.AddNewNodeByClass("vtkMRMLProceduralColorNode", _DIVERGING)
        node.SetHideFromEditors(False)  # Slicer's Save dialog leaves hidden nodes out.
        stops = [(0.6, 0.9, 1), (0.1, 0.4, 0.9), (0, 0, 0), (0.9, 0.3, 0.1), (1, 0.9, 0.4)]
        for at, colour in zip(np.linspace(0, 255, len(stops)), stops, strict=True):
            node.GetColorTransferFunction().AddRGBPoint(at, *colour)
    return node.GetID()
