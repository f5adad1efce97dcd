import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

import petgan
from petgan.cohorts.labelled_heads import find_labelled_heads
from petgan.cohorts.table import read_cohort
from petgan.core.tracers import TRACERS
from petgan.imaging.atlas import load_atlas
from petgan.imaging.reading import read_scan
from petgan.imaging.resampling import resample
from petgan.imaging.simulation.anatomy import varied_atlas
from petgan.imaging.simulation.fields import smooth_field
from petgan.imaging.simulation.pet import Scanner, expected_suvr, with_noise
from petgan.imaging.suvr import measure


@pytest.fixture(scope="module")
def anatomy():
    return varied_atlas(np.random.default_rng(0))


@pytest.mark.parametrize("tracer", TRACERS)
def test_the_standard_regions_measure_the_burden_that_was_set(anatomy, tracer):
    pet = expected_suvr(anatomy, TRACERS[tracer], 70, Scanner(7, 0), np.random.default_rng(1))
    suvr = np.average(pet.data, weights=anatomy.cortex) / np.average(
        pet.data, weights=anatomy.reference
    )
    assert TRACERS[tracer].centiloid(suvr) == pytest.approx(70, abs=0.1)


@pytest.mark.parametrize(("group", "centiloid"), [("neg", 2), ("pos", 83)])
def test_white_matter_stands_out_as_in_real_group_means(anatomy, shared, group, centiloid):
    def contrast(pet, labels, cortex):
        return pet[np.isin(labels, (81, 82))].mean() / pet[cortex > 0].mean()

    atlas, chance = load_atlas(), np.random.default_rng(1)
    real = resample(read_scan(shared / f"data/pet-means/florbetaben_{group}.nii.gz"), atlas.grid)
    # A mean of many brains is blurred by their differences as well as by the scanner.
    made = expected_suvr(anatomy, TRACERS["florbetaben"], centiloid, Scanner(11, 0), chance)
    assert contrast(made.data, anatomy.labels, anatomy.cortex) == pytest.approx(
        contrast(real.data, atlas.labels.data, atlas.cortex.data), rel=0.08
    )


def test_noise_has_the_scanners_strength_and_is_correlated():
    flat = load_atlas().t1.with_data(np.full(load_atlas().grid.shape, 4, np.float32))
    noise = with_noise(flat, Scanner(7, 0.05), np.random.default_rng(0)).data - 4
    assert noise.std() == pytest.approx(0.05 * 2, rel=0.01)
    assert np.corrcoef(noise[1:].ravel(), noise[:-1].ravel())[0, 1] > 0.7


def test_smooth_fields_have_unit_variance():
    assert smooth_field(load_atlas().grid, 8, np.random.default_rng(0)).std() == pytest.approx(
        1, abs=0.05
    )


def test_the_recorded_motion_puts_the_pet_over_its_mri(raw):
    row = read_cohort(raw).rows[0]
    mri, pet = read_scan(row.mri), read_scan(row.pet)
    smooth = ndimage.gaussian_filter(mri.data, 1.5)

    def agreement(transform):
        moved = resample(pet, mri.grid, transform, outside=np.nan).data
        return np.corrcoef(smooth[np.isfinite(moved)], moved[np.isfinite(moved)])[0, 1]

    assert agreement(sitk.ReadTransform(row.extra["true_motion_file"])) > agreement(None) + 0.02
    assert b"SIMULATED" in nib.load(row.pet).header["descrip"].item()


def test_a_scan_depends_on_the_seed_and_not_on_the_count(raw, tmp_path):
    again = petgan.Simulate(count=1, seed=5, out=tmp_path).run().files["cohort"]
    first, second = (read_scan(read_cohort(table).rows[0].pet) for table in (raw, again))
    assert (first.data == second.data).all()


def test_real_heads_are_simulated_in_both_classes(shared, tmp_path):
    head = find_labelled_heads(shared / "data" / "ixi")[0]
    (tmp_path / "in").mkdir()
    for path in (head.t1, head.labels):
        (tmp_path / "in" / path.name).symlink_to(path)
    made = petgan.Simulate(
        count=2, anatomy=tmp_path / "in", space="mni", out=tmp_path / "out"
    ).run()
    rows = read_cohort(made.files["cohort"]).rows
    assert [(row.subject, row.label) for row in rows] == [
        (head.name, "negative"),
        (head.name, "positive"),
    ]
    for row in rows:
        assert measure(read_scan(row.pet)).suvr == pytest.approx(
            float(row.extra["true_suvr"]), rel=0.02
        )


def test_label_maps_pair_with_the_longest_name_that_fits(tmp_path):
    for name in ("s1.nii", "s1_b.nii", "s10.nii", "s1_b_seg.nii", "s10_DLMUSE.NII.GZ"):
        (tmp_path / name).touch()
    pairs = [(head.t1.name, head.labels.name) for head in find_labelled_heads(tmp_path)]
    assert pairs == [("s10.nii", "s10_DLMUSE.NII.GZ"), ("s1_b.nii", "s1_b_seg.nii")]
