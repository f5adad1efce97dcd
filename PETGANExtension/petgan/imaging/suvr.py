"""Count normalisation and regional uptake, for a PET in MNI space."""

from dataclasses import dataclass

import numpy as np

from petgan.core.errors import PetganError
from petgan.imaging.atlas import load_atlas
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Volume

CENTILOID_REFERENCE = "whole-cerebellum"
# A region's mean stands when this share of it has data.
MIN_COVERAGE = 0.95


@dataclass(frozen=True)
class Measurement:
    """`suvr` is of the Centiloid cortex. `regions` lacks those that the scan does not cover.

    `standard_suvr` is over the whole cerebellum whatever the reference, as Centiloids need.
    """

    suvr: float
    reference: str
    reference_mean: float
    regions: dict[str, float]
    standard_suvr: float | None


def measure(pet_in_mni: Volume, reference: str = CENTILOID_REFERENCE) -> Measurement:
    """NaN and exact zeros are missing. A scan that lacks the cortex or reference is refused."""
    atlas = load_atlas()
    data = resample(pet_in_mni, atlas.grid).data
    reference_mean = _required_mean(
        data[atlas.references[reference].data], f"reference region ({reference})"
    )
    cortex_mean = _required_mean(data[atlas.cortex.data], "cortex")
    cerebellum_mean = _mean(data[atlas.references[CENTILOID_REFERENCE].data])
    values, numbers = data[atlas.brain.data], atlas.regions.data[atlas.brain.data]
    means = {name: _mean(values[numbers == number]) for number, name in atlas.region_names.items()}
    return Measurement(
        cortex_mean / reference_mean,
        reference,
        reference_mean,
        {name: mean / reference_mean for name, mean in means.items() if mean is not None},
        cortex_mean / cerebellum_mean if cerebellum_mean else None,
    )


def _known(values: np.ndarray) -> np.ndarray:
    return values[np.isfinite(values) & (values != 0)]


def _mean(values: np.ndarray) -> float | None:
    known = _known(values)
    return float(known.mean(dtype=float)) if known.size >= MIN_COVERAGE * values.size else None


def _required_mean(values: np.ndarray, region: str) -> float:
    mean = _mean(values)
    if mean is None:
        raise PetganError(
            f"The PET covers only {100 * _known(values).size // values.size}% of the {region}, "
            f"and an SUVR needs {MIN_COVERAGE:.0%}. The rest is outside the field of view or "
            "missing. Use a scan that holds the whole brain with the cerebellum."
        )
    if mean <= 0:
        raise PetganError(f"The PET has no uptake in the {region}. Check the scan.")
    return mean
