"""The widgets that choose files, folders and models."""

from collections.abc import Callable
from typing import Any

import ctk
import qt
from slicer.i18n import tr as _

from petgan.core.card import DEMO, ModelCard, ModelKind, open_model
from petgan.core.errors import PetganError
from petgan.core.files import DATA
from petgan.desktop import widgets
from petgan.desktop.fields import ChoiceField, Field


class PathField(Field):
    signal = "currentPathChanged(QString)"

    def __init__(self, is_folder: bool, prompt: str = "") -> None:
        self.widget = self.edit = ctk.ctkPathLineEdit()
        kinds = ctk.ctkPathLineEdit
        self.edit.filters = kinds.Dirs if is_folder else kinds.Files
        self.edit.sizeAdjustPolicy = kinds.AdjustToMinimumContentsLength
        self.edit.showHistoryButton = False
        self.edit.findChild("QLineEdit").placeholderText = prompt

    def value(self) -> str | None:
        return self.edit.currentPath.strip() or None

    def set(self, value: Any) -> None:
        self.edit.currentPath = str(value or "")

    def on_change(self, action: Callable[[], None]) -> None:
        self.edit.connect(self.signal, lambda _path: action())


class ScanPathField(PathField):
    """A scan on disk is a file, or a folder of DICOM files."""

    def __init__(self) -> None:
        super().__init__(is_folder=False, prompt=_("A file or a DICOM folder"))
        browse = widgets.button(_("Folder…"), _("Choose a folder of DICOM files"), self._browse)
        self.widget = widgets.row(self.edit, browse)

    def _browse(self) -> None:
        if folder := qt.QFileDialog.getExistingDirectory(self.widget, _("DICOM folder")):
            self.set(folder)


class FilesField(Field):
    """Any number of files, one on each line."""

    def __init__(self) -> None:
        self._lines = qt.QPlainTextEdit()
        self._lines.maximumHeight = 60
        self._lines.lineWrapMode = qt.QPlainTextEdit.NoWrap
        add = widgets.button(_("Add…"), _("Choose files to add"), self._browse)
        self.widget = widgets.row(self._lines, add)

    def value(self) -> list[str] | None:
        return [line.strip() for line in self._lines.plainText.splitlines() if line.strip()] or None

    def set(self, value: Any) -> None:
        self._lines.plainText = "\n".join(map(str, value or ()))

    def on_change(self, action: Callable[[], None]) -> None:
        self._lines.connect("textChanged()", action)

    def _browse(self) -> None:
        self.set([*(self.value() or ()), *qt.QFileDialog.getOpenFileNames(self.widget)])


class ModelField(Field):
    """The embedded model or a folder, with what its card says of it."""

    def __init__(self, kinds: tuple[ModelKind, ...], optional: bool) -> None:
        self._kinds = kinds
        has_demo = not optional and (DATA / "models" / kinds[0]).is_dir()
        demo = {_("Demo model"): DEMO} if has_demo else {}
        self._source = ChoiceField(demo | {_("A model of mine"): None})
        prompt = _("Optional") if optional else _("The model's folder")
        self._folder = PathField(is_folder=True, prompt=prompt)
        self._about = widgets.text()
        self.widget = widgets.column(self._source.widget, self._folder.widget, self._about)
        self._source.widget.visible = has_demo
        self.card: ModelCard | None = None
        self.on_change(self._describe)
        self._describe()

    def value(self) -> str | None:
        return self._source.value() or self._folder.value()

    def set(self, value: Any) -> None:
        self._source.set(DEMO if value == DEMO else None)
        self._folder.set(None if value == DEMO else value)

    def on_change(self, action: Callable[[], None]) -> None:
        self._source.on_change(action)
        self._folder.on_change(action)

    def _describe(self) -> None:
        self._folder.widget.visible = self._source.value() is None
        self.card, words = None, ""
        if name := self.value():
            try:
                self.card = open_model(name, *self._kinds).card
                facts = filter(None, [self.card.tracer, f"{self.card.preset} preset."])
                words = " ".join([", ".join(facts).capitalize(), *self.card.caveats[:1]])
            except (PetganError, OSError) as error:
                words = str(error)
        widgets.say(self._about, words)
