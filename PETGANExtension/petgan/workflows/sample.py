"""Samples of a slice model, as volumes in MNI space and a cohort table."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.cohorts.table import write_cohort
from petgan.core.card import open_model
from petgan.core.cohort import AMYLOID_LABELS, Cohort, Row
from petgan.core.progress import Progress
from petgan.core.result import Image, Result
from petgan.core.spaces import NAMED_LEVELS, SLAB, SUVR_RANGE
from petgan.imaging.volume import Grid, Volume
from petgan.imaging.writing import Stamp, write_volume
from petgan.learn.devices import choose_compute
from petgan.learn.slices.sampler import Sampler
from petgan.report.pictures import write_grey_slice, write_slices

if TYPE_CHECKING:
    from petgan.tasks.sample import Sample

_PICTURED = 3
_VIEWED = 100


def sample(task: Sample, out: Path, progress: Progress) -> Result:
    model = open_model(task.model, "slices")
    card = model.card
    draw = Sampler(model.weights, card.preset, card.network, choose_compute(task.device))
    stamp = Stamp("synthetic", card.units, in_mni=True, remark=model.remark)
    columns = {"space": "MNI", "units": card.units, "seed": str(task.seed), **model.provenance()}
    white = SUVR_RANGE if card.units == "suvr" else 255
    labels = AMYLOID_LABELS if task.label == "both" else (task.label,)
    wanted = [(label, number) for label in labels for number in range(1, task.count + 1)]

    result = Result(synthetic=True, notes=["These scans are synthetic.", *card.caveats])
    rows, pictured = [], []
    for label, number in progress.track(wanted, "Sampling"):
        slab = draw(AMYLOID_LABELS.index(label), task.seed, number)
        name = f"synthetic-{label}-{task.seed}-{number:04d}"
        path = write_volume(Volume(slab.T, Grid.of(SLAB).affine), out / f"{name}.nii.gz", stamp)
        rows.append(
            Row(name, pet=path, tracer=card.tracer, label=label, origin="synthetic", extra=columns)
        )
        for level in task.levels():
            picture = out / "png" / f"{name}-level{level:02d}.png"
            write_grey_slice(picture, slab[level - 1] / white, stamp.description)
        if number <= _VIEWED:
            result.files[name] = path
            result.images.append(Image(f"Synthetic {label} {number}", name, card.units, True))
        if number <= _PICTURED:
            named = slab[np.array(list(NAMED_LEVELS.values())) - 1]
            shown = named if card.units == "suvr" else named / white
            pictured.append((f"Synthetic {label} {number}", card.units, shown))

    title = " ".join(["Synthetic PET.", *card.caveats])
    result.values = {"samples": len(rows), "units": card.units}
    result.files["cohort"] = write_cohort(Cohort(tuple(rows)), out / "cohort.csv")
    result.files["picture"] = write_slices(out / "samples.png", pictured, title, list(NAMED_LEVELS))
    return result
