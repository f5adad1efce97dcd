import pytest

import petgan
from petgan.cohorts.table import read_cohort
from petgan.imaging.reading import read_scan


@pytest.fixture(scope="session")
def real_pet(shared):
    return read_scan(shared / "data/pet/amyloid.nii.gz")


@pytest.fixture(scope="session")
def subjects(tmp_path_factory):
    """Three raw, simulated rows: a negative, a positive and a negative."""
    out = tmp_path_factory.mktemp("subjects")
    return read_cohort(
        petgan.Simulate(count=3, seed=4, workers=1, out=out).run().files["cohort"]
    ).rows
