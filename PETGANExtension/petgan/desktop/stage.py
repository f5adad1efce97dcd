"""The viewer and the keyboard, borrowed for a review or a reading and then given back."""

from collections.abc import Callable
from typing import Any

import qt
import slicer
import vtk

from petgan.desktop import workbench

_VIEWS = ("Red", "Green", "Yellow")
_LAYERS = ("BackgroundVolumeID", "ForegroundVolumeID", "LabelVolumeID")


def add_passing(node: Any) -> Any:
    """Add a node that no selector offers and no saved scene holds."""
    node.HideFromEditorsOn()
    node.SaveWithSceneOff()
    return slicer.mrmlScene.AddNode(node)


def remove(node: Any) -> None:
    """Take a node out of the scene with its display nodes, unless a closing scene already has."""
    count = node.GetNumberOfDisplayNodes() if node.IsA("vtkMRMLDisplayableNode") else 0
    for part in [*(node.GetNthDisplayNode(index) for index in range(count)), node]:
        if part and slicer.mrmlScene.IsNodePresent(part):
            slicer.mrmlScene.RemoveNode(part)


class Stage:
    """`keys` maps names such as "Left" to actions. `ended` is called when the scene takes over."""

    def __init__(self, keys: dict[str, Callable[[], None]], ended: Callable[[], None]) -> None:
        self._nodes: list[Any] = []
        self._layouts = slicer.app.layoutManager()
        self._layout = self._layouts.layout
        self._views = [_Snapshot(self.view(name)) for name in _VIEWS if self._has_view(name)]
        self._shortcuts = [_shortcut(key, action) for key, action in keys.items()]
        workbench().viewer.on_loan = True
        scene = slicer.mrmlScene
        self._observers = [
            scene.AddObserver(event, lambda *_: ended())
            for event in (scene.StartCloseEvent, scene.StartImportEvent)
        ]

    def view(self, name: str) -> Any:
        return self._layouts.sliceWidget(name).sliceLogic()

    def views(self) -> list[Any]:
        return [self.view(name) for name in _VIEWS]

    def add(self, node: Any) -> Any:
        self._nodes.append(add_passing(node))
        return node

    def add_volume(self, node: Any, colours: str) -> Any:
        is_labels = node.IsA("vtkMRMLLabelMapVolumeNode")
        kind = "LabelMap" if is_labels else "Scalar"
        display = add_passing(getattr(slicer, f"vtkMRML{kind}VolumeDisplayNode")())
        display.SetAndObserveColorNodeID(colours)
        self.add(node).SetAndObserveDisplayNodeID(display.GetID())
        return node

    def clear(self) -> None:
        while self._nodes:
            remove(self._nodes.pop())

    def give_back(self) -> None:
        workbench().viewer.on_loan = False
        for observer in self._observers:
            slicer.mrmlScene.RemoveObserver(observer)
        for shortcut in self._shortcuts:
            shortcut.enabled = False
            shortcut.deleteLater()
        self.clear()
        for view in self._views:
            view.restore()
        self._layouts.setLayout(self._layout)

    def _has_view(self, name: str) -> bool:
        return self._layouts.sliceWidget(name) is not None


class _Snapshot:
    def __init__(self, logic: Any) -> None:
        self._view, self._composite = logic.GetSliceNode(), logic.GetSliceCompositeNode()
        self._settings = slicer.vtkMRMLSliceCompositeNode()
        self._settings.CopyContent(self._composite)
        self._layers = {name: getattr(self._composite, f"Get{name}")() for name in _LAYERS}
        self._plane = vtk.vtkMatrix4x4()
        self._plane.DeepCopy(self._view.GetSliceToRAS())
        self._origin, self._outline = self._view.GetXYZOrigin(), self._view.GetUseLabelOutline()
        self._height = self._view.GetFieldOfView()[1]

    def restore(self) -> None:
        self._composite.CopyContent(self._settings)
        for name, node_id in self._layers.items():
            is_there = node_id and slicer.mrmlScene.GetNodeByID(node_id)
            getattr(self._composite, f"Set{name}")(node_id if is_there else None)
        self._view.GetSliceToRAS().DeepCopy(self._plane)
        self._view.SetXYZOrigin(*self._origin)
        self._view.SetUseLabelOutline(self._outline)
        width, height, _ = self._view.GetDimensions()
        depth = self._view.GetFieldOfView()[2]
        self._view.SetFieldOfView(self._height * width / max(height, 1), self._height, depth)
        self._view.UpdateMatrices()


def _shortcut(key: str, action: Callable[[], None]) -> Any:
    shortcut = qt.QShortcut(qt.QKeySequence(key), slicer.util.mainWindow())
    shortcut.autoRepeat = False  # A key held down gives one answer.
    shortcut.connect("activated()", action)
    return shortcut
