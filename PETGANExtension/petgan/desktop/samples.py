"""Stepping through samples, and jumping to the named levels."""

from typing import Any

import ctk
from slicer.i18n import tr as _

from petgan.core.spaces import NAMED_LEVELS
from petgan.desktop import widgets, workbench
from petgan.scene.results import Made
from petgan.scene.volumes import is_in_mni


class SampleControls:
    def __init__(self) -> None:
        self._made: Made | None = None
        self._observed: tuple[Any, int] | None = None
        self._number = ctk.ctkSliderWidget()
        self._number.objectName = "sample"
        self._number.decimals = 0
        self._number.minimum = self._number.singleStep = self._number.pageStep = 1
        self._number.connect("valueChanged(double)", self._choose)
        self._name = widgets.text()
        self._name.wordWrap = False
        self._stepper, rows = widgets.form()
        rows.addRow(_("Sample:"), self._number)
        rows.addRow("", self._name)
        self._levels, rows = widgets.form()
        rows.addRow(_("Level:"), widgets.row(*map(self._level_button, NAMED_LEVELS)))
        self.widget = widgets.column(self._stepper, self._levels)

    def show(self, made: Made | None) -> None:
        if self._observed:
            self._observed[0].RemoveObserver(self._observed[1])
        self._made = self._observed = None
        browser = made.browser if made else None
        in_mni = bool(made and any(map(is_in_mni, made.volumes.values())))
        self._stepper.visible, self._levels.visible = bool(browser), in_mni
        self.widget.visible = bool(browser) or in_mni
        if browser:
            self._number.maximum = browser.GetNumberOfItems()
            # Slicer's own sequence toolbar steps through the samples too.
            self._observed = browser, browser.AddObserver("ModifiedEvent", self._follow)
            self._follow(browser)
        self._made = made

    def _level_button(self, name: str) -> Any:
        regions = {
            "TL": _("Temporal lobes"),
            "FL": _("Frontal lobes"),
            "PP": _("Posterior cingulate and precuneus"),
            "PL": _("Parietal lobes"),
        }
        level = NAMED_LEVELS[name]
        tip = _("{region}: level {level}").format(region=regions[name[:2]], level=level)
        button = widgets.button(name, tip, lambda: self._jump(level))
        button.minimumWidth = 30
        return button

    def _jump(self, level: int) -> None:
        if self._made:
            workbench().viewer.show_level(self._made, level)

    def _choose(self, number: float) -> None:
        if self._made and self._made.browser:
            self._made.browser.SetSelectedItemNumber(round(number) - 1)

    def _follow(self, browser: Any, _event: str = "") -> None:
        index, sequence = browser.GetSelectedItemNumber(), browser.GetMasterSequenceNode()
        if sequence and 0 <= index < sequence.GetNumberOfDataNodes():
            self._number.value = index + 1
            widgets.say(self._name, sequence.GetNthIndexValue(index))
