"""The standard voxel grids. Coordinates are RAS millimetres."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Space:
    """An axis-aligned grid of cubic voxels. `origin` is the centre of the first voxel."""

    shape: tuple[int, int, int]
    spacing: float
    origin: tuple[float, float, float]


# The whole head in MNI space. The atlas and prepared scans lie on it, and every side halves four
# times, as the generator needs.
MNI = Space((96, 112, 96), 2.0, (-96.0, -128.0, -86.0))

# Kang et al. 2020: slices 15 to 50 of SPM8's default box. Its voxels are voxels of `MNI`.
SLAB = Space((79, 95, 36), 2.0, (-78.0, -112.0, -22.0))

# Yan et al. 2018: the head at its own size, AC-PC aligned, centred on the brain.
YAN = Space((160, 160, 96), 1.5, (-119.25, -137.25, -66.0))

LEVELS = SLAB.shape[2]
NAMED_LEVELS = {"TL": 4, "FL": 10, "PP1": 16, "PP2": 22, "PL1": 28, "PL2": 34}

# One fixed range for scores, features and pictures, so that none depends on a scan's maximum.
SUVR_RANGE = 3.0


def level_height(level: int) -> float:
    """The MNI z of a slab level, counted from 1."""
    return SLAB.origin[2] + (level - 1) * SLAB.spacing
