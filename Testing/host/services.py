"""Doubles for `slicer.cli` and `slicer.packaging`. A test plays the programs that they run."""

import json
from pathlib import Path

import slicer_core
from packaging.requirements import Requirement

from host import api


class Cli:
    """`node` and `parameters` are those of the latest run."""

    PUBLIC = ("run",)

    def __init__(self, scene):
        self._scene, self.node, self.parameters = scene, None, {}

    def run(
        self,
        module,
        node=None,
        parameters=None,
        wait_for_completion=False,
        delete_temporary_files=True,
        update_display=True,
        hide_window=True,
    ):
        assert not wait_for_completion, "That would freeze the window"
        for name, value in parameters.items():
            self._check(module.name, name, value)
        self.node = self._scene.AddNode(slicer_core.vtkMRMLCommandLineModuleNode())
        self.parameters = parameters
        self.node.SetStatus(self.node.Running)
        return self.node

    def finish(self, transform_file):
        """End as BRAINSFit does: Slicer reads its ITK file, and puts the moving volume under it."""
        output = self.parameters["linearTransform"]
        storage = slicer_core.vtkMRMLTransformStorageNode()
        storage.SetFileName(str(transform_file))
        assert storage.ReadData(output)
        self.parameters["movingVolume"].SetAndObserveTransformNodeID(output.GetID())
        self.node.SetStatus(self.node.Completed)

    def fail(self, text):
        self.node.SetErrorText(text)
        self.node.SetStatus(self.node.CompletedWithErrors)

    def _check(self, module, name, value):
        """The desktop ignores a parameter that it does not know."""
        if not api.CLASSES:
            return
        known = json.loads((api.FOLDER / "brainsfit.json").read_text())["5.12"][module][name]
        kinds = {"boolean": bool, "double": float, "integer": int, "string-enumeration": str}
        kinds |= {"image": slicer_core.vtkMRMLVolumeNode, "transform": slicer_core.vtkMRMLNode}
        assert isinstance(value, kinds.get(known["type"], (str, list, tuple))), name
        assert value in known.get("enumeration", [value]), name


class Pip:
    """`installs` holds (requirements, constraint lines) for each call; `error` makes them fail."""

    PUBLIC = ("load_requirements", "pip_install")

    def __init__(self):
        self.installs, self.error = [], None

    def load_requirements(self, path):
        lines = [line.strip() for line in Path(path).read_text().splitlines()]
        return [Requirement(line) for line in lines if line and line[0] not in "#-"]

    def pip_install(
        self,
        requirements,
        constraints=None,
        no_deps_requirements=None,
        skip_packages=None,
        blocking=True,
        show_progress=True,
        requester=None,
        parent=None,
        logCallback=None,
        completedCallback=None,
    ):
        self.installs.append((requirements, Path(constraints).read_text().split()))
        if self.error:
            raise self.error
