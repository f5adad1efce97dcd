"""A whole evaluation, beside plain DenseNet121, torchmetrics, prdc and scikit-learn.

36 levels, 2 classes and 70 subjects a set would take the peers half an hour on two cores. Each
side runs one level of one class at the full 70 subjects, and every step is multiplied out.
"""

import contextlib
import json
import os
import sys
import tempfile
import time
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import nibabel as nib
import numpy as np
from scipy import ndimage

from petgan.cohorts.table import write_cohort
from petgan.core.cohort import Cohort, Row
from petgan.core.result import Cell, Table
from petgan.core.spaces import LEVELS, NAMED_LEVELS, SLAB
from petgan.imaging.volume import Grid, Volume
from petgan.imaging.writing import write_volume
from petgan.stats.assessment import Samples, assess
from petgan.stats.embedding import PERPLEXITY, embed
from petgan.tasks.evaluate import Evaluate
from petgan.workflows.features import FeatureSource, published_weights
from Utilities.benchmarks.features import PlainDenseNet, simulated_slabs
from Utilities.benchmarks.fid import torchmetrics_fid
from Utilities.benchmarks.timing import show, time_side

SUBJECTS, CLASSES, LEVEL = 70, 2, 22
SETS = ("real", "synthetic", "training")
_REST = "Reading; for us also copies, release and report"
# How often a whole evaluation does what is timed once.
_REPEATS = {
    "Features": LEVELS * CLASSES,
    "Metrics; for us also intervals and tests": LEVELS * CLASSES,
    "t-SNE": len(NAMED_LEVELS) * CLASSES,
    _REST: CLASSES,
}
_FEATURES, _METRICS, _TSNE, _ = _REPEATS
_seconds: dict[str, float] = {}


@contextlib.contextmanager
def _step(name: str) -> Iterator[None]:
    start = time.perf_counter()
    yield
    _seconds[name] = (time.perf_counter() - start) * _REPEATS[name]


def _write_sets(folder: Path) -> None:
    """The time does not depend on the anatomy, so one simulated brain with new noise serves."""
    brain, chance = simulated_slabs(1)[0], np.random.default_rng(0)
    for name in SETS:
        rows = []
        for number in range(SUBJECTS):
            noise = ndimage.gaussian_filter(chance.normal(1, 0.7, brain.shape), 1)
            volume = Volume((brain * noise).T, Grid.of(SLAB).affine)
            pet = write_volume(volume, folder / name / f"{number:02d}.nii")
            columns = {"space": "MNI", "units": "suvr", "pet_digest": volume.digest()}
            rows.append(Row(f"{name}{number}", pet=pet, extra=columns))
        write_cohort(Cohort(tuple(rows)), folder / f"{name}.csv")


def _read(folder: Path) -> np.ndarray:
    files = [file for name in SETS for file in sorted((folder / name).iterdir())]
    return np.array([nib.load(file).dataobj[...].T[LEVEL - 1] for file in files])  # type: ignore[attr-defined]


def _plain(folder: Path) -> float:
    import torch
    from prdc import compute_prdc
    from sklearn.manifold import TSNE
    from sklearn.metrics.pairwise import euclidean_distances, rbf_kernel
    from sklearn.neighbors import NearestNeighbors
    from sklearn.preprocessing import scale
    from torchmetrics.image.kid import poly_mmd

    network = PlainDenseNet(published_weights())
    with _step(_REST):
        slices = _read(folder)
    with _step(_FEATURES):
        features = network(slices)
    real, synthetic, training = np.split(features, 3)
    with _step(_METRICS):
        for other in (training, synthetic):
            pooled = np.concatenate([real, other])
            rbf_kernel(pooled, gamma=0.5 / euclidean_distances(real, squared=True).mean())
            NearestNeighbors(n_neighbors=1).fit(pooled).kneighbors()
            poly_mmd(torch.tensor(real), torch.tensor(other))
            compute_prdc(real, other, nearest_k=5)
            found = torchmetrics_fid(real, other)
    with _step(_TSNE):
        TSNE(perplexity=PERPLEXITY).fit_transform(scale(features))
    return found


def _ours(folder: Path) -> float:
    os.environ["PETGAN_CACHE"] = str(folder / "cache")
    source, slices = FeatureSource(device="cpu"), _read(folder)
    source.of(slices[:1])
    with _step(_FEATURES):  # As many slices at a time as a scan has.
        parts = [source.of(slices[n : n + LEVELS]) for n in range(0, len(slices), LEVELS)]
    features = np.concatenate(parts)
    sets = np.split(features[:, None], 3)
    with _step(_METRICS):
        assess({"all": Samples(sets[0], sets[1], sets[2])}, seed=0)
    with _step(_TSNE):
        embed(features, seed=0)
    real, synthetic, training = (folder / f"{name}.csv" for name in SETS)
    task = Evaluate(
        real=real,
        synthetic=synthetic,
        training=training,
        levels=(LEVEL,),
        device="cpu",
        out=folder / "out",
        overwrite=True,
    )
    task.run()  # Fills the cache, so that the next run times the rest.
    with _step(_REST):
        return task.run().values["fid"]


def run() -> Table:
    title = f"A whole evaluation: {LEVELS} levels, {CLASSES} classes, {SUBJECTS} subjects a set"
    if missing := [name for name in ("torchmetrics", "prdc") if not find_spec(name)]:
        return Table(title, ["Missing peer"], [[name] for name in missing])
    with tempfile.TemporaryDirectory() as folder:
        _write_sets(Path(folder))
        runs = [time_side(__spec__.name, side, folder) for side in _SIDES]
    (plain, plain_fid), (ours, our_fid) = (json.loads(one.output.splitlines()[-1]) for one in runs)
    times = {step: (plain[step], ours[step]) for step in _REPEATS}
    times["Whole"] = sum(plain.values()), sum(ours.values())
    rows: list[list[Cell]] = [[step, a, b, a / b] for step, (a, b) in times.items()]
    return Table(
        title,
        ["Step", "Peers (s)", "PETGAN (s)", "Speed-up"],
        rows,
        f"Multiplied out from one level of one class, with an empty cache. FID {plain_fid:.4f} "
        f"and {our_fid:.4f}; peak memory {runs[0].peak_mb:.0f} and {runs[1].peak_mb:.0f} MB.",
    )


_SIDES = {"plain": _plain, "ours": _ours}

if __name__ == "__main__":
    if len(sys.argv) > 1:
        value = _SIDES[sys.argv[1]](Path(sys.argv[2]))
        print(json.dumps([_seconds, value]))
    else:
        show(run())
