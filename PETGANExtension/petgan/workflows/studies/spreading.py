"""Folds in other processes or on other machines, which report progress and can be cancelled.

A fold can take hours. Each one keeps its progress in a file of a folder that all sides see, and
stops, with a checkpoint, once that folder is gone.
"""

import shutil
import time
import uuid
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor, wait
from functools import partial
from pathlib import Path
from typing import TypeVar

from petgan.core.errors import Cancelled
from petgan.core.progress import Listener, Progress
from petgan.workflows.parallel import run_each

R = TypeVar("R")
Job = Callable[[Progress], R]

_SECONDS = 0.5


def spread(
    jobs: Sequence[Job[R]], workers: int, cluster: str, out: Path, progress: Progress
) -> list[R]:
    """Each job's result, in the jobs' order."""
    count = len(jobs)
    # Workers that outlived a killed run stop here.
    shutil.rmtree(out / "running", ignore_errors=True)
    if not cluster and 1 in (workers, count):
        return [job(progress.part(n / count, (n + 1) / count)) for n, job in enumerate(jobs)]
    board = out / "running" / uuid.uuid4().hex
    board.mkdir(parents=True)
    finished = run_each(partial(_run, board), list(enumerate(jobs)), workers, cluster)
    with ThreadPoolExecutor(1) as thread:
        results = thread.submit(lambda: dict(finished))
        try:
            while wait([results], _SECONDS).not_done:
                done = sum(file.stat().st_size for file in board.iterdir()) / (1000 * count)
                progress.update(done, f"Running {count} folds")
        finally:
            shutil.rmtree(board.parent, ignore_errors=True)
    return [results.result()[number] for number in range(count)]


def _run(board: Path, numbered: tuple[int, Job[R]]) -> tuple[int, R]:
    number, job = numbered
    return number, job(Progress(_Posting(board / str(number))))


class _Posting(Listener):
    """The file's length is the progress in thousandths, so it is never read half-written."""

    def __init__(self, file: Path) -> None:
        self._file, self._posted_at = file, 0.0

    def advanced(self, fraction: float, message: str) -> None:
        if time.monotonic() - self._posted_at > _SECONDS:
            self._posted_at = time.monotonic()
            try:
                with self._file.open("ab") as file:
                    file.truncate(round(1000 * fraction))
            except FileNotFoundError:
                raise Cancelled from None
