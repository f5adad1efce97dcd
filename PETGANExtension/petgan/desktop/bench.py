"""Tasks as background jobs on Slicer's scene, all polled by one timer."""

import tempfile
import time
from itertools import count
from pathlib import Path
from typing import Any

import qt
import slicer

from petgan.core.errors import PetganError
from petgan.core.result import RESULT_FILE, Result
from petgan.desktop.dependencies import ensure_dependencies
from petgan.desktop.job_python import job_python
from petgan.desktop.running import Running
from petgan.desktop.viewer import Viewer
from petgan.jobs import Job
from petgan.scene.export import is_node, write_nodes
from petgan.scene.results import Made
from petgan.tasks import Task

_POLL_MILLISECONDS = 200


class Workbench:
    """A task with no `out` gets a new folder in `home`, or else in Slicer's scene folder."""

    def __init__(self) -> None:
        self.home: Path | None = None
        self.viewer = Viewer()
        self.jobs: list[Running] = []
        self._timer = qt.QTimer()
        self._timer.interval = _POLL_MILLISECONDS
        self._timer.connect("timeout()", self._poll)
        slicer.mrmlScene.AddObserver(slicer.mrmlScene.StartCloseEvent, self._scene_closing)
        slicer.app.connect("aboutToQuit()", self._quit)

    def run(self, task_class: type[Task], **settings: Any) -> Made | None:
        """`start`, then wait for the result's nodes. The window keeps working meanwhile."""
        return self.start(task_class, **settings).wait()

    def start(
        self, task_class: type[Task], *, show: bool = True, over: Any = None, **settings: Any
    ) -> Running:
        """Start a task. A setting that takes a scan or a transform also takes a node.

        The result is shown, over the volume node `over` if given, unless `show` is False.
        """
        settings["out"] = settings.get("out") or self._new_folder(task_class.verb)
        if task_class.verb == "synthesize" and is_node(settings.get("mri")):
            over = over or settings["mri"]
        copies = tempfile.TemporaryDirectory(prefix="petgan-scans-", ignore_cleanup_errors=True)
        try:
            files = write_nodes(settings, Path(copies.name))
            task = task_class(**files)
            ensure_dependencies()
            job = Job(task, *job_python())
        except BaseException:
            copies.cleanup()
            raise
        names = {str(files[key]): node.GetName() for key, node in settings.items() if is_node(node)}
        running = Running(job, copies, names, self.viewer if show else None, over)
        self.jobs.append(running)
        self._timer.start()
        return running

    def open(self, folder: str | Path) -> Made:
        """Show the result in a task's output folder, wherever the task ran."""
        folder = Path(folder).expanduser().absolute()
        if not (folder / RESULT_FILE).is_file():
            raise PetganError(
                f"{folder} holds no {RESULT_FILE}. Choose the output folder of a finished task."
            )
        try:
            return self.viewer.add(Result.load(folder), folder)
        except (LookupError, TypeError, ValueError, AttributeError, OverflowError) as error:
            raise PetganError(f"{folder / RESULT_FILE} is damaged. Run the task again.") from error

    def _new_folder(self, verb: str) -> Path:
        home = self.home or Path(slicer.app.defaultScenePath) / "PETGAN"
        stem = f"{verb.replace(' ', '-')}-{time.strftime('%Y-%m-%d')}"
        taken = {running.folder for running in self.jobs}
        folders = (home / f"{stem}-{number}" for number in count(1))
        return next(one for one in folders if not one.exists() and one not in taken)

    def _poll(self) -> None:
        for running in list(self.jobs):
            running.poll()
        self.jobs = [running for running in self.jobs if not running.done]
        if not self.jobs:
            self._timer.stop()

    def _scene_closing(self, *_: Any) -> None:
        for running in self.jobs:
            running.leave_scene()

    def _quit(self) -> None:
        self._timer.stop()
        for running in self.jobs:
            running.abandon()
        self.jobs = []
