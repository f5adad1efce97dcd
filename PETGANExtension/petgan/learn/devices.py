"""Where networks run, and at what precision."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor, nn

from petgan.core.errors import PetganError
from petgan.learn.processor import suit_to_processor

Network = TypeVar("Network", bound=nn.Module)

_CHANNELS_LAST = {4: torch.channels_last, 5: torch.channels_last_3d}
_DATA_SHARE_OF_FREE_MEMORY = 0.3


@dataclass(frozen=True)
class Compute:
    device: torch.device
    bfloat16: bool = False

    @property
    def is_cuda(self) -> bool:
        return self.device.type == "cuda"

    def autocast(self) -> torch.autocast:
        if not self.bfloat16:
            return torch.autocast("cpu", enabled=False)
        # CUDA graphs cannot replay autocast's cache of weights.
        return torch.autocast(self.device.type, torch.bfloat16, cache_enabled=False)

    def place(self, network: Network) -> Network:
        """Move a network here, with its kernels channels-last, which convolves fastest."""
        if not self.is_cuda:
            suit_to_processor(network)
        network.to(self.device)
        for weight in network.parameters():
            if weight.ndim in _CHANNELS_LAST:
                weight.data = weight.data.to(memory_format=_CHANNELS_LAST[weight.ndim])
        return network

    def tensor(self, array: np.ndarray) -> Tensor:
        return torch.tensor(array, device=self.device)


class Pool:
    """Examples to draw batches from: on the GPU when they fit, else left where they are."""

    def __init__(self, array: np.ndarray, compute: Compute) -> None:
        self._device = compute.device
        self._examples = torch.from_numpy(array)
        free = torch.cuda.mem_get_info(compute.device)[0] if compute.is_cuda else 0
        if compute.device.type == "meta" or array.nbytes < free * _DATA_SHARE_OF_FREE_MEMORY:
            self._examples = self._examples.to(compute.device)

    def __len__(self) -> int:
        return len(self._examples)

    def __getitem__(self, indices: Tensor) -> Tensor:
        return self._examples[indices.to(self._examples.device)].to(self._device).float()

    @property
    def resident(self) -> bool:
        return self._examples.device == self._device


def choose_compute(name: str = "auto") -> Compute:
    """`auto`, `cpu`, `cuda` or `cuda:N`, with bfloat16 where the hardware has it.

    The environment variable PETGAN_PRECISION=float32 keeps full precision everywhere.
    """
    may_round = os.environ.get("PETGAN_PRECISION") != "float32"
    if name == "cpu" or (name == "auto" and not torch.cuda.is_available()):
        return Compute(torch.device("cpu"), may_round and _processor_has_bfloat16())
    device = _cuda_device(name)
    _probe(device)
    torch.backends.cudnn.allow_tf32 = may_round
    return Compute(device, may_round and torch.cuda.get_device_capability(device) >= (8, 0))


@contextmanager
def explained_memory_errors() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise PetganError(
            "The GPU ran out of memory. Lower --batch-size, or set --device cpu. "
            "Any checkpoint is kept."
        ) from error


def _processor_has_bfloat16() -> bool:
    # Without these instructions torch emulates bfloat16, which is slower than float32.
    return torch.cpu._is_avx512_bf16_supported() or torch.cpu._is_amx_tile_supported()


def _cuda_device(name: str) -> torch.device:
    kind, _, number = name.partition(":")
    if kind not in ("auto", "cuda") or not (number == "" or number.isdecimal()):
        raise PetganError(f"--device is '{name}', and must be auto, cpu, cuda or cuda:N.")
    index = int(number or os.environ.get("LOCAL_RANK", "0"))
    if index >= torch.cuda.device_count():
        raise PetganError(
            f"Torch {torch.__version__} sees {torch.cuda.device_count()} CUDA devices, so it "
            f"cannot use cuda:{index}. Run `petgan doctor`, or set --device cpu."
        )
    return torch.device("cuda", index)


def _probe(device: torch.device) -> None:
    """Torch reports a GPU as available even when it has no kernels for it."""
    try:
        torch.cuda.set_device(device)
        ones = torch.ones(1, 1, 3, 3, 3, device=device)
        nn.functional.conv3d(ones, ones).item()
    except RuntimeError as error:
        raise PetganError(
            f"Torch {torch.__version__} cannot run a network on {device}: "
            f"{str(error).splitlines()[0]}. Install a torch that supports this GPU, "
            "or set --device cpu."
        ) from error
