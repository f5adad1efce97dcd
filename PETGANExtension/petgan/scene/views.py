"""What the slice and plot views show. Only Slicer's own layouts are used, so a saved scene opens
the same way where PETGAN is not installed."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import slicer
import vtk

from petgan.core.cohort import AMYLOID_LABELS
from petgan.core.spaces import level_height
from petgan.scene.results import Made
from petgan.scene.volumes import GREY, is_synthetic, kind_of

_OPACITY = 0.8
_AXIAL, _CORONAL, _SAGITTAL = "Axial", "Coronal", "Sagittal"
_OFF_MIDLINE = np.array([8.0, 0.0, 0.0])  # Through the precuneus, not the fissure beside it.
# For two or three scans in two rows: the layout, and its views in reading order.
_GRIDS = {
    2: ("TwoOverTwo", ["Red", "Slice4", "Green", "Yellow"]),
    3: ("ThreeOverThree", ["Red", "Green", "Yellow", "Red+", "Green+", "Yellow+"]),
}


@dataclass(frozen=True)
class _Layers:
    background: Any
    foreground: Any = None
    labels: Any = None


class Views:
    """`logic` is the application logic of `scene`."""

    def __init__(self, scene: Any, logic: Any) -> None:
        self._scene, self._logic = scene, logic

    def show(self, made: Made, chart: Any = None, label: str = "") -> None:
        """Show a result's volumes, and `chart` or else the chart that suits them.

        Where `label` names an amyloid class, scans of that class come first.
        """
        panes = _panes(made, label)
        if not chart and "difference" not in map(kind_of, made.volumes.values()):
            chart = next(iter(made.charts.values()), None)
        if len(panes) > 1:
            self._compare(panes, with_plot=bool(chart))
        elif panes and panes[0].foreground and not chart:
            self._beside_anatomy(panes[0])
        elif panes:
            self._three_planes(panes[0], with_plot=bool(chart))
        elif chart:
            self._arrange("OneUpPlot")
        if chart:
            self.show_chart(chart)

    def show_chart(self, chart: Any) -> None:
        self.plot_view().SetPlotChartNodeID(chart.GetID())

    def chart(self) -> Any:
        """The chart in the first plot view."""
        return view.GetPlotChartNode() if (view := self.plot_view()) else None

    def overlay(self, background: Any, foreground: Any = None, labels: Any = None) -> None:
        """One scan in three planes, with another over it and `labels` as outlines."""
        self._three_planes(_Layers(background, foreground, labels), with_plot=False)

    def show_level(self, level: int) -> None:
        """Move the axial views to a slab level. The scans must be in MNI space."""
        for view in slice_views(self._scene):
            if view.GetOrientation() == _AXIAL:
                view.JumpSliceByOffsetting(0.0, 0.0, level_height(level))

    def plot_view(self) -> Any:
        return self._scene.GetSingletonNode("PlotView1", "vtkMRMLPlotViewNode")

    def _three_planes(self, layers: _Layers, with_plot: bool) -> None:
        self._arrange("FourUpPlot" if with_plot else "FourUp")
        places = {"Red": _AXIAL, "Green": _CORONAL, "Yellow": _SAGITTAL}
        self._fill({name: (layers, plane) for name, plane in places.items()}, linked=False)

    def _beside_anatomy(self, layers: _Layers) -> None:
        layout, names = _GRIDS[2]
        self._arrange(layout)
        bare = _Layers(layers.background)
        shown = [(layers, _AXIAL), (bare, _AXIAL), (layers, _CORONAL), (layers, _SAGITTAL)]
        self._fill(dict(zip(names, shown, strict=True)), linked=True)

    def _compare(self, panes: list[_Layers], with_plot: bool) -> None:
        axial = [(pane, _AXIAL) for pane in panes]
        if with_plot:
            self._arrange("FourUpPlot")
            names, shown = ["Green", "Yellow", "Red"], [*axial, (panes[0], _SAGITTAL)]
        else:
            layout, names = _GRIDS[len(panes)]
            self._arrange(layout)
            shown = axial + [(pane, _CORONAL) for pane in panes]
        self._fill(dict(zip(names, shown, strict=False)), linked=True)

    def _arrange(self, name: str) -> None:
        layout = self._scene.GetFirstNodeByClass("vtkMRMLLayoutNode")
        layout.RemoveAllMaximizedViewNodes()
        layout.SetViewArrangement(getattr(slicer.vtkMRMLLayoutNode, f"SlicerLayout{name}View"))

    def _fill(self, places: dict[str, tuple[_Layers, str]], linked: bool) -> None:
        first = next(iter(places.values()))[0]
        is_pet = first.foreground and kind_of(first.foreground) != "saliency"
        centre = bright_centre(first.foreground if is_pet else first.background)
        for name, (layers, plane) in places.items():
            view = self._scene.GetSingletonNode(name, "vtkMRMLSliceNode")
            logic = self._logic.GetSliceLogic(view)
            composite = logic.GetSliceCompositeNode()
            shown = composite.GetBackgroundVolumeID(), composite.GetForegroundVolumeID()
            wanted = _id(layers.background), _id(layers.foreground)
            is_new = shown != wanted or view.GetOrientation() != plane
            composite.SetBackgroundVolumeID(_id(layers.background))
            composite.SetForegroundVolumeID(_id(layers.foreground))
            composite.SetLabelVolumeID(_id(layers.labels))
            composite.SetForegroundOpacity(_OPACITY)
            composite.SetLinkedControl(linked)
            composite.SetHotLinkedControl(linked)
            view.SetUseLabelOutline(True)
            view.SetOrientation(plane)
            if is_new or linked:
                _fit(view, centre + (_OFF_MIDLINE if plane == _SAGITTAL else 0))
                logic.SnapSliceOffsetToIJK()


def slice_views(scene: Any) -> list[Any]:
    count = scene.GetNumberOfNodesByClass("vtkMRMLSliceNode")
    return [scene.GetNthNodeByClass(index, "vtkMRMLSliceNode") for index in range(count)]


def _panes(made: Made, label: str) -> list[_Layers]:
    """The real PET, the synthetic one and their difference, as far as the result has them."""
    volumes = list(made.volumes.values())

    def first(kind: str) -> Any:
        return next((volume for volume in volumes if kind_of(volume) == kind), None)

    anatomy, labels = first("anatomy") or made.anatomy, first("labels")
    pets = [volume for volume in volumes if kind_of(volume) in ("suvr", "grey")]
    classes = [name for name in AMYLOID_LABELS if name in label.lower()]
    pets = [pet for pet in pets if any(name in pet.GetName().lower() for name in classes)] or pets
    real = [pet for pet in pets if not is_synthetic(pet)]
    pets = [*real[:1], *filter(is_synthetic, pets)][:2]
    if pets and (saliency := first("saliency")):
        pets[0].GetDisplayNode().SetAndObserveColorNodeID(GREY)
        return [_Layers(pets[0], saliency, labels)]
    shown = [*pets, *filter(None, [first("difference")])]
    if not anatomy:
        return [_Layers(volume, None, labels) for volume in shown]
    return [_Layers(anatomy, volume, labels) for volume in shown] or [_Layers(anatomy)]


def bright_centre(node: Any) -> np.ndarray:
    """The centre of the bright voxels, which in a head scan lies in the brain."""
    voxels = np.nan_to_num(slicer.util.arrayFromVolume(node)[::2, ::2, ::2].astype(np.float32))
    top = np.percentile(voxels, 99.5)
    bright = np.argwhere(voxels >= min(top, top / 2))
    matrix = vtk.vtkMatrix4x4()
    node.GetIJKToRASMatrix(matrix)
    index = 2 * bright.mean(axis=0)[::-1]
    centre = [0.0, 0.0, 0.0]
    node.TransformPointToWorld(matrix.MultiplyPoint([*index, 1.0])[:3], centre)
    return np.array(centre)


def _fit(view: Any, centre: np.ndarray, head_size: float = 230.0) -> None:
    """Fill the view with the head, however much neck and air the scan holds."""
    width, height, _ = view.GetDimensions()
    millimetres = head_size / max(1, min(width, height))
    view.SetFieldOfView(width * millimetres, height * millimetres, view.GetFieldOfView()[2])
    view.SetXYZOrigin(0.0, 0.0, 0.0)
    view.JumpSliceByCentering(*centre)


def _id(node: Any) -> str | None:
    return node.GetID() if node else None
