"""A job's progress bar, time left, Cancel button and last word."""

import qt
from slicer.i18n import tr as _

from petgan.desktop import widgets
from petgan.desktop.running import Running

# Readable on Slicer's light and dark styles alike.
_ERROR_STYLE = "border-left: 3px solid #d9534f; background: rgba(217, 83, 79, 30); padding: 4px"


class ProgressRow:
    def __init__(self) -> None:
        self._running: Running | None = None
        self._bar = qt.QProgressBar()
        self._bar.maximum = 1000
        self._cancel = widgets.button(_("Cancel"), _("Stop this job"), self._stop)
        self._row = widgets.row(self._bar, self._cancel)
        self._row.hide()
        self._message = widgets.text()
        self._message.objectName = "status"
        self.widget = widgets.column(self._row, self._message)

    def follow(self, running: Running) -> None:
        self._running = running
        running.watch(self._update)

    @property
    def message(self) -> str:
        return self._message.text

    def say(self, message: str, is_error: bool = False) -> None:
        self._message.styleSheet = _ERROR_STYLE if is_error else ""
        widgets.say(self._message, message)

    def _stop(self) -> None:
        if self._running:
            self._running.cancel()

    def _update(self, running: Running) -> None:
        if running is not self._running:
            return
        self._row.visible = not running.done
        self._cancel.enabled = not running.cancelling
        self._bar.value = round(1000 * running.status.fraction)
        self.say(_describe(running), running.status.state == "failed")


def _describe(running: Running) -> str:
    status = running.status
    if status.state == "finished":
        if running.scene_closed:
            closed = _("The scene was closed meanwhile, so the result is not shown. It is in {out}")
            return closed.format(out=running.folder)
        return _("Saved in {out}").format(out=running.folder)
    if status.state == "cancelled":
        resumes = running.task.resumable and running.folder.exists()
        return _("Stopped. Start again to carry on from here.") if resumes else _("Stopped.")
    if status.state == "running" and running.cancelling:
        return _("Stopping after this step…")
    if status.seconds_left is None:
        return status.message
    return _("{doing}, about {time} left").format(
        doing=status.message, time=_duration(status.seconds_left)
    )


def _duration(seconds: float) -> str:
    if seconds < 90:
        return _("{count} s").format(count=max(1, round(seconds)))
    if seconds < 90 * 60:
        return _("{count} min").format(count=round(seconds / 60))
    return _("{count} h").format(count=f"{seconds / 3600:.1f}")
