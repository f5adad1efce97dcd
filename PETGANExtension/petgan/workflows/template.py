"""A site's own PET template."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.cohorts.table import read_cohort
from petgan.core.cohort import Cohort
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Image, Result
from petgan.core.spaces import MNI
from petgan.imaging.atlas import load_atlas
from petgan.imaging.suvr import CENTILOID_REFERENCE, measure
from petgan.imaging.writing import Stamp, write_volume
from petgan.report.overlay import write_overlay
from petgan.workflows.prepared import ensure_prepared, load_pet, set_aside_notes

if TYPE_CHECKING:
    from petgan.tasks.template import Template

# A template gets passed round, so it holds no face, and is never one person's scan.
_MARGIN_MM = 10
_MIN_SCANS = 2


def make_template(task: Template, out: Path, progress: Progress) -> Result:
    given = read_cohort(task.cohort)
    if len(tracers := sorted({row.tracer for row in given} - {""})) > 1:
        raise PetganError(f"The cohort mixes {' and '.join(tracers)}. Make a template for each.")
    _check_size(given)
    folder = out / "prepared"
    cohort = ensure_prepared(given, folder, progress.part(0, 0.9), task.workers, task.cluster)
    _check_size(cohort)

    total, count = np.zeros((2, *MNI.shape))
    for row in progress.part(0.9, 1).track(cohort, "Averaging"):
        pet = load_pet(row, MNI)
        total += pet.data / measure(pet).reference_mean
        count += pet.data != 0
    template = pet.with_data(total / np.maximum(count, 1) * (load_atlas().depth.data > -_MARGIN_MM))

    origins = {row.origin for row in cohort}
    origin = next((name for name in ("synthetic", "simulated") if name in origins), "")
    title = f"Mean of {len(cohort)} scans" + (f", with {origin} ones among them" if origin else "")
    stamp = Stamp(origin, "suvr", True, f"template of {len(cohort)} scans")
    rows = [("SUVR", "suvr", template.data)]
    return Result(
        values={"scans": len(cohort), "suvr": measure(template).suvr},
        files={
            "template": write_volume(template, out / "template.nii.gz", stamp),
            "picture": write_overlay(out / "template.png", rows, CENTILOID_REFERENCE, title),
        },
        images=[Image("PET template", "template", "suvr", origin == "synthetic")],
        notes=[f"{title}.", *set_aside_notes(folder)],
        synthetic=origin == "synthetic",
    )


def _check_size(cohort: Cohort) -> None:
    if len(cohort) < _MIN_SCANS:
        raise PetganError(
            f"A template needs at least {_MIN_SCANS} usable scans, and the cohort has "
            f"{len(cohort)}. Twenty or more, negative and positive, make a good one."
        )
