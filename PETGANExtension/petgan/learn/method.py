"""What the training loop asks of a method, and the parts that methods are built from."""

import copy
from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.parallel import DistributedDataParallel

from petgan.learn import team
from petgan.learn.devices import Compute, Network, Pool

Losses = dict[str, Tensor]
Objective = Callable[..., tuple[Tensor, Any]]


class Learner:
    """A network, its optimiser, and an objective that returns the loss and anything else."""

    def __init__(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, objective: Objective
    ) -> None:
        self.optimizer = optimizer
        self._weights = list(network.parameters())
        self._objective: nn.Module = _AsModule(network, objective)
        if team.size() > 1:
            self._objective = DistributedDataParallel(self._objective, broadcast_buffers=False)

    def update(self, *batch: Any) -> Any:
        """Take one step, and return what the objective gave beside its loss."""
        self.optimizer.zero_grad()
        loss, extra = self._objective(*batch)
        loss.backward(inputs=self._weights)  # An adversary's weights get no gradient.
        self.optimizer.step()
        return extra


class _AsModule(nn.Module):
    """Lets DistributedDataParallel see one forward pass, however often the network is called."""

    def __init__(self, network: nn.Module, objective: Objective) -> None:
        super().__init__()
        self.network, self._objective = network, objective

    def forward(self, *batch: Any) -> tuple[Tensor, Any]:
        return self._objective(*batch)


class Method(ABC):
    """One way to train.

    `step` may be replayed as a CUDA graph, so it draws its randomness from torch on the device,
    reads no value back, and takes the same path every time. It draws the whole batch, and keeps
    `team.share` of it.
    """

    def __init__(self, compute: Compute) -> None:
        self.compute = compute
        self.state = nn.ModuleDict()
        self.learners: list[Learner] = []
        self.steps_done = torch.zeros((), device=compute.device)
        self._pools: list[Pool] = []

    @abstractmethod
    def step(self) -> Losses: ...

    @abstractmethod
    def validate(self) -> dict[str, float]:
        """Figures on held-out subjects. The first picks the best checkpoint: lower is better."""

    @abstractmethod
    def product(self) -> nn.Module:
        """The network that users get."""

    def preview(self) -> np.ndarray | None:
        """Slices to look at, as [row, column, y, x]."""
        return None

    @property
    def replayable(self) -> bool:
        return self.compute.is_cuda and team.size() == 1 and all(p.resident for p in self._pools)

    def keep(self, name: str, network: Network) -> Network:
        """Move a network to the device, and include it in checkpoints."""
        self.state[name] = self.compute.place(network)
        return network

    def pool(self, array: np.ndarray) -> Pool:
        self._pools.append(Pool(array, self.compute))
        return self._pools[-1]

    def learner(
        self, network: nn.Module, optimizer: torch.optim.Optimizer, objective: Objective
    ) -> Learner:
        self.learners.append(Learner(network, optimizer, objective))
        return self.learners[-1]

    def adam(
        self, network: nn.Module, rate: float, betas: tuple[float, float] = (0.9, 0.999)
    ) -> torch.optim.Adam:
        fused = self.compute.device.type != "meta"
        return torch.optim.Adam(
            network.parameters(), rate, betas, fused=fused, capturable=self.compute.is_cuda
        )

    def average_of(self, name: str, network: Network) -> Network:
        """A copy of `network` for `update_average` to keep."""
        return self.keep(name, copy.deepcopy(network).requires_grad_(False))

    @torch.no_grad()
    def update_average(self, average: nn.Module, network: nn.Module) -> None:
        """Average over about the last twentieth of the steps so far (Karras et al. 2024, eq. 2)."""
        weight = 1 - (1 - 1 / (self.steps_done + 1)) ** 18
        averaged: list[Tensor] = list(average.parameters())
        changes = torch._foreach_sub(tuple(network.parameters()), averaged)
        torch._foreach_mul_(changes, weight)
        torch._foreach_add_(averaged, changes)
