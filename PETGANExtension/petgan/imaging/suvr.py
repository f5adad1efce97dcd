"""Count normalisation and regional uptake, for a PET in MNI space."""

from dataclasses import dataclass

import numpy as np

from petgan.core.errors import PetganError
from petgan.imaging.atlas import load_atlas
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Volume

# A region's mean stands when this share of it has data.
MIN_COVERAGE = 0.9


@dataclass(frozen=True)
class Measurement:
    """`suvr` is of the Centiloid cortex. `regions` lacks those that the scan does not cover."""

    suvr: float
    reference_mean: float
    regions: dict[str, float]
    reference_coverage: float


def measure(pet_in_mni: Volume, reference: str = "whole-cerebellum") -> Measurement:
    """NaN is missing. A scan that misses much of the cortex or the reference is refused."""
    atlas = load_atlas()
    data = resample(pet_in_mni, atlas.grid, outside=np.nan).data
    reference_mean, coverage = _mean(data[atlas.references[reference].data])
    cortex_mean, cortex_coverage = _mean(data[atlas.cortex.data])
    for region, share in (
        (f"reference region ({reference})", coverage),
        ("cortex", cortex_coverage),
    ):
        if share < MIN_COVERAGE:
            raise PetganError(
                f"The PET covers only {share:.0%} of the {region}, and an SUVR needs "
                f"{MIN_COVERAGE:.0%}. Use a scan whose field of view holds the whole brain."
            )
    if not reference_mean > 0:
        raise PetganError(f"The reference region ({reference}) has no uptake. Check the scan.")
    values, numbers = data[atlas.brain.data], atlas.regions.data[atlas.brain.data]
    means = {name: _mean(values[numbers == n]) for n, name in atlas.region_names.items()}
    regions = {
        name: mean / reference_mean
        for name, (mean, share) in means.items()
        if share >= MIN_COVERAGE
    }
    return Measurement(cortex_mean / reference_mean, reference_mean, regions, coverage)


def _mean(values: np.ndarray) -> tuple[float, float]:
    """The mean of the known values, and their share."""
    known = values[np.isfinite(values)]
    return float(known.mean(dtype=np.float64)) if known.size else np.nan, known.size / values.size
