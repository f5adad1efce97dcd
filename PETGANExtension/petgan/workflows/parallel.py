"""The one parallel map: in this process, in local processes, or on a Dask cluster."""

import os
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import BrokenExecutor
from contextlib import closing, contextmanager
from typing import TypeVar

from petgan.core.errors import PetganError

T = TypeVar("T")
R = TypeVar("R")

_CONNECT_SECONDS = 15


def run_each(
    function: Callable[[T], R], items: Sequence[T], workers: int = 0, cluster: str = ""
) -> Iterator[R]:
    """Yield `function(item)` for every item, as each finishes. Leaving the loop stops the rest.

    `workers` is the number of local processes, 0 for one a core. With 1, nothing leaves this
    process. `cluster` is the address of a Dask scheduler whose workers see the same files.
    """
    if not items or (not cluster and 1 in (workers, len(items))):
        yield from map(function, items)
        return
    from joblib import Parallel, cpu_count, delayed

    processes = -1 if cluster else min(workers or cpu_count(), len(items))
    with _backend(cluster):
        parallel = Parallel(processes, return_as="generator_unordered", batch_size=1)
        with closing(parallel(delayed(function)(item) for item in items)) as results:
            try:
                yield from results
            except BrokenExecutor as error:
                raise PetganError(
                    "A worker process was killed, most likely for want of memory. Lower "
                    "--workers and run the same command again."
                ) from error


def _end_with(parent: int) -> None:
    """A worker of a killed job would otherwise live on, and write beside the job's next run."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os._exit(1)

    if os.name == "posix":  # On Windows a process keeps its parent's number.
        threading.Thread(target=watch, daemon=True).start()


@contextmanager
def _backend(cluster: str) -> Iterator[None]:
    from joblib import parallel_config

    if not cluster:
        with parallel_config("loky", initializer=_end_with, initargs=(os.getpid(),)):
            yield
        return
    try:
        from distributed import Client, KilledWorker
    except ImportError as error:
        raise PetganError("--cluster needs Dask. Run: pip install distributed") from error
    try:
        client = Client(cluster, timeout=_CONNECT_SECONDS)
    except (OSError, ValueError) as error:
        raise PetganError(
            f"No Dask scheduler answers at {cluster}. Start one, or leave --cluster out."
        ) from error
    with client, parallel_config(backend="dask", wait_for_workers_timeout=600):
        try:
            yield
        except (KilledWorker, TimeoutError) as error:
            raise PetganError(
                f"The Dask cluster at {cluster} has no workers, or they keep dying. Check their "
                "logs and memory, and run the same command again."
            ) from error
