"""Rigid registration of a PET to the same subject's MRI or CT.

The anatomy is split into classes by intensity and place, each is blurred as the scanner would blur
it, and the PET is fitted as their weighted sum. Unlike mutual information, this knows about blur.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from petgan.imaging.affine_fit import Model, fit_affine, rigid_about, solve_weights
from petgan.imaging.atlas import load_atlas
from petgan.imaging.heads import BRAIN_CENTRE, Alignment, Head
from petgan.imaging.quality import likeness
from petgan.imaging.resampling import itk_transform, resample
from petgan.imaging.sampling import Sampler, blur, moved, points_of
from petgan.imaging.volume import Volume

_SMOOTHING = 4.0  # Of the PET, against noise, in mm.
_RESOLUTIONS = (5.0, 6.5, 8.0, 10.0)  # Of the smoothed PET.
_MARGIN = 16
# Regional uptake, which the anatomy cannot predict, is smooth and would pass for a shift. So the
# last fit sees only what a blur of this many mm removes.
_DETAIL = 12.0
# T1 intensities, as shares of white matter's, between which uptake is interpolated.
_BRAIN_KNOTS = (0.2, 0.45, 0.65, 0.85, 1.0)
_OUTER_KNOTS = (0.05, 0.3, 0.7, 1.2)


@dataclass(frozen=True, eq=False)
class Anatomy:
    """Class maps of shape (m, ...) on the MNI grid. `affine` takes that grid to the MRI or CT.

    The last fit sees the brain and `margin` mm round it.
    """

    classes: np.ndarray
    affine: np.ndarray
    margin: float = _MARGIN

    @classmethod
    def of_mri(cls, head: Head, affine: np.ndarray) -> "Anatomy":
        atlas = load_atlas()
        t1 = resample(head.volume, atlas.grid, itk_transform(affine), outside=np.nan).data
        t1 = t1 / _shading(t1)
        inside = np.clip(atlas.depth.data / np.float32(3) + 1.2, 0, 1)
        hindbrain = blur(atlas.regions.with_data(np.isin(atlas.regions.data, (14, 15))), 8.0).data
        brain = _shares(t1, _BRAIN_KNOTS) * inside
        grey = brain[2] + (brain[1] + brain[3]) / 2
        outer = _shares(t1, _OUTER_KNOTS)[1:] * (1 - inside)
        return cls(np.stack([grey, *brain[[0, 1, 3, 4]], grey * hindbrain, *outer]), affine, 4)

    def register(self, pet: Head, starts: Sequence[np.ndarray]) -> Alignment:
        """The rigid transform from the anatomy to the PET, refined from the best of `starts`."""
        classes = self._reduced()
        centre = moved(self.affine, BRAIN_CENTRE[:, None])[:, 0]
        scan, coarse = pet.sampler(9.0), self._model(_at(classes, 11.0), 8.0, _MARGIN)
        fits = [
            fit_affine(scan, coarse, rigid_about(start, centre) @ self._origin, True, 25, 0.1)
            for start in starts
        ]
        matrix = max(fits, key=lambda fit: fit.merit).matrix
        scan = Sampler(_detail(blur(pet.volume, _SMOOTHING)))

        def explained(maps: Volume) -> float:
            return fit_affine(scan, self._model(maps, 8.0, self.margin), matrix, True, 3).explained

        maps = max((_detail(_at(classes, fwhm)) for fwhm in _RESOLUTIONS), key=explained)
        matrix = fit_affine(
            scan, self._model(maps, 4.0, self.margin), matrix, True, 20, 0.01
        ).matrix
        return self._judged(pet, classes, matrix @ np.linalg.inv(self._origin))

    def judge(self, pet: Head, matrix: np.ndarray) -> Alignment:
        return self._judged(pet, self._reduced(), matrix)

    @property
    def _origin(self) -> np.ndarray:
        """Turning about the brain, not the scanner's origin, keeps the fit well conditioned."""
        origin = np.eye(4)
        origin[:3, 3] = moved(self.affine, BRAIN_CENTRE[:, None])[:, 0]
        return origin

    def _reduced(self) -> Volume:
        return blur(Volume(self.classes, load_atlas().grid.affine), 4.0, 4.0)

    def _model(self, classes: Volume, spacing: float, margin: float) -> Model:
        smooth, depth = (blur(volume, 0, spacing) for volume in (classes, load_atlas().depth))
        mask = (depth.data > -margin) & np.isfinite(smooth.data[0])
        points, maps = points_of(mask, depth.grid), smooth.data[:, mask]
        # Amyloid is patchy and lopsided, which must not pass for a shift.
        x, y, z = (points - BRAIN_CENTRE[:, None].astype(np.float32)) / 70
        patches = [maps[0] * term for term in (x, y, z, x * x, y * y, z * z, x * y, x * z, y * z)]
        to_centred = np.linalg.inv(self._origin) @ self.affine
        return Model(moved(to_centred, points), np.stack([*maps, *patches, np.ones_like(x)]))

    def _judged(self, pet: Head, classes: Volume, matrix: np.ndarray) -> Alignment:
        smooth, depth = blur(classes, 8.0), blur(load_atlas().depth, 0, 4.0)
        mask = (depth.data > -_MARGIN / 2) & np.isfinite(smooth.data[0])
        points = points_of(mask, depth.grid)
        values, _ = Sampler(blur(pet.volume, 7.0))(matrix @ self.affine, points)
        return Alignment(matrix, likeness(values, smooth.data[:, mask], points, depth.data[mask]))


def _at(classes: Volume, fwhm: float) -> Volume:
    return blur(classes, np.sqrt(fwhm**2 - 16))  # They have 4 mm of blur already.


def _detail(volume: Volume) -> Volume:
    return volume.with_data(volume.data - blur(volume, _DETAIL).data)


def _shares(values: np.ndarray, knots: Sequence[float]) -> np.ndarray:
    """How each value splits between the knots on either side of it."""
    above = [np.clip((values - low) / (high - low), 0, 1) for low, high in pairwise(knots)]
    return -np.diff([np.ones_like(values), *above, np.zeros_like(values)], axis=0)


def _shading(t1: np.ndarray) -> np.ndarray:
    """White matter's brightness across the head, as a quadratic."""
    atlas = load_atlas()
    x, y, z = np.ix_(*(np.linspace(-1, 1, size, dtype=np.float32) for size in t1.shape))
    terms = [x**0, x, y, z, x * x, y * y, z * z, x * y, x * z, y * z]
    white = np.nonzero(np.isin(atlas.regions.data, (12, 13, 15)) & (t1 > 0.1))
    maps = np.stack([np.broadcast_to(term, t1.shape)[white] for term in terms])
    logs, bright = np.log(t1[white]), np.ones(len(white[0]), bool)
    for _ in range(3):  # The atlas's white matter holds some of this subject's cortex and fluid.
        weights = solve_weights(maps[:, bright], logs[bright])
        bright = logs - weights @ maps > -0.06
    field = sum(weight * term for weight, term in zip(weights, terms, strict=True))
    fitted = weights @ maps
    return np.exp(np.clip(field, fitted.min() - 0.15, fitted.max() + 0.15))
