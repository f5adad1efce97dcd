"""Slicer's process may have no more packages than it came with, as jobs can run elsewhere."""

import builtins
import sys

_BUNDLED = {"numpy", "scipy", "SimpleITK", "pydicom", "PIL", "packaging", "vtk", "vtkmodules"}
_OFFERED = {*sys.stdlib_module_names, *_BUNDLED, "qt", "ctk", "slicer", "petgan", "PyTorchUtils"}
REAL_IMPORT = builtins.__import__


def restricted_import(module_folder):
    def import_module(name, globals=None, locals=None, fromlist=(), level=0):
        is_ours = str((globals or {}).get("__file__")).startswith(str(module_folder))
        if is_ours and not level and name.split(".")[0] not in _OFFERED:
            raise ModuleNotFoundError(f"Slicer has no {name}, which {globals['__name__']} imports")
        return REAL_IMPORT(name, globals, locals, fromlist, level)

    return import_module
