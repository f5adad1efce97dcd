import nibabel as nib
import numpy as np
import pytest
from PIL import Image
from scipy.spatial.distance import pdist

import petgan
from petgan.cohorts.table import read_cohort
from petgan.core.files import DATA
from petgan.core.spaces import SLAB
from petgan.imaging.atlas import load_atlas
from petgan.imaging.reading import read_scan
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Grid


@pytest.fixture(scope="module")
def sampled(tmp_path_factory):
    return petgan.Sample(
        count=10, seed=3, png_levels=["pp1"], out=tmp_path_factory.mktemp("s")
    ).run()


def volumes(result, label):
    rows = read_cohort(result.files["cohort"]).where(label=label)
    return np.stack([nib.load(row.pet).get_fdata() for row in rows])


def test_samples_lie_on_kangs_slab_and_say_what_they_are(sampled):
    row = read_cohort(sampled.files["cohort"]).rows[0]
    image = nib.load(row.pet)
    corners = nib.affines.apply_affine(image.affine, [(0, 0, 0), (78, 94, 35)])
    assert image.shape == (79, 95, 36)
    assert corners.tolist() == [[-78, -112, -22], [78, 76, 48]]
    assert image.header["descrip"] == b"PETGAN SYNTHETIC SUVR MNI; model saw only simulated PET"
    assert (row.origin, row.extra["trained_on"]) == ("synthetic", "simulated")


def test_a_png_is_its_level_upright(sampled):
    picture = Image.open(
        next(sampled.files["cohort"].parent.glob("png/*negative-3-0001-level16.png"))
    )
    expected = volumes(sampled, "negative")[0, ::-1, ::-1, 15].T / 3 * 255
    assert np.abs(np.asarray(picture) - expected).max() <= 0.51
    assert "SYNTHETIC" in picture.text["Description"]


def test_a_sample_does_not_depend_on_the_count(sampled, tmp_path):
    fewer = petgan.Sample(label="positive", count=2, seed=3, out=tmp_path).run()
    assert (volumes(fewer, "positive") == volumes(sampled, "positive")[:2]).all()


def test_the_demo_model_draws_distinct_brains_that_show_their_class(sampled, shared):
    atlas = load_atlas()
    cortex, regions = (
        resample(v, Grid.of(SLAB), None, "nearest").data for v in (atlas.cortex, atlas.regions)
    )
    white = regions == list(atlas.region_names.values()).index("white-matter") + 1
    negative, positive = volumes(sampled, "negative"), volumes(sampled, "positive")
    assert negative[:, cortex > 0].mean(1).max() < 1.17 < positive[:, cortex > 0].mean(1).min()
    for group, scans in (("neg", negative), ("pos", positive)):
        path = shared / f"data/pet-means/florbetaben_{group}.nii.gz"
        real, mean = resample(read_scan(path), Grid.of(SLAB)).data, scans.mean(0)
        contrasts = [pet[white].mean() / pet[cortex > 0].mean() for pet in (mean, real)]
        assert contrasts[0] == pytest.approx(contrasts[1], rel=0.1)
    for scans in (negative, positive):
        assert pdist(scans[:, regions > 0]).min() / np.sqrt((regions > 0).sum()) > 0.08
        # One brain, not 36: neighbouring levels depart from the mean together.
        departures = scans - scans.mean(0)
        assert np.corrcoef(departures[..., 1:].ravel(), departures[..., :-1].ravel())[0, 1] > 0.8


def test_the_embedded_weights_stay_small():
    assert 0 < sum(file.stat().st_size for file in DATA.rglob("*.safetensors")) < 12e6
