"""PythonQt converts arguments loosely where PyQt refuses them."""

import itertools
import re
from contextlib import suppress

from PyQt5 import QtCore, QtGui, QtWidgets

QT_MODULES = (QtCore, QtGui, QtWidgets)
LAYOUT = QtWidgets.QLayout
_CONVERTERS = {"QString": str, "bool": bool, "int": int, "double": float}


def qt_class(name):
    return next((getattr(module, name) for module in QT_MODULES if hasattr(module, name)), None)


def as_type(value, type_name):
    return _CONVERTERS[type_name](value) if type_name in _CONVERTERS else value


def like(current, value):
    """`value` in the type of a double's property, which now holds `current`."""
    if isinstance(current, tuple):
        if not isinstance(value, list | tuple):
            raise AttributeError(f"A list property does not accept {value!r}")
        return tuple(value)
    return type(current)(value) if type(current) in _CONVERTERS.values() else value


def call_loosely(function, arguments):
    """Call a PyQt method with the first reading of the arguments that it accepts."""
    try:
        return function(*arguments)
    except TypeError as error:
        refusal = error
    flags = [
        getattr(qt_class(owner), name)
        for owner, name in re.findall(r"\b(Q\w+)\.(\w+)", function.__doc__ or "")
        if isinstance(getattr(qt_class(owner), name, None), type)
    ]
    for attempt in itertools.product(*(_readings(value, flags) for value in arguments)):
        with suppress(TypeError):
            return function(*attempt)
    raise ValueError(f"Called with wrong arguments: {refusal}")


def _readings(value, flags):
    readings = [value]
    if isinstance(value, int):
        for flag in flags:
            with suppress(TypeError):
                readings.append(flag(value))
    if hasattr(value, "__int__"):
        readings.append(int(value))
    return [*readings, str(value), bool(value)]
