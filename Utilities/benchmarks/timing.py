"""Stopwatches that the benchmarks share."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from petgan.core.result import Cell, Table

SHARED_DATA = Path(__file__).resolve().parents[3] / "shared" / "data"
PETGAN = [sys.executable, "-m", "petgan"]
# The Python of an environment that holds the peers, whose pins conflict with ours.
PEER_PYTHON = Path(os.environ.get("PETGAN_PEER_PYTHON", sys.executable))
# Linux counts a parent's memory in its child's peak, so a small process stands between.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run(sys.argv[1:], stderr=subprocess.STDOUT, check=True)
seconds = time.perf_counter() - start
print(seconds, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss, file=sys.stderr)
"""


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
    done = subprocess.run(
        [sys.executable, "-c", _LAUNCHER, *command], capture_output=True, text=True, check=False
    )
    if done.returncode:
        raise RuntimeError(f"{command} failed:\n{done.stdout}{done.stderr}")
    seconds, peak_kb = map(float, done.stderr.split())
    return Timed(seconds, peak_kb / 1024, done.stdout)


def time_side(module: str, side: str, *arguments: str | Path) -> Timed:
    """One side of a benchmark, in a process of its own.

    Importing `petgan.learn` would give the `plain` side our huge pages too, which torch lacks.
    """
    default = ["env", "THP_MEM_ALLOC_ENABLE=0"] if side == "plain" else []
    return time_process([*default, sys.executable, "-m", module, side, *arguments])


def show(table: Table) -> None:
    """Print a table as Markdown."""
    print(f"\n{table.title}\n")
    rows: list[Sequence[Cell]] = [table.columns, ["---"] * len(table.columns), *table.rows]
    for row in rows:
        cells = [f"{cell:.4g}" if isinstance(cell, float) else str(cell) for cell in row]
        print(f"| {' | '.join(cells)} |", flush=True)
    if table.caption:
        print(f"\n{table.caption}")
