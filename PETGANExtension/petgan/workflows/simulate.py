"""A simulated cohort on disk, with its true burdens and motions."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import SimpleITK as sitk

from petgan.cohorts.labelled_heads import LabelledHead, find_labelled_heads
from petgan.cohorts.table import write_cohort
from petgan.core.cohort import PROGRESSION_LABELS, Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.files import atomic
from petgan.core.progress import Progress
from petgan.core.result import Image, Result
from petgan.core.spaces import MNI
from petgan.core.tracers import amyloid_label, find_tracer
from petgan.imaging.reading import read_scan
from petgan.imaging.resampling import itk_transform
from petgan.imaging.simulation import pet as simulated
from petgan.imaging.simulation.anatomy import Anatomy, labelled_anatomy, varied_atlas
from petgan.imaging.volume import Volume
from petgan.imaging.writing import Stamp, write_volume
from petgan.report.pictures import picture_slices, write_slices
from petgan.workflows.parallel import run_each
from petgan.workflows.prepared_files import rounded, store_prepared, to_mni

if TYPE_CHECKING:
    from petgan.tasks.simulate import Simulate

_PICTURED = 4

# A scan's number, its row, and its slices for the picture.
_Made = tuple[int, Row, np.ndarray | None]


def simulate(task: Simulate, out: Path, progress: Progress) -> Result:
    # Each real head is normalised once, for all of its scans.
    heads = find_labelled_heads(task.anatomy)[: task.count] if task.anatomy else [None] * task.count
    work = [(head, range(first, task.count, len(heads))) for first, head in enumerate(heads)]
    batches = run_each(partial(_simulate_head, task, out), work, task.workers)
    made = [scan for batch in progress.track(batches, "Simulating", len(work)) for scan in batch]
    made.sort(key=lambda scan: scan[0])

    rows = [row for _, row, _ in made]
    pictured = [
        (f"Simulated, {row.extra['true_centiloid']} CL", "suvr", slices)
        for _, row, slices in made
        if slices is not None
    ]
    result = Result(
        values={"scans": len(rows)},
        files={
            "cohort": write_cohort(Cohort(tuple(rows)), out / "cohort.csv"),
            "picture": write_slices(out / "simulated.png", pictured, "Simulated PET, in MNI space"),
        },
        notes=["These scans are simulated: a model of tracer and scanner made the PET."],
    )
    if task.space == "mni" and rows[0].pet:
        result.files["first_pet"] = rows[0].pet
        result.images.append(Image("Simulated PET", "first_pet", "suvr", synthetic=True))
    return result


def _simulate_head(
    task: Simulate, out: Path, work: tuple[LabelledHead | None, range]
) -> list[_Made]:
    head, numbers = work
    if head is None:
        anatomy = varied_atlas(np.random.default_rng([task.seed, numbers[0], 0]))
        first = Row(f"sim{task.seed}-{numbers[0] + 1:04d}")
    else:
        anatomy, first = _read_anatomy(head), Row(head.name, mri=head.t1)
    made = []
    for visit, number in enumerate(numbers):
        positive = (numbers[0] + visit) % 2 == 1  # Heads take turns, and so do a head's visits.
        row = replace(first, visit=str(visit + 1))
        made.append(_simulate_scan(task, anatomy, row, number, positive, out))
    return made


def _read_anatomy(head: LabelledHead) -> Anatomy:
    t1, labels = read_scan(head.t1, "mri"), read_scan(head.labels)
    try:
        return labelled_anatomy(t1, labels)
    except PetganError as error:
        raise PetganError(f"{head.t1}: {error}") from error


def _simulate_scan(
    task: Simulate, anatomy: Anatomy, row: Row, number: int, positive: bool, out: Path
) -> _Made:
    chance = np.random.default_rng([task.seed, number, 1])
    tracer, scanner = find_tracer(task.tracer), simulated.Scanner.draw(chance)
    centiloid = round(_burden(task, positive, chance), 1)
    row = replace(
        row,
        tracer=tracer.name,
        label=_label(task, centiloid, chance),
        origin="simulated",
        extra={"true_centiloid": f"{centiloid:g}", "true_suvr": f"{tracer.suvr(centiloid):.4f}"},
    )
    clean = simulated.expected_suvr(anatomy, tracer, centiloid, scanner, chance)
    folder = out / "scans" / f"{number + 1:04d}"
    if task.space == "mni":
        pet = simulated.with_noise(clean, scanner, chance)
        row = store_prepared(row, pet, anatomy.t1, anatomy.normalization, folder)
        row = replace(row, extra=row.extra | {"mri_digest": anatomy.digest})
    else:
        row = _store_raw(row, anatomy, clean, scanner, task.motion, folder, chance)
    if number >= _PICTURED:
        return number, row, None
    shown = to_mni(simulated.with_noise(clean, scanner, chance), anatomy.normalization)
    return number, row, picture_slices(shown.data, MNI)


def _store_raw(
    row: Row,
    anatomy: Anatomy,
    clean: Volume,
    scanner: simulated.Scanner,
    most_motion: float,
    folder: Path,
    chance: np.random.Generator,
) -> Row:
    motion = simulated.head_motion(anatomy.centre, most_motion, chance)
    pet = simulated.with_noise(simulated.in_scanner(clean, anatomy.centre, motion), scanner, chance)
    stamp, motion_file = Stamp("simulated"), folder / "motion.tfm"
    counts = rounded(pet, 1 / chance.uniform(3000, 9000))  # About the Bq/mL of a real scan.
    pet_file = write_volume(counts, folder / "pet.nii.gz", stamp)
    with atomic(motion_file) as draft:
        sitk.WriteTransform(itk_transform(motion), str(draft))
    mri_file = row.mri or write_volume(rounded(anatomy.t1), folder / "mri.nii.gz", stamp)
    extra = row.extra | {"true_motion_file": str(motion_file)}
    return replace(row, pet=pet_file, mri=mri_file, extra=extra)


def _burden(task: Simulate, positive: bool, chance: np.random.Generator) -> float:
    if task.centiloid_range:
        return chance.uniform(min(task.centiloid_range), max(task.centiloid_range))
    if positive:
        return float(np.clip(chance.normal(80, 24), 35, 150))
    return float(np.clip(chance.normal(1, 7), -15, 15))


def _label(task: Simulate, centiloid: float, chance: np.random.Generator) -> str:
    if task.labels == "amyloid":
        return amyloid_label(centiloid)
    # Amyloid raises the odds of progression, and does not settle them.
    return PROGRESSION_LABELS[int(chance.logistic(centiloid, 15) > 40)]
