"""The processes that torchrun starts. The first leads: it alone reads and writes files."""

import gc
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import Any

import torch
import torch.distributed as distributed
from torch import Tensor

# Followers wait while the leader prepares a whole cohort.
_PATIENCE = timedelta(days=2)


def size() -> int:
    return distributed.get_world_size() if _joined() else 1


def is_leader() -> bool:
    return not _joined() or distributed.get_rank() == 0


def share(batch: Tensor) -> Tensor:
    """This process's part of a batch that every process has drawn alike."""
    return batch.tensor_split(size())[distributed.get_rank()] if _joined() else batch


def mean(value: Tensor) -> Tensor:
    if _joined():
        distributed.all_reduce(value)
    return value / size()


def leaders_word(number: int) -> int:
    """The leader's number, in every process. It travels between CPUs, so no GPU waits for it."""
    if not _joined():
        return number
    word = torch.tensor(number)
    distributed.broadcast(word, 0)
    return int(word)


def invite(work: Callable[[], Any] | None) -> None:
    """Have every follower call `work`, which must pickle."""
    if _joined():
        distributed.broadcast_object_list([work], 0, device=torch.device("cpu"))


@contextmanager
def leading() -> Iterator[None]:
    _join()
    yield
    invite(None)
    _leave()


def follow() -> None:
    """Do the leader's work beside it until it has no more."""
    _join()
    while True:
        received: list[Any] = [None]
        distributed.broadcast_object_list(received, 0, device=torch.device("cpu"))
        if received[0] is None:
            break
        received[0]()
    _leave()


def _join() -> None:
    has_gpu = int(os.environ["LOCAL_RANK"]) < torch.cuda.device_count()
    backend = "cpu:gloo,cuda:nccl" if has_gpu and distributed.is_nccl_available() else "gloo"
    distributed.init_process_group(backend, timeout=_PATIENCE)


def _leave() -> None:
    gc.collect()  # A DistributedDataParallel that outlives its group aborts the process at exit.
    distributed.barrier()
    distributed.destroy_process_group()


def _joined() -> bool:
    return distributed.is_available() and distributed.is_initialized()
