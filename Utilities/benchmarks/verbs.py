"""Each verb from the command line, from a running Python, and as a Slicer job."""

import gzip
import tempfile
import time
from pathlib import Path
from typing import Any

import numpy as np

from petgan.cohorts.table import read_cohort
from petgan.core.result import Cell, Table
from petgan.imaging.reading import read_scan
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Grid
from petgan.imaging.writing import write_volume
from petgan.jobs import Job
from petgan.tasks import TASKS, Simulate, Synthesize
from Utilities.benchmarks.timing import PETGAN, SHARED_DATA, show, time_process


def command_line(verb: str, settings: dict[str, Any]) -> list[str]:
    words = verb.split()
    for option in TASKS[verb].options():
        if option.name in settings:
            words += [] if option.about.positional else [option.flag]
            words += map(str, np.atleast_1d(settings[option.name]))
    return [*PETGAN, *words]


def _finer(t1: Path, times: int, path: Path) -> Path:
    scan = read_scan(t1)
    shape = tuple(size * times for size in scan.data.shape)
    fine = resample(scan, Grid(shape, scan.affine @ np.diag([1 / times] * 3 + [1])))
    return write_volume(fine.with_data(np.rint(fine.data)), path)


def _cases(folder: Path) -> list[tuple[str, str, dict[str, Any]]]:
    t1, real = max((SHARED_DATA / "ixi/t1").iterdir()), SHARED_DATA / "pet/amyloid.nii.gz"
    usual, fine = _finer(t1, 2, folder / "1mm.nii.gz"), _finer(t1, 4, folder / "fine.nii.gz")
    raw = Simulate(count=8, out=folder / "raw").run().files["cohort"]
    ready = Simulate(count=16, space="mni", seed=1, out=folder / "ready").run().files["cohort"]
    subject = read_cohort(raw).rows[0]
    drawn = Synthesize(mri=t1, out=folder / "drawn").run().files["pet"]
    keras = folder / "generator.h5"
    keras.write_bytes(gzip.decompress((SHARED_DATA / "keras/generator_1ch.h5.gz").read_bytes()))
    sets = {"real": ready, "synthetic": folder / "sample" / "cli" / "cohort.csv"}
    return [
        ("demo", "", {}),
        ("convert", "267 DICOM slices", {"scan": SHARED_DATA / "dicom/pet-whole-body"}),
        ("cohort", "8 subjects", {"folder": raw.parent / "scans"}),
        ("prepare", "a PET alone", {"pet": real}),
        ("prepare", "with a 2 mm MRI", {"pet": subject.pet, "mri": subject.mri}),
        ("prepare", "with a 0.5 mm MRI", {"pet": drawn, "mri": fine}),
        ("prepare", "8 subjects with MRI", {"cohort": raw}),
        ("template", "16 prepared scans", {"cohort": ready}),
        ("simulate", "8 subjects", {"count": 8}),
        ("synthesize", "a 1 mm MRI", {"mri": usual}),
        ("synthesize", "a 0.5 mm MRI", {"mri": fine}),
        ("compare", "one pair", {"real": subject.pet, "synthetic": subject.pet}),
        ("train mri2pet", "5 steps", {"cohort": ready, "steps": 5}),
        ("train slices", "5 steps", {"cohort": ready, "steps": 5}),
        ("import-keras", "", {"negative": keras, "positive": keras}),
        ("sample", "20 scans", {}),
        ("evaluate", "16 and 20 scans, 1 level", sets | {"levels": 22}),
        ("turing deal", "96 pairs", sets),
        ("train amyloid", "16 scans, 1 level", {"cohort": ready, "levels": 22}),
        ("classify", "", {"pet": real, "model": folder / "train amyloid" / "cli"}),
    ]


def run() -> Table:
    helping = time_process([*PETGAN, "--help"])
    rows: list[list[Cell]] = [["--help", "", helping.seconds, "", "", helping.peak_mb]]
    with tempfile.TemporaryDirectory() as name:
        for verb, size, settings in _cases(Path(name)):
            cli, python, job = (Path(name, verb, way) for way in ("cli", "python", "job"))
            timed = time_process([*command_line(verb, settings), "--out", cli, "--overwrite"])
            start = time.perf_counter()
            TASKS[verb](out=python, overwrite=True, **settings).run()
            middle = time.perf_counter()
            child = Job(TASKS[verb](out=job, overwrite=True, **settings))
            child.wait()
            child.close()
            seconds = timed.seconds, middle - start, time.perf_counter() - middle
            rows.append([verb, size, *seconds, timed.peak_mb])
    columns = ["Verb", "Input", "Command line (s)", "Python (s)", "Job (s)", "Peak MB"]
    return Table("Every verb", columns, rows)


if __name__ == "__main__":
    show(run())
