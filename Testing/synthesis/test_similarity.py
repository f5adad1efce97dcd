import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from skimage.metrics import peak_signal_noise_ratio, structural_similarity

from petgan.stats.similarity import similarity


@given(st.tuples(*[st.integers(7, 24)] * 3), st.integers(0, 99), st.sampled_from("CF"))
def test_scores_agree_with_scikit_image(shape, seed, order):
    chance = np.random.default_rng(seed)
    real = np.asarray(2 * chance.random(shape), order=order)
    other = real * chance.uniform(0.5, 1.5) + chance.normal(0, 0.3, shape)
    brain = chance.random(shape) < 0.5
    brain[3, 3, 3] = True
    found = similarity(real, other, brain, 3.0)
    ssim, each = structural_similarity(real, other, data_range=3.0, full=True)
    inner = (slice(3, -3),) * 3
    assert found.ssim == pytest.approx(ssim, abs=1e-5)
    assert found.ssim_brain == pytest.approx(each[inner][brain[inner]].mean(), abs=1e-5)
    assert found.psnr == pytest.approx(peak_signal_noise_ratio(real, other, data_range=3.0))


def test_missing_voxels_are_left_out():
    real = np.random.default_rng(0).random((12, 12, 12))
    other = real.copy()
    real[:4], other[:4] = np.nan, 50
    found = similarity(real, other, np.ones(real.shape, bool), 3.0)
    assert (found.ssim, found.psnr) == (pytest.approx(1), 100)
