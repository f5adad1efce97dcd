"""The visual Turing test in the viewer. Nothing here ever reads the key."""

from contextlib import suppress
from pathlib import Path

import numpy as np
import qt
from slicer.i18n import tr as _

from petgan.core.errors import PetganError
from petgan.desktop import widgets
from petgan.desktop.pair_views import PairViews
from petgan.desktop.sitting import Sitting
from petgan.desktop.stage import Stage
from petgan.report.reading import Reading, Side


class ReadingPanel(Sitting):
    def __init__(self) -> None:
        super().__init__("reading", _("Reading:"), _("The folder of a dealt reading"))
        self._reader = widgets.combo()
        self._reader.objectName, self._reader.editable = "reader", True
        self._reader.toolTip = _("Enter a name or initials, or choose a reader to carry on")
        self.form.addRow(_("Reader:"), self._reader)
        self.folder.on_change(self._list_readers)
        self._place, self._bar = widgets.text(), qt.QProgressBar()
        self._place.objectName = "reading_place"
        self._sides = widgets.row(
            self.button(_("← Left is real"), _("Left arrow"), lambda: self._answer("left"), "Left"),
            self.button(
                _("Right is real →"), _("Right arrow"), lambda: self._answer("right"), "Right"
            ),
        )
        self._back = self.button(
            _("Take back the last answer"), _("Backspace"), self._take_back, "Backspace"
        )
        self.arrange(
            _("Each pair has a real slice and a synthetic one. Press ← or → for the real one."),
            widgets.column(self._place, self._bar, self._sides, self._back),
        )

    def load(self, folder: Path) -> None:
        self._reading, self._who = Reading.open(folder), self._reader.currentText.strip()
        self._pair = self._reading.next_pair(self._who)

    def begin(self, stage: Stage) -> None:
        self._views = PairViews(stage)
        self._show()

    def leave(self) -> None:
        if self.stage:
            self._list_readers()
        super().leave()

    def _list_readers(self) -> None:
        """The name is left empty, so that the next reader does not answer as the last."""
        self._reader.clear()
        with suppress(PetganError, OSError):  # The path may be half typed. Start reports faults.
            if folder := self.folder.value():
                self._reader.addItems(Reading.open(Path(folder).expanduser()).readers())
        self._reader.currentIndex = -1

    def _answer(self, side: Side) -> None:
        assert self._pair is not None
        self._reading.record(self._who, self._pair, side)
        self._show()

    def _take_back(self) -> None:
        after = len(self._reading.pairs) if self._pair is None else self._pair
        self._reading.record(self._who, after - 1, None)
        self._show()

    def _show(self) -> None:
        self._pair, count = self._reading.next_pair(self._who), len(self._reading.pairs)
        self._sides.enabled, self._back.enabled = self._pair is not None, self._pair != 0
        self._bar.maximum = count
        self._bar.value = count if self._pair is None else self._pair
        if self._pair is None:
            self._views.show(np.zeros_like(self._reading.slices[0]))
            words = _("{reader} has answered all {count} pairs. The answers are saved.")
        else:
            self._views.show(self._reading.slices[self._pair])
            words = _("{reader}: pair {number} of {count}")
        number = (self._pair or 0) + 1
        widgets.say(self._place, words.format(reader=self._who, number=number, count=count))
