"""Connections as PythonQt makes them. What it would only print is kept in `faults`."""

import inspect
import traceback

from PyQt5 import QtCore

from host import api

faults = []
_all_receivers = []


def signatures(native):
    """The object's signals in order of declaration."""
    meta = native.metaObject()
    methods = (meta.method(index) for index in range(meta.methodCount()))
    real = [
        bytes(method.methodSignature()).decode()
        for method in methods
        if method.methodType() == QtCore.QMetaMethod.Signal
    ]
    return [*getattr(native, "SIGNALS", ()), *real]


def connect(native, owner, signature, receiver, wrap):
    signature = _normalized(signature)
    if signature not in signatures(native) or not api.has_signal(owner, signature):
        faults.append(f"{owner} has no signal {signature}")
        return False
    if not callable(receiver):
        faults.append(f"{receiver!r}, connected to {signature}, cannot be called")
        return False
    receivers = vars(native).setdefault("_receivers", {})
    if signature not in receivers:
        receivers[signature] = []
        _all_receivers.append(receivers[signature])
        if signature not in getattr(native, "SIGNALS", ()):
            _relay(native, signature, receivers[signature])
    receivers[signature].append((receiver, wrap))
    return True


def disconnect(native, signature, receiver=None):
    connected = vars(native).get("_receivers", {}).get(_normalized(signature), [])
    kept = [pair for pair in connected if receiver is not None and pair[0] != receiver]
    removed = len(kept) < len(connected)
    connected[:] = kept
    return removed


def disconnect_all():
    """So that no timer of one test calls into the next."""
    while _all_receivers:
        _all_receivers.pop().clear()


def emit(native, signature, *arguments):
    """Send one of a double's own SIGNALS."""
    if not native.signalsBlocked():
        _deliver(vars(native).get("_receivers", {}).get(signature, []), arguments)


def call_slot(receiver, arguments):
    try:
        return receiver(*arguments[: _capacity(receiver)])
    except Exception:
        faults.append(f"A slot raised:\n{traceback.format_exc()}")


def _relay(native, signature, receivers):
    types = api.parameter_types(signature)
    signal = getattr(native, signature.split("(")[0])
    if api.parameter_types(signal.signal)[: len(types)] != types:
        signal = signal[tuple(types)]
    signal.connect(lambda *arguments: _deliver(receivers, arguments[: len(types)]))


def _deliver(receivers, arguments):
    for receiver, wrap in list(receivers):
        call_slot(receiver, [wrap(argument) for argument in arguments])


def _capacity(receiver):
    """PythonQt drops surplus arguments for plain functions and methods alone."""
    function = getattr(receiver, "__func__", receiver)
    if not inspect.isfunction(function):
        return getattr(receiver, "slot_capacity", None)
    if function.__code__.co_flags & inspect.CO_VARARGS:
        return None
    return function.__code__.co_argcount - inspect.ismethod(receiver)


def _normalized(signature):
    return bytes(QtCore.QMetaObject.normalizedSignature(signature)).decode()


class BoundSignal:
    """`button.clicked`: the overload that was declared first."""

    def __init__(self, wrapper, signature):
        self._wrapper, self._signature = wrapper, signature

    def connect(self, receiver):
        return self._wrapper.connect(self._signature, receiver)

    def disconnect(self, receiver=None):
        return self._wrapper.disconnect(self._signature, receiver)

    def emit(self, *arguments):
        getattr(self._wrapper._native, self._signature.split("(")[0]).emit(*arguments)

    __call__ = emit
