import pytest

import petgan


@pytest.fixture(scope="session")
def prepared(tmp_path_factory):
    """A cohort table of eight prepared, simulated subjects, four in each class."""
    out = tmp_path_factory.mktemp("prepared")
    return petgan.Simulate(count=8, space="mni", workers=1, out=out).run().files["cohort"]


@pytest.fixture(scope="session")
def raw(tmp_path_factory):
    """A cohort table of two raw, simulated subjects: a negative, then a positive."""
    out = tmp_path_factory.mktemp("raw")
    return petgan.Simulate(count=2, seed=5, workers=1, out=out).run().files["cohort"]
