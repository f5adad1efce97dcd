"""Whether a fit can be trusted, and whether the scan is what it was given as."""

import numpy as np

from petgan.imaging.affine_fit import solve_weights
from petgan.imaging.atlas import load_atlas
from petgan.imaging.heads import BRAIN_CENTRE, Head
from petgan.imaging.sampling import blur, moved, points_of

# How far a head may be stretched, along any axis, to match the template.
SIZE_RANGE = (0.62, 1.25)


def likeness(values: np.ndarray, maps: np.ndarray, points: np.ndarray, depth: np.ndarray) -> float:
    """The share of a scan's pattern that `maps` explain, beyond what any shaded ball would have."""
    seen = np.isfinite(values)
    if seen.mean() < 0.3:
        return 0.0
    x, y, z = (points[:, seen] - BRAIN_CENTRE[:, None]) / 70
    shading = [x**0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z]
    rim = np.exp(-np.maximum(depth[seen], 0) / 6)
    ball = np.stack([*shading, rim])
    both = np.vstack([ball, maps[:, seen]])
    values = values[seen].astype(np.float64)
    before, after = (np.var(values - solve_weights(m, values) @ m) for m in (ball, both))
    return float(np.clip(1 - after / (before + 1e-5), 0, 1))


def is_head_sized(affine: np.ndarray) -> bool:
    sizes = np.linalg.svd(affine[:3, :3], compute_uv=False)
    within = SIZE_RANGE[0] < sizes[-1] and sizes[0] < SIZE_RANGE[1]
    return bool(within and np.linalg.det(affine) > 0)


def modality(head: Head, affine: np.ndarray) -> str:
    """ "mri", "pet", or "" when the scan could be either.

    A negative amyloid scan has a T1's contrast, so contrast cannot tell. But only an MRI has steep
    edges beside flat white matter, or a scalp that stands clear of a black skull.
    """
    edges, detail, scalp = _signs(head, affine)
    if scalp > 0.42 or (edges > 4.2 and detail > 1.75):
        return "mri"
    return "pet" if edges < 3.8 and (detail < 2.3 if head.masked else scalp < 0.18) else ""


def _signs(head: Head, affine: np.ndarray) -> tuple[float, float, float]:
    depth = blur(load_atlas().depth, 0, 4.0)
    sharp, inside = head.sampler(0), points_of(depth.data > 4, depth.grid)
    _, gradients = sharp(affine, inside)
    values, smooth_gradients = head.sampler(6.0)(affine, inside)
    seen = np.isfinite(values + gradients[0])
    if seen.mean() < 0.3:
        return 0.0, 0.0, 0.0
    slope, smooth_slope = (
        np.linalg.norm(g[:, seen], axis=0) for g in (gradients, smooth_gradients)
    )
    white, steep = np.percentile(values[seen], 70), np.percentile(slope, 95)
    edges = steep / (np.median(slope[values[seen] >= white]) + 1e-6)
    detail = steep / (np.percentile(smooth_slope, 95) + 1e-6)

    surface = points_of(np.abs(depth.data) < 2, depth.grid)
    surface = surface[:, surface[2] > 10]
    outward = surface - BRAIN_CENTRE[:, None].astype(np.float32)
    outward /= np.linalg.norm(outward, axis=0)
    rays = np.stack([sharp(affine, surface + mm * outward)[0] for mm in range(-2, 26, 2)])
    rises = np.nan_to_num(rays - np.fmin.accumulate(rays)).max(axis=0)
    return float(edges), float(detail), float(np.median(rises) / max(white, 1e-6))


def distance_between(first: np.ndarray, second: np.ndarray | None = None) -> float:
    """The mean millimetres between where two affines put the brain. The second may be no move."""
    depth = blur(load_atlas().depth, 0, 8.0)
    difference = first - (np.eye(4) if second is None else second)
    return float(
        np.linalg.norm(moved(difference, points_of(depth.data > 0, depth.grid)), axis=0).mean()
    )
