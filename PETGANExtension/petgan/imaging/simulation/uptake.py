"""Where a tracer goes in a head, before the scanner blurs it. Cerebellar cortex is about 1."""

from dataclasses import dataclass

import numpy as np

from petgan.imaging.simulation.anatomy import Anatomy
from petgan.imaging.simulation.fields import blur, smooth_field

# MUSE label codes.
_FLUID = (4, 11, 46, 49, 50, 51, 52)
_WHITE = (*range(81, 96), 40, 41, 69)
_STRIATUM = (23, 30, 36, 37, 57, 58)
# Nuclei and tracts between grey and white: the share of white matter's extra uptake.
_MIXED = {(35,): 1.0, (55, 56): 0.8, (59, 60): 0.45, (61, 62): 0.8, (57, 58): 0.3, (36, 37): 0.1}
# Deposition, against 1 for association cortex. Primary cortex and the medial temporal lobe lag.
_DEPOSITION = {
    (100, 101, 140, 141, 166, 167, 168, 169, 124, 125): 1.2,  # Cingulate, precuneus, rectus.
    (148, 149, 150, 151, 176, 177, 182, 183): 0.6,  # Sensorimotor.
    (108, 109, 114, 115, 134, 135, 156, 157): 0.55,  # Visual.
    (116, 117, 170, 171, 202, 203, 31, 32): 0.4,  # Medial temporal and pole.
    (47, 48): 0.1,  # Hippocampus.
    _STRIATUM: 0.75,
    (59, 60): 0.2,  # Thalamus.
}


@dataclass(frozen=True)
class _Affinity:
    white: float
    soft_tissue: float
    marrow: float


_AFFINITIES = {
    "florbetaben": _Affinity(2.4, 0.9, 0.55),
    "florbetapir": _Affinity(2.4, 0.95, 1.2),
    "flutemetamol": _Affinity(2.7, 0.8, 0.45),
    "nav4694": _Affinity(2.05, 0.6, 0.35),
    "pib": _Affinity(2.05, 0.65, 0.35),
}


def non_specific(anatomy: Anatomy, tracer: str, chance: np.random.Generator) -> np.ndarray:
    """Uptake with no amyloid: myelin, grey matter, scalp and marrow."""
    affinity, grid = _AFFINITIES[tracer], anatomy.t1.grid
    white = affinity.white * np.exp(chance.normal(0, 0.06))
    by_label = np.ones(256, np.float32)
    by_label[list(_FLUID)] = 0.12
    by_label[list(_WHITE)] = white
    by_label[[40, 41]] = white * 1.1
    for codes, share in _MIXED.items():
        by_label[list(codes)] = 1 + share * (white - 1)
    brain = by_label[anatomy.labels] * np.exp(0.035 * smooth_field(grid, 22, chance))
    # Deep white matter has more myelin than the blades inside gyri.
    is_white = np.isin(anatomy.labels, _WHITE)
    brain *= 1 + is_white * 0.4 * (blur(is_white, grid, 12) - 0.6)
    brain[anatomy.labels == 1] = 0.35  # Sulci hold vessels and meninges as well as fluid.

    soft = affinity.soft_tissue * np.exp(chance.normal(0, 0.15))
    marrow = affinity.marrow * np.exp(chance.normal(0, 0.3))
    outside = soft * anatomy.soft_tissue * np.exp(0.12 * smooth_field(grid, 30, chance))
    outside += marrow * anatomy.marrow * np.exp(0.22 * smooth_field(grid, 25, chance))
    return np.where(anatomy.labels > 0, brain, outside)


def deposition(anatomy: Anatomy, chance: np.random.Generator) -> np.ndarray:
    """The pattern of one subject's amyloid: regional, patchy, and heavier on one side."""
    grid = anatomy.t1.grid
    by_label = np.zeros(256, np.float32)
    by_label[100:] = 1
    for codes, weight in _DEPOSITION.items():
        by_label[list(codes)] = weight * np.exp(chance.normal(0, 0.12))
    grey = by_label[anatomy.labels]
    # Plaques reach into the white matter just under the cortex.
    under = np.isin(anatomy.labels, range(81, 89)) * blur(grey, grid, 7) * 0.7
    side = chance.normal(0, 0.07) * np.tanh(anatomy.rightward / 8)
    return (grey + under) * np.exp(side + 0.14 * smooth_field(grid, 32, chance))
