"""What sets one brain apart from the others, whatever its position, side or brightness.

Slabs are [36, 95, 79]. Each is fitted to the population's mean, which undoes a small shift,
rotation or zoom. Its fine detail is kept at every third level, less what all subjects share.
"""

import numpy as np
from scipy import ndimage

_GRID = (slice(3, 34, 3), slice(1, None, 2), slice(1, None, 2))  # Symmetric about the midline.
_FIT_BLUR, _FIT_STEPS, _FURTHEST_STEP = 2.0, 12, 2.0
_FINE_BLUR, _COARSE_BLUR = (0, 0.8, 0.8), (0, 2, 2)
_SHARED_PATTERNS = 6


class Fingerprinter:
    def __init__(self, examples: list[np.ndarray], brain: np.ndarray) -> None:
        """`examples` are some real slabs, and `brain` is a mask."""
        self._brain = (brain & brain[..., ::-1])[_GRID]
        self._points = np.indices(brain.shape)[(slice(None), *_GRID)]
        self._prepare_fit(np.mean(examples, axis=0), brain)
        details = np.concatenate([self._details(slab) for slab in examples]).swapaxes(0, 1)
        # The anatomy, amyloid pattern and sharpness that subjects have in common.
        shared = max(1, min(_SHARED_PATTERNS, len(examples) // 6))
        self._shared = np.linalg.svd(details, full_matrices=False).Vh[:, :shared]

    @property
    def shape(self) -> tuple[int, int]:
        """Levels and pixels."""
        return len(self._brain), self._brain[0].size

    def __call__(self, slab: np.ndarray) -> np.ndarray:
        """[as it is and mirrored, levels, pixels]. Each level has length 1, or 0 if blank."""
        details = self._details(slab)
        weights = np.einsum("slp,lkp->slk", details, self._shared)
        own = details - np.einsum("slk,lkp->slp", weights, self._shared)
        own /= np.maximum(np.linalg.norm(own, axis=2, keepdims=True), 1e-12)
        return own.astype(np.float32)

    def _details(self, slab: np.ndarray) -> np.ndarray:
        moved = _moved(self._points, self._fit(slab))
        values = _sample(ndimage.gaussian_filter(slab, _FINE_BLUR), moved)
        fine = (values - ndimage.gaussian_filter(values, _COARSE_BLUR)) * self._brain
        return np.stack([fine, fine[..., ::-1]]).reshape(2, len(fine), -1)

    def _prepare_fit(self, mean: np.ndarray, brain: np.ndarray) -> None:
        mean = ndimage.gaussian_filter(mean + mean[..., ::-1], _FIT_BLUR) / 2
        near = ndimage.binary_dilation(brain | brain[..., ::-1], iterations=2)[_GRID]
        self._fit_points = self._points[:, near]
        values = mean[_GRID][near]
        slopes = [slope[_GRID][near] for slope in np.gradient(mean)]
        motions = [slope * term for slope in slopes for term in _terms(self._fit_points)]
        design = np.stack([*motions, values, np.ones_like(values)], axis=1)
        self._solve = np.linalg.pinv(design)

    def _fit(self, slab: np.ndarray) -> np.ndarray:
        """An affine displacement [3, 4], by Gauss-Newton steps on the mean's own gradients."""
        smooth = ndimage.gaussian_filter(slab, _FIT_BLUR)
        motion = np.zeros((3, 4))
        for _ in range(_FIT_STEPS):
            *step, gain, _ = self._solve @ _sample(smooth, _moved(self._fit_points, motion))
            if gain <= 0:  # Nothing like a brain.
                break
            change = np.clip(np.reshape(step, (3, 4)) / gain, -_FURTHEST_STEP, _FURTHEST_STEP)
            motion -= change
            if np.abs(change).max() < 0.02:
                break
        return motion


def _terms(points: np.ndarray) -> np.ndarray:
    """1 and the coordinates, which run from -1 to 1 across the slab."""
    level, y, x = points
    return np.stack([np.ones_like(x), level / 17.5 - 1, y / 47 - 1, x / 39 - 1])


def _moved(points: np.ndarray, motion: np.ndarray) -> np.ndarray:
    return points + np.tensordot(motion, _terms(points), 1)


def _sample(slab: np.ndarray, points: np.ndarray) -> np.ndarray:
    return ndimage.map_coordinates(slab, points, order=1, mode="nearest")
