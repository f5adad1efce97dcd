import pytest

import petgan


@pytest.fixture(scope="session")
def raw(tmp_path_factory):
    """A cohort table of three raw, simulated subjects."""
    out = tmp_path_factory.mktemp("raw")
    return petgan.Simulate(count=3, seed=9, workers=1, out=out).run().files["cohort"]
