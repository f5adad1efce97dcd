"""The check for near-copies of real scans, and the cohort that is left to release."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np

from petgan.cohorts.table import write_cohort, write_table
from petgan.core.cohort import Cohort, Row
from petgan.core.progress import Progress
from petgan.core.result import Cell, Result, Table
from petgan.imaging.atlas import load_atlas
from petgan.report.evaluation.material import CopyCheck
from petgan.stats.fingerprints import Fingerprinter
from petgan.stats.memorisation import match_fingerprints
from petgan.workflows.scan_sets import ScanSets, in_slab, number_of, write_slab

_EXAMPLES = 60
_FEWEST_PICTURED, _MOST_PICTURED = 3, 12
# Other columns, and the MRI that a scan was made from, may name a patient.
_RELEASED_COLUMNS = ("space", "units", "trained_on", "model_digest", "mri_digest", "seed")


def check_copies(sets: ScanSets, out: Path, result: Result, progress: Progress) -> CopyCheck:
    """Against the training scans; or, without any, against the real ones."""
    references = sets.training or sets.real
    examples = references.rows[:: -(-len(references) // _EXAMPLES)]
    progress.update(0, "Looking for copies")
    fingerprint = Fingerprinter([sets.slab(row) for row in examples], in_slab(load_atlas().brain))

    def prints(cohort: Cohort, start: float, end: float) -> Iterator[np.ndarray]:
        rows = progress.part(start, end).track(cohort.rows, "Looking for copies")
        return (fingerprint(sets.slab(row)) for row in rows)

    as_it_is = (one[0] for one in prints(references, 0, 0.3))
    known = np.fromiter(as_it_is, (np.float32, fingerprint.shape), len(references))
    held_out = match_fingerprints(prints(sets.real, 0.3, 0.6), known, not sets.training)
    check = CopyCheck(
        matches=match_fingerprints(prints(sets.synthetic, 0.6, 1), known),
        held_out=held_out.distance,
        of_training=bool(sets.training),
        numbers=[number_of(row) for row in sets.synthetic],
        reference_numbers=[number_of(row) for row in references],
    )
    nearest = [references.rows[index] for index in check.matches.nearest]
    result.files["nearest_pairs"] = _picture(sets, check, nearest, out / "nearest-pairs.png")
    result.files["nearest_subjects"] = _name_subjects(sets, check, nearest, out)
    return check


def release(
    sets: ScanSets, check: CopyCheck, out: Path, result: Result, progress: Progress
) -> None:
    """A folder that can be shared whole: the slabs that passed, and a table that names nobody."""
    people = {row.subject.casefold() for cohort in (sets.real, sets.training) for row in cohort}
    passed = [row for row, copied in zip(sets.synthetic, check.is_copy, strict=True) if not copied]
    aliases: dict[str, str] = {}
    rows = []
    for row in progress.track(passed, "Writing the released cohort"):
        name = f"released-{number_of(row):04d}"
        is_person = (
            row.mri or row.ct or "mri_digest" in row.extra or row.subject.casefold() in people
        )
        rows.append(
            Row(
                aliases.setdefault(row.subject, name if is_person else row.subject),
                pet=write_slab(row, out / "released" / f"{name}.nii.gz", synthetic=True),
                tracer=row.tracer,
                label=row.label,
                origin="synthetic",
                extra={key: row.extra[key] for key in _RELEASED_COLUMNS if key in row.extra},
            )
        )
    result.files["released"] = write_cohort(Cohort(tuple(rows)), out / "released" / "cohort.csv")


def _picture(sets: ScanSets, check: CopyCheck, nearest: list[Row], path: Path) -> Path:
    is_copy = check.is_copy
    count = np.clip(is_copy.sum(), _FEWEST_PICTURED, _MOST_PICTURED)
    pictured = []
    for index in check.matches.distance.argsort(kind="stable")[:count]:
        facts = [
            f"Synthetic scan {check.numbers[index]}: distance {check.matches.distance[index]:.2f}",
            "NEAR-COPY" if is_copy[index] else "not a copy",
            *(["mirrored"] if check.matches.mirrored[index] else []),
        ]
        pictured += [
            (", ".join(facts), sets.synthetic.rows[index]),
            (f"Its nearest: {check.references} scan {number_of(nearest[index])}", nearest[index]),
        ]
    return sets.picture(path, pictured, f"The synthetic scans nearest to a {check.references} scan")


def _name_subjects(sets: ScanSets, check: CopyCheck, nearest: list[Row], out: Path) -> Path:
    """The report gives only numbers. This table, which is not for sharing, gives the names."""
    rows: list[list[Cell]] = [
        [number_of(row), row.name, number_of(match), match.name, float(distance), bool(copied)]
        for row, match, distance, copied in zip(
            sets.synthetic, nearest, check.matches.distance, check.is_copy, strict=True
        )
    ]
    columns = [f"{s} {c}" for s in ("synthetic", check.references) for c in ("scan", "subject")]
    table = Table("Nearest subjects", [*columns, "distance", "near-copy"], rows)
    return write_table(table, out / "private" / "nearest-subjects.csv")
