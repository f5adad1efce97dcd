"""Each training method at a size that steps in a moment, and a toy with a known answer."""

from functools import partial

import numpy as np
import torch

from petgan.learn import team
from petgan.learn.method import Method
from petgan.learn.mri2pet.method import Pairs, Pix2Pix
from petgan.learn.slices.kang import KangMethod
from petgan.learn.slices.method import SLAB_SHAPE, Slabs
from petgan.learn.slices.modern import ModernMethod

NAMES = ["mri2pet-modern", "mri2pet-paper", "slices-modern", "slices-paper"]


def tiny(name, batch_size=2):
    chance = np.random.default_rng(0)
    kind, preset = name.split("-")
    sizes = {"width": 2, "batch_size": batch_size, "rate": 1e-3}
    if kind == "slices":
        slabs = Slabs(chance.random((4, *SLAB_SHAPE), np.float32), np.array([0, 1, 0, 1]))
        method = partial(ModernMethod, patterns=1) if preset == "modern" else KangMethod
        return partial(method, training=slabs, validation=slabs, **sizes)
    pairs = Pairs(chance.random((3, 2, 32, 32, 32), np.float32), np.float32([0, 50, 100]))
    return partial(
        Pix2Pix,
        training=pairs,
        validation=pairs,
        brain=np.ones((32, 32, 32)),
        preview_heights=[16],
        preset=preset,
        **sizes,
    )


class Line(Method):
    """Fits y = 3x. Its loss is not a number from step `breaks_at` on."""

    def __init__(self, compute, breaks_at=10**9):
        super().__init__(compute)
        self.line = self.keep("line", torch.nn.Linear(1, 1, bias=False))
        self.breaks_at = breaks_at
        self.fit = self.learner(self.line, self.adam(self.line, 0.1), self._loss)

    def _loss(self, x):
        loss = (self.line(x) - 3 * x).square().mean()
        return (loss * torch.where(self.steps_done < self.breaks_at, 1.0, torch.nan),) * 2

    def step(self):
        return {"loss": self.fit.update(team.share(torch.randn(8, 1, device=self.compute.device)))}

    def validate(self):
        return {"error": abs(self.line.weight.item() - 3)}

    def product(self):
        return self.line
