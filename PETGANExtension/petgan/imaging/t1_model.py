"""How a T1-weighted head is fitted to a template."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from petgan.imaging.affine_fit import Model, fit_affine
from petgan.imaging.heads import SEARCH_FWHM, Alignment, Head, find_head
from petgan.imaging.quality import is_head_sized, likeness
from petgan.imaging.sampling import Sampler, blur, cut, points_of
from petgan.imaging.volume import Volume
from petgan.imaging.warp_fit import Mismatch, Warp, fit_warp

# Smoothing and voxel size of the comparison, finest detail of the warp (all mm), and steps.
_WARP_LEVELS = ((7.0, 4.0, 20.0, 4), (3.5, 4.0, 9.0, 5), (0.0, 2.0, 6.0, 4))
_STIFFNESS = 0.07
_GOOD_LIKENESS = 0.25
_SHADING_FWHM = 30.0


@dataclass(frozen=True, eq=False)
class T1Model:
    """`depth` is the distance below the brain's surface. A `masked` model shows only the brain."""

    template: Volume
    depth: Volume
    masked: bool

    def align(self, head: Head, start: np.ndarray | None = None) -> Alignment:
        scan = head.sampler(6.0)

        def refine(rough: np.ndarray) -> Alignment:
            affine = fit_affine(scan, self._fine_model, rough, tolerance=0.05).matrix
            return Alignment(affine, self.likeness(scan, affine, Warp.none()))

        return find_head(head, self._search_model, refine, _GOOD_LIKENESS, start)

    def likeness(self, scan: Sampler, affine: np.ndarray, warp: Warp) -> float:
        depth = blur(self.depth, 0, 6.0)
        mask = depth.data > 2
        points = points_of(mask, depth.grid)
        values, _ = scan(affine, points + warp.on(depth.grid)[:, mask])
        template = blur(self._image, 5.0, 6.0).data[None, mask]
        return is_head_sized(affine) * likeness(values, template, points, depth.data[mask])

    def warp(self, head: Head, affine: np.ndarray) -> Warp:
        warp = Warp.none()
        for fwhm, spacing, detail, steps in _WARP_LEVELS:
            template = _brain_box(blur(self._image, fwhm, spacing), spacing)
            mask = _brain_box(blur(self.depth, 0, spacing), spacing).data > -5
            mismatch = _shaded_mismatch(template, mask)
            scan, start = head.sampler(fwhm), warp.refined(detail)
            warp = fit_warp(scan, affine, template.grid, mask, mismatch, start, _STIFFNESS, steps)
        return warp

    @cached_property
    def _image(self) -> Volume:
        return self.template.with_data(self._parts[0]) if self.masked else self.template

    @cached_property
    def _parts(self) -> np.ndarray:
        """The brain and the rest, apart: fat is bright on some scanners and dark on others."""
        inside = np.clip(self.depth.data / np.float32(4) + 0.75, 0, 1)
        return self.template.data * np.stack([inside, 1 - inside])

    @cached_property
    def _search_model(self) -> Model:
        return self._model(SEARCH_FWHM, spacing=10.0, margin=24.0)

    @cached_property
    def _fine_model(self) -> Model:
        return self._model(5.0, spacing=6.0, margin=6.0)

    def _model(self, fwhm: float, spacing: float, margin: float) -> Model:
        depth = blur(self.depth, 0, spacing)
        mask = depth.data > -margin
        points = points_of(mask, depth.grid)
        brain, rest = blur(self.template.with_data(self._parts), fwhm, spacing).data[:, mask]
        x, y, z = points / 100
        shading = [brain * term for term in (1, x, y, z, x * x, y * y, z * z)]
        outer = [] if self.masked else [rest, rest * y, rest * z]
        return Model(points, np.stack([np.ones_like(x), *shading, *outer]))


def _brain_box(volume: Volume, spacing: float) -> Volume:
    """The part of the MNI grid that the brain can reach."""
    low, high = (np.array([[16, 12, 8], [180, 212, 180]]) / spacing).astype(int)
    return cut(volume, low, high)


def _shaded_mismatch(template: Volume, mask: np.ndarray) -> Mismatch:
    """The scan against the template, whose gain and offset may drift slowly across the head."""
    expected = template.data[mask]
    coarse = tuple(index // round(8 / template.grid.spacing[0]) for index in np.nonzero(mask))
    shape = tuple(int(index.max()) + 1 for index in coarse)
    cell = np.ravel_multi_index(coarse, shape)

    def local_sum(values: np.ndarray) -> np.ndarray:
        sums = np.bincount(cell, values, np.prod(shape)).reshape(shape)
        return blur(Volume(sums, np.diag([8.0, 8.0, 8.0, 1.0])), _SHADING_FWHM).data.ravel()

    def mismatch(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        seen = np.isfinite(values)
        scan, model = np.where(seen, values, 0), expected * seen
        count = local_sum(seen) + 1e-3
        scan_mean, model_mean = local_sum(scan) / count, local_sum(model) / count
        scan_spread = np.sqrt(np.maximum(local_sum(scan * scan) / count - scan_mean**2, 1e-4))
        model_spread = np.sqrt(np.maximum(local_sum(model * model) / count - model_mean**2, 1e-4))
        gain = (scan_spread + 0.02) / (model_spread + 0.02)
        residual = scan - (scan_mean - gain * model_mean)[cell] - gain[cell] * model
        weight = (1 / (scan_spread + 0.05))[cell]
        # Lesions, vessels and fat that the template lacks must not pull the warp.
        return residual, weight / np.sqrt(1 + (residual * weight) ** 2)

    return mismatch
