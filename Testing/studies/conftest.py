import numpy as np
import pytest

from petgan.cohorts.table import write_cohort
from petgan.core.cohort import AMYLOID_LABELS, PROGRESSION_LABELS, Cohort, Row
from petgan.imaging.atlas import load_atlas
from petgan.imaging.volume import Volume
from petgan.imaging.writing import Stamp, write_volume
from petgan.workflows.features import FEATURES, FeatureSource


@pytest.fixture(scope="session")
def rows(tmp_path_factory):
    """Twenty prepared subjects at 4 mm, whose names must reach no card or report.

    Every second one is positive, with uptake in the front of the brain.
    """
    folder, atlas, chance = tmp_path_factory.mktemp("scans"), load_atlas(), np.random.default_rng(0)
    affine = atlas.t1.affine @ np.diag([2, 2, 2, 1])
    t1, brain = atlas.t1.data[::2, ::2, ::2], atlas.brain.data[::2, ::2, ::2]
    front = brain & (np.arange(brain.shape[1]) > 36)[:, None]
    made = []
    for number in range(20):
        burden = 0.8 * (number % 2) + chance.uniform(0, 0.1)
        pet = Volume(brain * chance.normal(1, 0.05, brain.shape) + burden * front, affine)
        mri = Volume(t1 * chance.normal(1, 0.01, t1.shape), affine)
        name, stamp = f"Hermione-{number:02d}", Stamp("simulated", "suvr", in_mni=True)
        extra = {
            "space": "MNI",
            "units": "suvr",
            "suvr": f"{1 + burden:.3f}",
            "centiloid": f"{100 * burden:.1f}",
            "pet_digest": pet.digest(),
            "mri_digest": mri.digest(),
            "age": str(60 + number),
            "next_of_kin": "Granger",
        }
        made.append(
            Row(
                name,
                pet=write_volume(pet, folder / f"{name}-pet.nii", stamp),
                mri=write_volume(mri, folder / f"{name}-mri.nii"),
                tracer="florbetaben",
                label=AMYLOID_LABELS[number % 2],
                origin="simulated",
                extra=extra,
            )
        )
    return made


@pytest.fixture(scope="session")
def mci_rows(rows):
    """The same scans, labelled stable and progressive."""
    labels = dict(zip(AMYLOID_LABELS, PROGRESSION_LABELS, strict=True))
    return [Row(**vars(row) | {"label": labels[row.label]}) for row in rows]


@pytest.fixture
def table(tmp_path):
    return lambda rows: write_cohort(Cohort(tuple(rows)), tmp_path / "cohort.csv")


@pytest.fixture
def quick_features(monkeypatch):
    """A slice's own pixels stand in for DenseNet's features."""

    def pixels(self, slab, levels):
        return slab[np.array(levels) - 1, -64::2, :64:2].reshape(-1, FEATURES)

    monkeypatch.setattr(FeatureSource, "of", pixels)
