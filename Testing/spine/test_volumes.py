import nibabel as nib
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import ndimage
from scipy.spatial.transform import Rotation

from petgan.imaging.resampling import itk_transform, resample
from petgan.imaging.volume import Grid, Volume
from petgan.imaging.writing import Stamp, write_volume

seeds = st.integers(0, 2**32 - 1)


def pose(chance, scale=1.0):
    matrix = np.eye(4)
    matrix[:3, :3] = Rotation.random(rng=chance).as_matrix() * scale * chance.uniform(0.8, 1.2, 3)
    matrix[:3, 3] = chance.normal(0, 1, 3)
    return matrix


def centred(affine, size):
    return affine @ nib.affines.from_matvec(np.eye(3), [-size / 2] * 3)


@given(seeds)
def test_resampling_agrees_with_scipy_in_any_pose(seed):
    chance = np.random.default_rng(seed)
    volume = Volume(chance.random((24, 24, 24), np.float32), centred(pose(chance, 2), 24))
    grid, move = Grid((5, 6, 7), centred(pose(chance), 6)), pose(chance)
    voxel_to_voxel = np.linalg.inv(volume.affine) @ move @ grid.affine
    expected = ndimage.affine_transform(
        volume.data, voxel_to_voxel, output_shape=grid.shape, order=1
    )
    assert resample(volume, grid, itk_transform(move)).data == pytest.approx(expected, abs=1e-4)


@given(seeds)
def test_reordering_axes_moves_no_voxel_and_keeps_the_digest(seed):
    chance = np.random.default_rng(seed)
    volume = Volume(chance.random((4, 5, 6), np.float32), pose(chance))
    reordered = volume.canonical()
    assert (resample(reordered, volume.grid, interpolation="nearest").data == volume.data).all()
    assert reordered.digest() == volume.digest() != volume.with_data(volume.data + 1).digest()


def test_a_header_says_that_the_image_is_synthetic(tmp_path):
    stamp = Stamp("synthetic", "suvr", True, "80 CL chosen")
    write_volume(Volume(np.ones((2, 2, 2)), np.eye(4)), tmp_path / "pet.nii.gz", stamp)
    description = nib.load(tmp_path / "pet.nii.gz").header["descrip"].item().decode()
    assert description == "PETGAN SYNTHETIC SUVR MNI; 80 CL chosen"
    assert Stamp.parse(description) == stamp
