from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.tasks.options import About
from petgan.tasks.task import Cluster, Task, Workers


@dataclass(frozen=True, kw_only=True)
class Template(Task):
    """Make your site's own PET template from its scans, for `petgan prepare --template`.

    It is the mean SUVR in MNI space, cut to the brain and skull. Raw scans are prepared first,
    through their MRI where they have one.
    """

    verb = "template"

    cohort: Annotated[Path, About("A cohort table of one tracer, raw or prepared", "table")]
    workers: Workers = 0
    cluster: Cluster = ""

    @property
    def resumable(self) -> bool:
        return True

    def perform(self, out: Path, progress: Progress) -> Result:
        from petgan.workflows.template import make_template

        return make_template(self, out, progress)
