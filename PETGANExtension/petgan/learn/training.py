"""The one training loop: validation, previews, checkpoints, resume and the best weights."""

import math
import time
from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from functools import partial
from pathlib import Path

import numpy as np
import torch

from petgan.core.errors import Cancelled, PetganError
from petgan.core.progress import SILENT, Progress
from petgan.learn import team
from petgan.learn.checkpoint import Checkpoint, History
from petgan.learn.devices import Compute, choose_compute, explained_memory_errors
from petgan.learn.method import Method
from petgan.learn.stepping import Stepper, seed_step

_CHECKPOINT_SECONDS = 60
_DIVERGED = 1e6

Build = Callable[[Compute], Method]
Report = Callable[[Checkpoint, np.ndarray | None], None]


@dataclass(frozen=True)
class Schedule:
    """Stops after `steps`, or after `minutes` of training in all, whichever comes first."""

    steps: int
    validate_every: int
    minutes: float | None = None
    seed: int = 0
    device: str = "auto"


class _Order(IntEnum):
    GO_ON = 0
    SAVE = 1
    FINISH = 2
    CANCEL = 3


def train(
    build: Build,
    schedule: Schedule,
    folder: Path,
    data: str,
    progress: Progress = SILENT,
    report: Report = lambda checkpoint, preview: None,
) -> Checkpoint:
    """Train, from the checkpoint in `folder` if there is one. The result holds the best weights.

    `build` must pickle, as `functools.partial` of a `Method` does. `data` names the training
    data. `report` is called after each validation.
    """
    checkpoint = Checkpoint.open(folder, data)
    team.invite(partial(_follow, build, schedule, checkpoint))
    with explained_memory_errors():
        _Run(build, schedule, checkpoint, folder, progress, report).finish()
    return checkpoint


def _follow(build: Build, schedule: Schedule, checkpoint: Checkpoint) -> None:
    _Run(build, schedule, checkpoint, Path(), SILENT, lambda *_: None).finish()


class _Run:
    def __init__(
        self,
        build: Build,
        schedule: Schedule,
        checkpoint: Checkpoint,
        folder: Path,
        progress: Progress,
        report: Report,
    ) -> None:
        self.schedule, self.checkpoint, self.folder = schedule, checkpoint, folder
        self.progress, self.report = progress, report
        self.history: History = checkpoint.history
        seed_step(schedule.seed, -1)
        self.method = build(choose_compute(schedule.device))
        checkpoint.restore(self.method)
        self.stepper = Stepper(self.method, schedule.seed)
        self.saved_at = time.monotonic()
        self.started_at = self.saved_at - self.history.seconds

    def finish(self) -> None:
        history = self.history
        while (order := team.leaders_word(self._next_order())) != _Order.FINISH:
            if order != _Order.GO_ON:
                self._collect_losses()
                self._save()
            if order == _Order.CANCEL:
                raise Cancelled
            self.stepper.take(history.step)
            history.step += 1
            if history.step % self.schedule.validate_every == 0:
                self._validate()
        if history.step > self._last_validated():
            self._validate()

    def _next_order(self) -> _Order:
        now, step, schedule = time.monotonic(), self.history.step, self.schedule
        done = step / schedule.steps
        if schedule.minutes and step:
            done = max(done, (now - self.started_at) / (60 * schedule.minutes))
        if done >= 1:
            return _Order.FINISH
        try:
            self.progress.update(done, f"Training, step {step + 1}")
        except Cancelled:
            return _Order.CANCEL
        return _Order.SAVE if now - self.saved_at > _CHECKPOINT_SECONDS else _Order.GO_ON

    def _validate(self) -> None:
        self._collect_losses()
        history, method = self.history, self.method
        steps = history.step - self._last_validated()
        losses = {name: total / steps for name, total in history.loss_sums.items()}
        history.loss_sums = {}
        if not team.is_leader():
            history.records.append({"step": history.step})
            return
        method.state.eval()
        seed_step(self.schedule.seed, -2)  # The same draws each time, so that scores compare.
        with torch.no_grad():
            figures, preview = method.validate(), method.preview()
        method.state.train()
        score = next(iter(figures.values()))
        if not math.isfinite(score):
            raise self._diverged()
        history.records.append({"step": history.step, "losses": losses, "validation": figures})
        if history.best_score is None or score < history.best_score:
            history.best_step, history.best_score = history.step, score
            weights = method.product().state_dict()
            self.checkpoint.best = {k: v.to("cpu", copy=True) for k, v in weights.items()}
        self._save()
        self.report(self.checkpoint, preview)

    def _collect_losses(self) -> None:
        sums = self.history.loss_sums
        for name, total in self.stepper.collect().items():
            sums[name] = sums.get(name, 0.0) + total
        steps = max(self.history.step - self._last_validated(), 1)
        if not all(abs(total) / steps < _DIVERGED for total in sums.values()):
            raise self._diverged()

    def _save(self) -> None:
        if not team.is_leader():
            return
        finite = [weight.isfinite().all() for weight in self.method.state.parameters()]
        if not torch.stack(finite).all():
            raise self._diverged()
        self.saved_at = time.monotonic()
        self.history.seconds = self.saved_at - self.started_at
        self.checkpoint.save(self.folder, self.method)

    def _last_validated(self) -> int:
        return self.history.records[-1]["step"] if self.history.records else 0

    def _diverged(self) -> PetganError:
        best = self.history.best_step
        kept = f"The last good checkpoint, and the model of step {best}, are kept. " if best else ""
        return PetganError(
            f"Training diverged by step {self.history.step}. {kept}"
            "Check the scans, or train in a new folder with a lower --rate or another --seed."
        )
