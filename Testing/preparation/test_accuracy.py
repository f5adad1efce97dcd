"""Known answers on real scans. The cases are made with scipy alone."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import ndimage

from petgan.imaging.atlas import load_atlas
from petgan.imaging.normalization import align_mri, normalize_mri, normalize_pet
from petgan.imaging.reading import read_scan
from petgan.imaging.resampling import resample
from petgan.imaging.sampling import Sampler, blur
from petgan.imaging.suvr import measure
from petgan.imaging.volume import Volume
from petgan.workflows.prepared_files import to_mni
from Utilities.benchmarks import registration_cases as cases


def suvr_of(pet):
    return measure(to_mni(pet, normalize_pet(pet))).suvr


@pytest.mark.parametrize("group", cases.GROUP_SUVR)
def test_the_standard_regions_give_the_published_suvr(shared, group):
    mean = read_scan(shared / f"data/pet-means/florbetaben_{group}.nii.gz")
    assert measure(mean).suvr == pytest.approx(cases.GROUP_SUVR[group], rel=0.003)


def test_warped_group_means_keep_their_suvr(shared):
    errors = [
        suvr_of(cases.warped_group_mean(shared / "data", group, seed)) / truth - 1
        for group, truth in cases.GROUP_SUVR.items()
        for seed in (11, 12)
    ]
    assert np.abs(errors).mean() <= 0.015


def test_a_real_scan_has_one_suvr_in_every_pose(real_pet):
    found = {name: suvr_of(scan) for name, scan in cases.poses_of(real_pet).items()}
    assert found == pytest.approx(dict.fromkeys(found, suvr_of(real_pet)), rel=0.005)


def test_subjects_labels_agree_in_mni_space(shared):
    maps = []
    for number in range(4):
        t1, labels = cases.held_out_subject(shared / "data", number)
        warped = resample(labels, load_atlas().grid, normalize_mri(t1).transform, "nearest")
        maps.append(warped.data)
    assert cases.pooled_dice(maps) > 0.61


def test_a_stripped_and_a_turned_t1_align_as_the_whole_head_does(shared):
    t1, labels = cases.held_out_subject(shared / "data", 5)
    whole, brain = align_mri(t1), load_atlas().brain
    stripped = t1.with_data(t1.data * (labels.data > 0))
    assert cases.mean_distance(align_mri(stripped), whole, brain) < 2.5
    turn = cases.pose((30, -10, 15), (200, 40, -90))
    assert (
        cases.mean_distance(align_mri(Volume(t1.data, turn @ t1.affine)), turn @ whole, brain) < 0.5
    )


@settings(max_examples=10)
@given(st.integers(0, 1000), st.tuples(*[st.floats(-180, 180)] * 3))
def test_the_sampler_agrees_with_scipy_and_with_finite_differences(seed, degrees):
    chance = np.random.default_rng(seed)
    affine = cases.pose(degrees, (5, -9, 3)) @ np.diag([1, 2, 3, 1])
    volume = Volume(chance.random((9, 10, 11), np.float32), affine)
    index = chance.integers(0, 8, (3, 50)) + chance.uniform(0.1, 0.9, (3, 50))
    points = (affine[:3, :3] @ index + affine[:3, 3:]).astype(np.float32)
    values, gradients = Sampler(volume)(np.eye(4), points)
    assert values == pytest.approx(ndimage.map_coordinates(volume.data, index, order=1), abs=1e-4)
    ahead, behind = (
        Sampler(volume)(cases.pose((0, 0, 0), (d, 0, 0)), points)[0] for d in (0.02, -0.02)
    )
    assert gradients[0] == pytest.approx((ahead - behind) / 0.04, abs=2e-3)


def test_blur_is_scipys_gaussian():
    data = np.pad(np.random.default_rng(0).random((8, 9, 10), np.float32), 12)
    expected = ndimage.gaussian_filter(data, 6 / 2.3548 / np.array([1, 2, 3]))
    assert blur(Volume(data, np.diag([1.0, 2, 3, 1])), 6).data == pytest.approx(expected, abs=1e-3)
