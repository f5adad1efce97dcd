"""Permutation tests, intervals and the threshold for copies, on sets with a known answer."""

import numpy as np
import pytest
from scipy import stats
from scipy.spatial.distance import cdist

from petgan.stats.assessment import Samples, find
from petgan.stats.distances import measure
from petgan.stats.estimates import estimate
from petgan.stats.memorisation import copy_threshold, match_features
from petgan.stats.permutation import adjusted_p, gather_evidence


@pytest.fixture
def chance():
    return np.random.default_rng(0)


def finding(real, synthetic, chance, uptake=None):
    return find({"all": Samples(real, synthetic, uptake=uptake)}, chance)["all"]


def test_the_mmd_test_matches_scipys_exact_one(chance):
    pooled = np.concatenate([chance.normal(size=(6, 3)), chance.normal(0.7, size=(7, 3))])
    squared = cdist(pooled, pooled, "sqeuclidean")
    kernel = np.exp(-squared / (2 * squared.mean()))

    def statistic(first, second):
        within = [kernel[np.ix_(s, s)][np.triu_indices(len(s), 1)].mean() for s in (first, second)]
        return sum(within) - 2 * kernel[np.ix_(first, second)].mean()

    exact = stats.permutation_test(
        (np.arange(6), np.arange(6, 13)), statistic, alternative="greater"
    )
    ours = gather_evidence(pooled[:6, None], pooled[6:, None], None, chance).mmd_by_level
    assert ours[0, 0] == pytest.approx(exact.statistic)
    assert adjusted_p(ours)[0] == pytest.approx(exact.pvalue, abs=0.03)


def test_the_tested_statistics_are_the_reported_ones(chance):
    real, synthetic = chance.normal(size=(2, 15, 1, 4))
    evidence = gather_evidence(real, synthetic, None, chance)
    gaps = [np.sort(cdist(one[:, 0], one[:, 0]))[:, 1].mean() for one in (real, synthetic)]
    accuracy = measure(real[:, 0], synthetic[:, 0])["nn_accuracy"]
    assert evidence.differences["1-NN accuracy"][0] == pytest.approx(accuracy)
    assert evidence.variety[0] == pytest.approx(gaps[1] / gaps[0])


def test_p_is_uniform_for_one_population_even_when_levels_repeat_each_other(chance):
    p_values = []
    for _ in range(80):
        subjects = chance.normal(size=(30, 1, 6)) + chance.normal(0, 0.1, (30, 3, 6))
        p_values.append(finding(subjects[:12], subjects[12:], chance).p)
    assert stats.kstest(p_values, "uniform").pvalue > 0.05


def test_a_shift_is_distinguishable_but_no_collapse(chance):
    real, synthetic = chance.normal(size=(2, 40, 2, 32))
    found = finding(real, synthetic + 0.4, chance)
    assert found.distinguishable
    assert not found.collapsed


def test_a_few_modes_are_a_collapse(chance):
    real, modes = chance.normal(size=(2, 40, 2, 32))
    assert finding(
        real, modes[:8].repeat(5, 0) + chance.normal(0, 0.1, real.shape), chance
    ).collapsed


def test_the_shift_that_is_called_detectable_is_found_about_nine_times_in_ten(chance):
    def trial(shift):
        real, synthetic = chance.normal(size=(2, 25, 1, 4))
        uptake = chance.normal(size=(25, 1)), chance.normal(shift, size=(25, 1))
        return finding(real, synthetic, chance, uptake)

    shift = trial(0).detectable_shift
    assert np.mean([trial(shift).distinguishable for _ in range(50)]) >= 0.8


def test_four_subjects_a_side_are_called_too_few(chance):
    real, synthetic = chance.normal(size=(2, 4, 1, 8))
    found = finding(real, synthetic + 50, chance)
    assert not found.enough_subjects
    assert not found.distinguishable


def test_intervals_cover_the_mean_of_many_samples(chance):
    runs = [
        estimate(chance.normal(size=(30, 1, 8)), chance.normal(0.4, size=(30, 1, 8)), None, chance)
        for _ in range(50)
    ]
    for metric in runs[0].whole:
        truth = np.mean([run.whole[metric] for run in runs])
        low, high = np.transpose([run.interval(metric) for run in runs])
        assert np.mean((low <= truth) & (truth <= high)) >= 0.86, metric


@pytest.mark.parametrize(("training", "n"), [(None, 10), (4, 10), (15, 15), (50, 20)])
def test_real_against_real_has_the_same_n_and_no_shared_subject(chance, training, n):
    real, synthetic = chance.normal(size=(20, 1, 400)), chance.normal(size=(60, 1, 400))
    others = chance.normal(size=(training, 1, 400)) if training else None
    found = estimate(real, synthetic, others, chance)
    assert found.matched_n == n
    assert found.matched["fid"] == pytest.approx(found.baseline["fid"], rel=0.04)


def test_strangers_are_seldom_called_copies(chance):
    alarms = []
    for _ in range(200):
        training, real, synthetic = chance.normal(size=(3, 70, 64))
        threshold = copy_threshold(match_features(real, training).distance, 70)
        alarms.append((match_features(synthetic, training).distance <= threshold).any())
    assert np.mean(alarms) <= 0.03


@pytest.mark.parametrize(
    "held_out", [[1.0, 1.2], [1.0, 1.1, 1.2, 0.0], [1.0] * 4, [*np.linspace(1, 1.05, 20), 0.7]]
)
def test_a_poor_held_out_set_still_catches_copies(held_out):
    assert 0.5 < copy_threshold(np.array(held_out), 100) < 1.0
