"""Real against synthetic: from cohorts or feature matrices to a verdict and a report."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.report.evaluation import words
from petgan.report.evaluation.charts import charts_of
from petgan.report.evaluation.material import METRICS
from petgan.report.evaluation.tables import tables_of
from petgan.report.html import write_report
from petgan.stats.assessment import assess

if TYPE_CHECKING:
    from petgan.tasks.evaluate import Evaluate


def evaluate(task: Evaluate, out: Path, progress: Progress) -> Result:
    if task.takes_matrices:
        from petgan.workflows.evaluate_matrices import gather

        gathered = 0.05
    else:
        from petgan.workflows.evaluate_cohorts import gather

        gathered = 0.9
    result = Result(synthetic=True)
    material = gather(task, out, result, progress.part(0, gathered))
    rest = progress.part(gathered, 1)
    classes = assess(material.classes, task.seed, rest.part(0, 0.5))
    result.values = words.values_of(material.copies, classes)
    result.notes[:0] = words.verdict(material, classes)
    result.tables = tables_of(material, classes)
    result.charts = charts_of(material, classes, task.seed, rest.part(0.5, 0.9))
    rest.update(0.9, "Writing the report")
    methods = words.methods(material, classes, task.seed)
    title = "Evaluation of synthetic PET"
    # A metric means nothing without real against real, so the page shows it only in the tables.
    headline = {name: value for name, value in result.values.items() if name not in METRICS}
    page = replace(result, values=headline)
    result.files["report"] = write_report(page, out / "report.html", title, methods)
    return result
