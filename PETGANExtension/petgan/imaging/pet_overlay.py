"""Rigid registration of two PETs of one head."""

import numpy as np

from petgan.imaging.affine_fit import Model, fit_affine, rigid_about
from petgan.imaging.atlas import load_atlas
from petgan.imaging.heads import BRAIN_CENTRE, Head
from petgan.imaging.normalization import align_pet
from petgan.imaging.resampling import itk_transform, resample
from petgan.imaging.sampling import blur, moved, points_of
from petgan.imaging.volume import Volume

_SMOOTHING = 6.0
_MARGIN = 12


def overlaid(moving: Volume, fixed: Volume) -> Volume:
    """`moving`, with its header turned and shifted so that it lies over `fixed`."""
    to_fixed, to_moving = align_pet(fixed), align_pet(moving)
    depth = blur(load_atlas().depth, 0, 4.0)
    smooth = blur(fixed, _SMOOTHING, 2.0)
    values = resample(smooth, depth.grid, itk_transform(to_fixed), outside=np.nan).data
    near = (depth.data > -_MARGIN) & np.isfinite(values)
    values = values[near] / values[near].mean()
    # Turning about the brain's centre keeps the fit well conditioned.
    origin = np.eye(4)
    origin[:3, 3] = moved(to_fixed, BRAIN_CENTRE[:, None])[:, 0]
    points = moved(np.linalg.inv(origin) @ to_fixed, points_of(near, depth.grid))
    model = Model(points, np.stack([values, values**2, np.ones_like(values)]))
    start = rigid_about(to_moving @ np.linalg.inv(to_fixed), origin[:3, 3]) @ origin
    fit = fit_affine(Head.of(moving, "PET").sampler(_SMOOTHING), model, start, True, 30, 0.01)
    return Volume(moving.data, origin @ np.linalg.inv(fit.matrix) @ moving.affine)
