"""Everything that a run needs to carry on as if it had not stopped."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any

from torch import Tensor

from petgan.core.errors import PetganError
from petgan.learn.method import Method
from petgan.learn.weights import load_tensors, save_tensors

CHECKPOINT_FILE = "checkpoint.safetensors"


@dataclass
class History:
    """Each record holds a validation's `step`, its figures, and the mean losses since the last."""

    step: int = 0
    seconds: float = 0.0
    records: list[dict[str, Any]] = field(default_factory=list)
    best_step: int = 0
    best_score: float | None = None
    loss_sums: dict[str, float] = field(default_factory=dict)


@dataclass
class Checkpoint:
    """`data` names the training data, so that a run never resumes on other scans."""

    data: str
    history: History = field(default_factory=History)
    best: dict[str, Tensor] = field(default_factory=dict)
    state: dict[str, Tensor] = field(default_factory=dict)

    @classmethod
    def open(cls, folder: Path, data: str) -> Checkpoint:
        path = folder / CHECKPOINT_FILE
        if not path.exists():
            return cls(data)
        remedy = "Restore it from a copy, or add --overwrite to train from the start."
        tensors, details = load_tensors(path, remedy)
        if details["data"] != data:
            raise PetganError(
                f"The cohort has changed since {path} was written. "
                "Use a new folder, or add --overwrite to train from the start."
            )
        return cls(data, History(**details["history"]), _under("best", tensors), tensors)

    def save(self, folder: Path, method: Method) -> None:
        tensors = {f"best/{name}": value for name, value in self.best.items()}
        tensors |= {f"state/{name}": value for name, value in method.state.state_dict().items()}
        for number, learner in enumerate(method.learners):
            for index, moments in learner.optimizer.state_dict()["state"].items():
                tensors |= {f"optimizer{number}/{index}/{k}": v for k, v in moments.items()}
        save_tensors(
            folder / CHECKPOINT_FILE, tensors, data=self.data, history=asdict(self.history)
        )

    def restore(self, method: Method) -> None:
        if not self.state:
            return
        method.state.load_state_dict(_under("state", self.state))
        for number, learner in enumerate(method.learners):
            weights = [w for group in learner.optimizer.param_groups for w in group["params"]]
            moments: dict[int, dict[str, Tensor]] = defaultdict(dict)
            for key, value in _under(f"optimizer{number}", self.state).items():
                index, name = key.split("/")
                weight = weights[int(index)]
                if value.ndim:  # Fused optimisers need moments laid out as their weights are.
                    value = weight.detach().clone().copy_(value)
                moments[int(index)][name] = value
            learner.optimizer.load_state_dict(learner.optimizer.state_dict() | {"state": moments})
        self.state = {}


def _under(prefix: str, tensors: dict[str, Tensor]) -> dict[str, Tensor]:
    prefix += "/"
    return {k.removeprefix(prefix): v for k, v in tensors.items() if k.startswith(prefix)}
