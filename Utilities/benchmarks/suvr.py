"""SUVR from a PET alone, as a whole process, beside DCCC."""

import json
import re
import tempfile
from pathlib import Path

import numpy as np

from petgan.core.result import RESULT_FILE, Cell, Table
from petgan.imaging.reading import read_scan
from petgan.imaging.volume import Volume
from petgan.imaging.writing import write_volume
from Utilities.benchmarks.registration_cases import GROUP_SUVR, poses_of, warped_group_mean
from Utilities.benchmarks.timing import PEER_PYTHON, PETGAN, SHARED_DATA, Timed, show, time_process

# Seeds that no setting was tuned on.
_SEEDS = range(101, 106)
_DCCC = "import sys, dcccpy; print(dcccpy.centiloid(*sys.argv[1:], suvr=True).stdout)"


def _ours(scan: Path) -> tuple[float, Timed]:
    out = scan.with_name("out")
    timed = time_process([*PETGAN, "prepare", "--pet", scan, "--out", out, "--overwrite"])
    return json.loads((out / RESULT_FILE).read_text())["values"]["suvr"], timed


def _dccc(scan: Path) -> tuple[float, Timed]:
    timed = time_process([PEER_PYTHON, "-c", _DCCC, scan, scan.with_name("dccc.nii")])
    return float(re.findall(r"SUVr: *([\d.]+)", timed.output)[0]), timed


def run() -> Table:
    real = read_scan(SHARED_DATA / "pet/amyloid.nii.gz")
    scans: list[Volume] = [real, *poses_of(real).values()]
    posed = len(scans)
    scans += [warped_group_mean(SHARED_DATA, g, seed) for g in GROUP_SUVR for seed in _SEEDS]
    truth = np.repeat(list(GROUP_SUVR.values()), len(_SEEDS))
    with tempfile.TemporaryDirectory() as folder:
        files = (write_volume(scan, Path(folder, "pet.nii.gz")) for scan in scans)
        pairs = [(_dccc(file), _ours(file)) for file in files]
    rows: list[list[Cell]] = []
    peers = float(np.median([timed.seconds for (_, timed), _ in pairs]))
    for name, found in zip(("DCCC", "PETGAN"), zip(*pairs, strict=True), strict=True):
        suvrs = np.array([suvr for suvr, _ in found])
        seconds = float(np.median([timed.seconds for _, timed in found]))
        errors, drift = np.abs(suvrs[posed:] / truth - 1), np.abs(suvrs[1:posed] / suvrs[0] - 1)
        shares = [f"{share:.2%}" for share in (errors.mean(), errors.max(), drift.max())]
        peak = max(timed.peak_mb for _, timed in found)
        rows.append([name, seconds, peers / seconds, peak, *shares, float(suvrs[0])])
    columns = ["Tool", "Seconds", "Speed-up", "Peak MB", "Mean error", "Worst error"]
    return Table(
        "SUVR from PET alone",
        [*columns, "Worst drift", "The real scan"],
        rows,
        f"Error: {len(truth)} real group means under known warps, with noise. "
        f"Drift: one real scan in {posed - 1} other poses. Seconds are the median of all.",
    )


if __name__ == "__main__":
    show(run())
