"""PET to MRI and T1 to MNI space, beside ANTsPy. Each side is timed from scans in memory."""

import json
import tempfile
import time
from pathlib import Path

import numpy as np

from petgan.cohorts.labelled_heads import find_labelled_heads
from petgan.cohorts.table import read_cohort
from petgan.core.result import Cell, Table
from petgan.imaging.atlas import load_atlas
from petgan.imaging.coregistration import Anatomy
from petgan.imaging.heads import Head
from petgan.imaging.normalization import locate_mri, normalize_mri
from petgan.imaging.placement import Hints, coregister
from petgan.imaging.reading import read_scan
from petgan.imaging.resampling import resample
from petgan.imaging.transforms import matrix_of, read_transform
from petgan.imaging.writing import write_volume
from Utilities.benchmarks.registration_cases import FIRST_HELD_OUT, mean_distance, pooled_dice
from Utilities.benchmarks.timing import PEER_PYTHON, SHARED_DATA, show, time_process
from Utilities.build_demo_models import simulated

_SUBJECTS = 8
_ANTS = """
import json, sys, time, ants
kind, fixed, moving, out, *labels = sys.argv[1:]
fixed, moving = ants.image_read(fixed), ants.image_read(moving)
start = time.perf_counter()
transforms = ants.registration(fixed, moving, kind, outprefix=out, random_seed=1)["fwdtransforms"]
seconds = time.perf_counter() - start
for path in labels:
    moved = ants.apply_transforms(fixed, ants.image_read(path), transforms, "nearestNeighbor")
    ants.image_write(moved, out + "labels.nii")
print(json.dumps([seconds, transforms[0]]))
"""


def _ants(*arguments: str | Path) -> tuple[float, Path]:
    timed = time_process([PEER_PYTHON, "-c", _ANTS, *arguments])
    seconds, transform = json.loads(timed.output.splitlines()[-1])
    return seconds, Path(transform)


def _rigid(folder: Path) -> list[Cell]:
    heads = find_labelled_heads(SHARED_DATA / "ixi")[FIRST_HELD_OUT:][:_SUBJECTS]
    found = []
    for head, row in zip(
        heads, read_cohort(simulated(heads, folder, count=_SUBJECTS)), strict=True
    ):
        assert row.pet
        truth = matrix_of(read_transform(Path(row.extra["true_motion_file"])))
        peer_seconds, file = _ants("Rigid", head.t1, row.pet, folder / "rigid")
        pet, t1, brain = (read_scan(path) for path in (row.pet, head.t1, head.labels))
        start = time.perf_counter()
        mri = Head.of(t1, "MRI")
        ours, _ = coregister(Head.of(pet, "PET"), Anatomy.of_mri(mri, locate_mri(mri)), Hints())
        seconds = time.perf_counter() - start
        errors = [mean_distance(m, truth, brain) for m in (matrix_of(read_transform(file)), ours)]
        found.append([peer_seconds, seconds, *errors])
    peer, own, *errors = np.mean(found, axis=0).tolist()
    return ["PET to MRI; mean error (mm)", "Rigid", peer, own, peer / own, *errors]


def _to_mni(folder: Path) -> list[Cell]:
    atlas = load_atlas()
    template = write_volume(atlas.t1, folder / "template.nii")
    times, peers, ours = [], [], []
    for head in find_labelled_heads(SHARED_DATA / "ixi")[FIRST_HELD_OUT:][:_SUBJECTS]:
        peer_seconds, _ = _ants("SyN", template, head.t1, folder / "syn-", head.labels)
        peers.append(read_scan(folder / "syn-labels.nii").data.copy())
        t1, labels = read_scan(head.t1), read_scan(head.labels)
        start = time.perf_counter()
        transform = normalize_mri(t1).transform
        times.append([peer_seconds, time.perf_counter() - start])
        ours.append(resample(labels, atlas.grid, transform, "nearest").data)
    peer, own = np.mean(times, axis=0).tolist()
    return [
        "T1 to MNI; pooled Dice",
        "SyN",
        peer,
        own,
        peer / own,
        *map(pooled_dice, (peers, ours)),
    ]


def run() -> Table:
    with tempfile.TemporaryDirectory() as folder:
        rows = [_rigid(Path(folder)), _to_mni(Path(folder))]
    return Table(
        "Registration",
        ["Job", "ANTsPy", "Its seconds", "Ours", "Speed-up", "Its accuracy", "Ours"],
        rows,
        f"{_SUBJECTS} IXI heads that the atlas does not hold, with simulated PET.",
    )


if __name__ == "__main__":
    show(run())
