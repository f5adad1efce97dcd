"""One run of the stand-in Slicer, and what a test can do in it."""

import builtins
import os
import sys
import time
import traceback
from pathlib import Path
from unittest import mock

from PyQt5 import QtCore, QtGui, QtTest, QtWidgets, sip

from host import imports, signals
from host.adapter import unwrap, wrap
from host.application import qSlicerApplication, qSlicerScriptedLoadableModule
from host.namespace import desktop_modules
from host.services import Cli, Pip
from host.widgets import ctkCollapsibleButton

os.environ["QT_QPA_PLATFORM"] = "offscreen"
_QT = QtWidgets.QApplication.instance() or QtWidgets.QApplication(["Slicer"])
_QT.setFont(QtGui.QFont("DejaVu Sans", 9))  # About the size of a desktop's.
_SWAPPED = ("petgan", "slicer", "qt", "ctk")


def spin(milliseconds):
    QtTest.QTest.qWait(milliseconds)


class Host:
    """`dialogs` holds (kind, text) for each message box, `answer` is the reply to questions, and
    `opened` holds the addresses given to the system's browser."""

    def __init__(self, home, module_folder):
        QtCore.QSettings.setDefaultFormat(QtCore.QSettings.IniFormat)
        QtCore.QSettings.setPath(QtCore.QSettings.IniFormat, QtCore.QSettings.UserScope, str(home))
        _QT.setOrganizationName("Host")
        self.module_folder = Path(module_folder)
        self.dialogs, self.answer, self.faults = [], True, signals.faults
        self.startup_environment = dict(os.environ)
        self._app = qSlicerApplication(Path(home))
        self.opened = _BROWSER.opened = []
        self.scene = self._app.mrmlScene()
        self.cli, self.pip = Cli(self.scene), Pip()
        self._has_quit = False

    def __enter__(self):
        self.faults.clear()
        self._outside = _take_swapped_modules()
        self._excepthook, sys.excepthook = sys.excepthook, self._record
        sys.path.insert(0, str(self.module_folder))
        sys.modules.update(desktop_modules(self))
        builtins.__import__ = imports.restricted_import(self.module_folder)
        try:
            self._start()
        except BaseException:
            self.__exit__()
            raise
        return self

    def _start(self):
        self.slicer = sys.modules["slicer"]
        modules = self._app.moduleManager()._modules
        for path in sorted(self.module_folder.glob("*.py")):
            modules[path.stem] = qSlicerScriptedLoadableModule(path)
        for name, module in modules.items():
            setattr(self.slicer.modules, name.lower(), wrap(module))
        self._app._window.show()
        self._app._window.activateWindow()
        spin(0)

    def __exit__(self, *failure):
        try:
            self.quit()
        finally:
            self.scene.RemoveAllObservers()
            signals.disconnect_all()
            for widget in _QT.topLevelWidgets():
                widget.hide()
            sip.delete(self._app._window)
            sys.path.remove(str(self.module_folder))
            sys.excepthook, builtins.__import__ = self._excepthook, imports.REAL_IMPORT
            _take_swapped_modules()
            sys.modules.update(self._outside)
        assert not self.faults, "\n\n".join(self.faults)

    def unrestricted(self):
        """A block in which the test's own use of `petgan` may import what Slicer lacks."""
        return mock.patch("builtins.__import__", imports.REAL_IMPORT)

    def open(self, name):
        """Select a module, and return its panel. `panel.self()` is the module's Python widget."""
        self._app._select(name)
        spin(0)
        return wrap(self._app._panel.currentWidget())

    def show(self, widget):
        """Put any widget in the module panel's place."""
        self._app._panel.addWidget(unwrap(widget))
        self._app._panel.setCurrentWidget(unwrap(widget))
        spin(0)

    def find(self, root, name=None, text=None):
        """The one widget under `root` with this object name or text, shown ones first."""
        found = [
            widget
            for widget in unwrap(root).findChildren(QtWidgets.QWidget)
            if name in (None, widget.objectName()) and text in (None, widget.property("text"))
        ]
        found = [widget for widget in found if widget.isVisible()] or found
        assert len(found) == 1, f"{len(found)} widgets have name {name!r} and text {text!r}"
        return wrap(found[0])

    def reveal(self, widget):
        """Choose the tabs, radio buttons and sections that bring a widget into view."""
        native = unwrap(widget)
        for tabs in self._app._panel.currentWidget().findChildren(QtWidgets.QTabWidget):
            for tab in map(tabs.widget, range(tabs.count())):
                if tab.isAncestorOf(native):
                    tabs.setCurrentWidget(tab)
                    for choice in tab.findChildren(QtWidgets.QRadioButton):
                        if not native.isVisible():
                            choice.click()
        for section in self._app._panel.currentWidget().findChildren(ctkCollapsibleButton):
            if section.isAncestorOf(native):
                section.collapsed = False
        self._settle(0)

    def click(self, button):
        native = unwrap(button)
        assert native.isEnabled() and native.isVisible(), f"A user cannot click {native.text()!r}"
        native.setFocus()
        native.click()
        self._settle(0)

    def press(self, key):
        """Press a key, such as "A" or "Left", wherever the focus is."""
        code = QtCore.Qt.Key(QtGui.QKeySequence(key)[0])
        QtTest.QTest.keyClick(_QT.focusWidget() or self._app._window, code)
        self._settle(0)

    def emit(self, double, signature, *arguments):
        """Send a double's signal, for a gesture that it cannot take, such as a click in a plot."""
        assert signature in unwrap(double).SIGNALS
        signals.emit(unwrap(double), signature, *arguments)
        self._settle(0)

    def wait_until(self, condition, seconds=300):
        deadline = time.monotonic() + seconds
        while not condition():
            assert time.monotonic() < deadline, f"Still waiting after {seconds} s"
            self._settle(20)

    def close_scene(self):
        self.scene.Clear(False)
        self._settle(0)

    def save_scene(self, path):
        assert self.slicer.util.saveScene(str(path))

    def load_scene(self, path):
        self.slicer.util.loadScene(str(path))
        self._settle(0)

    def quit(self):
        if not self._has_quit:
            self._has_quit = True
            self._app._quit()

    def slice_pixels(self, view):
        """A slice view's blended layers, as RGBA rows from the top. It needs no OpenGL."""
        from host.rendering import blended

        return blended(self._app.layoutManager().sliceWidget(view).sliceLogic())

    def screenshot(self, name):
        """Write the panel beside the views to $PETGAN_SCREENSHOTS/name.png, if that is set."""
        if folder := os.environ.get("PETGAN_SCREENSHOTS"):
            from host.rendering import window_picture

            Path(folder).mkdir(parents=True, exist_ok=True)
            window_picture(self._app).save(str(Path(folder, f"{name}.png")))

    def _settle(self, milliseconds):
        spin(milliseconds)
        assert not self.faults, "\n\n".join(self.faults)

    def _record(self, *exception):
        """VTK prints an exception in an observer through this hook, and carries on."""
        self.faults.append("".join(traceback.format_exception(*exception)))


class _Browser(QtCore.QObject):
    def __init__(self):
        super().__init__()
        sip.transferto(self, None)  # Qt keeps calling it, so it must outlive Python.
        self.opened = []
        for scheme in ("file", "http", "https"):
            QtGui.QDesktopServices.setUrlHandler(scheme, self, "open")

    @QtCore.pyqtSlot(QtCore.QUrl)
    def open(self, url):
        self.opened.append(url.toString())


_BROWSER = _Browser()


def _take_swapped_modules():
    names = [n for n in sys.modules if n.split(".")[0] in _SWAPPED or n.startswith("PETGAN")]
    return {name: sys.modules.pop(name) for name in names}
