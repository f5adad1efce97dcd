"""Doubles for `slicer.app`, its modules and its main window, round a real scene."""

import importlib
import sys
from pathlib import Path

import slicer_core
from PyQt5 import QtCore, QtGui, QtWidgets
from vtkmodules.vtkCommonCore import VTK_OBJECT, vtkCollection

from host.adapter import wrap
from host.signals import emit
from host.views import qSlicerLayoutManager

_LOGICS = {
    "Colors": "vtkSlicerColorLogic",
    "Volumes": "vtkSlicerVolumesLogic",
    "Transforms": "vtkSlicerTransformLogic",
    "Tables": "vtkSlicerTablesLogic",
    "Plots": "vtkSlicerPlotsLogic",
    "Sequences": "vtkSlicerSequencesLogic",
    "Segmentations": "vtkSlicerSegmentationsModuleLogic",
}


class qSlicerLoadableModule(QtCore.QObject):
    PROPERTIES = ("name", "title", "path")
    name = ""

    def __init__(self, name, logic=None, path=""):
        super().__init__()
        self.name, self.title, self.path, self._logic = name, name, path, logic

    def logic(self):
        return self._logic


class qSlicerCLIModule(qSlicerLoadableModule):
    pass


class qSlicerScriptedLoadableModule(qSlicerLoadableModule):
    PROPERTIES = (
        *qSlicerLoadableModule.PROPERTIES,
        *("categories", "contributors", "dependencies", "helpText", "acknowledgementText"),
        *("icon", "hidden", "index"),
    )
    categories, contributors, dependencies, helpText, acknowledgementText = (), (), (), "", ""
    hidden, index = False, -1

    def __init__(self, path):
        super().__init__(path.stem, path=str(path))
        self.icon, self._widget = QtGui.QIcon(), None
        self._source = importlib.import_module(self.name)
        self._instance = getattr(self._source, self.name)(wrap(self))

    def widgetRepresentation(self):
        if self._widget is None:
            self._widget = qSlicerScriptedLoadableModuleWidget(self)
            self._widget._instance.setup()
        return self._widget


class qSlicerScriptedLoadableModuleWidget(QtWidgets.QWidget):
    PROPERTIES = ("isEntered", "moduleName")

    def __init__(self, module):
        super().__init__()
        QtWidgets.QVBoxLayout(self)
        self.isEntered, self.moduleName = False, module.name
        self._instance = getattr(module._source, f"{module.name}Widget")(wrap(self))
        setattr(sys.modules["slicer"].modules, f"{module.name}Widget", self._instance)

    def self(self):
        return self._instance

    def enter(self):
        self.isEntered = True
        getattr(self._instance, "enter", lambda: None)()

    def exit(self):
        self.isEntered = False
        getattr(self._instance, "exit", lambda: None)()


class qSlicerModuleManager(QtCore.QObject):
    SIGNALS = ("moduleAboutToBeUnloaded(QString)",)

    def __init__(self):
        super().__init__()
        self._modules = {}

    def module(self, name):
        return self._modules.get(name)

    def modulesNames(self):
        return list(self._modules)


class qSlicerApplication(QtCore.QObject):
    PROPERTIES = (
        *("slicerHome", "temporaryPath", "cachePath", "defaultScenePath", "extensionsInstallPath"),
        *("os", "arch", "majorVersion", "minorVersion", "applicationName"),
    )
    SIGNALS = ("aboutToQuit()", "startupCompleted()")
    os, arch, majorVersion, minorVersion, applicationName = "linux", "amd64", 5, 12, "Slicer"

    def __init__(self, home: Path):
        super().__init__()
        self.slicerHome = str(home)
        for name in ("temporaryPath", "cachePath", "defaultScenePath", "extensionsInstallPath"):
            (home / name).mkdir()
            setattr(self, name, str(home / name))
        self._testing = False
        self._settings = QtCore.QSettings()
        self._scene = scene = slicer_core.vtkMRMLScene()
        self._logic = _application_logic(scene, home, self.temporaryPath)
        self._manager = qSlicerModuleManager()
        for name, class_name in _LOGICS.items():
            logic = getattr(slicer_core, class_name)()
            logic.SetMRMLApplicationLogic(self._logic)
            self._logic.SetModuleLogic(name, logic)
            logic.SetMRMLScene(scene)
            self._manager._modules[name] = qSlicerLoadableModule(name, logic)
        self._manager._modules["BRAINSFit"] = qSlicerCLIModule("BRAINSFit")
        self._layouts = qSlicerLayoutManager(scene, self._logic)
        self._window = QtWidgets.QMainWindow()
        self._panel = QtWidgets.QStackedWidget()
        self._window.setCentralWidget(self._panel)
        self._selected = None

    def mrmlScene(self):
        return self._scene

    def applicationLogic(self):
        return self._logic

    def moduleLogic(self, name):
        return self._logic.GetModuleLogic(name)

    def moduleManager(self):
        return self._manager

    def layoutManager(self):
        return self._layouts

    def userSettings(self):
        return self._settings

    settings = userSettings

    def testingEnabled(self):
        return self._testing

    def processEvents(self, *flags):
        QtWidgets.QApplication.processEvents()

    def pauseRender(self):
        pass

    resumeRender = restoreOverrideCursor = pauseRender

    def setOverrideCursor(self, cursor):
        pass

    def _select(self, name):
        if self._selected in self._scripted():
            self._manager.module(self._selected).widgetRepresentation().exit()
        self._selected = name
        if name in self._scripted():
            widget = self._manager.module(name).widgetRepresentation()
            self._panel.addWidget(widget)
            self._panel.setCurrentWidget(widget)
            widget.enter()

    def _scripted(self):
        modules = self._manager._modules
        return [
            name for name in modules if isinstance(modules[name], qSlicerScriptedLoadableModule)
        ]

    def _quit(self):
        self._select("")  # The main window leaves the module before it closes.
        emit(self, "aboutToQuit()")
        for name in self._scripted():
            emit(self._manager, "moduleAboutToBeUnloaded(QString)", name)


def _application_logic(scene, home, temporary_path):
    logic = slicer_core.vtkSlicerApplicationLogic()
    logic.SetSliceLogics(vtkCollection())
    logic.SetViewLogics(vtkCollection())
    logic.SetTemporaryPath(temporary_path)
    logic.SetHomeDirectory(str(home))
    logic.SetShareDirectory("share")
    (home / "share/ColorFiles").mkdir(parents=True)
    files = slicer_core.vtkDataIOManager()
    files.SetCacheManager(slicer_core.vtkCacheManager())
    scene.SetCacheManager(files.GetCacheManager())
    scene.SetDataIOManager(files)
    slicer_core.vtkMRMLSliceNode.AddDefaultSliceOrientationPresets(scene)
    scene.AddNode(slicer_core.vtkMRMLCrosshairNode())
    logic.SetMRMLScene(scene)
    hierarchy_of = slicer_core.vtkMRMLSubjectHierarchyNode.ResolveSubjectHierarchy

    # On the desktop, a plugin gives each new data node its item.
    def add_item(scene, event, node):
        if node.IsA("vtkMRMLStorableNode") and not node.GetHideFromEditors():
            hierarchy = None if scene.IsImporting() else hierarchy_of(scene)
            if hierarchy and not hierarchy.GetItemByDataNode(node):
                hierarchy.CreateItem(hierarchy.GetSceneItemID(), node)

    add_item.CallDataType = VTK_OBJECT
    scene.AddObserver(scene.NodeAddedEvent, add_item)
    return logic
