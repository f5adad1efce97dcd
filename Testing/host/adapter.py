"""PyQt objects, seen as PythonQt shows them."""

import inspect
import weakref
from functools import cache, partial

from PyQt5 import QtCore, sip

from host import api, extras, signals, values

_wrappers = weakref.WeakValueDictionary()


def wrap(value):
    if isinstance(value, list | tuple):
        return tuple(wrap(item) for item in value)
    if type(value).__module__.startswith("PyQt5") and hasattr(value, "__int__"):  # Enums, flags.
        return int(value)
    if not isinstance(value, sip.simplewrapper):
        return value
    if (known := _wrappers.get(id(value))) is not None:
        return known
    wrapper = object.__new__(wrapper_class(type(value)))
    _bind(wrapper, value)
    return wrapper


def unwrap(value):
    if isinstance(value, list | tuple):
        return [unwrap(item) for item in value]
    return value._native if isinstance(value, Wrapper) else value


@cache
def wrapper_class(native_class):
    """The class that Python sees for a PyQt class or a double."""
    if native_class in (sip.wrapper, sip.simplewrapper):
        return Wrapper
    base = next(base for base in native_class.__bases__ if issubclass(base, sip.simplewrapper))
    if native_class.__name__.startswith("_"):  # A double's private base.
        return wrapper_class(base)
    return _Class(native_class.__name__, (wrapper_class(base),), {"_native_class": native_class})


class _Class(type):
    def __getattr__(cls, name):
        """Enumerations, static methods, and `qt.QWidget.resizeEvent(self, event)`."""
        owner = cls._native_class
        if name.startswith("_") or not api.has_member(owner.__name__, name):
            raise AttributeError(f"{owner.__name__} has no attribute named '{name}'")
        if owner is QtCore.QTimer and name == "singleShot":
            return extras.single_shot
        member = getattr(owner, name)
        if isinstance(member, type):
            return cls
        return _Method(owner.__name__, name, member, False) if callable(member) else wrap(member)


class _Method:
    def __init__(self, owner, name, function, bound=True):
        self._owner, self._name, self._function, self._bound = owner, name, function, bound
        # Connected to a signal, a C++ slot gets no more arguments than it takes.
        self.slot_capacity = 0 if api.takes(owner, name, 0) and api.CLASSES else None

    def __call__(self, *arguments, **keywords):
        if keywords:
            raise ValueError(f"Called {self._name} with keyword arguments")
        if self._bound and not api.takes(self._owner, self._name, len(arguments)):
            raise ValueError(f"Called {self._name} with the wrong number of arguments")
        if inspect.isroutine(self._function) and not inspect.isbuiltin(self._function):
            return wrap(self._function(*unwrap(arguments)))
        return wrap(values.call_loosely(self._function, unwrap(arguments)))

    def __repr__(self):
        return f"<qt slot {self._name} of {self._owner} instance at {id(self):#x}>"


class Wrapper(metaclass=_Class):
    _native_class = object

    def __init__(self, *arguments, **keywords):
        cls, owner = type(self), self._native_class.__name__
        if keywords or not api.takes(owner, owner, len(arguments)):
            raise ValueError(f"{owner} has no constructor for these arguments or keywords")
        if "_native_class" in vars(cls):
            _bind(self, values.call_loosely(cls._native_class, unwrap(arguments)))
        else:
            _bind(self, _shell(cls)(*unwrap(arguments)))
            self._native._python_side = self

    def __getattr__(self, name):
        if name.startswith("_"):
            raise AttributeError(name)
        native, owner = self._native, self._native_class.__name__
        if sip.isdeleted(native):
            raise ValueError(f"Trying to call '{name}' on a destroyed {owner} object")
        name = self._alias(name)
        if isinstance(native, QtCore.QObject) and name in extras.METHODS:
            return partial(extras.METHODS[name], native, owner, wrap)
        if isinstance(native, QtCore.QTimer) and name == "singleShot":
            return _Method(owner, "static_QTimer_singleShot", extras.single_shot)
        if api.has_member(owner, name) or (name in extras.PLAIN and hasattr(native, name)):
            return self._member(name)
        for child in native.children() if isinstance(native, QtCore.QObject) else ():
            if child.objectName() == name:
                return wrap(child)
        raise AttributeError(f"{owner} has no attribute named '{name}'")

    def __setattr__(self, name, value):
        owner = self._native_class.__name__
        native = vars(self).get("_native")
        name = self._alias(name)
        listed = native is not None and name[0] != "_" and api.has_member(owner, name)
        if listed and _is_property(native, name):
            _write(native, owner, name, unwrap(value))
        elif listed and hasattr(self._native_class, name):
            raise AttributeError(f"Slot '{name}' can not be overwritten on {owner} object")
        elif "_native_class" in vars(type(self)):
            raise AttributeError(f"'{name}' does not exist on {owner}, and cannot be created")
        else:
            vars(self)[name] = value

    def __bool__(self):
        return self._native.count() > 0 if isinstance(self._native, values.LAYOUT) else True

    def __str__(self):
        return str(self._native) if isinstance(self._native, QtCore.QByteArray) else repr(self)

    def __repr__(self):
        named = isinstance(self._native, QtCore.QObject)
        name = f', name="{self._native.objectName()}"' if named else ""
        return f"{self._native_class.__name__}({id(self):#x}{name}) "

    def _alias(self, name):
        is_object = issubclass(self._native_class, QtCore.QObject)
        is_alias = name == "name" and is_object and not hasattr(self._native_class, name)
        return "objectName" if is_alias else name

    def _member(self, name):
        native, owner = self._native, self._native_class.__name__
        if _is_property(native, name):
            if name in _own_properties(native):
                return wrap(getattr(native, name))
            return wrap(_meta_property(native, name).read(native))
        if isinstance(native, QtCore.QObject):
            for signature in signals.signatures(native):
                if signature.startswith(f"{name}(") and api.has_signal(owner, signature):
                    return signals.BoundSignal(self, signature)
            if name.startswith("set") and _is_property(native, target := _lowered(name[3:])):
                return _setter(self, target, getattr(native, name))
        if not hasattr(native, name):
            raise AttributeError(f"{owner}.{name} is not part of the test host")
        member = getattr(native, name)
        return _Method(owner, name, member) if callable(member) else wrap(member)


def _bind(wrapper, native):
    vars(wrapper)["_native"] = native
    _wrappers[id(native)] = wrapper


def _shell(cls):
    """A PyQt class whose events go to the Python subclass's overrides."""
    events = [name for name in dir(cls) if name.endswith(("Event", "eventFilter"))]
    members = {name: _forward(getattr(cls, name)) for name in events}
    return type(cls._native_class.__name__, (cls._native_class,), members)


def _forward(override):
    return lambda native, *arguments: signals.call_slot(override, wrap((native, *arguments)))


def _setter(wrapper, target, function):
    def set_value(*arguments):
        meta = _meta_property(wrapper._native, target)
        if meta and len(arguments) == 1:
            arguments = [values.as_type(arguments[0], meta.typeName())]
        return _Method(wrapper._native_class.__name__, function.__name__, function)(*arguments)

    return set_value


def _own_properties(native):
    return getattr(native, "PROPERTIES", ())


def _meta_property(native, name):
    meta = native.metaObject()
    index = meta.indexOfProperty(name)
    return meta.property(index) if index >= 0 and name not in _own_properties(native) else None


def _is_property(native, name):
    if not isinstance(native, QtCore.QObject) or name == "singleShot":
        return False
    return name in _own_properties(native) or _meta_property(native, name) is not None


def _write(native, owner, name, value):
    if name in _own_properties(native):
        setattr(native, name, values.like(getattr(native, name), value))
        return
    meta = _meta_property(native, name)
    if not meta.isWritable():
        raise AttributeError(f"Property '{name}' of {owner} object is not writable")
    value = int(value) if meta.isEnumType() else values.as_type(value, meta.typeName())
    if not meta.write(native, value):
        raise AttributeError(f"Property '{name}' of {owner} does not accept {value!r}")


def _lowered(name):
    return name[:1].lower() + name[1:]
