"""What an evaluation has gathered from its inputs."""

from dataclasses import dataclass, field

import numpy as np

from petgan.core.spaces import NAMED_LEVELS
from petgan.stats.assessment import Samples
from petgan.stats.memorisation import Matches, copy_threshold

POOLED = "all"  # The one class of sets that have no labels.
METRICS = {
    "mmd": "MMD",
    "frechet_distance": "Fréchet distance",
    "nn_accuracy": "1-NN accuracy",
    "nn_accuracy_real": "1-NN on real",
    "nn_accuracy_synthetic": "1-NN on synthetic",
    "fid": "FID",
    "mmd2_unbiased": "Unbiased MMD²",
    "kid": "KID",
    "precision": "Precision",
    "recall": "Recall",
    "density": "Density",
    "coverage": "Coverage",
}
KANGS_METRICS = ("mmd", "frechet_distance", "nn_accuracy")
_LEVEL_NAMES = {level: name for name, level in NAMED_LEVELS.items()}


@dataclass(frozen=True)
class CopyCheck:
    """Without training scans, the real ones are the references. Numbers are places in a table."""

    matches: Matches
    held_out: np.ndarray
    of_training: bool
    numbers: list[int]
    reference_numbers: list[int]

    @property
    def threshold(self) -> float:
        return copy_threshold(self.held_out, len(self.numbers))

    @property
    def is_copy(self) -> np.ndarray:
        return self.matches.distance <= self.threshold

    @property
    def references(self) -> str:
        return "training" if self.of_training else "real"


@dataclass(frozen=True)
class Material:
    """`levels` is [None] for matrices that have none. `features` says where they came from."""

    classes: dict[str, Samples]
    levels: list[int] | list[None]
    copies: CopyCheck
    features: str
    from_scans: bool
    regions: list[str] = field(default_factory=list)

    @property
    def shown_levels(self) -> dict[int, str]:
        """By index: Kang's named levels where there are any, else up to six, evenly spaced."""
        named = [index for index, level in enumerate(self.levels) if level in _LEVEL_NAMES]
        everything = range(len(self.levels))
        few = named if named and len(everything) > 6 else everything[:: -(-len(everything) // 6)]
        return {index: level_name(self.levels[index]) for index in few}


def level_name(level: int | None) -> str:
    if level is None:
        return "features"
    return f"{_LEVEL_NAMES[level]} ({level})" if level in _LEVEL_NAMES else f"level {level}"
