"""`petgan evaluate`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.spaces import LEVELS
from petgan.tasks.options import About
from petgan.tasks.task import Device, Seed, Task, Workers

FeatureWeights = Annotated[
    Path | None,
    About(
        "DenseNet121's model.safetensors, for a machine that cannot download it",
        "file",
        advanced=True,
        adjustable=True,
    ),
]


@dataclass(frozen=True, kw_only=True)
class Evaluate(Task):
    """Measure how real a generator's scans are, and whether it copies its training subjects.

    Each set is a cohort table, or a .npy matrix of features with one row for each subject. A real
    table with a `split` column gives both the held-out (test) and the training scans.
    """

    verb = "evaluate"

    real: Annotated[Path, About("Real scans that the generator never saw (CSV or NPY)", "table")]
    synthetic: Annotated[Path, About("The generator's scans (CSV or NPY)", "table")]
    training: Annotated[
        Path | None, About("The scans that it learnt from, to check for copies", "table")
    ] = None
    levels: Annotated[
        tuple[int, ...],
        About(
            "Slab levels to measure, such as Kang's 4 10 16 22 28 34; all 36 if left out",
            advanced=True,
            minimum=1,
            maximum=LEVELS,
        ),
    ] = ()
    max_subjects: Annotated[
        int | None,
        About(
            "Measure at most this many subjects of a set and class, drawn at random: 500 of a "
            "cohort and 3000 of a matrix if left out. The check for copies takes every scan",
            advanced=True,
            minimum=4,
            maximum=10_000,
        ),
    ] = None
    feature_weights: FeatureWeights = None
    seed: Seed = 0
    device: Device = "auto"
    workers: Workers = 0

    @property
    def takes_matrices(self) -> bool:
        return self.real.suffix.lower() == ".npy"

    def check(self) -> None:
        for path in (self.synthetic, self.training):
            if path and (path.suffix.lower() == ".npy") != self.takes_matrices:
                raise PetganError(
                    "The sets mix cohort tables and .npy matrices, whose features may not come "
                    "from one network. Give all as tables, or all as matrices."
                )

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.evaluate import evaluate

        return evaluate(self, out, progress)
