"""Doubles for the parts of `slicer.util` that need the desktop. The rest is the wheel's own."""

import os
from contextlib import contextmanager
from pathlib import Path

import slicer_core

from host.adapter import wrap


class Util:
    def __init__(self, host):
        self._host, self._app, self._scene = host, host._app, host.scene

    def mainWindow(self):
        return wrap(self._app._window)

    def startupEnvironment(self):
        return dict(self._host.startup_environment)

    def showStatusMessage(self, message, duration=0):
        self._app._window.statusBar().showMessage(message, duration)

    def selectModule(self, module):
        name = module if isinstance(module, str) else module.name
        self._app._select(name)

    def selectedModule(self):
        return self._app._selected

    def modulePath(self, moduleName):
        return self._app.moduleManager().module(moduleName).path

    def setDataProbeVisible(self, visible):
        pass

    def forceRenderAllViews(self):
        pass

    def delayDisplay(self, message, autoCloseMsec=1000, parent=None, **kwargs):
        self._app.processEvents()

    def infoDisplay(self, text, windowTitle=None, parent=None, standardButtons=None, **kwargs):
        self._host.dialogs.append(("info", text))

    def warningDisplay(self, text, windowTitle=None, parent=None, standardButtons=None, **kwargs):
        self._host.dialogs.append(("warning", text))

    def errorDisplay(self, text, windowTitle=None, parent=None, standardButtons=None, **kwargs):
        self._host.dialogs.append(("error", text))

    def confirmOkCancelDisplay(self, text, windowTitle=None, parent=None, **kwargs):
        self._host.dialogs.append(("question", text))
        return self._host.answer

    confirmYesNoDisplay = confirmOkCancelDisplay

    @contextmanager
    def tryWithErrorDisplay(self, message=None, show=True, waitCursor=False):
        try:
            yield
        except Exception as error:
            if show:
                self.errorDisplay(f"{message}\n\n{error}")
            raise

    def loadVolume(self, filename, properties=None, returnNode=False):
        properties = properties or {}
        is_labels = int(bool(properties.get("labelmap")))
        name = properties.get("name", Path(filename).name.split(".")[0])
        logic = self._app.moduleLogic("Volumes")
        node = logic.AddArchetypeVolume(os.fspath(filename), name, is_labels)
        _require(node, f"Failed to load node from file: {filename}")
        if properties.get("show", True):
            layer = "SetLabelVolumeID" if is_labels else "SetBackgroundVolumeID"
            for view in self._app.applicationLogic().GetSliceLogics():
                getattr(view.GetSliceCompositeNode(), layer)(node.GetID())
                view.FitSliceToAll()
        return node

    def loadLabelVolume(self, filename, properties=None, returnNode=False):
        return self.loadVolume(filename, (properties or {}) | {"labelmap": True})

    def loadTransform(self, filename, returnNode=False):
        node = self._app.moduleLogic("Transforms").AddTransform(os.fspath(filename), self._scene)
        return _require(node, f"Failed to load node from file: {filename}")

    def saveScene(self, filename, properties=None):
        return bool(self._scene.WriteToMRB(os.fspath(filename)))

    def loadScene(self, filename, properties=None):
        clear = bool((properties or {}).get("clear"))
        messages = slicer_core.vtkMRMLMessageCollection()
        _require(self._scene.ReadFromMRB(os.fspath(filename), clear, messages), "Failed to load")


def _require(outcome, message):
    if not outcome:
        raise RuntimeError(message)
    return outcome
