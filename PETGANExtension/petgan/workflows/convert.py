"""Writing any scan as one static NIfTI file."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from petgan.core.progress import Progress
from petgan.core.result import Image, Result
from petgan.imaging.reading import Choice, is_image_file, open_scan, read_any_tracer, read_stamp
from petgan.imaging.writing import write_volume

if TYPE_CHECKING:
    from petgan.tasks.convert import Convert


def convert(task: Convert, out: Path, progress: Progress) -> Result:
    scan = open_scan(task.scan, task.modality, Choice.of(task), progress.part(0, 0.9))
    tracer = scan.tracer
    if is_image_file(task.scan) and scan.modality in ("", "pet"):
        tracer = read_any_tracer(task.scan)
    # A synthetic scan stays marked as one, and the tracer is not lost with the old headers.
    stamp = read_stamp(task.scan)
    stamp = replace(stamp, remark=stamp.remark or tracer)
    progress.update(0.9, "Writing the image")
    image = write_volume(scan.volume, out / "image.nii.gz", stamp)
    values = {
        "size": " × ".join(map(str, scan.volume.data.shape)),
        "spacing_mm": " × ".join(f"{step:.3g}" for step in scan.volume.grid.spacing),
        "frames": scan.frames,
    }
    values |= {"motion_mm": scan.motion_mm} if scan.frames > 1 else {}
    values |= {"tracer": tracer} if tracer else {}
    is_synthetic = stamp.origin == "synthetic"
    shown = Image("Scan", "image", "suvr" if stamp.units == "suvr" else "anatomy", is_synthetic)
    return Result(
        values, {"image": image}, images=[shown], notes=list(scan.notes), synthetic=is_synthetic
    )
