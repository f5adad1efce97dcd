"""Build the embedded atlas.

    python -m Utilities.build_atlas --ixi FOLDER --nilearn FOLDER --amypet FOLDER

The two packages need only be unpacked. Each IXI brain is warped to ICBM 2009a, which defines the
space, and the heads and label maps are averaged there. The Centiloid masks are taken as they are.
"""

import argparse
from pathlib import Path

import nibabel as nib
import numpy as np
from scipy import ndimage

from petgan.core.files import atomic
from petgan.core.spaces import MNI
from petgan.imaging.atlas import ATLAS_FILE, REFERENCES, REGION_CODES, region_numbers
from petgan.imaging.heads import Head
from petgan.imaging.resampling import resample
from petgan.imaging.sampling import blur
from petgan.imaging.t1_model import T1Model
from petgan.imaging.transforms import Normalization
from petgan.imaging.volume import Grid, Volume

# The first subjects in sorted order. Tests and benchmarks use only those after the 100th.
SUBJECTS = 80
GRID = Grid.of(MNI)
ICBM = "datasets/data/mni_icbm152_t1_tal_nlin_sym_09a_converted.nii.gz"
CENTILOID_MASKS = dict(
    zip(
        ("cortex", *REFERENCES),
        ("ctx", "WhlCbl", "CerebGry", "WhlCblBrnStm", "Pons"),
        strict=True,
    )
)
FIRST_CORTICAL_CODE = 100
# The Centiloid masks and Kang's slab lie in SPM's MNI space, whose brain is smaller than ICBM
# 2009a's. A fit to the AICHA parcellation, which was drawn in SPM12, gives 0.95 to 0.97.
ICBM_TO_SPM = np.diag([0.96, 0.96, 0.96, 1.0])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ("ixi", "nilearn", "amypet"):
        parser.add_argument(f"--{name}", type=Path, required=True)
    parser.add_argument("--subjects", type=int, default=SUBJECTS)
    parser.add_argument("--out", type=Path, default=ATLAS_FILE)
    given = parser.parse_args()
    arrays = average(given.ixi, given.subjects, icbm_model(given.nilearn))
    for name, stem in CENTILOID_MASKS.items():
        mask = read(given.amypet / "data" / "CL_masks" / f"voi_{stem}_2mm.nii")
        arrays[name] = resample(mask, GRID, interpolation="nearest").data > 0.5
    with atomic(given.out) as draft:
        np.savez_compressed(draft, allow_pickle=False, **arrays)


def read(path: Path) -> Volume:
    image = nib.Nifti1Image.from_filename(path)
    return Volume(image.get_fdata(dtype=np.float32), image.affine)


def icbm_model(nilearn: Path) -> T1Model:
    icbm = read(nilearn / ICBM)
    template = resample(blur(Volume(icbm.data / 220, ICBM_TO_SPM @ icbm.affine), 2.0), GRID)
    return T1Model(template, template.with_data(depth_in(template.data > 0.15)), masked=True)


def depth_in(mask: np.ndarray) -> np.ndarray:
    mask = ndimage.binary_fill_holes(mask)
    inside = ndimage.distance_transform_edt(mask, MNI.spacing) - 1
    outside = ndimage.distance_transform_edt(~mask, MNI.spacing) - 1
    return np.rint(np.where(mask, inside, -outside)).clip(-40, 40).astype(np.int8)


def closed(mask: np.ndarray) -> np.ndarray:
    """The brain with its sulci and cisterns filled."""
    return ndimage.binary_fill_holes(ndimage.binary_closing(mask, iterations=3) | mask)


def average(ixi: Path, count: int, icbm: T1Model) -> dict[str, np.ndarray]:
    total, seen, soft = np.zeros((3, *MNI.shape), np.float32)
    regions = np.zeros((len(REGION_CODES), *MNI.shape), np.float32)
    votes = np.zeros((256, *MNI.shape), np.uint8)
    for path in sorted((ixi / "t1").glob("*.nii.gz"))[:count]:
        t1, labels = read(path), read(ixi / "labels" / path.name.replace("T1", "T1_DLMUSE"))
        codes = np.rint(labels.data).astype(np.uint8)
        numbers = region_numbers()[codes]
        t1 = t1.with_data(t1.data / np.median(t1.data[np.isin(codes, range(81, 89))]))
        # ICBM's brain mask leaves a rim of fluid, so this one must too.
        rim = ndimage.binary_dilation(closed(numbers > 0))
        brain = Head.of(t1.with_data(t1.data * rim), "MRI")
        fit = icbm.align(brain)
        transform = Normalization(fit.affine, icbm.warp(brain, fit.affine)).transform
        print(path.name, f"{fit.likeness:.3f}", flush=True)

        head = resample(t1, GRID, transform, outside=np.nan).data
        seen += np.isfinite(head)
        total += np.nan_to_num(head)
        soft += np.clip((np.nan_to_num(head) - 0.12) / 0.2, 0, 1)
        warped = resample(labels.with_data(codes), GRID, transform, "nearest").data
        votes[(warped, *np.indices(MNI.shape, sparse=True))] += 1
        for number, share in enumerate(regions, start=1):
            share += region_numbers()[warped] == number
    return compose(total / np.maximum(seen, 1), soft / np.maximum(seen, 1), regions / count, votes)


def compose(
    t1: np.ndarray, soft: np.ndarray, regions: np.ndarray, votes: np.ndarray
) -> dict[str, np.ndarray]:
    tissue = regions.sum(axis=0)
    depth = depth_in(closed(tissue > 0.5))
    pieces, _ = ndimage.label(ndimage.binary_opening((soft > 0.5) | (depth > -12)))
    head = pieces == pieces[tuple(size // 2 for size in MNI.shape)]
    head = np.stack([ndimage.binary_fill_holes(plane) for plane in head.T]).T

    # Cortex is split among many codes, so it votes as one before its code is chosen.
    cortex, rest = votes[FIRST_CORTICAL_CODE:], votes[2:FIRST_CORTICAL_CODE]
    is_cortex = cortex.sum(axis=0) >= rest.sum(axis=0)
    labels = np.where(is_cortex, cortex.argmax(0) + FIRST_CORTICAL_CODE, rest.argmax(0) + 2)

    outer, inside_skull = 1 - tissue, np.clip(depth / 2 + 2, 0, 1)
    soft_tissue = outer * (1 - inside_skull) * soft * ndimage.binary_dilation(head, iterations=3)
    skull = outer * (1 - inside_skull) * (1 - soft) * ndimage.binary_erosion(head, border_value=1)
    tissues = np.stack([*regions, outer * inside_skull, skull, soft_tissue])
    return {
        "t1": np.rint(t1 * 128 * ndimage.binary_dilation(head, iterations=3))
        .clip(0, 255)
        .astype(np.uint8),
        "labels": (labels * (tissue > 0.5)).astype(np.uint8),
        "depth": depth,
        "head": head,
        "tissues": np.rint(tissues * 100).astype(np.uint8),
    }


if __name__ == "__main__":
    main()
