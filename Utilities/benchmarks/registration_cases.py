"""Scans with a known answer, for the benchmarks and tests of preparation.

They are made with scipy alone, so that none of the code under test has a part in the answer.
"""

from pathlib import Path

import numpy as np
from scipy import ndimage
from scipy.spatial.transform import Rotation

from petgan.imaging.reading import read_scan
from petgan.imaging.volume import Grid, Volume

# The standard SUVR of each real group mean of florbetaben scans.
GROUP_SUVR = {"neg": 1.020, "all": 1.286, "pos": 1.554}
# The atlas is built from earlier IXI subjects only.
FIRST_HELD_OUT = 100


def held_out_subject(data: Path, number: int) -> tuple[Volume, Volume]:
    """A real T1 and its label map."""
    t1 = sorted((data / "ixi" / "t1").glob("*.nii.gz"))[FIRST_HELD_OUT + number]
    return read_scan(t1), read_scan(data / "ixi" / "labels" / t1.name.replace("T1", "T1_DLMUSE"))


def pose(degrees: tuple[float, ...], shift: tuple[float, ...] = (0, 0, 0)) -> np.ndarray:
    matrix = np.eye(4)
    matrix[:3, :3], matrix[:3, 3] = Rotation.from_euler("xyz", degrees, True).as_matrix(), shift
    return matrix


def centre_of(volume: Volume) -> np.ndarray:
    return (volume.affine @ [*ndimage.center_of_mass(volume.data), 1])[:3]


def about(centre: np.ndarray, matrix: np.ndarray) -> np.ndarray:
    return pose((0, 0, 0), tuple(centre)) @ matrix @ pose((0, 0, 0), tuple(-centre))


def scanner_grid(centre: np.ndarray, shape: tuple[int, int, int] = (112, 120, 100)) -> Grid:
    affine = np.diag([-2.0, 2.0, 2.0, 1.0])
    affine[:3, 3] = centre - affine[:3, :3] @ (np.array(shape) - 1) / 2
    return Grid(shape, affine)


def moved(
    volume: Volume, motion: np.ndarray, grid: Grid, bend: np.ndarray | float = 0.0, order: int = 1
) -> Volume:
    """`volume` after `motion`, on `grid`. `bend` adds millimetres at each of the grid's voxels."""
    back = np.linalg.inv(motion) @ grid.affine
    places = back[:3, :3] @ np.indices(grid.shape).reshape(3, -1) + back[:3, 3:] + bend
    to_index = np.linalg.inv(volume.affine)
    index = to_index[:3, :3] @ places + to_index[:3, 3:]
    data = ndimage.map_coordinates(volume.data, index, order=order).reshape(grid.shape)
    return Volume(np.maximum(data, 0), grid.affine)


def noisy(volume: Volume, level: float, chance: np.random.Generator) -> Volume:
    """With correlated counting noise, whose standard deviation is `level` at a value of 1."""
    grain = ndimage.gaussian_filter(chance.standard_normal(volume.data.shape, np.float32), 1.0)
    data = volume.data + level * grain / grain.std() * np.sqrt(volume.data)
    return volume.with_data(np.maximum(data, 0))


def warped_group_mean(data: Path, group: str, seed: int) -> Volume:
    """Turned by up to 20°, resized, bent by 1.5 mm on each axis (RMS), and given 10% noise."""
    chance = np.random.default_rng([seed, list(GROUP_SUVR).index(group)])
    motion = pose(tuple(chance.uniform(-1, 1, 3) * [20, 8, 8]), tuple(chance.uniform(-8, 8, 3)))
    motion = motion @ np.diag([*chance.normal(0.94, 0.03, 3), 1])
    grid = scanner_grid(np.array([0.0, -18.0, 5.0]))
    zoom = np.array(grid.shape) / 6
    bend = np.stack([ndimage.zoom(chance.normal(size=(6, 6, 6)), zoom, order=2) for _ in range(3)])
    mean = read_scan(data / "pet-means" / f"florbetaben_{group}.nii.gz")
    return noisy(moved(mean, motion, grid, 1.5 * bend.reshape(3, -1) / bend.std()), 0.1, chance)


def poses_of(scan: Volume) -> dict[str, Volume]:
    """One scan as other scanners and converters would have stored it."""
    centre = centre_of(scan)
    grid = scanner_grid(centre, (128, 128, 120))
    swap = np.array([[0, 0, 1, 0], [1, 0, 0, 0], [0, 1, 0, 0], [0, 0, 0, 1]])
    return {
        "origin 400 mm away": Volume(scan.data, pose((0, 0, 0), (400, -50, 120)) @ scan.affine),
        "other axis order": Volume(scan.data.transpose(1, 2, 0), scan.affine @ swap),
        "values × 1e-8": scan.with_data(scan.data * np.float32(1e-8)),
        "header turned": Volume(scan.data, pose((25, 10, -15)) @ scan.affine),
        "pitched 25°": moved(scan, about(centre, pose((25, 0, 0))), grid),
        "pitched -25°": moved(scan, about(centre, pose((-25, 0, 0))), grid),
        "rolled and turned": moved(scan, about(centre, pose((0, 12, 20))), grid),
        "100 mm of neck": with_neck(scan, 100),
    }


def with_neck(scan: Volume, millimetres: float) -> Volume:
    scan = scan.canonical()
    count = round(millimetres / scan.grid.spacing[2])
    # The end planes of a PET are its noisiest, so the neck repeats one a little way in.
    neck = np.repeat(scan.data[:, :, 3:4], count, axis=2)
    return Volume(np.dstack([neck, scan.data]), scan.affine @ pose((0, 0, 0), (0, 0, -count)))


def mean_distance(first: np.ndarray, second: np.ndarray, brain: Volume) -> float:
    """The mean millimetres between where two matrices put the voxels of `brain`."""
    index = np.array(np.nonzero(brain.data))
    difference = (first - second) @ brain.affine
    return float(np.linalg.norm(difference[:3, :3] @ index + difference[:3, 3:], axis=0).mean())


def pooled_dice(label_maps: list[np.ndarray]) -> float:
    """Over all labels at once, averaged over pairs of subjects."""
    pairs = [(one, other) for at, one in enumerate(label_maps) for other in label_maps[:at]]
    return float(
        np.mean(
            [2 * ((a == b) & (a > 0)).sum() / ((a > 0).sum() + (b > 0).sum()) for a, b in pairs]
        )
    )
