"""The papers' networks as we run them, beside the same networks in plain fp32 torch."""

import copy
import dataclasses
import itertools
import sys
from collections.abc import Callable, Iterator

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import interpolate, softplus

from petgan.core.result import Cell, Table
from petgan.core.spaces import LEVELS, YAN
from petgan.learn.devices import Compute, choose_compute
from petgan.learn.method import Method
from petgan.learn.mri2pet.method import Pairs, Pix2Pix
from petgan.learn.mri2pet.networks import PaperGenerator
from petgan.learn.slices.kang import NOISE_SIZE, SIDE, KangCritic, KangGenerator, KangMethod
from petgan.learn.slices.method import SLAB_SHAPE, Slabs
from petgan.learn.stepping import Stepper
from Utilities.benchmarks.timing import best_seconds, show, time_side

Work = Callable[[], object]
_BATCH = 64


def run() -> Table:
    best = choose_compute()
    computes = dict.fromkeys([dataclasses.replace(best, bfloat16=False), best])
    rows: list[list[Cell]] = []
    for name, job in _JOBS.items():
        plain = float(time_side(__spec__.name, "plain", name).output.split()[-1])
        works = itertools.islice(job(best.device, list(computes)), 1, None)
        for compute, work in zip(computes, works, strict=True):
            ours = _seconds(work, best, job is _kang_step)
            rows.append(
                [name, "bfloat16" if compute.bfloat16 else "fp32", plain, ours, plain / ours]
            )
    where = torch.cuda.get_device_name() if best.is_cuda else f"{torch.get_num_threads()} threads"
    columns = ["Job", "Our precision", "Plain fp32 (s)", "Ours (s)", "Ratio"]
    return Table(f"Networks, on {where}", columns, rows)


def _seconds(work: Work, compute: Compute, slow: bool) -> float:
    if not compute.is_cuda:
        return best_seconds(work, 1 if slow else 5)

    def several() -> None:
        for _ in range(5):
            work()
        torch.cuda.synchronize()

    return best_seconds(several) / 5


def _stepping(method: Method) -> Work:
    stepper, steps = Stepper(method, 0), itertools.count()
    return lambda: stepper.take(next(steps))


def _inference(device: torch.device, computes: list[Compute]) -> Iterator[Work]:
    plain = PaperGenerator(32).to(device).eval().requires_grad_(False)
    mri, burden = torch.rand(1, 1, *YAN.shape, device=device), torch.zeros(1, device=device)
    expected = plain(mri, burden)
    yield lambda: plain(mri, burden)
    for compute in computes:
        ours = compute.place(copy.deepcopy(plain))

        def infer(ours: nn.Module = ours, compute: Compute = compute) -> Tensor:
            with torch.inference_mode(), compute.autocast():
                return ours(mri, burden)

        error = float((infer() - expected).abs().mean() / expected.std())
        print(f"Inference differs from plain torch by {error:.1e} of its standard deviation.")
        yield infer


def _pix2pix_step(device: torch.device, computes: list[Compute]) -> Iterator[Work]:
    from monai.networks.nets import PatchDiscriminator

    pairs = Pairs(np.random.default_rng(0).random((1, 2, *YAN.shape), np.float32), np.zeros(1))
    generator = PaperGenerator(32).to(device)
    critic = PatchDiscriminator(3, 32, 2, norm="instance").to(device)
    optimizers = [torch.optim.Adam(network.parameters(), 2e-4) for network in (generator, critic)]
    mri, pet = torch.tensor(pairs.scans, device=device).split(1, 1)

    def judge(image: Tensor) -> Tensor:
        return critic(torch.cat([mri, image], 1))[-1]

    def plain() -> None:
        fake = generator(mri, mri)
        _descend(optimizers[1], (softplus(-judge(pet)) + softplus(judge(fake.detach()))).mean())
        critic.requires_grad_(False)
        _descend(optimizers[0], softplus(-judge(fake)).mean() + 100 * (fake - pet).abs().mean())
        critic.requires_grad_(True)

    yield plain
    for compute in computes:
        method = Pix2Pix(
            compute,
            training=pairs,
            validation=pairs,
            brain=np.ones(YAN.shape),
            preview_heights=[],
            preset="paper",
            width=32,
            batch_size=1,
            rate=2e-4,
        )
        yield _stepping(method)


def _kang_step(device: torch.device, computes: list[Compute]) -> Iterator[Work]:
    generator, critic = KangGenerator().to(device), KangCritic().to(device)
    optimizers = [torch.optim.RMSprop(n.parameters(), 5e-5) for n in (generator, critic)]
    real = torch.rand(_BATCH, 1, SIDE, SIDE, device=device)
    level = torch.randint(LEVELS, (_BATCH,), device=device)

    def draw() -> Tensor:
        noise = torch.randn(_BATCH, NOISE_SIZE, device=device)
        features = generator.dense(noise * generator.embedding(level)).relu().view(_BATCH, -1, 8, 8)
        for convolution, norm in zip(generator.convolutions, generator.norms, strict=True):
            features = norm(convolution(interpolate(features, scale_factor=2.0))).relu()
        return generator.output(features).tanh()

    def plain() -> None:
        for _class in range(2):
            for _ in range(5):
                with torch.no_grad():
                    fake = draw()
                between = torch.lerp(
                    real, fake, torch.rand_like(real[..., :1, :1])
                ).requires_grad_()
                (slope,) = torch.autograd.grad(
                    critic(between, level).sum(), between, create_graph=True
                )
                penalty = (slope.flatten(1).norm(dim=1) - 1).square().mean()
                _descend(
                    optimizers[1], (critic(fake, level) - critic(real, level)).mean() + 10 * penalty
                )
            _descend(optimizers[0], -critic(draw(), level).mean())

    yield plain
    volumes = np.random.default_rng(0).random((4, *SLAB_SHAPE), np.float32)
    slabs = Slabs(volumes, np.array([0, 1, 0, 1]))
    for compute in computes:
        yield _stepping(
            KangMethod(
                compute, training=slabs, validation=slabs, width=32, batch_size=_BATCH, rate=5e-5
            )
        )


def _descend(optimizer: torch.optim.Optimizer, loss: Tensor) -> None:
    optimizer.zero_grad()
    loss.backward()
    optimizer.step()


# Each yields the plain work, and then ours for each `Compute`.
_JOBS = {
    "3D generator, inference": _inference,
    "3D GAN, training step": _pix2pix_step,
    "Slice GAN, iteration of both classes": _kang_step,
}

if __name__ == "__main__":
    if len(sys.argv) > 1:
        chosen, here = _JOBS[sys.argv[2]], choose_compute()
        print(_seconds(next(chosen(here.device, [])), here, chosen is _kang_step))
    else:
        show(run())
