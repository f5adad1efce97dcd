"""Tensors on disk: safetensors, so that loading runs no code, with a checksum."""

import hashlib
import json
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import safetensors
import safetensors.torch
import torch
from torch import Tensor

from petgan.core.errors import PetganError
from petgan.core.files import atomic
from petgan.learn.devices import Network

_FORMAT = 1


def save_tensors(path: Path, tensors: Mapping[str, Tensor], **details: Any) -> None:
    plain = {
        name: tensor.detach().to("cpu", memory_format=torch.contiguous_format, copy=True)
        for name, tensor in tensors.items()
    }
    described = json.dumps(details)
    header = {"format": str(_FORMAT), "details": described, "sha256": _checksum(plain, described)}
    with atomic(path) as draft:
        draft.write_bytes(safetensors.torch.save(plain, header))


def load_tensors(path: Path, remedy: str) -> tuple[dict[str, Tensor], dict[str, Any]]:
    """The tensors and the details that were saved with them."""
    damaged = PetganError(f"{path} is missing or damaged. {remedy}")
    try:
        with safetensors.safe_open(path, "pt") as stored:
            header = stored.metadata() or {}
            tensors = {name: stored.get_tensor(name) for name in stored.keys()}  # noqa: SIM118
        if int(header["format"]) > _FORMAT:
            raise PetganError(f"{path} comes from a later PETGAN. Upgrade PETGAN.")
        if header["sha256"] != _checksum(tensors, header["details"]):
            raise damaged
        return tensors, json.loads(header["details"])
    except (safetensors.SafetensorError, OSError, KeyError, ValueError) as error:
        raise damaged from error


def load_network(path: Path, build: Callable[[], Network]) -> Network:
    """The network that `build` describes, with the weights in `path`, ready for inference."""
    tensors, _ = load_tensors(path, "Restore the model from a copy, or train it again.")
    tensors = {k: v.float() if v.is_floating_point() else v for k, v in tensors.items()}
    try:
        # Built without storage, so a card that claims a huge network costs no memory.
        with torch.device("meta"):
            network = build()
        network.load_state_dict(tensors, assign=True)
    except (RuntimeError, TypeError, ValueError, KeyError) as error:
        raise PetganError(
            f"{path} does not fit the network that its card describes. "
            "Restore both files from the same copy."
        ) from error
    return network.eval().requires_grad_(False)


def _checksum(tensors: Mapping[str, Tensor], details: str) -> str:
    digest = hashlib.sha256(details.encode())
    for name in sorted(tensors):
        digest.update(name.encode())
        digest.update(tensors[name].reshape(-1).view(torch.uint8).numpy().data)
    return digest.hexdigest()
