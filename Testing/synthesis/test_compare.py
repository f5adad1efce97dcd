from dataclasses import replace

import nibabel as nib
import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import petgan
from petgan.cohorts.table import read_cohort, write_cohort
from petgan.core.cohort import Cohort


@pytest.fixture
def against(prepared, tmp_path):
    """Scores a real scan against a changed copy of itself."""
    real = read_cohort(prepared).rows[0].extra["aligned_pet_file"]

    def compare(gain=1.0, move=None):
        image = nib.load(real)
        affine = image.affine if move is None else move @ image.affine
        nib.save(nib.Nifti1Image(image.get_fdata() * gain, affine), tmp_path / "other.nii")
        return petgan.Compare(real=real, synthetic=tmp_path / "other.nii", out=tmp_path / "o").run()

    return compare


def test_a_copy_in_other_units_is_perfect_and_the_template_is_not(against):
    values = against(gain=5000).values
    assert (values["ssim"], values["ssim_brain"]) == pytest.approx((1, 1), abs=1e-4)
    assert values["suvr_error"] < 1e-3
    assert values["template_ssim_brain"] < values["template_ssim"] < 0.95


def test_a_biased_suvr_is_not_normalised_away(against):
    result = against(gain=1.2)
    real = np.array(result.charts["regions"].series[0].y)
    assert result.values["suvr_error"] == pytest.approx(0.2 * real.mean(), abs=0.02)


def test_zeros_flatter_only_the_whole_volume(against):
    values = against(gain=0).values
    assert values["ssim_brain"] < 0.01 < 0.3 < values["ssim"]


def test_a_scan_in_another_pose_is_registered_first(against):
    turn = Rotation.from_euler("xyz", [12, -5, 7], degrees=True).as_matrix()
    assert against(move=nib.affines.from_matvec(turn, [30, -8, 15])).values["ssim_brain"] > 0.995


def test_cohorts_pair_by_subject_and_the_report_names_nobody(prepared, tmp_path):
    rows = read_cohort(prepared).rows
    fakes = [
        replace(row, origin="synthetic")
        for row in (rows[2], rows[1], replace(rows[0], subject="x"))
    ]
    table = write_cohort(Cohort(tuple(fakes)), tmp_path / "fakes.csv")
    result = petgan.Compare(real=prepared, synthetic=table, workers=1, out=tmp_path / "o").run()
    assert result.values["pairs"] == 2
    assert result.values["ssim_brain"] > 0.999
    assert rows[1].subject in result.files["scores"].read_text("utf-8")
    assert rows[1].subject not in result.files["report"].read_text("utf-8")
