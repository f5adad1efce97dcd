"""Synthetic PET for one MRI or a cohort of them."""

from __future__ import annotations

import hashlib
import re
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from petgan.cohorts.table import read_cohort, write_cohort, write_table
from petgan.cohorts.words import is_missing, plain
from petgan.core.card import open_model
from petgan.core.cohort import PROGRESSION_LABELS, Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.result import Cell, Image, Result, Table
from petgan.core.tracers import amyloid_label
from petgan.workflows.prepared_files import COLUMNS
from petgan.workflows.translation import Head, Synthesizer

if TYPE_CHECKING:
    from petgan.tasks.synthesize import Synthesize


def synthesize(task: Synthesize, out: Path, progress: Progress) -> Result:
    synthesizer = Synthesizer(open_model(task.model, "mri2pet"), task.device)
    centiloid = synthesizer.burden(task.centiloid)
    if task.cohort:
        return _for_cohort(task, read_cohort(task.cohort), synthesizer, out, progress)
    assert task.mri
    progress.update(0.0, "Aligning the MRI")
    head = Head.read(task.mri)
    progress.update(0.3, "Synthesizing")
    pet = synthesizer.draw(head, centiloid)
    progress.update(0.8, "Saving")
    name = synthesizer.title(centiloid)
    return Result(
        values={"requested_centiloid": centiloid},
        files={
            "pet": synthesizer.save(pet, head, centiloid, out / "synthetic_pet.nii.gz"),
            "picture": synthesizer.picture(head, {centiloid: pet}, out / "synthetic_pet.png"),
        },
        images=[Image(name, "pet", "suvr", synthetic=True)],
        notes=synthesizer.notes(chosen=task.centiloid is not None),
        synthetic=True,
    )


def _for_cohort(
    task: Synthesize, cohort: Cohort, synthesizer: Synthesizer, out: Path, progress: Progress
) -> Result:
    cohort.require("mri")
    has_burden = synthesizer.model.card.default_centiloid is not None
    asked = [
        _own_burden(row) if has_burden and task.centiloid is None else task.centiloid
        for row in cohort
    ]
    work = list(zip(cohort, map(synthesizer.burden, asked), strict=True))
    provenance = synthesizer.model.provenance()
    made: list[Row] = []
    failed: list[list[Cell]] = []
    for row, centiloid in progress.track(work, "Synthesizing"):
        assert row.mri
        try:
            head = Head.read(row.mri)
        except PetganError as error:
            failed.append([row.subject, row.visit, str(error)])
            continue
        # Named by all that shapes it, so that a rerun reuses only what is still right.
        digest = head.mri.digest()
        recipe = repr((digest, head.mri.affine.round(3), centiloid, provenance, len(made)))
        path = out / "pet" / f"synthetic-{hashlib.sha256(recipe.encode()).hexdigest()[:12]}.nii.gz"
        if not path.exists():
            synthesizer.save(synthesizer.draw(head, centiloid), head, centiloid, path)
        extra = provenance | {"mri_digest": row.extra.get("mri_digest") or digest, "units": "suvr"}
        made.append(_synthetic_row(row, path, centiloid, synthesizer.model.card.tracer, extra))
    if not made:
        raise PetganError(f"No MRI of the cohort could be used. The first: {failed[0][2]}")

    result = Result(
        values={
            "requested_centiloid": work[0][1] if len({burden for _, burden in work}) == 1 else None,
            "synthesized": len(made),
            "set_aside": len(failed),
        },
        files={"cohort": write_cohort(Cohort(tuple(made)), out / "cohort.csv")},
        notes=synthesizer.notes(chosen=None not in asked),
        synthetic=True,
    )
    if failed:
        table = Table("MRIs set aside", ["subject", "visit", "reason"], failed)
        result.tables["set_aside"] = table
        result.files["set_aside"] = write_table(table, out / "set_aside.csv")
    return result


def _own_burden(row: Row) -> float | None:
    cell = next((value for name, value in row.extra.items() if name.lower() == "centiloid"), "")
    if is_missing(cell):
        return None
    # No burden reaches a thousand, so a comma is a decimal mark.
    if not re.fullmatch(r"[-+]?\d{1,3}([.,]\d*)?", number := plain(cell)):
        raise PetganError(f"The centiloid of subject {row.name} is {cell!r}. Give a number.")
    return float(number.replace(",", "."))


def _synthetic_row(
    source: Row, pet: Path, centiloid: float | None, tracer: str, extra: dict[str, str]
) -> Row:
    """What was measured on the subject's real PET says nothing of this one, so it is dropped."""
    label = source.label
    if centiloid is not None:
        extra = extra | {"requested_centiloid": f"{centiloid:g}"}
        label = label if label in PROGRESSION_LABELS else amyloid_label(centiloid)
    kept = {k: v for k, v in source.extra.items() if k.lower() not in COLUMNS}
    return replace(
        source, pet=pet, tracer=tracer, label=label, origin="synthetic", extra=kept | extra
    )
