"""Kang's conditional WGAN-GP (Kang et al. 2020, figure 3): one for each amyloid class."""

from functools import partial
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional

from petgan.core.cohort import AMYLOID_LABELS
from petgan.core.spaces import LEVELS, SUVR_RANGE
from petgan.learn import team
from petgan.learn.devices import Compute
from petgan.learn.method import Losses
from petgan.learn.slices.method import SLAB_SHAPE, Slabs, SliceMethod

NOISE_SIZE = 300
SIDE = 128
_CRITIC_STEPS = 5
_PENALTY = 10


def _batch_norm(channels: int) -> nn.Module:
    return nn.BatchNorm2d(channels, eps=1e-3, momentum=0.2)  # Keras's momentum of 0.8.


def _initialise_as_keras(network: nn.Module) -> None:
    for layer in network.modules():
        if isinstance(layer, nn.Embedding):
            nn.init.uniform_(layer.weight, -0.05, 0.05)
        elif isinstance(layer, nn.Conv2d | nn.Linear) and layer.bias is not None:
            nn.init.xavier_uniform_(layer.weight)
            nn.init.zeros_(layer.bias)


class KangGenerator(nn.Module):
    """Noise [batch, 300] and levels [batch] to pictures [batch, channels, 128, 128] in -1..1."""

    def __init__(self, width: int = 32, channels: int = 1) -> None:
        super().__init__()
        widths = [width * factor for factor in (4, 4, 2, 2, 1)]
        self.embedding = nn.Embedding(LEVELS, NOISE_SIZE)
        self.dense = nn.Linear(NOISE_SIZE, 8 * 8 * widths[0])
        self.convolutions = nn.ModuleList(
            nn.Conv2d(a, b, 3, padding=1) for a, b in pairwise(widths)
        )
        self.norms = nn.ModuleList(_batch_norm(size) for size in widths[1:])
        self.output = nn.Conv2d(width, channels, 3, padding=1)
        _initialise_as_keras(self)

    def forward(self, noise: Tensor, level: Tensor) -> Tensor:
        features = self.dense(noise * self.embedding(level)).relu()
        features = features.view(len(noise), 8, 8, -1).permute(0, 3, 1, 2)
        for convolution, norm in zip(self.convolutions, self.norms, strict=True):
            features = norm(_upsample_and_convolve(features, convolution)).relu_()
        return self.output(features).float().tanh()


def _upsample_and_convolve(features: Tensor, convolution: nn.Module) -> Tensor:
    """Doubling by repetition, then a 3 × 3 kernel, as one transposed 4 × 4: 4/9 of the work."""
    assert isinstance(convolution, nn.Conv2d)
    kernel = functional.pad(convolution.weight, (1, 1, 1, 1))
    kernel = kernel[..., 1:, :] + kernel[..., :-1, :]
    kernel = (kernel[..., 1:] + kernel[..., :-1]).flip(2, 3).transpose(0, 1)
    return functional.conv_transpose2d(features, kernel, convolution.bias, stride=2, padding=1)


class KangCritic(nn.Module):
    def __init__(self, width: int = 32) -> None:
        super().__init__()
        widths = [1, max(width // 2, 1), width, 2 * width, 4 * width]
        self.embedding = nn.Embedding(LEVELS, SIDE * SIDE)
        self.blocks = nn.Sequential()
        for (a, b), stride in zip(pairwise(widths), (2, 2, 2, 1), strict=True):
            block = (
                nn.Conv2d(a, b, 3, stride, 1),
                _batch_norm(b),
                nn.LeakyReLU(0.2),
                nn.Dropout(0.25),
            )
            self.blocks.extend(nn.Sequential(*block))
        self.dense = nn.Linear(widths[-1], 1)
        _initialise_as_keras(self)

    def forward(self, pictures: Tensor, level: Tensor) -> Tensor:
        features = self.blocks(pictures * self.embedding(level).view_as(pictures))
        return self.dense(features.mean((2, 3))).float()


class KangGenerators(nn.Module):
    """Both classes' generators. A slab is the 36 levels of one noise vector, from 0 to `white`."""

    noise_size = NOISE_SIZE

    def __init__(self, width: int = 32, channels: int = 1, white: float = SUVR_RANGE) -> None:
        super().__init__()
        self.by_class = nn.ModuleList(KangGenerator(width, channels) for _ in AMYLOID_LABELS)
        self.white = white

    def slab(self, noise: Tensor, label: int) -> Tensor:
        levels = torch.arange(LEVELS, device=noise.device)
        pictures = self.by_class[label](noise.expand(LEVELS, -1), levels).mean(1, keepdim=True)
        slices = functional.interpolate(pictures, SLAB_SHAPE[1:], mode="bilinear", antialias=True)
        return (slices[:, 0].flip(1, 2) + 1) * (self.white / 2)


def _as_pictures(slices: Tensor) -> Tensor:
    """Slices as Kang's networks see them: anterior up, the subject's right on the left."""
    pictures = functional.interpolate(slices[:, None].flip(2, 3), (SIDE, SIDE), mode="bilinear")
    return (pictures * (2 / SUVR_RANGE) - 1).clamp(-1, 1)


class KangMethod(SliceMethod):
    """A step is one of the paper's iterations for each class."""

    def __init__(
        self,
        compute: Compute,
        *,
        training: Slabs,
        validation: Slabs,
        width: int,
        batch_size: int,
        rate: float,
    ) -> None:
        super().__init__(compute, training, validation)
        self.batch_size = batch_size
        self.slices = self.pool(training.volumes.reshape(-1, *SLAB_SHAPE[1:]))
        self.members = [compute.tensor(training.members(label)) for label in (0, 1)]
        self.generators = self.keep("generators", KangGenerators(width))
        self.critics = self.keep("critics", nn.ModuleList(KangCritic(width) for _ in (0, 1)))
        rmsprop = partial(
            torch.optim.RMSprop, lr=rate, alpha=0.9, eps=1e-7, capturable=compute.is_cuda
        )
        self.critic_learners = [
            self.learner(critic, rmsprop(critic.parameters()), partial(self._critic_loss, label))
            for label, critic in enumerate(self.critics)
        ]
        self.generator_learners = [
            self.learner(
                network, rmsprop(network.parameters()), partial(self._generator_loss, label)
            )
            for label, network in enumerate(self.generators.by_class)
        ]

    def step(self) -> Losses:
        losses = {}
        for label, name in enumerate(AMYLOID_LABELS):
            for _ in range(_CRITIC_STEPS):
                losses[f"critic, {name}"] = self.critic_learners[label].update(*self._draw(label))
            _, level, noise, _ = self._draw(label)
            losses[f"generator, {name}"] = self.generator_learners[label].update(noise, level)
        return losses

    def product(self) -> nn.Module:
        return self.generators

    def _draw(self, label: int) -> list[Tensor]:
        size, device, members = self.batch_size, self.compute.device, self.members[label]
        subject = members[torch.randint(len(members), (size,), device=device)]
        level = torch.randint(LEVELS, (size,), device=device)
        real = _as_pictures(self.slices[subject * LEVELS + level])
        noise = torch.randn(size, NOISE_SIZE, device=device)
        mix = torch.rand(size, 1, 1, 1, device=device)
        return [team.share(part) for part in (real, level, noise, mix)]

    def _critic_loss(
        self, label: int, real: Tensor, level: Tensor, noise: Tensor, mix: Tensor
    ) -> tuple[Tensor, Tensor]:
        """Gulrajani et al. 2017, eq. 3."""
        critic = self.critics[label]
        with self.compute.autocast():
            with torch.no_grad():
                fake = self.generators.by_class[label](noise, level)
            between = torch.lerp(real, fake, mix).requires_grad_()
            distance = critic(real, level).mean() - critic(fake, level).mean()
            judged = critic(between, level)
        (slope,) = torch.autograd.grad(judged.sum(), between, create_graph=True)
        loss = _PENALTY * (slope.flatten(1).norm(dim=1) - 1).square().mean() - distance
        return loss, loss

    def _generator_loss(self, label: int, noise: Tensor, level: Tensor) -> tuple[Tensor, Tensor]:
        with self.compute.autocast():
            loss = -self.critics[label](self.generators.by_class[label](noise, level), level).mean()
        return loss, loss
