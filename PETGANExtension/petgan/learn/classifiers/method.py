"""Training a network whose output is the log-odds of the positive class."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from petgan.learn import team
from petgan.learn.devices import Compute, explained_memory_errors
from petgan.learn.method import Losses, Method


@dataclass(frozen=True)
class Labelled:
    """The examples `store[places]`, each drawn or counted in proportion to its weight."""

    store: np.ndarray
    places: np.ndarray
    positive: np.ndarray
    weights: np.ndarray


class Classification(Method):
    """The network returns [batch], or [batch, outputs] for several verdicts on each example."""

    def __init__(
        self,
        compute: Compute,
        *,
        network: Callable[[], nn.Module],
        training: Labelled,
        validation: Labelled,
        batch_size: int,
        rate: float,
        augment: Callable[[Tensor], Tensor] | None = None,
        averaged: bool = False,
    ) -> None:
        super().__init__(compute)
        self.batch_size, self.augment, self.validation = batch_size, augment, validation
        self.store, self.positive = self.pool(training.store), self.pool(training.positive)
        self.places = compute.tensor(training.places)
        shares = np.cumsum(training.weights) / training.weights.sum()
        self.boundaries = compute.tensor(shares[:-1].astype(np.float32))
        self.network = self.keep("network", network())
        self.average = self.average_of("average", self.network) if averaged else self.network
        self.trainer = self.learner(self.network, self.adam(self.network, rate), self._loss)

    def step(self) -> Losses:
        # Each process needs an example, even when the batch is the paper's single scan.
        draws = torch.rand(max(self.batch_size, team.size()), device=self.compute.device)
        chosen = torch.bucketize(draws, self.boundaries)
        inputs = self.store[self.places[chosen]]
        inputs = self.augment(inputs) if self.augment else inputs
        loss = self.trainer.update(team.share(inputs), team.share(self.positive[chosen]))
        if self.average is not self.network:
            self.update_average(self.average, self.network)
        return {"cross_entropy": loss}

    def validate(self) -> dict[str, float]:
        held = self.validation
        scores = log_odds(self.average, held.store[held.places], self.compute, self.batch_size)
        agreeing = np.where(held.positive, scores.T, -scores.T)

        def mean(values: np.ndarray) -> float:
            return float(np.average(values, axis=-1, weights=held.weights).mean())

        return {"cross_entropy": mean(np.logaddexp(0, -agreeing)), "accuracy": mean(agreeing > 0)}

    def product(self) -> nn.Module:
        return self.average

    def _loss(self, inputs: Tensor, positive: Tensor) -> tuple[Tensor, Tensor]:
        with self.compute.autocast():
            scores = self.network(inputs).float().view(len(inputs), -1)
        loss = binary_cross_entropy_with_logits(scores, positive[:, None].expand_as(scores))
        return loss, loss


def log_odds(
    network: nn.Module, inputs: np.ndarray, compute: Compute, batch_size: int = 1
) -> np.ndarray:
    """In full precision, so that a scan's verdict is the same on every machine."""
    with torch.no_grad(), explained_memory_errors():
        batches = (inputs[at : at + batch_size] for at in range(0, len(inputs), batch_size))
        return torch.cat([network(compute.tensor(one).float()) for one in batches]).cpu().numpy()
