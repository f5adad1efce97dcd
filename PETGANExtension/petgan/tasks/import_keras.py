from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.tasks.options import About
from petgan.tasks.task import Task


@dataclass(frozen=True, kw_only=True)
class ImportKeras(Task):
    """Turn Kang's published Keras generators into a slice model.

    Its samples are grey levels, not SUVR.
    """

    verb = "import-keras"

    negative: Annotated[Path, About("The negative generator: gen_model_NC_e11600.h5", "file")]
    positive: Annotated[Path, About("The positive generator: gen_model_AD_e13200.h5", "file")]

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.import_keras import import_keras

        return import_keras(self.negative, self.positive, out)
