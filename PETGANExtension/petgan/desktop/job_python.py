"""The one setting: which Python runs the jobs."""

import os
import sys
from pathlib import Path
from typing import ClassVar

import ctk
import qt
import slicer
from slicer.i18n import tr as _

from petgan.core.errors import PetganError
from petgan.desktop import widgets

_SETTING = "PETGAN/JobPython"
_PROGRAMS = ("bin/python", "Scripts/python.exe", "python.exe")


def other_python() -> Path | None:
    """The Python that the user chose, by its program or its environment's folder."""
    if not (chosen := _stored().strip().strip('"')):
        return None
    # Links stay unresolved: a virtual environment's Python links to one that lacks its packages.
    path = Path(chosen).expanduser().absolute()
    for program in (path, *(path / name for name in _PROGRAMS)):
        if program.is_file():
            return program
    raise PetganError(
        _("There is no Python at {path}. Correct or clear it under Settings.").format(path=path)
    )


def job_python() -> tuple[str, dict[str, str]]:
    """The program and the environment for `jobs.Job`."""
    if python := other_python():
        # Slicer's own environment would give it Slicer's standard library and shared libraries.
        environment = slicer.util.startupEnvironment()
        folders = (python.parent, python.parent / "Library" / "bin")  # Conda's, on Windows.
        found = [str(folder) for folder in folders if folder.is_dir()]
        environment["PATH"] = os.pathsep.join([*found, environment.get("PATH", os.defpath)])
    else:
        environment = dict(os.environ)
    # SimpleITK would load Slicer's plug-in, which is built for another ITK.
    environment["ITK_AUTOLOAD_PATH"] = ""
    return str(python or sys.executable), environment


class JobPythonSetting:
    """Each module shows one, and all show the same value."""

    _shown: ClassVar[set["JobPythonSetting"]] = set()

    def __init__(self) -> None:
        self._path = ctk.ctkPathLineEdit()
        self._path.objectName = "job_python"
        self._path.filters = ctk.ctkPathLineEdit.Files | ctk.ctkPathLineEdit.Hidden
        self._path.options = ctk.ctkPathLineEdit.DontResolveSymlinks
        self._path.sizeAdjustPolicy = ctk.ctkPathLineEdit.AdjustToMinimumContentsLength
        self._path.showHistoryButton = False
        self._path.currentPath = _stored()
        self._path.toolTip = _(
            "The program, or the folder, of a Python environment that has PETGAN's packages: "
            "one with CUDA, say. Leave it empty for Slicer's own Python. macOS needs one."
        )
        self._path.connect("currentPathChanged(QString)", self._store)
        self.widget, layout = widgets.form()
        layout.addRow(_("Python for jobs:"), self._path)
        self._shown.add(self)
        self.widget.connect("destroyed()", self._forget)

    def _store(self, path: str) -> None:
        qt.QSettings().setValue(_SETTING, path)
        for setting in self._shown:
            if setting is not self:
                blocked = setting._path.blockSignals(True)
                setting._path.currentPath = path
                setting._path.blockSignals(blocked)

    def _forget(self) -> None:
        self._shown.discard(self)


def _stored() -> str:
    return str(qt.QSettings().value(_SETTING, ""))
