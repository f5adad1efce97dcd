from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Literal

from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.tracers import find_tracer
from petgan.tasks.options import About
from petgan.tasks.task import Seed, Task, Workers


@dataclass(frozen=True, kw_only=True)
class Simulate(Task):
    """Simulate a cohort of paired MRI and amyloid PET, with known burden and motion."""

    verb = "simulate"

    count: Annotated[int, About("How many scans to simulate", minimum=1, maximum=100_000)] = 20
    tracer: Annotated[str, About("The amyloid tracer to imitate")] = "florbetaben"
    anatomy: Annotated[
        Path | None,
        About("A folder of T1s with MUSE label maps; left out, the atlas is varied", "folder"),
    ] = None
    space: Annotated[
        Literal["scanner", "mni"],
        About("Raw scans as a scanner gives them, or scans already prepared in MNI space"),
    ] = "scanner"
    labels: Annotated[
        Literal["amyloid", "progression"],
        About("Label scans negative or positive, or stable or progressive", advanced=True),
    ] = "amyloid"
    centiloid_range: Annotated[
        tuple[float, ...],
        About(
            "Lowest and highest burden, drawn evenly; left out, half the scans are clearly "
            "negative and half clearly positive",
            advanced=True,
            minimum=-20,
            maximum=200,
        ),
    ] = ()
    motion: Annotated[
        float,
        About(
            "Most degrees and millimetres that the head moves on each axis between MRI and PET",
            advanced=True,
            minimum=0,
            maximum=25,
        ),
    ] = 6.0
    seed: Seed = 0
    workers: Workers = 0

    def check(self) -> None:
        find_tracer(self.tracer)
        span = self.centiloid_range
        if span and (len(span) != 2 or span[0] > span[1]):
            raise PetganError("--centiloid-range takes two numbers, the lower first.")

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.simulate import simulate

        return simulate(self, out, progress)
