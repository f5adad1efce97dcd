"""How a PET is fitted without an MRI.

Negative and positive scans look different, so no one template serves. The scan is modelled as a
weighted sum of blurred tissue maps, and the weights are solved anew at every step.
"""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from petgan.imaging.affine_fit import Model, fit_affine, solve_weights
from petgan.imaging.atlas import Atlas
from petgan.imaging.heads import SEARCH_FWHM, Alignment, Head, find_head
from petgan.imaging.quality import is_head_sized, likeness
from petgan.imaging.sampling import Sampler, blur, points_of
from petgan.imaging.volume import Volume
from petgan.imaging.warp_fit import Warp, fit_warp

# Tissues that share a weight.
CLASSES = {
    "frontal": ("frontal", "anterior-cingulate"),
    "parietal": ("parietal", "precuneus", "posterior-cingulate"),
    "temporal": ("lateral-temporal",),
    "sensorimotor": ("sensorimotor",),
    "occipital": ("occipital",),
    "medial-temporal": ("medial-temporal",),
    "striatum": ("striatum",),
    "thalamus": ("thalamus",),
    "white-matter": ("white-matter",),
    "brainstem": ("brainstem", "cerebellar-white-matter"),
    "cerebellar-cortex": ("cerebellar-cortex",),
    "ventricles": ("ventricles",),
    "fluid": ("fluid",),
    "skull": ("skull",),
    "soft-tissue": ("soft-tissue",),
}
_SMOOTHING = 5.0  # Against noise, in mm.
_RESOLUTIONS = (5.0, 7.0, 9.0, 11.0, 13.0)  # Of the smoothed scan.
_MARGIN = 14.0
_DETAIL = 24.0
_STIFFNESS = 0.05


@dataclass(frozen=True, eq=False)
class PetModel:
    """A site's `template` joins the tissue maps when there is one."""

    atlas: Atlas
    template: Volume | None = None

    def align(self, head: Head, start: np.ndarray | None = None) -> Alignment:
        search = self._model(SEARCH_FWHM + 2, spacing=8.0, margin=24.0, simple=True)
        scan, fine = head.sampler(7.0), self._model(9.0, spacing=8.0, margin=_MARGIN)

        def refine(rough: np.ndarray) -> Alignment:
            affine = fit_affine(scan, fine, rough, tolerance=0.05).matrix
            return Alignment(affine, self.likeness(scan, affine, Warp.none()))

        return find_head(head, search, refine, 0.4, start)

    def likeness(self, scan: Sampler, affine: np.ndarray, warp: Warp) -> float:
        depth = blur(self.atlas.depth, 0, 4.0)
        model, mask = self._model(9.0, 4.0, -2), depth.data > 2
        values, _ = scan(affine, model.points + warp.on(depth.grid)[:, mask])
        return is_head_sized(affine) * likeness(
            values, model.maps[:12], model.points, depth.data[mask]
        )

    def warp(self, head: Head, affine: np.ndarray) -> Warp:
        scan = Sampler(blur(head.volume, _SMOOTHING))
        depth = blur(self.atlas.depth, 0, 4.0)
        mask = depth.data > -_MARGIN
        warp = Warp.none().refined(_DETAIL)
        models = [self._model(fwhm, 4.0, _MARGIN) for fwhm in _RESOLUTIONS]
        for steps in (4, 6):
            values, _ = scan(affine, models[0].points + warp.on(depth.grid)[:, mask])
            maps = min(
                (m.maps for m in models), key=lambda maps: np.nanvar(_residual(maps, values))
            )

            def mismatch(values: np.ndarray, maps: np.ndarray = maps) -> tuple:
                residual = _residual(maps, values)
                weight = 1 / np.nanstd(values)
                return residual, weight / np.sqrt(1 + (residual * weight / 0.5) ** 2)

            warp = fit_warp(scan, affine, depth.grid, mask, mismatch, warp, _STIFFNESS, steps)
        return warp

    @cached_property
    def _classes(self) -> Volume:
        tissues = self.atlas.tissues
        maps = np.stack([sum(tissues[name].data for name in names) for names in CLASSES.values()])
        return blur(Volume(maps, self.atlas.grid.affine), 4.0, 4.0)

    def _model(self, fwhm: float, spacing: float, margin: float, simple: bool = False) -> Model:
        depth = blur(self.atlas.depth, 0, spacing)
        mask = depth.data > -margin
        points = points_of(mask, depth.grid)
        maps = blur(self._classes, np.sqrt(fwhm**2 - 16), spacing).data[:, mask]
        x, y, z = points / 100
        if simple:
            cortex, deep = maps[:6].sum(axis=0), maps[6:10].sum(axis=0)
            return Model(points, np.stack([np.ones_like(x), cortex, deep, maps[10], *maps[13:]]))
        # Bone and soft tissue take up more in the skull base and neck than in the vault.
        low = np.clip(-z * 2.5, 0, 1)
        outer = [tissue * term for tissue in maps[13:] for term in (low, y)]
        site = [] if self.template is None else [blur(self.template, 0, spacing).data[mask]]
        return Model(points, np.stack([*maps, *outer, *site, np.ones_like(x)]))


def _residual(maps: np.ndarray, values: np.ndarray) -> np.ndarray:
    seen = np.isfinite(values)
    if seen.all():
        return values - solve_weights(maps, values) @ maps
    return values - solve_weights(maps.compress(seen, axis=1), values[seen]) @ maps
