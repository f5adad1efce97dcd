"""What a review and a reading share: a folder, a Start button, and keys that work until Stop."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import Path
from typing import Any

from slicer.i18n import tr as _

from petgan.core.errors import PetganError
from petgan.desktop import widgets
from petgan.desktop.paths import PathField
from petgan.desktop.progress import ProgressRow
from petgan.desktop.stage import Stage


class Sitting(ABC):
    """A subclass adds rows to `form`, then calls `arrange` with what shows while it lasts."""

    def __init__(self, name: str, label: str, prompt: str) -> None:
        self.stage: Stage | None = None
        self.status = ProgressRow()
        self.folder = PathField(is_folder=True, prompt=prompt)
        self.folder.widget.objectName = f"{name}_folder"
        self._inputs, self.form = widgets.form()
        self.form.addRow(label, self.folder.widget)
        self._keys: dict[str, Callable[[], None]] = {}
        self._start = self.button("", "", self._toggle)
        self._start.objectName = f"{name}_start"

    @abstractmethod
    def load(self, folder: Path) -> None:
        """Read the folder. The viewer is not borrowed until this has passed."""

    @abstractmethod
    def begin(self, stage: Stage) -> None: ...

    def arrange(self, about: str, body: Any) -> None:
        self._body = body
        self.widget = widgets.column(
            widgets.text(about), self._inputs, self._start, body, self.status.widget
        )
        self._refresh()

    def button(self, title: str, tip: str, action: Callable[[], object], key: str = "") -> Any:
        """Its key works exactly when a click would."""
        widget = widgets.button(title, tip, lambda: self.attempt(action))
        if key:
            self._keys[key] = lambda: widget.click() if widget.visible else None
        return widget

    def attempt(self, action: Callable[[], object], keep_message: bool = False) -> None:
        if not keep_message:
            self.status.say("")
        try:
            action()
        except PetganError as error:
            self.status.say(str(error), is_error=True)
        except OSError as error:
            message = _(
                "Cannot use {path}: {cause}. Check its permissions and the free disk space."
            )
            self.status.say(
                message.format(path=error.filename, cause=error.strerror), is_error=True
            )

    def open(self, folder: Path) -> None:
        if not self.stage:
            self.folder.set(folder)

    def leave(self) -> None:
        stage, self.stage = self.stage, None
        if stage:
            stage.give_back()
            self._refresh()

    def close(self) -> None:
        self.leave()

    def _toggle(self) -> None:
        if self.stage:
            self.leave()
            return
        if not (folder := self.folder.value()):
            raise PetganError(_("Choose a folder first."))
        self.load(Path(folder).expanduser())
        self.stage = Stage(self._keys, self.leave)
        self._refresh()
        self._start.clearFocus()  # Or the space bar would stop it.
        self.begin(self.stage)

    def _refresh(self) -> None:
        is_on = self.stage is not None
        self._inputs.enabled, self._body.visible = not is_on, is_on
        self._start.text = _("Stop") if is_on else _("Start")
        self._start.toolTip = _("Everything is saved as you go, so you can stop at any time")
