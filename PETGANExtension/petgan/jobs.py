"""A task in a child process. The two sides talk only through files in the job's folder."""

from __future__ import annotations

import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from petgan.core.errors import Cancelled, PetganError
from petgan.core.files import read_document, write_document
from petgan.core.progress import Clock, Listener, Progress
from petgan.core.result import Result
from petgan.tasks import TASKS, Task

_TASK, _STATUS, _CANCEL, _LOG = "task.json", "status.json", "cancel", "log.txt"
_INTERIM = ".interim.json"
_JOB_FORMAT = 1
_REPORT_SECONDS = 0.2

State = Literal["running", "finished", "failed", "cancelled"]


@dataclass(frozen=True)
class Status:
    """`previews` counts the interim results so far, so a caller can tell when one is new."""

    state: State = "running"
    fraction: float = 0.0
    message: str = "Starting"
    seconds_left: float | None = None
    previews: int = 0


class Job:
    """Starts `task` at once. Call `poll` until it is no longer running, then `close`."""

    def __init__(
        self,
        task: Task,
        python: str | Path = sys.executable,
        environment: Mapping[str, str] | None = None,
    ) -> None:
        if task.out is None:
            raise PetganError("A job needs an output folder. Set `out`.")
        self.task, self.out = task, task.out
        self.folder = Path(tempfile.mkdtemp(prefix="petgan-job-"))
        described = {"verb": task.verb, "settings": task.settings()}
        write_document(self.folder / _TASK, described, _JOB_FORMAT)
        try:
            with (self.folder / _LOG).open("wb") as log:
                self._process = subprocess.Popen(
                    [str(python), "-m", "petgan", "run", str(self.folder)],
                    cwd=Path(__file__).parents[1],  # So that both sides import this copy.
                    env={**(environment or os.environ), "PYTHONIOENCODING": "utf-8"},
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=subprocess.STDOUT,
                    creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
                )
        except OSError as error:
            shutil.rmtree(self.folder)
            raise PetganError(f"Cannot start {python}: {error.strerror}. Check it.") from error

    def poll(self) -> Status:
        exit_code = self._process.poll()
        status = Status()
        with suppress(PetganError, OSError):  # Not written yet, or being replaced.
            stored = read_document(self.folder / _STATUS, _JOB_FORMAT)
            status = Status(**stored["status"])
        if exit_code is None:
            return status if status.state == "running" else Status(fraction=1.0, message="Ending")
        if status.state == "running":
            last_line = (self.log().strip().splitlines() or ["It left no message."])[-1]
            return Status("failed", message=f"The job stopped with code {exit_code}. {last_line}")
        return status

    def cancel(self) -> None:
        """Ask the job to stop. Training writes a checkpoint first."""
        (self.folder / _CANCEL).touch()

    def wait(self) -> Result:
        self._process.wait()
        return self.result()

    def result(self) -> Result:
        status = self.poll()
        if status.state == "cancelled":
            raise Cancelled
        if status.state != "finished":
            raise PetganError(status.message)
        return Result.load(self.out)

    def interim(self) -> Result | None:
        with suppress(PetganError, OSError):
            return Result.load(self.out, _INTERIM)
        return None

    def log(self) -> str:
        return (self.folder / _LOG).read_text(encoding="utf-8", errors="replace")

    def close(self) -> None:
        """Remove the job's folder. A job that is still running takes that as a cancel."""
        (self.folder / _TASK).unlink(missing_ok=True)
        shutil.rmtree(self.folder, ignore_errors=True)


def run_job(folder: Path) -> None:
    """The child's side."""
    described = read_document(folder / _TASK, _JOB_FORMAT)
    listener = _FileListener(folder, Path(described["settings"]["out"]))
    try:
        TASKS[described["verb"]](**described["settings"]).run(Progress(listener))
        listener.write(Status("finished", 1.0, "Done"))
    except Cancelled:
        listener.write(Status("cancelled", message="Cancelled"))
    except PetganError as error:
        listener.write(Status("failed", message=str(error)))
        raise
    finally:
        listener.remove_interim()


class _FileListener(Listener):
    def __init__(self, folder: Path, out: Path) -> None:
        self._folder, self._out = folder, out
        self._previews = 0
        self._reported_at, self._fraction = 0.0, 0.0
        self._clock = Clock()

    def advanced(self, fraction: float, message: str) -> None:
        if (self._folder / _CANCEL).exists() or not (self._folder / _TASK).exists():
            raise Cancelled
        now = time.monotonic()
        if now - self._reported_at >= _REPORT_SECONDS or fraction - self._fraction > 0.05:
            self._reported_at, self._fraction = now, fraction
            left = self._clock.seconds_left(fraction, now)
            self.write(Status("running", fraction, message, left, self._previews))

    def previewed(self, interim: Result) -> None:
        with suppress(PermissionError):  # Windows, while the parent reads the last one.
            interim.save(self._out, _INTERIM)
            self._previews += 1

    def write(self, status: Status) -> None:
        if (self._folder / _TASK).exists():
            with suppress(PermissionError):
                write_document(self._folder / _STATUS, {"status": vars(status)}, _JOB_FORMAT)

    def remove_interim(self) -> None:
        if self._previews:
            (self._out / _INTERIM).unlink(missing_ok=True)
