from pathlib import Path

import nibabel as nib
import numpy as np
import pytest
import SimpleITK as sitk
from scipy import ndimage

import petgan
from petgan.cohorts.table import read_cohort
from petgan.core.spaces import SLAB, YAN
from petgan.imaging.atlas import load_atlas
from petgan.imaging.reading import read_scan
from petgan.imaging.transforms import matrix_of, read_transform
from petgan.imaging.volume import Volume
from petgan.imaging.writing import write_volume
from petgan.workflows.compare import MEAN_PET
from Utilities.benchmarks import registration_cases as cases


def prepare(folder, pet, **settings):
    if isinstance(pet, Volume):
        pet = write_volume(pet, folder / "pet.nii")
    return petgan.Prepare(pet=pet, out=folder / "out", overwrite=True, **settings).run()


@pytest.fixture(scope="module")
def through_mri(subjects, tmp_path_factory):
    row = subjects[1]
    return prepare(tmp_path_factory.mktemp("mri"), row.pet, mri=row.mri, tracer="Neuraceq")


def test_the_motion_is_recovered(subjects, tmp_path):
    errors = []
    for row in subjects:
        files = (
            row.extra["true_motion_file"],
            prepare(tmp_path, row.pet, mri=row.mri).files["coregistration"],
        )
        truth, found = (matrix_of(read_transform(Path(file))) for file in files)
        mri = read_scan(row.mri)
        errors.append(cases.mean_distance(found, truth, mri.with_data(mri.data > 600)))
    assert np.mean(errors) < 0.4


def test_the_burden_is_recovered(subjects, through_mri):
    row = subjects[1]
    assert through_mri.values["suvr"] == pytest.approx(float(row.extra["true_suvr"]), rel=0.015)
    assert through_mri.values["centiloid"] == pytest.approx(
        153.4 * through_mri.values["suvr"] - 154.9, abs=0.1
    )


def test_itk_alone_makes_the_suvr_image_from_the_transform_files(subjects, through_mri):
    files = through_mri.files
    both = [sitk.ReadTransform(files[name]) for name in ("coregistration", "normalization")]
    suvr = sitk.ReadImage(files["suvr"])
    moved = sitk.Resample(sitk.ReadImage(subjects[1].pet), suvr, sitk.CompositeTransform(both))
    ours, theirs = (sitk.GetArrayFromImage(i).T[load_atlas().brain.data] for i in (suvr, moved))
    assert np.corrcoef(ours, theirs)[0, 1] > 0.9999
    assert [nib.load(files[name]).shape for name in ("slab", "yan_pet", "yan_mri")] == [
        SLAB.shape, YAN.shape, YAN.shape,
    ]  # fmt: skip


@pytest.mark.parametrize("tracer", ["florbetapir", "flutemetamol", "nav4694", "pib"])
def test_any_tracer_is_measured_from_the_pet_alone(tracer, tmp_path):
    made = petgan.Simulate(count=1, tracer=tracer, centiloid_range=(60, 61), out=tmp_path / "s")
    (row,) = read_cohort(made.run().files["cohort"])
    found = prepare(tmp_path, row.pet).values
    assert found["suvr"] == pytest.approx(float(row.extra["true_suvr"]), rel=0.03)
    assert "centiloid" not in found


def test_another_reference_changes_the_suvr_and_not_the_centiloid(shared, tmp_path):
    pet = shared / "data/pet-means/florbetaben_pos.nii.gz"
    whole, pons = (
        prepare(tmp_path, pet, normalized=True, tracer="fbb", reference=name).values
        for name in ("whole-cerebellum", "pons")
    )
    assert whole["suvr"] == pytest.approx(cases.GROUP_SUVR["pos"], rel=0.003)
    assert pons["suvr"] < 0.8 * whole["suvr"] and pons["centiloid"] == whole["centiloid"]


def test_a_raw_scan_does_not_pass_as_normalised(real_pet, tmp_path):
    with pytest.raises(petgan.PetganError, match="not a brain in MNI space"):
        prepare(tmp_path, real_pet, normalized=True)


def test_nan_outside_the_head_is_ignored(real_pet, tmp_path):
    smooth = ndimage.gaussian_filter(real_pet.data, 2)
    head = ndimage.binary_fill_holes(smooth > 0.1 * np.percentile(smooth, 99))
    masked = real_pet.with_data(np.where(head, real_pet.data, np.nan))
    expected = prepare(tmp_path, real_pet).values["suvr"]
    assert prepare(tmp_path, masked).values["suvr"] == pytest.approx(expected, rel=0.005)


def below(pet, fill):
    """The lowest third of the brain replaced."""
    pet = pet.canonical()
    data, centre = pet.data.copy(), round(ndimage.center_of_mass(pet.data)[2])
    data[:, :, : centre - 8] = fill
    return pet.with_data(data)


FAULTS = {
    "no cerebellum": (lambda pet: below(pet, 0), "covers only"),
    "nan in the cerebellum": (lambda pet: below(pet, np.nan), "covers only"),
    "zeros": (lambda pet: pet.with_data(0 * pet.data), "empty"),
    "noise": (
        lambda pet: pet.with_data(np.random.default_rng(0).random(pet.data.shape)),
        "does not fit an adult brain",
    ),
    "half the size": (
        lambda pet: Volume(pet.data, pet.affine @ np.diag([0.5, 0.5, 0.5, 1])),
        "voxel size",
    ),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_a_scan_with_no_suvr_gets_none(real_pet, fault, tmp_path):
    spoil, cause = FAULTS[fault]
    with pytest.raises(petgan.PetganError, match=cause):
        prepare(tmp_path, spoil(real_pet))
    assert not (tmp_path / "out").exists()


def test_a_phantom_and_swapped_scans_are_named(shared, tmp_path):
    pet, t1 = shared / "data/pet/amyloid.nii.gz", min((shared / "data/ixi/t1").iterdir())
    with pytest.raises(petgan.PetganError, match="looks like an MRI"):
        prepare(tmp_path, t1)
    with pytest.raises(petgan.PetganError, match="a PET"):
        prepare(tmp_path, pet, mri=pet)
    with pytest.raises(petgan.PetganError, match="does not fit an adult brain"):
        prepare(tmp_path, shared / "data/dicom/pet-cylinder", tracer="fbb")


def test_a_pet_is_registered_to_a_ct(subjects, tmp_path):
    atlas = load_atlas()
    units = np.where(atlas.head.data, 35.0, -1000)
    units[(atlas.depth.data < -3) & (atlas.depth.data > -9)] = 1100
    ct = write_volume(atlas.t1.with_data(ndimage.gaussian_filter(units, 0.5)), tmp_path / "ct.nii")
    mean, motion = read_scan(MEAN_PET), cases.pose((12, -5, 7), (9, -14, 20))
    result = prepare(tmp_path, Volume(mean.data, motion @ mean.affine), ct=ct)
    found = matrix_of(read_transform(result.files["coregistration"]))
    assert cases.mean_distance(found, motion, atlas.brain) < 2
