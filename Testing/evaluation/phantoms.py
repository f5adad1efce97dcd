"""Quick stand-ins for prepared scans: the atlas under a random warp, with noise."""

from functools import cache

import numpy as np
from scipy import ndimage

from petgan.cohorts.table import write_cohort
from petgan.core.cohort import Cohort, Row
from petgan.core.spaces import SLAB
from petgan.imaging.atlas import load_atlas
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Grid, Volume
from petgan.imaging.writing import write_volume


@cache
def slab(seed, label="negative"):
    chance = np.random.default_rng(seed)
    codes = resample(load_atlas().labels, Grid.of(SLAB), interpolation="nearest").data.T
    cortex = chance.normal(1.7 if label == "positive" else 1.0, 0.05)
    uptake = np.select([codes >= 100, codes >= 81, codes > 0], [cortex, 1.9, 0.8], 0.1)
    warp = chance.normal(0, 1.5, (3, 9, 19, 16)).repeat(4, 1).repeat(5, 2).repeat(5, 3)[..., :79]
    points = np.indices(codes.shape) + ndimage.uniform_filter(warp, (1, 3, 5, 5))
    warped = ndimage.map_coordinates(uptake, points, order=0, mode="nearest")
    noisy = warped * chance.normal(1, 0.2, codes.shape)
    return ndimage.gaussian_filter(noisy, 1.2).astype(np.float32)


def write_set(folder, slabs, labels=None, name="scan", splits=None, origin="", units="suvr"):
    """A prepared cohort's table. Subjects and files are called `name` and a number from 1."""
    rows = []
    for index, data in enumerate(slabs):
        subject, volume = f"{name}{index + 1}", Volume(data.T, Grid.of(SLAB).affine)
        rows.append(
            Row(
                subject,
                pet=write_volume(volume, folder / f"{subject}.nii"),
                label=labels[index] if labels else "",
                split=splits[index] if splits else "",
                origin=origin,
                extra={"space": "MNI", "units": units, "pet_digest": volume.digest()},
            )
        )
    return write_cohort(Cohort(tuple(rows)), folder / "cohort.csv")
