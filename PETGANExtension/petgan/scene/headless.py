"""Slicer's scene and logic without the application."""

import tempfile
from pathlib import Path
from typing import Any

import slicer
import vtk

from petgan.scene.views import slice_views


class Headless:
    """A scene with what desktop Slicer would set up round it. Keep this while `scene` is in use."""

    def __init__(self) -> None:
        self.scene = slicer.vtkMRMLScene()
        self._scratch = tempfile.TemporaryDirectory(prefix="petgan-scene-")
        self._add_bundle_support()
        slicer.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(self.scene)

        self.logic = slicer.vtkSlicerApplicationLogic()
        self.logic.SetMRMLScene(self.scene)
        # The colour logic looks here for Slicer's colour files, which `slicer-core` lacks.
        Path(self._scratch.name, "share", "ColorFiles").mkdir(parents=True)
        self.logic.SetHomeDirectory(self._scratch.name)
        self.logic.SetShareDirectory("share")
        self.logic.SetSliceLogics(vtk.vtkCollection())
        self.logic.SetViewLogics(vtk.vtkCollection())
        self.modules = {
            "Colors": slicer.vtkSlicerColorLogic(),
            "Volumes": slicer.vtkSlicerVolumesLogic(),
            "Sequences": slicer.vtkSlicerSequencesLogic(),
            "Tables": slicer.vtkSlicerTablesLogic(),
            "Plots": slicer.vtkSlicerPlotsLogic(),
        }
        for name, module in self.modules.items():
            module.SetMRMLApplicationLogic(self.logic)
            self.logic.SetModuleLogic(name, module)
            module.SetMRMLScene(self.scene)
        self.logic.SetColorLogic(self.modules["Colors"])

        self.layout = slicer.vtkMRMLLayoutLogic()
        self.layout.SetMRMLScene(self.scene)
        self._add_slice_logics()
        self.layout.GetLayoutNode().AddObserver("ModifiedEvent", self._add_slice_logics, -1.0)
        self.scene.AddObserver(self.scene.EndImportEvent, self._add_slice_logics)

    def _add_bundle_support(self) -> None:
        """A `.mrb` is packed and unpacked in the cache folder."""
        cache = slicer.vtkCacheManager()
        cache.SetRemoteCacheDirectory(self._scratch.name)
        transfers = slicer.vtkDataIOManager()
        transfers.SetCacheManager(cache)
        self.scene.SetCacheManager(cache)
        self.scene.SetDataIOManager(transfers)

    def _add_slice_logics(self, *_: Any) -> None:
        """On the desktop, each slice widget brings its own."""
        for view in slice_views(self.scene):
            if not self.logic.GetSliceLogic(view):
                slice_logic = slicer.vtkMRMLSliceLogic()
                slice_logic.SetMRMLApplicationLogic(self.logic)
                slice_logic.SetMRMLScene(self.scene)
                slice_logic.SetSliceNode(view)
                self.logic.GetSliceLogics().AddItem(slice_logic)
