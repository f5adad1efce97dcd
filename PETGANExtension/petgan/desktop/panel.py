"""What the three modules share: tabs of pages, demo data, earlier results and settings."""

from abc import ABC, abstractmethod
from typing import Any

import qt
import slicer
from slicer.i18n import tr as _

from petgan.core.errors import PetganError
from petgan.desktop import widgets, workbench
from petgan.desktop.job_python import JobPythonSetting
from petgan.desktop.page import TaskPage
from petgan.scene.state import State

_FIRST, _LAST = 100.0, -100.0  # Priorities of observers.


class Panel(ABC):
    """A page is a `TaskPage`, or anything with `widget`, `leave` and `close`."""

    def __init__(self, module: str) -> None:
        self.state = State(slicer.mrmlScene, module)
        self._tabs = qt.QTabWidget()
        self.pages: dict[Any, tuple[int, Any]] = {}
        for title, pages in self.build().items():
            self._add_tab(title, pages)
        self._tabs.connect("currentChanged(int)", lambda _index: self._page_changed())
        demo_tip = _("Add scans to try this module on. It needs no download.")
        open_tip = _("Show the output folder of a finished task, from here or the command line")
        self._setting = JobPythonSetting()
        self.widget = widgets.column(
            widgets.row(
                widgets.button(_("Load demo data"), demo_tip, self.load_demo),
                widgets.button(_("Open a result…"), open_tip, self._open_result),
            ),
            self._tabs,
            widgets.section(_("Settings"), self._setting.widget, collapsed=True),
            None,
        )
        scene = slicer.mrmlScene
        # Selectors rebuild their lists when a scene has closed or loaded, and signal changes that
        # no user made. So the state is paused until then, and is restored after them.
        self._observers = [
            scene.AddObserver(scene.StartCloseEvent, self._pause, _FIRST),
            scene.AddObserver(scene.StartImportEvent, self._pause, _FIRST),
            scene.AddObserver(scene.EndCloseEvent, self._restore, _LAST),
            scene.AddObserver(scene.EndImportEvent, self._restore, _LAST),
        ]
        self._restore()
        workbench()  # It links charts to the slice views, in a reopened scene too.

    @abstractmethod
    def build(self) -> dict[str, dict[str, Any]]:
        """The title of each tab, and in it the title of each page."""

    @abstractmethod
    def load_demo(self) -> None: ...

    @property
    def current(self) -> Any:
        """The page in view."""
        return next(
            page
            for page, (tab, choice) in self.pages.items()
            if tab == self._tabs.currentIndex and choice.checked
        )

    def go_to(self, page: Any) -> None:
        tab, choice = self.pages[page]
        choice.checked = True
        self._tabs.currentIndex = tab

    def leave(self) -> None:
        for page in self.pages:
            if not isinstance(page, TaskPage):
                page.leave()

    def close(self) -> None:
        for observer in self._observers:
            slicer.mrmlScene.RemoveObserver(observer)
        for page in self.pages:
            page.close()

    def _add_tab(self, title: str, pages: dict[str, Any]) -> None:
        choices = [qt.QRadioButton(name) for name in pages]
        chooser = widgets.row(*choices, None)
        tab = widgets.column(chooser, *(page.widget for page in pages.values()), None)
        tab.layout().setContentsMargins(6, 8, 6, 6)
        chooser.visible = len(pages) > 1
        choices[0].checked = True
        for page, choice in zip(pages.values(), choices, strict=True):
            self.pages[page] = self._tabs.count, choice
            choice.connect("toggled(bool)", self._page_chosen)
        self._tabs.addTab(tab, title)

    def _page_chosen(self, checked: bool) -> None:
        if checked:
            self._page_changed()

    def _page_changed(self) -> None:
        self.leave()
        self._reveal()
        self.state.set("page", self.current.widget.objectName)

    def _reveal(self) -> None:
        """Pages out of view are hidden, or the tallest would set the height of every tab."""
        for page in self.pages:
            page.widget.visible = page is self.current

    def _pause(self, *_event: Any) -> None:
        self.state.paused = True

    def _restore(self, *_event: Any) -> None:
        saved = self.state.get("page")
        for page in self.pages:
            if isinstance(page, TaskPage):
                page.restore()
            if page.widget.objectName == saved:
                self.go_to(page)
        self._reveal()
        self.state.paused = False

    def _open_result(self) -> None:
        if not (folder := qt.QFileDialog.getExistingDirectory(self.widget, _("Output folder"))):
            return
        try:
            made = workbench().open(folder)
        except PetganError as error:
            slicer.util.errorDisplay(str(error))
            return
        pages = [page for page in (self.current, *self.pages) if isinstance(page, TaskPage)]
        page = next((page for page in pages if page.verb == made.verb), pages[0])
        self.go_to(page)
        page.show(made)
