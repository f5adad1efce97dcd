"""One synthetic PET scored against its real one, and a mean template against the same."""

from dataclasses import asdict, dataclass
from pathlib import Path

import numpy as np

from petgan.core.errors import PetganError
from petgan.core.spaces import SUVR_RANGE, YAN
from petgan.imaging.atlas import load_atlas
from petgan.imaging.normalization import normalize_pet, rigid_part
from petgan.imaging.pet_overlay import overlaid
from petgan.imaging.reading import read_scan, read_stamp
from petgan.imaging.resampling import resample
from petgan.imaging.sampling import antialiased
from petgan.imaging.suvr import CENTILOID_REFERENCE, measure
from petgan.imaging.transforms import Normalization
from petgan.imaging.volume import Grid, Volume
from petgan.stats.similarity import similarity
from petgan.workflows.prepared_files import to_mni

# A synthetic scan whose cerebellum lies in this range is taken to be in SUVR already.
_SUVR_LIKE = (0.7, 1.4)


@dataclass(frozen=True)
class Scored:
    """`scores` and `regions` go by scan: synthetic, template and (in `regions`) real."""

    scores: dict[str, dict[str, float]]
    regions: dict[str, dict[str, float]]
    volumes: dict[str, Volume]
    registered: bool
    rescaled: bool


def score(real_file: Path, synthetic_file: Path, template: Volume) -> Scored:
    if read_stamp(synthetic_file).units == "grey":
        raise PetganError(f"{synthetic_file} is in grey levels, which cannot be scored as SUVR.")
    real, synthetic = read_scan(real_file, "pet"), read_scan(synthetic_file, "pet")
    registered = not real.canonical().grid.matches(synthetic.canonical().grid)
    try:
        real = overlaid(real, synthetic) if registered else real
        normalization = normalize_pet(real)
        measured = measure(to_mni(real, normalization))
    except PetganError as error:
        named = f"{real_file} or {synthetic_file}" if registered else real_file
        raise PetganError(f"{named}: {error}") from error

    atlas, to_atlas = load_atlas(), normalization.inverse()
    grid = Grid(YAN.shape, rigid_part(normalization.affine) @ Grid.of(YAN).affine)
    synthetic = synthetic.with_data(np.nan_to_num(synthetic.data))
    units = {"real": measured.reference_mean, "synthetic": _unit(synthetic, normalization)}
    volumes = {
        name: resample(antialiased(scan, YAN.spacing), grid, outside=outside)
        for name, scan, outside in (("real", real, np.nan), ("synthetic", synthetic, 0.0))
    }
    volumes = {
        name: volume.with_data(volume.data / units[name]) for name, volume in volumes.items()
    }
    volumes["template"] = resample(template, grid, to_atlas)

    brain = resample(atlas.brain, grid, to_atlas, "nearest").data > 0
    numbers = resample(atlas.regions, grid, to_atlas, "nearest").data
    numbers = np.where(np.isfinite(volumes["real"].data), numbers, 0)
    regions = {name: _regional_means(volume.data, numbers) for name, volume in volumes.items()}
    scores = {}
    for name in ("synthetic", "template"):
        errors = [abs(regions[name][region] - value) for region, value in regions["real"].items()]
        alike = similarity(volumes["real"].data, volumes[name].data, brain, SUVR_RANGE)
        scores[name] = asdict(alike) | {"suvr_error": float(np.mean(errors))}
    return Scored(scores, regions, volumes, registered, units["synthetic"] != 1)


def _unit(synthetic: Volume, normalization: Normalization) -> float:
    cerebellum = load_atlas().references[CENTILOID_REFERENCE].data
    level = float(np.nan_to_num(to_mni(synthetic, normalization).data[cerebellum]).mean())
    return 1.0 if level <= 0 or _SUVR_LIKE[0] < level < _SUVR_LIKE[1] else level


def _regional_means(suvr: np.ndarray, numbers: np.ndarray) -> dict[str, float]:
    inside = numbers > 0
    counts, sums = (np.bincount(numbers[inside], weights) for weights in (None, suvr[inside]))
    return {
        name: float(sums[number] / counts[number])
        for number, name in load_atlas().region_names.items()
        if name != "ventricles" and number < len(counts) and counts[number]
    }
