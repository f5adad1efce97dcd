"""What every `petgan train` shares: the model folder, its card, loss charts and previews."""

import hashlib
import tempfile
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from pathlib import Path
from typing import TYPE_CHECKING, Literal

import numpy as np
from joblib import cpu_count

from petgan.core.card import WEIGHTS_FILE, ModelCard
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Chart, Result, Series
from petgan.learn import team
from petgan.learn.checkpoint import CHECKPOINT_FILE, Checkpoint, History
from petgan.learn.training import Build, Schedule, train
from petgan.learn.weights import save_tensors
from petgan.workflows.prepared import set_aside_notes

if TYPE_CHECKING:
    from petgan.tasks.train import TrainGenerator

DrawPreview = Callable[[Path, np.ndarray, int], object]


@dataclass(frozen=True)
class Recipe:
    """A preset's defaults."""

    steps: int
    validate_every: int
    batch_size: int
    rate: float

    def as_asked(self, task: "TrainGenerator") -> "Recipe":
        """A batch is rounded up to share evenly among processes."""
        recipe = replace(self, **{k: getattr(task, k) for k in vars(self) if getattr(task, k)})
        return replace(recipe, batch_size=recipe.batch_size + -recipe.batch_size % team.size())

    def schedule(self, task: "TrainGenerator") -> Schedule:
        return Schedule(self.steps, self.validate_every, task.minutes, task.seed, task.device)


def train_model(
    build: Build,
    schedule: Schedule,
    card: ModelCard,
    data: str,
    out: Path,
    progress: Progress,
    draw_preview: DrawPreview | None = None,
) -> Result:
    """Train into `out`. The model there is always the best so far, even if the run is killed."""
    model, preview_file = out / "model", out / "preview.png"
    left_out = set_aside_notes(out / "prepared")

    def describe(checkpoint: Checkpoint) -> Result:
        history = checkpoint.history
        best = next(record for record in history.records if record["step"] == history.best_step)
        values = {"steps": history.step, "best_step": history.best_step}
        values |= {f"validation_{name}": value for name, value in best["validation"].items()}
        save_tensors(model / WEIGHTS_FILE, checkpoint.best)
        replace(card, training=card.training | values | {"seed": schedule.seed}).save(model)
        files = {"model": model, "checkpoint": out / CHECKPOINT_FILE}
        return Result(
            values=values | {"training_seconds": history.seconds},
            files=files | ({"preview": preview_file} if preview_file.exists() else {}),
            charts=history_charts(history),
            notes=card.caveats + left_out,
        )

    def report(checkpoint: Checkpoint, preview: np.ndarray | None) -> None:
        if draw_preview and preview is not None:
            draw_preview(preview_file, preview, checkpoint.history.step)
        progress.preview(describe(checkpoint))

    return describe(train(build, schedule, out, data, progress, report))


def history_charts(history: History) -> dict[str, Chart]:
    steps = [record["step"] for record in history.records]

    def chart(part: str, title: str, y_label: str) -> Chart:
        series = [
            Series(name, steps, [record[part][name] for record in history.records])
            for name in history.records[0][part]
        ]
        return Chart(title, "line", "Step", y_label, series)

    return {
        "losses": chart("losses", "Training losses", "Loss"),
        "validation": chart("validation", "Held-out subjects", "Score"),
    }


def scan_digests(rows: Iterable[Row]) -> list[str]:
    """The content digests of prepared rows, for a model's card."""
    found = {row.extra.get(column, "") for row in rows for column in ("pet_digest", "mri_digest")}
    return sorted(found - {""})


def fingerprint(*cohorts: Cohort) -> str:
    """Changes when the scans, their labels, their order or their split do."""
    described = [[(scan_digests([row]), row.label) for row in cohort] for cohort in cohorts]
    return hashlib.sha256(repr(described).encode()).hexdigest()


def data_origin(rows: Iterable[Row]) -> Literal["real", "simulated", "mixed"]:
    """Synthetic rows count as what their generator saw."""
    origins = {row.extra.get("trained_on", row.origin) or "real" for row in rows}
    if origins == {"simulated"}:
        return "simulated"
    return "mixed" if origins & {"simulated", "mixed"} else "real"


def one_tracer(rows: Iterable[Row]) -> str:
    tracers = sorted({row.tracer for row in rows} - {""})
    if len(tracers) > 1:
        raise PetganError(
            f"The cohort mixes {' and '.join(tracers)}, whose SUVRs differ. "
            "Train one model for each tracer."
        )
    return tracers[0] if tracers else ""


def stacked(
    rows: Cohort, load: Callable[[Row], np.ndarray], folder: Path, progress: Progress
) -> np.ndarray:
    """The rows' arrays in a nameless file, so that memory stays flat and a kill leaves no copy."""
    stack = None
    with tempfile.TemporaryFile(dir=folder) as file, ThreadPoolExecutor(cpu_count()) as readers:
        batches = [rows.rows[start : start + 32] for start in range(0, len(rows), 32)]
        for batch in progress.track(batches, "Loading scans"):
            stack = np.nan_to_num(np.stack(list(readers.map(load, batch)))).astype(np.float16)
            file.write(stack.tobytes())
        file.flush()
        assert stack is not None
        return np.memmap(file, np.float16, "r+", shape=(len(rows), *stack.shape[1:]))


def describe_run(recipe: Recipe, training: Cohort, validation: Cohort) -> dict[str, float]:
    return {
        "scans": len(training),
        "subjects": len(training.subjects),
        "validation_subjects": len(validation.subjects),
        "batch_size": recipe.batch_size,
        "rate": recipe.rate,
    }
