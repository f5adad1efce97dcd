from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.tasks.options import About
from petgan.tasks.task import Task, Workers


@dataclass(frozen=True, kw_only=True)
class Compare(Task):
    """Score a synthetic PET against the same subject's real PET, beside a mean template.

    It takes any tool's output: two scans, or two cohort tables that share subjects and visits.
    """

    verb = "compare"

    real: Annotated[Path, About("The real PET, or a cohort of them", "scan-or-table", "Real PET")]
    synthetic: Annotated[
        Path, About("The synthetic PET, or a cohort of them", "scan-or-table", "Synthetic PET")
    ]
    template: Annotated[
        Path | None,
        About(
            "A mean PET in MNI space to score as the baseline; left out, a mean of simulated scans",
            "scan",
            advanced=True,
        ),
    ] = None
    workers: Workers = 0

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.compare import compare

        return compare(self, out, progress)
