from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.tasks.options import About
from petgan.tasks.task import Task


@dataclass(frozen=True, kw_only=True)
class Demo(Task):
    """Turn a T1 into a negative and a positive synthetic PET, a picture and a Slicer scene.

    It needs no network.
    """

    verb = "demo"

    mri: Annotated[
        Path | None, About("A T1 of your own; left out, the atlas's mean head", "scan", "MRI")
    ] = None

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.demo import demo

        return demo(self.mri, out, progress)
