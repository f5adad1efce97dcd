from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from petgan.core.card import DEMO
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.spaces import LEVELS, NAMED_LEVELS
from petgan.tasks.options import About
from petgan.tasks.task import Device, Task


@dataclass(frozen=True, kw_only=True)
class Sample(Task):
    """Draw synthetic PET volumes of 36 slices from a slice model."""

    verb = "sample"

    model: Annotated[
        str, About("A folder from `petgan train slices` or `petgan import-keras`, or demo", "model")
    ] = DEMO
    label: Annotated[
        Literal["both", "negative", "positive"], About("The amyloid class to draw", label="Class")
    ] = "both"
    count: Annotated[int, About("Samples of each class", minimum=1, maximum=100_000)] = 10
    seed: Annotated[
        int, About("The same seed gives the same samples", minimum=0, maximum=2**31 - 1)
    ] = 0
    png_levels: Annotated[
        tuple[str, ...],
        About(
            f"Levels to write as PNG too: 1 to {LEVELS}, or {', '.join(NAMED_LEVELS)}",
            label="PNG levels",
            advanced=True,
        ),
    ] = ()
    device: Device = "auto"

    def check(self) -> None:
        self.levels()

    def levels(self) -> list[int]:
        known = NAMED_LEVELS | {str(level): level for level in range(1, LEVELS + 1)}
        if unknown := [name for name in self.png_levels if name.upper() not in known]:
            raise PetganError(
                f"There is no level '{unknown[0]}'. "
                f"Use 1 to {LEVELS}, or {', '.join(NAMED_LEVELS)}."
            )
        return [known[name.upper()] for name in self.png_levels]

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.sample import sample

        return sample(self, out, progress)
