"""Undoing head motion between the frames of a dynamic PET."""

import numpy as np

from petgan.imaging.affine_fit import Model, fit_affine
from petgan.imaging.sampling import Sampler, blur, moved, points_of
from petgan.imaging.volume import Volume

_PASSES = ((14.0, 8.0), (7.0, 4.0))  # Smoothing and sample spacing, in mm.
_FEWEST_POINTS = 100
# A frame is interpolated only for a move that matters, and that the images bear out.
_LEAST_MOTION_MM = 0.3
_LEAST_LIKENESS = 0.5
_LEAST_GAIN = 0.03


class Realigner:
    """Fits each frame rigidly to `reference`, up to a gain and an offset."""

    def __init__(self, reference: Volume) -> None:
        self._grid = reference.grid
        smooth = [_smooth(reference, *one) for one in _PASSES]
        masks = [_head(volume.data) for volume in smooth]
        self._models: list[Model] = []
        # Turning about the head, not the scanner's origin, keeps the fit well conditioned.
        self._centre = np.eye(4)
        if masks[-1].sum() < _FEWEST_POINTS or not masks[0].any():
            return
        self._centre[:3, 3] = points_of(masks[0], smooth[0].grid).mean(axis=1)
        for volume, mask in zip(smooth, masks, strict=True):
            points = moved(np.linalg.inv(self._centre), points_of(mask, volume.grid))
            values = volume.data[mask]
            self._models.append(Model(points, np.stack([values, np.ones_like(values)])))

    def realign(self, frame: Volume) -> tuple[Volume, float]:
        """The frame in the reference's pose, and how far the head had moved on average, in mm."""
        if not self._models:
            return frame, 0.0
        matrix = self._centre
        for model, (fwhm, spacing) in zip(self._models, _PASSES, strict=True):
            scan = Sampler(_smooth(frame, fwhm, spacing))
            fit = fit_affine(scan, model, matrix, rigid=True, steps=20, tolerance=0.03)
            matrix = fit.matrix
        unmoved = fit_affine(scan, model, self._centre, rigid=True, steps=1)
        shifts = moved(matrix, model.points) - moved(self._centre, model.points)
        distance = float(np.linalg.norm(shifts, axis=0).mean())
        is_better = fit.explained - unmoved.explained > _LEAST_GAIN * (1 - unmoved.explained) + 1e-5
        if distance < _LEAST_MOTION_MM or fit.explained < _LEAST_LIKENESS or not is_better:
            return frame, 0.0
        from petgan.imaging.resampling import itk_transform, resample

        transform = itk_transform(matrix @ np.linalg.inv(self._centre))
        return resample(frame, self._grid, transform, outside=np.nan), distance


def _smooth(volume: Volume, fwhm: float, spacing: float) -> Volume:
    """On a scale where the brightest part is 1, whatever the units."""
    smooth = blur(volume, fwhm, spacing)
    return smooth.with_data(smooth.data / (np.abs(np.nan_to_num(smooth.data)).max() or 1))


def _head(data: np.ndarray) -> np.ndarray:
    """Without the grid's faces, where smoothing is lopsided and a moved head is cut off."""
    data = np.nan_to_num(data)
    mask = np.zeros(data.shape, bool)
    mask[1:-1, 1:-1, 1:-1] = (data > 0.1 * np.percentile(data, 99.5))[1:-1, 1:-1, 1:-1]
    return mask
