"""The real, synthetic and training scans that an evaluation or a Turing test compares."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from petgan.cohorts.splits import without_test_subjects
from petgan.cohorts.table import read_cohort
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.spaces import NAMED_LEVELS, SLAB, SUVR_RANGE
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Grid, Volume
from petgan.imaging.writing import Stamp, write_volume
from petgan.report.evaluation.material import POOLED
from petgan.report.pictures import write_slices
from petgan.workflows.prepared import ensure_prepared, load_slab

_NUMBER = "scan_number"


@dataclass(frozen=True)
class ScanSets:
    """Prepared cohorts. When any scan is in grey levels, nothing is in SUVR."""

    real: Cohort
    synthetic: Cohort
    training: Cohort
    in_suvr: bool
    notes: list[str]

    def slab(self, row: Row) -> np.ndarray:
        """From 0 to about SUVR_RANGE, by one rule for every scan."""
        slab = np.nan_to_num(load_slab(row))
        if self.in_suvr:
            return slab
        slab = slab - slab.min((1, 2), keepdims=True)
        return slab / np.maximum(slab.max((1, 2), keepdims=True), 1e-30) * SUVR_RANGE

    def picture(self, path: Path, named_rows: list[tuple[str, Row]], title: str) -> Path:
        """A line of the six named levels for each scan."""
        kind, white = ("suvr", 1) if self.in_suvr else ("grey", SUVR_RANGE)
        levels = np.array(list(NAMED_LEVELS.values())) - 1
        lines = [(name, kind, self.slab(row)[levels] / white) for name, row in named_rows]
        return write_slices(path, lines, title, list(NAMED_LEVELS))

    def classes(self, fewest: int) -> list[str]:
        """The labels with enough subjects on both sides; or POOLED, if a side has no labels."""
        sides = {"real": self.real, "synthetic": self.synthetic}
        labels = [{row.label for row in cohort} - {""} for cohort in sides.values()]
        wanted = sorted(labels[0] | labels[1]) if all(labels) else [POOLED]
        counts = {label: [len(subjects_of(c, label)) for c in sides.values()] for label in wanted}
        lacking = {
            label: f"class '{label}' has {real} real and {synthetic} synthetic subjects"
            for label, (real, synthetic) in counts.items()
            if min(real, synthetic) < fewest
        }
        if len(lacking) == len(wanted):
            raise PetganError(
                f"There are too few scans to compare: {'; '.join(lacking.values())}. "
                f"Give at least {fewest} of each in one class."
            )
        self.notes.extend(f"Not compared: {why}." for why in lacking.values())
        unlabelled = sum(not row.label for cohort in sides.values() for row in cohort)
        if wanted == [POOLED] and any(labels):
            self.notes.append("One set has no labels, so the classes are pooled.")
        elif wanted != [POOLED] and unlabelled:
            self.notes.append(f"Not compared: {unlabelled} scans without a label.")
        return [label for label in wanted if label not in lacking]


def subjects_of(cohort: Cohort, label: str) -> list[Row]:
    """Each subject's first scan in this class. Two visits of a person are not two samples."""
    first: dict[str, Row] = {}
    for row in cohort if label == POOLED else cohort.where(label=label):
        first.setdefault(row.subject, row)
    return list(first.values())


def number_of(row: Row) -> int:
    """A scan's place in its table, from 1: how a report names it without naming a person."""
    return int(row.extra[_NUMBER])


def is_grey(row: Row) -> bool:
    return row.extra.get("units") == "grey"


def in_slab(mask: Volume) -> np.ndarray:
    """A mask of the atlas, as [level, y, x]."""
    return resample(mask, Grid.of(SLAB), interpolation="nearest").data.T > 0


def write_slab(row: Row, path: Path, synthetic: bool) -> Path:
    """The scan's slab in its own units, with nothing of its header."""
    origin = "synthetic" if synthetic else row.origin
    remark = "model saw only simulated PET" * (row.extra.get("trained_on") == "simulated")
    stamp = Stamp(origin, row.extra.get("units", "suvr"), in_mni=True, remark=remark)
    return write_volume(Volume(load_slab(row).T, Grid.of(SLAB).affine), path, stamp)


@contextmanager
def open_sets(
    real: Path, synthetic: Path, training: Path | None, out: Path, progress: Progress, workers: int
) -> Iterator[ScanSets]:
    """Raw scans are prepared in a folder under `out`, which is removed afterwards."""
    held_out, seen = _split(_read(real))
    given = {
        "real": held_out,
        "synthetic": _read(synthetic),
        "training": without_test_subjects(_read(training)) if training else seen,
    }
    if training and not given["training"]:
        raise PetganError(f"{training} lists only test subjects. Give the generator's own table.")
    _check_held_out(given["real"], given["training"])
    with tempfile.TemporaryDirectory(prefix="preparing-", dir=out) as folder:
        notes, ready = [], {}
        for step, (name, cohort) in enumerate(given.items()):
            part = progress.part(step / 3, (step + 1) / 3)
            ready[name] = cohort and ensure_prepared(cohort, Path(folder) / name, part, workers)
            if failed := len(cohort) - len(ready[name]):
                notes.append(
                    f"{failed} of {len(cohort)} {name} scans failed preparation and are left "
                    "out. `petgan prepare --cohort` gives the reasons."
                )
        # Headers and digests are known only now.
        _check_held_out(ready["real"], ready["training"])
        rows = [row for cohort in ready.values() for row in cohort]
        in_suvr = not any(map(is_grey, rows))
        yield ScanSets(**ready, in_suvr=in_suvr, notes=notes + _cautions(ready, in_suvr))


def _read(path: Path) -> Cohort:
    cohort = read_cohort(path)
    cohort.require("pet")
    numbered = enumerate(cohort, start=1)
    return Cohort(tuple(replace(r, extra=r.extra | {_NUMBER: str(n)}) for n, r in numbered))


def _split(real: Cohort) -> tuple[Cohort, Cohort]:
    """The held-out scans of a table, and those that training would have used."""
    trained_on = set(real.where(split="train").subjects)
    for split in ("test", "validation", ""):
        if held_out := set(real.where(split=split).subjects) - trained_on:
            return (
                Cohort(tuple(row for row in real if row.subject in held_out)),
                Cohort(tuple(row for row in real if row.subject not in held_out)),
            )
    return real, Cohort(())


def _check_held_out(real: Cohort, training: Cohort) -> None:
    if fakes := real.where(origin="synthetic").rows:
        raise PetganError(
            f"--real lists the synthetic scan {fakes[0].name}. Give only real scans there."
        )

    def marks(row: Row) -> set[Path | str | None]:
        # Every simulated cohort numbers its subjects from 1, so their names prove nothing.
        name = "" if row.origin == "simulated" else row.subject.casefold()
        return {name, row.pet, row.extra.get("pet_digest")} - {"", None}

    seen = {mark for row in training for mark in marks(row)}
    if shared := [row.name for row in real if marks(row) & seen]:
        raise PetganError(
            f"Subject {shared[0]} is in both --real and --training, by name or by scan "
            f"({len(shared)} in all). --real must hold only subjects that the generator never saw."
        )


def _cautions(sets: dict[str, Cohort], in_suvr: bool) -> list[str]:
    real, synthetic = sets["real"], sets["synthetic"]
    tracers = sorted({row.tracer for cohort in (real, synthetic) for row in cohort} - {""})
    references = {row.extra.get("reference") for c in (real, synthetic) for row in c} - {"", None}
    sources = {row.extra.get("mri_digest") for row in synthetic} - {"", None}
    cautions = {
        "The scans that stand for real ones here are simulated.": any(
            row.origin == "simulated" for row in real
        ),
        "The generator has seen only simulated PET.": all(
            row.extra.get("trained_on") == "simulated" for row in synthetic
        ),
        "The real scans are all marked as training scans, which flatters the generator.": all(
            row.split == "train" for row in real
        ),
        "Some scans are in grey levels, not SUVR. Every slice of every set is therefore scaled "
        "to its own range, and uptake is not compared.": not in_suvr,
        f"The scans are of several tracers: {', '.join(tracers)}.": len(tracers) > 1,
        "The SUVRs are over different reference regions.": len(references) > 1,
        "Some synthetic scans were made from the real subjects' own MRI. Shared anatomy makes the "
        "sets look more alike; `petgan compare` scores such pairs.": any(
            row.extra.get("mri_digest") in sources for row in real
        ),
    }
    return [caution for caution, applies in cautions.items() if applies]
