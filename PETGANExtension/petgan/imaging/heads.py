"""A scan made ready for registration, and the search for the head in it."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product

import numpy as np

from petgan.core.errors import PetganError
from petgan.imaging.affine_fit import TYPICAL_SIZE, Model, fit_affine, rotation
from petgan.imaging.sampling import Sampler, blur, cut, moved, points_of, shifted
from petgan.imaging.volume import Volume

BRAIN_CENTRE = np.array([0.0, -20.0, 12.0])
SEARCH_FWHM = 12.0
_LARGEST_BRAIN_ML = 2500  # With a generous mask round it.
_LONGEST_SIDE_MM = 2500
_CUT_AREA_MM2 = 1500


@dataclass(frozen=True, eq=False)
class Alignment:
    """`affine` takes MNI points to the scan. `likeness` runs from 0 to 1."""

    affine: np.ndarray
    likeness: float


@dataclass(frozen=True, eq=False)
class Head:
    """A scan at about 2 mm, scaled so that bright tissue is near 1, and NaN where it has no data.

    It is `masked` when all but the brain has been blanked.
    """

    volume: Volume
    masked: bool

    @classmethod
    def of(cls, scan: Volume, name: str) -> Head:
        """`name` says what the scan should be, for messages."""
        scan = _cropped(scan.canonical(), name)
        filled = np.isfinite(scan.data) & (scan.data != 0)
        masked = filled.sum() * scan.grid.spacing.prod() < 1000 * _LARGEST_BRAIN_ML
        data = np.where(filled, scan.data, 0).astype(np.float32, copy=False)
        fwhm = 2.0 if scan.grid.spacing.min() < 1.5 else 0.0
        small = blur(scan.with_data(data), fwhm, 2.0)
        level = _tissue_level(blur(small, 8.0, 4.0).data)
        if not level > 0:
            raise PetganError(f"The {name} holds no positive signal. Check the file.")
        small = small.with_data(np.clip(small.data / level, -1, 3))
        if masked:
            return cls(_with_margin(small), True)
        if not filled.all():
            small.data[_cut_away(small, blur(scan.with_data(filled), fwhm, 2.0).data < 0.9)] = (
                np.nan
            )
        return cls(small, False)

    def sampler(self, fwhm: float) -> Sampler:
        return Sampler(blur(self.volume, fwhm, fwhm / 3) if fwhm else self.volume)


def find_head(
    head: Head,
    model: Model,
    refine: Callable[[np.ndarray], Alignment],
    good_enough: float,
    start: np.ndarray | None,
) -> Alignment:
    """Try ever less likely poses, until `refine` finds a coarse fit to be `good_enough`."""
    smooth = blur(head.volume, SEARCH_FWHM, 4.0)
    scan = Sampler(smooth)
    best = Alignment(np.eye(4), -1.0)
    for poses in _poses(smooth) if start is None else [[start]]:
        rigid = [fit_affine(scan, model, pose, True, steps=14, tolerance=0.5) for pose in poses]
        for fit in sorted(rigid, key=lambda fit: fit.merit, reverse=True)[:2]:
            found = refine(fit_affine(scan, model, fit.matrix, steps=15, tolerance=0.3).matrix)
            best = max(best, found, key=lambda alignment: alignment.likeness)
            if best.likeness > good_enough:
                return best
    return best


def _poses(smooth: Volume) -> Iterator[list[np.ndarray]]:
    points = points_of(smooth.data > 0.3, smooth.grid)
    area = smooth.grid.spacing.prod()

    def pose(turn: np.ndarray, up: np.ndarray, drop: float = 0.0) -> np.ndarray:
        """With the brain in the top of whatever the scan shows, however much body lies below."""
        heights = up @ points
        top = np.sort(heights)[-min(len(heights), int(20_000 / area) + 1)]
        centre = points[:, heights > top - 115].mean(axis=1) - drop * up
        matrix = turn @ np.diag([TYPICAL_SIZE] * 3 + [1.0])
        matrix[:3, 3] = centre - moved(matrix, BRAIN_CENTRE[:, None])[:, 0]
        return matrix

    upright = np.array([0.0, 0.0, 1.0])
    yield [pose(rotation(pitch), upright) for pitch in (-35, -10, 15, 40)]
    turns = [rotation(*angles) for angles in product((-50, -15, 20, 55), (-30, 30), (-35, 35))]
    yield [pose(turn, turn[:3, 2]) for turn in turns] + [
        pose(rotation(pitch), upright, drop) for pitch in (-25, 0, 25) for drop in (-25, 30)
    ]
    # A header that has the patient prone, or on their side, or feet first.
    ups = [(0, 0), (90, 0), (180, 0), (270, 0), (0, 90), (0, 270)]
    turns = [rotation(*up) @ rotation(yaw=yaw) for up in ups for yaw in (0, 90, 180, 270)]
    yield [pose(turn, turn[:3, 2]) for turn in turns[1:]]


def _cropped(scan: Volume, name: str) -> Volume:
    filled = np.isfinite(scan.data) & (scan.data != 0)
    if not filled.any():
        raise PetganError(f"The {name} is empty: every voxel is zero or missing. Check the file.")
    spans = [np.flatnonzero(filled.any(axis=others)) for others in ((1, 2), (0, 2), (0, 1))]
    scan = cut(scan, [span[0] for span in spans], [span[-1] + 1 for span in spans])
    data = scan.data
    size = np.array(data.shape) * scan.grid.spacing
    if size.min() < 40 or size.max() > _LONGEST_SIDE_MM or min(data.shape) < 8:
        sides = " × ".join(f"{side:.0f}" for side in size)
        raise PetganError(
            f"The {name} covers {sides} mm in {' × '.join(map(str, data.shape))} voxels, so it "
            "is not a whole head. Check the file and its voxel size."
        )
    return scan


def _tissue_level(smooth: np.ndarray) -> float:
    """A high value of the tissue, whatever the amount of air, and ignoring small hot spots."""
    tissue = smooth[smooth > smooth.mean()]
    return float(np.percentile(tissue, 85)) if tissue.size else float(smooth.mean())


def _with_margin(brain: Volume) -> Volume:
    """A masked brain with zeros round it, except where the field of view cut through it."""
    spacing = brain.grid.spacing
    margins = [
        [
            int(30 / spacing[axis])
            if (brain.data.take(side, axis) > 0.2).sum() * spacing.prod() / spacing[axis]
            < _CUT_AREA_MM2
            else 0
            for side in (0, -1)
        ]
        for axis in range(3)
    ]
    return Volume(np.pad(brain.data, margins), shifted(brain.affine, [-low for low, _ in margins]))


def _cut_away(scan: Volume, blank: np.ndarray) -> np.ndarray:
    """The blank voxels that border on tissue, and so lack data. The rest are air."""
    known = (~blank).astype(np.float32)
    share, total = blur(scan.with_data(np.stack([known, known * scan.data])), 14.0).data
    beside_tissue = total > 0.25 * share + 1e-9
    # Far from any data, a voxel tells nothing either way. Lone zeros amid data are only noise.
    return blank & (share < 0.8) & (beside_tissue | (share < 1e-3))
