"""`petgan turing deal` and `petgan turing score`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.spaces import LEVELS, NAMED_LEVELS
from petgan.tasks.options import About
from petgan.tasks.task import Seed, Task, Workers


@dataclass(frozen=True, kw_only=True)
class TuringDeal(Task):
    """Deal a blinded reading: pairs of a real and a synthetic slice.

    Give readers the folder `reading` (for Slicer) or only its web page. Keep the rest: it holds
    the key.
    """

    verb = "turing deal"

    real: Annotated[Path, About("Real scans that the generator never saw", "table")]
    synthetic: Annotated[Path, About("The generator's scans", "table")]
    pairs: Annotated[int, About("Pairs for each class and level", minimum=1, maximum=200)] = 40
    levels: Annotated[
        tuple[int, ...], About("Slab levels to show", advanced=True, minimum=1, maximum=LEVELS)
    ] = tuple(NAMED_LEVELS.values())
    seed: Seed = 0
    workers: Workers = 0

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.turing_deal import deal

        return deal(self, out, progress)


@dataclass(frozen=True, kw_only=True)
class TuringScore(Task):
    """Score the readers of a dealt reading. 50% means that they cannot tell the slices apart."""

    verb = "turing score"

    deal: Annotated[Path, About("The output folder of `petgan turing deal`", "folder")]
    answers: Annotated[
        tuple[Path, ...],
        About("Answer files that readers sent; those saved in the reading count anyway", "file"),
    ] = ()

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.turing_score import score

        return score(self, out)
