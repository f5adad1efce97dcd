"""How one prepared scan is stored, and read back on any of the standard grids.

A prepared row's `pet` is the SUVR in MNI space. Its `mri` and `aligned_pet_file` keep the subject's
own shape and size, turned into the AC-PC pose. `stretch` is the affine from MNI space to those.
"""

from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np

from petgan.core.cohort import Row
from petgan.core.errors import PetganError
from petgan.core.spaces import MNI, SLAB, YAN, Space
from petgan.core.tracers import TRACERS
from petgan.imaging.normalization import rigid_part
from petgan.imaging.reading import read_scan, read_stamp
from petgan.imaging.resampling import itk_transform, resample
from petgan.imaging.sampling import antialiased, cut, moved
from petgan.imaging.suvr import Measurement, measure
from petgan.imaging.transforms import Normalization
from petgan.imaging.volume import Grid, Volume
from petgan.imaging.writing import Stamp, write_volume

# Holds a large head in the AC-PC pose, on the voxels of `YAN`.
_HEAD_BOX = Space((136, 160, 136), YAN.spacing, (-101.25, -137.25, -90.0))
# What preparation writes.
COLUMNS = (
    *("space", "units", "reference", "suvr", "centiloid", "quality"),
    *("aligned_pet_file", "stretch", "pet_digest", "mri_digest"),
)


def store_prepared(
    row: Row, pet: Volume, mri: Volume | None, normalization: Normalization, folder: Path
) -> Row:
    """Store a PET that overlays `mri`, and whose place in MNI space is known, in `folder`."""
    in_mni = to_mni(pet, normalization)
    made = store_measured(row, pet, mri, normalization, in_mni, measure(in_mni), folder)
    return replace(made, extra=merged(row, made))


def to_mni(pet: Volume, normalization: Normalization) -> Volume:
    pet = antialiased(pet, MNI.spacing)
    return resample(pet, Grid.of(MNI), normalization.transform, outside=np.nan)


def store_measured(
    row: Row,
    pet: Volume,
    mri: Volume | None,
    normalization: Normalization,
    in_mni: Volume,
    measured: Measurement,
    folder: Path,
    remark: str = "",
) -> Row:
    rigid = rigid_part(normalization.affine)
    stamp = Stamp(row.origin, "suvr", remark=remark)

    def store(volume: Volume, name: str, unit: float, stamp: Stamp) -> Path:
        return write_volume(rounded(volume, unit), folder / f"{name}.nii.gz", stamp)

    reference = measured.reference_mean
    stretch = (np.linalg.inv(rigid) @ normalization.affine)[:3]
    columns = measured_columns(row, measured) | {
        "quality": f"{normalization.quality:.3f}",
        "aligned_pet_file": str(
            store(_boxed(posed(pet, normalization)), "aligned_pet", reference, stamp)
        ),
        "stretch": " ".join(f"{number:.5f}" for number in stretch.ravel()),
        "pet_digest": pet.digest(),
    }
    mri_file = None
    if mri is not None:
        inherited = row.extra.get("mri_digest") if row.origin == "synthetic" else ""
        columns["mri_digest"] = inherited or mri.digest()
        origin = row.origin if row.origin == "simulated" else ""
        mri_file = store(_boxed(posed(mri, normalization)), "aligned_mri", 1.0, Stamp(origin))
    pet_file = store(in_mni, "suvr", reference, replace(stamp, in_mni=True))
    return replace(row, pet=pet_file, mri=mri_file, ct=None, extra=columns)


def measured_columns(row: Row, measured: Measurement) -> dict[str, str]:
    columns = {"space": "MNI", "units": "suvr", "reference": measured.reference}
    columns["suvr"] = f"{measured.suvr:.4f}"
    if row.tracer in TRACERS and measured.standard_suvr is not None:
        columns["centiloid"] = f"{TRACERS[row.tracer].centiloid(measured.standard_suvr):.1f}"
    return columns


def merged(raw: Row, made: Row) -> dict[str, str]:
    """The table's own columns, then those that preparation made. Nothing of the user's is lost."""
    ours = {name: value for name, value in made.extra.items() if name in COLUMNS}
    kept = {}
    for name, value in raw.extra.items():
        plain = name.lower()
        if plain not in ours and plain not in ("aligned_pet_file", "stretch"):
            kept[name] = value
        elif plain in ("suvr", "centiloid", "quality", "reference") and value != ours[plain]:
            kept[f"given_{plain}"] = value
    return kept | ours


def rounded(volume: Volume, unit: float = 1.0) -> Volume:
    """In multiples of `unit`, with 0 for missing, and with 4 digits, which halves the file."""
    data = np.nan_to_num(volume.data / np.float32(unit), posinf=0, neginf=0)
    bits = data.astype(np.float32, copy=False).view(np.uint32)
    return volume.with_data(((bits + 0x200) & np.uint32(0xFFFFFC00)).view(np.float32))


def is_prepared(row: Row) -> bool:
    marked = all(row.extra.get(column) for column in ("space", "units", "pet_digest"))
    return marked and in_mni(row)


def in_mni(row: Row) -> bool:
    """Whether the row's PET is said to be normalised. PETGAN's own header outweighs the table."""
    stamp = read_stamp(row.pet) if row.pet else Stamp()
    return stamp.in_mni if stamp != Stamp() else row.extra.get("space", "").upper() == "MNI"


def is_slab(volume: Volume) -> bool:
    return volume.canonical().data.shape == SLAB.shape


def load_slab(row: Row) -> np.ndarray:
    """Kang's slab as float32[level, y, x]."""
    return np.ascontiguousarray(load_pet(row, SLAB).data.T)


def load_pet(row: Row, space: Space = MNI) -> Volume:
    """In `YAN` the head is only turned and shifted. In `MNI` and `SLAB` it is fully normalised."""
    if space == YAN and row.extra.get("aligned_pet_file"):
        return on_grid(space, read_scan(Path(row.extra["aligned_pet_file"])))
    assert row.pet
    pet = read_scan(row.pet)
    if not is_slab(pet):
        return on_grid(space, pet)
    if space != SLAB:
        raise PetganError(
            f"Subject {row.name} has only the 36-slice slab, and this needs the whole brain. "
            "Use whole scans, such as those of `petgan synthesize`."
        )
    return Volume(np.nan_to_num(pet.canonical().data), Grid.of(SLAB).affine)


def load_pair(row: Row, space: Space) -> tuple[Volume, Volume]:
    """The MRI and the PET, unwarped so that they keep their anatomy. `YAN` keeps their size too."""
    assert row.mri
    if not row.extra.get("aligned_pet_file"):
        return on_grid(space, read_scan(row.mri)), load_pet(row, space)
    stretch = None if space == YAN else _stretch(row)
    mri, pet = read_scan(row.mri), read_scan(Path(row.extra["aligned_pet_file"]))
    return on_grid(space, mri, stretch), on_grid(space, pet, stretch)


def _stretch(row: Row) -> np.ndarray:
    try:
        numbers = np.array(row.extra["stretch"].split(), float)
        return np.vstack([numbers.reshape(3, 4), [0, 0, 0, 1]])
    except (KeyError, ValueError) as error:
        raise PetganError(
            f"The 'stretch' of subject {row.name} is damaged. Run `petgan prepare` again."
        ) from error


def on_grid(space: Space, volume: Volume, matrix: np.ndarray | None = None) -> Volume:
    volume = antialiased(volume.with_data(np.nan_to_num(volume.data)), space.spacing)
    return resample(volume, Grid.of(space), None if matrix is None else itk_transform(matrix))


def posed(volume: Volume, normalization: Normalization) -> Volume:
    """In the AC-PC pose. Only the header turns, so nothing is interpolated."""
    return Volume(volume.data, np.linalg.inv(rigid_part(normalization.affine)) @ volume.affine)


def _boxed(volume: Volume) -> Volume:
    """Cut to the head, and resampled only if its voxels are needlessly fine."""
    box = Grid.of(_HEAD_BOX)
    if volume.grid.spacing.prod() < 0.99 * YAN.spacing**3:
        return on_grid(_HEAD_BOX, volume)
    corners = np.array(list(product(*((0, size) for size in box.shape)))).T
    reach = moved(np.linalg.inv(volume.affine) @ box.affine, corners)
    low, high = np.maximum(reach.min(axis=1), 0).astype(int), reach.max(axis=1).astype(int) + 2
    return cut(volume, low, high)
