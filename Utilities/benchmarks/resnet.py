"""One training step of Yan's ResNet-152, beside the same network in plain float32 torch."""

import json
import sys
import time
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
import torch
from torch import nn

from petgan.core.result import Table
from petgan.core.spaces import YAN
from petgan.learn.classifiers.convolution import Convolution
from petgan.learn.classifiers.method import Classification, Labelled
from petgan.learn.classifiers.resnet import ResNet
from petgan.learn.devices import choose_compute
from petgan.learn.stepping import Stepper
from Utilities.benchmarks.timing import show, time_side

_RATE = 1e-4
_SCAN = np.random.default_rng(0).random((1, *YAN.shape[::-1]), np.float32) * 2


class PlainResNet(ResNet):
    """The same layers, with torch's own convolutions and memory layout."""

    def __init__(self, depth: int, width: int = 64) -> None:
        super().__init__(depth, width)
        for layer in self.modules():
            if isinstance(layer, Convolution):
                layer.__class__ = nn.Conv3d  # type: ignore[assignment]

    def forward(self, scans: torch.Tensor) -> torch.Tensor:
        return self.head(self.blocks(self.stem(scans[:, None])).mean(dim=(2, 3, 4)))[:, 0]


def _plain_step() -> Callable[[int], float]:
    device = choose_compute().device
    network = PlainResNet(152).to(device)
    optimizer = torch.optim.Adam(network.parameters(), _RATE)
    scan, label = torch.tensor(_SCAN, device=device), torch.ones(1, device=device)

    def step(number: int) -> float:
        optimizer.zero_grad()
        loss = nn.functional.binary_cross_entropy_with_logits(network(scan), label)
        loss.backward()
        optimizer.step()
        return loss.item()

    return step


def _our_step() -> Callable[[int], float]:
    data = Labelled(_SCAN, np.zeros(1, int), np.ones(1, bool), np.ones(1))
    method = Classification(
        choose_compute(),
        network=partial(ResNet, 152),
        training=data,
        validation=data,
        batch_size=1,
        rate=_RATE,
    )
    stepper = Stepper(method, seed=0)

    def step(number: int) -> float:
        stepper.take(number)
        return stepper.collect()["cross_entropy"]

    return step


def _measure(side: str) -> None:
    torch.manual_seed(0)
    step = {"plain": _plain_step, "ours": _our_step}[side]()
    losses, seconds = [], []
    for number in range(12 if torch.cuda.is_available() else 3):
        start = time.perf_counter()
        losses.append(step(number))
        seconds.append(time.perf_counter() - start)
    print(json.dumps([min(seconds[1:]), *losses[:2]]))


def run() -> Table:
    rows: list[list[Any]] = []
    for side, name in (("plain", "Plain float32 torch"), ("ours", "PETGAN")):
        timed = time_side(__spec__.name, side)
        seconds, *losses = json.loads(timed.output.splitlines()[-1])
        rows.append(
            [name, seconds, (rows[0][1] if rows else seconds) / seconds, *losses, timed.peak_mb]
        )
    compute = choose_compute()
    return Table(
        "ResNet-152 training step, one 160 × 160 × 96 scan",
        ["implementation", "seconds", "speed-up", "first loss", "loss after a step", "peak MB"],
        rows,
        f"On {compute.device.type}; PETGAN in {'bfloat16' if compute.bfloat16 else 'float32'}. "
        "Both start from the same weights. Memory is the host's.",
    )


if __name__ == "__main__":
    if len(sys.argv) > 1:
        _measure(sys.argv[1])
    else:
        show(run())
