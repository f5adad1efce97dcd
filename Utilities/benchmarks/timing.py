"""Stopwatches that the benchmarks share."""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from petgan.core.result import Cell, Table

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
PETGAN = [sys.executable, "-m", "petgan"]
# The Python of an environment that holds the peers, whose pins conflict with ours.
PEER_PYTHON = Path(os.environ.get("PETGAN_PEER_PYTHON", sys.executable))


@dataclass(frozen=True)
class Timed:
    seconds: float
    peak_mb: float
    output: str


def best_seconds(work: Callable[[], object], repeats: int = 3) -> float:
    """The fastest of several calls, after one that warms up."""
    work()
    times = []
    for _ in range(repeats):
        start = time.perf_counter()
        work()
        times.append(time.perf_counter() - start)
    return min(times)


def time_process(command: Sequence[str | Path]) -> Timed:
    """Wall time and peak memory of a whole process, which must succeed."""
    with tempfile.TemporaryFile("w+") as log:
        start = time.perf_counter()
        process = subprocess.Popen(command, stdout=log, stderr=subprocess.STDOUT)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        process.returncode = os.waitstatus_to_exitcode(status)
        log.seek(0)
        output = log.read()
    if process.returncode:
        raise RuntimeError(f"{command} failed:\n{output}")
    return Timed(seconds, usage.ru_maxrss / 1024, output)


def show(table: Table) -> None:
    """Print a table as Markdown."""
    print(f"\n{table.title}\n")
    rows: list[Sequence[Cell]] = [table.columns, ["---"] * len(table.columns), *table.rows]
    for row in rows:
        cells = [f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |", flush=True)
    if table.caption:
        print(f"\n{table.caption}")
