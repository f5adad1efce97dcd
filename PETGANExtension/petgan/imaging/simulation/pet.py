"""One simulated scan: uptake, set to a burden, then blurred and made noisy by a scanner."""

import math
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from petgan.core.tracers import Tracer
from petgan.imaging.resampling import itk_transform, resample
from petgan.imaging.simulation.anatomy import Anatomy
from petgan.imaging.simulation.fields import blur
from petgan.imaging.simulation.uptake import deposition, non_specific
from petgan.imaging.volume import Grid, Volume

_SCANNER_SHAPE = (128, 128, 90)
_SCANNER_SPACING = 2.0
_SCATTER = 0.06


@dataclass(frozen=True)
class Scanner:
    """`fwhm` is the resolution in millimetres; `noise` is the standard deviation at SUVR 1."""

    fwhm: float
    noise: float

    @classmethod
    def draw(cls, chance: np.random.Generator) -> "Scanner":
        """From a sharp, noisy clinical scan to one as smooth as ADNI's."""
        fwhm = chance.uniform(6.0, 8.5)
        return cls(fwhm, 0.06 * (6.5 / fwhm) ** 1.5 * math.exp(chance.normal(0, 0.35)))


def expected_suvr(
    anatomy: Anatomy,
    tracer: Tracer,
    centiloid: float,
    scanner: Scanner,
    chance: np.random.Generator,
) -> Volume:
    """The noise-free scan on the T1's grid. The standard regions measure `centiloid` on it."""
    grid = anatomy.t1.grid
    base = non_specific(anatomy, tracer.name, chance)
    # Scatter correction leaves a faint haze.
    base = blur(base, grid, scanner.fwhm) + _SCATTER * blur(base, grid, 24)
    amyloid = blur(deposition(anatomy, chance), grid, scanner.fwhm)
    cortex, reference = (weights / weights.sum() for weights in (anatomy.cortex, anatomy.reference))
    shortfall = tracer.suvr(centiloid) * reference - cortex  # Weighs to zero at the right burden.
    amount = -(base * shortfall).sum() / (amyloid * shortfall).sum()
    uptake = np.maximum(base + np.float32(amount) * amyloid, 0)
    return anatomy.t1.with_data(uptake / (uptake * reference).sum())


def with_noise(pet: Volume, scanner: Scanner, chance: np.random.Generator) -> Volume:
    """Counting noise, whose variance follows the uptake, correlated by reconstruction."""
    white = chance.standard_normal(pet.data.shape, dtype=np.float32)
    grain = blur(white, pet.grid, 0.85 * scanner.fwhm)
    grain *= scanner.noise / grain.std()
    return pet.with_data(np.maximum(pet.data + grain * np.sqrt(pet.data), 0))


def head_motion(centre: np.ndarray, size: float, chance: np.random.Generator) -> np.ndarray:
    """A rigid move from the MRI to the PET: up to `size` degrees and millimetres on each axis."""
    motion = np.eye(4)
    motion[:3, :3] = Rotation.from_euler("xyz", chance.uniform(-size, size, 3), True).as_matrix()
    motion[:3, 3] = centre - motion[:3, :3] @ centre + chance.uniform(-size, size, 3)
    return motion


def in_scanner(pet: Volume, centre: np.ndarray, motion: np.ndarray) -> Volume:
    """The head, moved by `motion`, on a PET scanner's grid."""
    affine = np.diag([-_SCANNER_SPACING, _SCANNER_SPACING, _SCANNER_SPACING, 1.0])
    moved_centre = motion[:3, :3] @ centre + motion[:3, 3]
    affine[:3, 3] = moved_centre - affine[:3, :3] @ (np.array(_SCANNER_SHAPE) - 1) / 2
    to_mri = itk_transform(np.linalg.inv(motion))
    scanned = resample(pet, Grid(_SCANNER_SHAPE, affine), to_mri, "cubic")
    return scanned.with_data(np.maximum(scanned.data, 0))
