"""Taking a method's steps: seeded one by one, and replayed as a CUDA graph where that can be."""

import torch
from torch import Tensor

from petgan.learn import team
from petgan.learn.method import Losses, Method

_STEPS_BEFORE_CAPTURE = 3


def seed_step(seed: int, step: int) -> None:
    """A step's randomness depends on nothing before it, so a resumed run repeats it exactly."""
    torch.manual_seed((seed * 2_654_435_761 + step) % 2**32)


class Stepper:
    """Sums losses on the device, so that a step never waits for the GPU."""

    def __init__(self, method: Method, seed: int) -> None:
        self._method, self._seed = method, seed
        self._sums: dict[str, Tensor] = {}
        self._taken = 0
        self._graph: torch.cuda.CUDAGraph | None = None
        self._stream = torch.cuda.Stream() if method.replayable else None
        if method.compute.is_cuda:
            torch.backends.cudnn.benchmark = True

    def take(self, step: int) -> None:
        self._method.steps_done.fill_(step)
        if self._stream and self._taken == _STEPS_BEFORE_CAPTURE:
            self._graph = torch.cuda.CUDAGraph()
            with torch.cuda.graph(self._graph, stream=self._stream):
                self._add(self._method.step())
        seed_step(self._seed, step)
        if self._graph:
            self._graph.replay()
        elif self._stream:
            # Autograd must first meet the weights on the stream that will be captured.
            self._stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self._stream):
                self._add(self._method.step())
            torch.cuda.current_stream().wait_stream(self._stream)
        else:
            self._add(self._method.step())
        self._taken += 1

    def collect(self) -> dict[str, float]:
        """The sum of each loss since the last call."""
        sums = {name: float(team.mean(total)) for name, total in self._sums.items()}
        for total in self._sums.values():
            total.zero_()
        return sums

    def _add(self, losses: Losses) -> None:
        for name, loss in losses.items():
            if name not in self._sums:
                self._sums[name] = torch.zeros((), dtype=torch.float64, device=loss.device)
            self._sums[name] += loss.detach()
