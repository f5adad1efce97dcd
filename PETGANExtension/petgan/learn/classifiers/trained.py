"""Trained classifiers, for callers that hold arrays."""

from collections.abc import Callable, Mapping
from pathlib import Path

import numpy as np
import torch
from torch import nn

from petgan.learn.classifiers.method import log_odds
from petgan.learn.devices import choose_compute, explained_memory_errors
from petgan.learn.weights import load_network, load_tensors, save_tensors


class TrainedNetwork:
    def __init__(self, weights: Path, build: Callable[[], nn.Module], device: str) -> None:
        self._compute = choose_compute(device)
        self._network = self._compute.place(load_network(weights, build))

    def log_odds(self, inputs: np.ndarray, batch_size: int = 1) -> np.ndarray:
        return log_odds(self._network, inputs, self._compute, batch_size)

    def sensitivity(self, scan: np.ndarray) -> np.ndarray:
        """How fast the log-odds rise as each voxel is scaled up: gradient times input."""
        values = self._compute.tensor(scan).float()[None].requires_grad_()
        with explained_memory_errors():
            (gradient,) = torch.autograd.grad(self._network(values).sum(), values)
        return (gradient * values.detach())[0].cpu().numpy()


def save_arrays(path: Path, arrays: Mapping[str, np.ndarray]) -> None:
    save_tensors(path, {name: torch.tensor(array) for name, array in arrays.items()})


def load_arrays(path: Path) -> dict[str, np.ndarray]:
    tensors, _ = load_tensors(path, "Restore the model from a copy, or train it again.")
    return {name: tensor.double().numpy() for name, tensor in tensors.items()}
