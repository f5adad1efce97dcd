"""What PythonQt itself adds to every QObject."""

from PyQt5 import QtCore

from host import signals


def single_shot(milliseconds, receiver):
    QtCore.QTimer.singleShot(milliseconds, lambda: signals.call_slot(receiver, []))


def _connect(native, owner, wrap, signature, receiver):
    return signals.connect(native, owner, signature, receiver, wrap)


def _find_children(native, owner, wrap, kind, name=None):
    class_name = kind if isinstance(kind, str) else kind.__name__
    children = native.findChildren(QtCore.QObject)
    return wrap([c for c in children if c.inherits(class_name) and name in (None, c.objectName())])


METHODS = {
    "connect": _connect,
    "disconnect": lambda native, owner, wrap, *which: signals.disconnect(native, *which),
    "className": lambda native, owner, wrap: owner,
    "findChildren": _find_children,
    "findChild": lambda *arguments: next(iter(_find_children(*arguments)), None),
}
PLAIN = {"parent", "setParent", "children", "property", "setProperty", "inherits", "exec_"}


class Signal:
    """`qt.Signal(int)` in a Python subclass."""

    def __init__(self, *types):
        self._types = types

    def __set_name__(self, owner, name):
        self._name = name

    def __get__(self, wrapper, owner):
        if wrapper is None:
            return self
        return vars(wrapper).setdefault(self._name, _PythonSignal())


class _PythonSignal:
    def __init__(self):
        self._receivers = []
        self.connect, self.disconnect = self._receivers.append, self._receivers.remove

    def emit(self, *arguments):
        for receiver in list(self._receivers):
            signals.call_slot(receiver, arguments)
