"""The modern slice preset: one generator for both classes, made for small cohorts."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from petgan.learn import team
from petgan.learn.devices import Compute
from petgan.learn.method import Losses
from petgan.learn.slices.method import Slabs, SliceMethod
from petgan.learn.slices.networks import BrainCritic, BrainGenerator

_R1_WEIGHT = 0.5
_BETAS = (0.5, 0.99)
_SHIFT = 4


class ModernMethod(SliceMethod):
    """A non-saturating GAN with an R1 penalty (Mescheder et al. 2018) and averaged weights."""

    def __init__(
        self,
        compute: Compute,
        *,
        training: Slabs,
        validation: Slabs,
        width: int,
        patterns: int,
        batch_size: int,
        rate: float,
    ) -> None:
        super().__init__(compute, training, validation)
        self.batch_size = batch_size
        self.volumes, self.labels = self.pool(training.volumes), self.pool(training.labels)
        # Each class is drawn equally often, however few its subjects.
        shares = 0.5 / np.bincount(training.labels)[training.labels]
        self.cumulative_shares = compute.tensor(np.cumsum(shares, dtype=np.float32)[:-1])

        generator = BrainGenerator(width, patterns)
        generator.sketcher.fit(training)
        self.generator = self.keep("generator", generator)
        self.average = self.average_of("average", generator)
        self.critic = self.keep("critic", BrainCritic(width))
        self.generator_learner = self.learner(
            generator, self.adam(generator, rate / 2, _BETAS), self._generator_loss
        )
        self.critic_learner = self.learner(
            self.critic, self.adam(self.critic, rate, _BETAS), self._critic_loss
        )

    def step(self) -> Losses:
        size, device = self.batch_size, self.compute.device
        chosen = torch.searchsorted(self.cumulative_shares, torch.rand(size, device=device))
        noise = torch.randn(size, self.generator.noise_size, device=device)
        drawn = self.volumes[chosen][:, None], self.labels[chosen].long(), noise, _draw_views(noise)
        real, label, noise, views = (team.share(part) for part in drawn)
        fake, generator_loss = self.generator_learner.update(noise, label, views)
        losses = self.critic_learner.update(real, fake, label, views)
        self.update_average(self.average, self.generator)
        return losses | {"generator": generator_loss}

    def product(self) -> nn.Module:
        return self.average

    def _generator_loss(
        self, noise: Tensor, label: Tensor, views: Tensor
    ) -> tuple[Tensor, tuple[Tensor, Tensor]]:
        with self.compute.autocast():
            fake = self.generator(noise, label)
        loss = _mean_over_scales([softplus(-v) for v in self._judge(fake, label, views)])
        return loss, (fake.detach(), loss)

    def _critic_loss(
        self, real: Tensor, fake: Tensor, label: Tensor, views: Tensor
    ) -> tuple[Tensor, Losses]:
        on_real = self._judge(real.requires_grad_(), label, views)
        on_fake = self._judge(fake, label, views)
        loss = _mean_over_scales(
            [softplus(-r) + softplus(f) for r, f in zip(on_real, on_fake, strict=True)]
        )
        (slope,) = torch.autograd.grad(
            _mean_over_scales(on_real) * len(real), real, create_graph=True
        )
        r1 = slope.square().flatten(1).sum(1).mean()
        return loss + _R1_WEIGHT / 2 * r1, {"critic": loss, "r1": r1}

    def _judge(self, scans: Tensor, label: Tensor, views: Tensor) -> list[Tensor]:
        scans, means = _view(scans, views), _view(self.generator.sketcher.means[label], views)
        with self.compute.autocast():
            return self.critic(scans, means, label)


def _mean_over_scales(values: list[Tensor]) -> Tensor:
    return torch.stack([scale.mean() for scale in values]).mean()


def _draw_views(like: Tensor) -> Tensor:
    """For each scan: a shift along each axis, and whether to mirror it."""
    return torch.randint(2 * _SHIFT, (len(like), 4), device=like.device)


def _view(volumes: Tensor, views: Tensor) -> Tensor:
    """Mirror and shift by whole voxels (Zhao et al. 2020). Intensity is the label, so it stays."""
    volumes = torch.where((views[:, 3] % 2 == 1).view(-1, 1, 1, 1, 1), volumes.flip(4), volumes)
    for axis in (2, 3, 4):
        size = volumes.shape[axis]
        places = torch.arange(size, device=views.device) + views[:, axis - 2, None] - _SHIFT
        shape = [len(volumes), 1, 1, 1, 1]
        shape[axis] = size
        volumes = volumes.gather(axis, places.clamp(0, size - 1).view(shape).expand_as(volumes))
    return volumes
