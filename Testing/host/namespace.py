"""The modules `qt`, `ctk` and `slicer`, as the desktop lays them out."""

import importlib.util
import inspect
from pathlib import Path
from types import ModuleType, SimpleNamespace

import slicer_core

from host import api, extras, scripted, values, widgets
from host.adapter import wrap, wrapper_class
from host.util import Util


def qt_module():
    def qt_class(name):
        if values.qt_class(name) is None or name[0] != "Q" or not api.has_class(name):
            raise AttributeError(f"module 'qt' has no attribute '{name}'")
        return wrapper_class(values.qt_class(name))

    undecorated = lambda *types, **keywords: lambda function: function  # noqa: E731
    members = {"Signal": extras.Signal, "Slot": undecorated, "Property": property}
    return _module("qt", members | {"__getattr__": qt_class})


def desktop_modules(host):
    parts = {
        "util": _util_module(host),
        "ScriptedLoadableModule": scripted,
        "i18n": _module("slicer.i18n", {"tr": lambda text: text, "translate": _translate}),
        "cli": _module("slicer.cli", _methods(host.cli)),
        "packaging": _module("slicer.packaging", _methods(host.pip)),
    }
    members = {name: item for name, item in vars(slicer_core).items() if name.startswith("vtk")}
    members |= parts | _doubles("qMRML") | {"__path__": [], "selfTests": {}}
    members |= {"app": wrap(host._app), "mrmlScene": host.scene, "modules": SimpleNamespace()}
    modules = {"qt": qt_module(), "ctk": _module("ctk", _doubles("ctk"))}
    modules |= {f"slicer.{name}": part for name, part in parts.items()}
    return modules | {"slicer": _module("slicer", members)}


def _translate(context, text):
    return text


def _doubles(prefix):
    return {
        name: wrapper_class(item) for name, item in vars(widgets).items() if name.startswith(prefix)
    }


def _methods(double):
    methods = inspect.getmembers(double, inspect.ismethod)
    public = getattr(double, "PUBLIC", [name for name, _ in methods if name[0] != "_"])
    return {name: method for name, method in methods if name in public}


def _util_module(host):
    path = Path(slicer_core.__file__).parents[1] / "slicer/util.py"
    spec = importlib.util.spec_from_file_location("slicer.util", path)
    wheel = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(wheel)
    vars(wheel).update(_methods(Util(host)))
    listed = {n: item for n, item in vars(wheel).items() if api.has_function("slicer.util", n)}
    return _module("slicer.util", listed)


def _module(name, members):
    module = ModuleType(name)
    vars(module).update(members)
    return module
