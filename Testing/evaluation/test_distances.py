import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from prdc import compute_prdc
from scipy import linalg
from scipy.spatial.distance import cdist
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import LeaveOneOut, cross_val_predict
from sklearn.neighbors import KNeighborsClassifier

from petgan.stats.distances import fid, measure, mmd
from Utilities.benchmarks.fid import torchmetrics_fid


def sets(n, m, features, seed=0):
    chance = np.random.default_rng(seed)
    return chance.gamma(2, size=(n, features)), chance.gamma(2.2, 0.9, size=(m, features))


@pytest.mark.parametrize("shape", [(20, 30, 128), (90, 60, 16), (10, 60, 16)])
def test_fid_matches_torchmetrics(shape):
    real, synthetic = sets(*shape)
    assert fid(real, synthetic) == pytest.approx(torchmetrics_fid(real, synthetic), rel=1e-5)


def test_fid_matches_the_matrix_square_root():
    real, synthetic = sets(200, 150, 12)
    first, second = np.cov(real.T), np.cov(synthetic.T)
    spread = np.trace(first + second - 2 * linalg.sqrtm(first @ second).real)
    expected = np.square(real.mean(0) - synthetic.mean(0)).sum() + spread
    found = measure(real, synthetic)
    assert (found["fid"], found["frechet_distance"]) == pytest.approx((expected, expected**0.5))


def test_kid_matches_torchmetrics():
    import torch
    from torchmetrics.image.kid import poly_mmd

    real, synthetic = sets(40, 40, 64)
    expected = float(poly_mmd(torch.tensor(real), torch.tensor(synthetic)))
    assert measure(real, synthetic)["kid"] == pytest.approx(expected)


def test_both_mmds_match_scikit_learns_kernel():
    real, synthetic = sets(30, 45, 64)
    gamma = 1 / (2 * cdist(real, real, "sqeuclidean").mean())
    xx, yy = rbf_kernel(real, gamma=gamma), rbf_kernel(synthetic, gamma=gamma)
    across = 2 * rbf_kernel(real, synthetic, gamma=gamma).mean()
    unbiased = sum(k[np.triu_indices(len(k), 1)].mean() for k in (xx, yy)) - across
    found = measure(real, synthetic)
    assert found["mmd"] == pytest.approx((xx.mean() + yy.mean() - across) ** 0.5)
    assert found["mmd"] == pytest.approx(mmd(real, synthetic))
    assert found["mmd2_unbiased"] == pytest.approx(unbiased)


def test_nearest_neighbour_accuracy_matches_scikit_learn():
    real, synthetic = sets(25, 25, 8)
    truth = np.repeat([0, 1], 25)
    pooled = np.concatenate([real, synthetic])
    right = cross_val_predict(KNeighborsClassifier(1), pooled, truth, cv=LeaveOneOut()) == truth
    found = measure(real, synthetic)
    assert found["nn_accuracy"] == pytest.approx(right.mean())
    assert found["nn_accuracy_real"] == pytest.approx(right[:25].mean())
    assert found["nn_accuracy_synthetic"] == pytest.approx(right[25:].mean())


def test_precision_recall_density_and_coverage_match_prdc():
    real, synthetic = sets(50, 70, 8)
    found = measure(real, synthetic)
    for name, expected in compute_prdc(real, synthetic, nearest_k=5).items():
        assert found[name] == pytest.approx(expected)


def test_a_larger_set_does_not_win_the_neighbours():
    chance = np.random.default_rng(0)
    found = measure(chance.normal(size=(50, 3)), chance.normal(size=(500, 3)))
    assert found["nn_accuracy_real"] == pytest.approx(0.5, abs=0.1)
    assert found["nn_accuracy_synthetic"] == pytest.approx(0.5, abs=0.1)


def test_the_two_halves_show_a_collapse_that_their_mean_hides():
    real = np.random.default_rng(0).normal(size=(40, 256))
    found = measure(real, np.zeros_like(real))
    assert (found["nn_accuracy_real"], found["nn_accuracy_synthetic"]) == (0, pytest.approx(1))


def test_identical_samples_give_a_finite_real_fid():
    real, _ = sets(20, 20, 1024)
    same = np.tile(real[0] + 1, (20, 1))
    expected = np.square(real.mean(0) - same[0]).sum() + real.var(0, ddof=1).sum()
    assert fid(real, same) == pytest.approx(expected)
    found = measure(same, same)
    assert np.isfinite(list(found.values())).all()
    assert found["fid"] == pytest.approx(0, abs=1e-12)


@given(st.integers(2, 20), st.integers(2, 20), st.integers(1, 40), st.integers(0, 999))
def test_distances_ignore_order_and_a_common_shift_and_vanish_on_one_set(n, m, features, seed):
    real, synthetic = sets(n, m, features, seed)
    before, after = measure(real, synthetic), measure(real[::-1] + 100, synthetic[::-1] + 100)
    for name in ("fid", "mmd", "mmd2_unbiased", "precision", "coverage"):
        assert after[name] == pytest.approx(before[name], abs=1e-6)
    assert fid(synthetic, real) == pytest.approx(before["fid"])
    assert fid(real, real) == pytest.approx(0, abs=1e-9)
