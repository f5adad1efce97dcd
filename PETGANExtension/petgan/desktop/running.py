"""One job, from its start until its result is in the scene."""

from __future__ import annotations

import logging
import time
from collections.abc import Callable
from tempfile import TemporaryDirectory
from typing import Any

import slicer

from petgan.core.errors import Cancelled, PetganError
from petgan.core.result import Result
from petgan.desktop.viewer import Viewer
from petgan.jobs import Job, Status
from petgan.scene.results import Made


class Running:
    """`made` holds the nodes so far: a training's live charts, and in the end the result.

    `copies` holds the exported scans, and `names` gives each one's name in the scene.
    """

    def __init__(
        self,
        job: Job,
        copies: TemporaryDirectory[str],
        names: dict[str, str],
        viewer: Viewer | None,
        over: Any,
    ) -> None:
        self.task, self.folder = job.task, job.out
        self.status = Status()
        self.result: Result | None = None
        self.made: Made | None = None
        self.cancelling = self.scene_closed = False
        self._job, self._copies, self._names = job, copies, names
        self._viewer, self._over = viewer, over
        self._watchers: list[Callable[[Running], None]] = []

    @property
    def done(self) -> bool:
        return self.status.state != "running"

    def watch(self, watcher: Callable[[Running], None]) -> None:
        """Call `watcher` now, on every change, and for the last time when the job is done."""
        self._watchers.append(watcher)
        watcher(self)

    def cancel(self) -> None:
        """Ask the job to stop. Training writes a checkpoint first."""
        if not self.done:
            self.cancelling = True
            self._job.cancel()
            self._notify()

    def wait(self) -> Made | None:
        while not self.done:
            slicer.app.processEvents()
            time.sleep(0.02)
        if self.status.state == "cancelled":
            raise Cancelled
        if self.status.state == "failed":
            raise PetganError(self.status.message)
        return self.made

    def poll(self) -> None:
        # Nodes cannot be added while a scene is being loaded or closed.
        if self.done or slicer.mrmlScene.IsBatchProcessing():
            return
        earlier, status = self.status, self._job.poll()
        if status == earlier:
            return
        # Set first: drawing may process events, and so poll again.
        self.status = status
        try:
            if self.done:
                self._finish()
            elif status.previews > earlier.previews and (interim := self._job.interim()):
                self._draw(interim)
        finally:
            self._notify()

    def leave_scene(self) -> None:
        """The job goes on, but its result stays out of the next scene: that is another patient."""
        self.scene_closed = True
        self._viewer = self._over = self.made = None

    def abandon(self) -> None:
        """Slicer is closing. The job stops by itself, with a checkpoint."""
        self._watchers.clear()
        if not self.done:
            self.status = Status("cancelled", message="Cancelled")
            self._release()

    def _finish(self) -> None:
        try:
            if self.status.state == "finished":
                self.result = self._job.result()
                self._draw(self.result)
            elif self.status.state == "failed":
                logging.warning("petgan %s failed:\n%s", self.task.verb, self._job.log()[-5000:])
                raise PetganError(self.status.message)
        except PetganError as error:
            message = str(error)
            for path, name in self._names.items():
                message = message.replace(path, name)
            self.status = Status("failed", message=message)
        finally:
            self._release()

    def _draw(self, result: Result) -> None:
        if self._viewer:
            self.made = self._viewer.add(result, self.folder, self._over, replacing=self.made)

    def _release(self) -> None:
        self._job.close()
        self._copies.cleanup()

    def _notify(self) -> None:
        for watcher in list(self._watchers):
            watcher(self)
