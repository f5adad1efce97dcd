"""Measure the embedded demo models on the IXI heads that they never saw.

    python -m Utilities.check_demo_models IXI_FOLDER WORK_FOLDER [mri2pet] [slices]

WORK_FOLDER is the one that `build_demo_models` used.
"""

import argparse
from dataclasses import replace
from pathlib import Path

import numpy as np

import petgan
from petgan.cohorts.labelled_heads import LabelledHead, find_labelled_heads
from petgan.cohorts.table import read_cohort, write_cohort
from petgan.core.cohort import AMYLOID_LABELS, Cohort
from petgan.core.result import Cell, Table
from petgan.core.spaces import SLAB
from petgan.core.tracers import TRACERS, amyloid_label
from petgan.imaging.atlas import load_atlas
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Grid
from petgan.workflows.prepared import load_slab
from Utilities.benchmarks.timing import show
from Utilities.build_demo_models import TRAINING_HEADS, simulated


def check_mri2pet(heads: list[LabelledHead], work: Path) -> None:
    table = simulated(heads, work / "held-out-raw", count=len(heads), seed=1)
    rows = [replace(r, extra={"centiloid": r.extra["true_centiloid"]}) for r in read_cohort(table)]
    requests = write_cohort(Cohort(tuple(rows)), work / "requests.csv")
    made = petgan.Synthesize(cohort=requests, out=work / "synthetic", overwrite=True).run()
    compared = petgan.Compare(
        real=table, synthetic=made.files["cohort"], out=work / "compared", overwrite=True
    ).run()
    show(compared.tables["scores"])

    found: list[list[Cell]] = []
    for asked in (0, 100):
        out = work / f"burden-{asked}"
        made = petgan.Synthesize(cohort=requests, centiloid=asked, out=out, overwrite=True).run()
        drawn = read_cohort(made.files["cohort"])
        for route, keeps_mri in (("through the MRI", True), ("PET alone", False)):
            rows = [replace(row, mri=row.mri if keeps_mri else None) for row in drawn]
            scans = write_cohort(Cohort(tuple(rows)), work / "to-measure.csv")
            measured = petgan.Prepare(cohort=scans, out=work / "measured", overwrite=True).run()
            prepared = read_cohort(measured.files["cohort"])
            errors = np.array([float(row.extra["centiloid"]) - asked for row in prepared])
            found.append([asked, route, len(errors), errors.mean(), np.abs(errors).max()])
    show(Table("Measured less chosen burden", ["Chosen", "Route", "n", "Mean", "Worst"], found))


def check_slices(heads: list[LabelledHead], work: Path) -> None:
    held_out = simulated(heads, work / "held-out", count=2 * len(heads), space="mni", seed=2)
    samples = petgan.Sample(count=100, out=work / "samples", overwrite=True).run().files["cohort"]
    cortex = resample(load_atlas().cortex, Grid.of(SLAB), interpolation="nearest").data.T > 0
    found: list[list[Cell]] = []
    for label in AMYLOID_LABELS:
        suvrs = [load_slab(row)[cortex].mean() for row in read_cohort(samples).where(label=label)]
        burdens = [TRACERS["florbetaben"].centiloid(float(suvr)) for suvr in suvrs]
        right = np.mean([amyloid_label(burden) == label for burden in burdens])
        found.append([label, float(np.mean(burdens)), float(np.std(burdens)), float(right)])
    show(Table("Burden of samples", ["Class", "Mean", "SD", "In the right class"], found))
    evaluated = petgan.Evaluate(
        real=held_out,
        synthetic=samples,
        training=work / "training" / "scans" / "cohort.csv",
        out=work / "evaluated",
        overwrite=True,
    ).run()
    print(evaluated.values, *evaluated.notes, sep="\n")


def main() -> None:
    checks = {"mri2pet": check_mri2pet, "slices": check_slices}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ixi", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("models", nargs="*", default=list(checks))
    given = parser.parse_args()
    for name in given.models:
        checks[name](find_labelled_heads(given.ixi)[TRAINING_HEADS:], given.work)


if __name__ == "__main__":
    main()
