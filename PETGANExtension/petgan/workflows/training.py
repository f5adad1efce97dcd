"""What every `petgan train` shares: the model folder, its card, loss charts and previews."""

import hashlib
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path
from typing import Literal

import numpy as np

from petgan.core.card import WEIGHTS_FILE, ModelCard
from petgan.core.cohort import Cohort, Row
from petgan.core.progress import Progress
from petgan.core.result import Chart, Result, Series
from petgan.learn.checkpoint import CHECKPOINT_FILE, Checkpoint, History
from petgan.learn.training import Build, Schedule, train
from petgan.learn.weights import save_tensors

DrawPreview = Callable[[Path, np.ndarray, int], object]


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
            notes=card.caveats,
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
