"""How a PET is fitted without an MRI.

Negative and positive scans look different, so no one template serves. The scan is modelled as a
weighted sum of blurred tissue maps, and the weights are solved anew at every step.
"""

from functools import cache

import numpy as np

from petgan.imaging.affine_fit import Model, fit_affine, solve_weights
from petgan.imaging.atlas import load_atlas
from petgan.imaging.heads import BRAIN_CENTRE, SEARCH_FWHM, Alignment, Head, find_head
from petgan.imaging.quality import is_head_sized, likeness
from petgan.imaging.sampling import Sampler, blur, points_of
from petgan.imaging.volume import Volume
from petgan.imaging.warp_fit import Warp, fit_warp

# Tissues that share a weight: first the cortex, then what lies deep, then the rest.
_CORTEX = (
    ("frontal", "anterior-cingulate"),
    ("parietal", "precuneus", "posterior-cingulate"),
    ("lateral-temporal",),
    ("sensorimotor",),
    ("occipital",),
    ("medial-temporal",),
)
_DEEP = (("striatum",), ("thalamus",), ("white-matter",), ("brainstem", "cerebellar-white-matter"))
_REST = (("cerebellar-cortex",), ("ventricles",), ("fluid",), ("skull", "soft-tissue"))
_BRAIN_MAPS = len(_CORTEX) + len(_DEEP) + 3

_SMOOTHING = 5.0  # Against noise, in mm.
_MODEL_FWHM = 11.0  # A scanner's blur, that smoothing, and the folds that no warp matches.
# The affine sees little but the brain, as a hot scalp would pass for cortex. The warp, which
# starts near the truth, sees the skull and neck too: they show where the cerebellum ends.
_AFFINE_MARGIN = 4.0
_WARP_MARGIN = 24.0
_DETAIL = 30.0
_STIFFNESS = 0.3
_REFITS = 2
_GOOD_LIKENESS = 0.5


def align(head: Head, start: np.ndarray | None = None) -> Alignment:
    scan, fine = head.sampler(7.0), _model(10.0, 8.0, _AFFINE_MARGIN)

    def refine(rough: np.ndarray) -> Alignment:
        """The rough fit may have taken the scalp for cortex, so a smaller one is tried too."""
        fits = [fit_affine(scan, fine, rough @ _shrunk(by), tolerance=0.05) for by in (1, 0.92)]
        found = [Alignment(fit.matrix, score(scan, fit.matrix, Warp.none())) for fit in fits]
        return max(found, key=lambda alignment: alignment.likeness)

    return find_head(head, _search_model(), refine, _GOOD_LIKENESS, start)


def warp(head: Head, affine: np.ndarray, template: Volume | None = None) -> tuple[np.ndarray, Warp]:
    """The refined affine, and the warp that comes before it. A site's `template` joins the maps."""
    scan, depth = head.sampler(_SMOOTHING), blur(load_atlas().depth, 0, 4.0)
    mask = depth.data > -_WARP_MARGIN
    model = _model(_MODEL_FWHM, 4.0, _WARP_MARGIN)
    maps, (values, _) = model.maps, scan(affine, model.points)
    if template is not None:
        # Only what the tissue maps lack, faded out before the edge where the template is cut.
        own = blur(template, _SMOOTHING, 4.0).data[mask]
        fade = np.clip(depth.data[mask] / np.float32(6) + 1, 0, 1)
        maps = np.vstack([maps, fade * (own - solve_weights(maps * fade, own * fade) @ maps)])
    unit = 0.4 * max(float(np.nanmean(values[depth.data[mask] > 0])), 0.01)
    # The cerebellum's bright core varies in size, and the warp would resize the whole to match.
    cerebellum = blur(load_atlas().references["whole-cerebellum"], 20.0, 4.0).data[mask]
    trust = 1 - 0.35 * np.clip(2 * cerebellum, 0, 1)

    def mismatch(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        residual = _residual(maps, values)
        # Hot marrow and cold infarcts must not pull the warp.
        return residual, trust / np.sqrt(unit**2 + residual**2)

    start = Warp.none().refined(_DETAIL)

    def fitted(affine: np.ndarray) -> Warp:
        return fit_warp(scan, affine, depth.grid, mask, mismatch, start, _STIFFNESS, 8, 6)

    # A stiff warp mends only part of an affine's error, so what it finds is handed to the affine.
    brain = np.vstack([points_of(depth.data > 0, depth.grid), np.ones((depth.data > 0).sum())])
    for _ in range(_REFITS):
        shifts = fitted(affine).on(depth.grid)[:, depth.data > 0]
        affine = affine + affine[:, :3] @ np.linalg.lstsq(brain.T, shifts.T)[0].T
    return affine, fitted(affine)


def score(scan: Sampler, affine: np.ndarray, warp: Warp) -> float:
    """How much of the pattern inside the brain the atlas's anatomy explains."""
    depth = blur(load_atlas().depth, 0, 4.0)
    model, mask = _model(10.0, 4.0, -2.0), depth.data > 2
    values, _ = scan(affine, model.points + warp.on(depth.grid)[:, mask])
    maps = model.maps[:_BRAIN_MAPS]
    return is_head_sized(affine) * likeness(values, maps, model.points, depth.data[mask])


@cache
def _classes() -> Volume:
    atlas = load_atlas()
    *brain, fluid, outer = (
        sum(atlas.tissues[name].data for name in names) for names in (*_CORTEX, *_DEEP, *_REST)
    )
    # With a weight of its own, this rim lets the ventricles be large without warping the brain.
    ventricles = atlas.tissues["ventricles"]
    rim = np.clip(6 * blur(ventricles, 10.0).data, 0, 1) * (1 - ventricles.data - fluid)
    marrow = outer * np.exp(-(((atlas.depth.data + np.float32(7)) / 3) ** 2))
    return blur(atlas.t1.with_data(np.stack([*brain, rim, fluid, outer, marrow])), 4.0, 4.0)


@cache
def _model(fwhm: float, spacing: float, margin: float) -> Model:
    depth = blur(load_atlas().depth, 0, spacing)
    mask = depth.data > -margin
    points = points_of(mask, depth.grid)
    maps = blur(_classes(), np.sqrt(fwhm**2 - 16), spacing).data[:, mask]
    # Bone and soft tissue take up more in the skull base and neck than in the vault.
    _, forward, up = points / 100
    outer = [tissue * term for tissue in maps[-2:] for term in (np.clip(-2.5 * up, 0, 1), forward)]
    return Model(points, np.stack([*maps, *outer, np.ones_like(up)]))


@cache
def _search_model() -> Model:
    """With few weights, so that a wrong pose cannot be explained away."""
    full = _model(SEARCH_FWHM + 2, 8.0, 32.0)
    cortex, deep, rest = np.split(full.maps, [len(_CORTEX), len(_CORTEX) + len(_DEEP)])
    cerebellum, _, rim, _, outer, marrow, low, *_, constant = rest
    maps = [cortex.sum(axis=0), deep.sum(axis=0), cerebellum, rim, outer, marrow, low, constant]
    return Model(full.points, np.stack(maps))


def _shrunk(by: float) -> np.ndarray:
    matrix = np.diag([by, by, by, 1.0])
    matrix[:3, 3] = (1 - by) * BRAIN_CENTRE
    return matrix


def _residual(maps: np.ndarray, values: np.ndarray) -> np.ndarray:
    seen = np.isfinite(values)
    return values - solve_weights(maps.compress(seen, axis=1), values[seen]) @ maps
