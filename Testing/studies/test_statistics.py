import numpy as np
import optuna
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats
from sklearn import metrics
from sklearn.svm import SVC

from petgan.core.cohort import AMYLOID_LABELS, Cohort, Row
from petgan.stats import performance
from petgan.stats.groups import compare_counts, compare_numbers
from petgan.stats.svm import KERNELS, fit_svm
from petgan.workflows.studies.demographics import demographics


def one_fold(positive, subjects=None):
    subjects = np.arange(len(positive)) if subjects is None else subjects
    return performance.Tested(positive, subjects, np.zeros(len(positive)))


@given(st.integers(0, 1000), st.integers(4, 30))
def test_measures_match_scikit_learn(seed, count):
    chance = np.random.default_rng(seed)
    positive = np.r_[True, False, chance.random(count) < 0.3]
    scores = chance.normal(positive - 0.5).round(1)  # With ties.
    found = one_fold(positive).estimates(scores[None])
    assert found["accuracy"].value == pytest.approx(metrics.accuracy_score(positive, scores > 0))
    balanced = metrics.balanced_accuracy_score(positive, scores > 0)
    assert found["balanced_accuracy"].value == pytest.approx(balanced)
    assert found["auc"].value == pytest.approx(metrics.roc_auc_score(positive, scores))


@pytest.mark.parametrize("right", [25, 36, 40])
def test_accuracy_interval_lies_between_jeffreys_and_the_exact_one(right):
    positive = np.arange(40) % 2 == 0
    scores = np.where(positive == (np.arange(40) < right), 1.0, -1.0)
    low, high = one_fold(positive).estimates(scores[None])["accuracy"].interval
    jeffreys = stats.beta(right + 0.5, 40 - right + 0.5).interval(0.95)
    exact = stats.binomtest(right, 40).proportion_ci()
    assert exact.low - 0.01 < low < jeffreys[0] + 0.01
    assert jeffreys[1] - 0.01 < high < exact.high + 0.01


def test_repeated_visits_do_not_narrow_an_interval():
    positive = np.arange(30) % 2 == 0
    scores = np.random.default_rng(0).normal(positive - 0.5)
    once = one_fold(positive).estimates(scores[None])
    visits = np.repeat(np.arange(30), np.arange(30) % 4 + 1)
    often = one_fold(positive[visits], visits).estimates(scores[None, visits])
    for name, estimate in once.items():
        assert often[name].interval == pytest.approx(estimate.interval)


def test_auc_ignores_an_offset_between_folds():
    tested = performance.Tested(np.array([0, 1, 0, 1]), np.arange(4), np.array([0, 0, 1, 1]))
    scores = np.array([[1.0, 2, 11, 12]])
    assert tested.estimates(scores)["auc"].value == 1
    assert tested.roc(scores).min() == 1


def test_paired_p_is_mcnemars_exact_test():
    positive = np.arange(40) % 2 == 0
    first, second = np.tile(positive - 0.5, (2, 1, 1))
    first[0, :2] *= -1
    second[0, 2:11] *= -1
    exact = stats.binomtest(2, 11).pvalue
    assert one_fold(positive).paired_p(first, second) == pytest.approx(exact, abs=0.012)


def test_paired_intervals_cover_no_difference():
    chance, positive = np.random.default_rng(0), np.arange(40) % 3 == 0
    tested, covered = one_fold(positive), []
    for _ in range(150):
        scores = chance.normal(positive - 0.5) + chance.normal(0, 0.5, (2, 1, 40))
        first, second = map(tested.estimates, scores)
        intervals = [(first[name] - second[name]).interval for name in first]
        covered.append([low <= 0 <= high for low, high in intervals])
    assert np.mean(covered, axis=0).min() >= 0.92


def test_threshold_lies_midway_between_the_classes():
    values, positive = np.array([1.0, 1.1, 1.3, 1.9]), np.array([0, 0, 1, 1])
    assert performance.best_threshold(values, positive) == pytest.approx(1.2)


def test_chi_squared_gives_the_p_of_kangs_table():
    assert compare_counts([[56, 61], [104, 77]]).p == pytest.approx(0.105, abs=5e-4)


def test_normality_chooses_the_test():
    first, second = np.random.default_rng(0).normal(size=(2, 80))
    assert compare_numbers(first, second + 1).test == "t-test"
    assert compare_numbers(first, second + 1).p < 1e-4
    assert compare_numbers(np.exp(2 * first), second).test == "Mann-Whitney"
    assert compare_numbers(np.ones(9), np.ones(9)).p == 1


def test_demographics_count_subjects_and_hide_names():
    def row(number, visit):
        extra = {"Age": f"{60 + number},5", "SEX": "MFm"[number % 3], "Name": f"Name{number}"}
        extra |= {"Surname": "Granger", "MMSE": "n/a"}
        return Row(str(number), visit, label=AMYLOID_LABELS[number < 6], extra=extra)

    cohort = Cohort(tuple(row(number, visit) for number in range(12) for visit in "12"))
    rows = demographics(cohort, AMYLOID_LABELS, ["name"]).rows
    assert [cells[:5] for cells in rows] == [
        ["Subjects", "", 6, 6, 12],
        ["Age", "", "69.00 ± 1.87", "63.00 ± 1.87", "66.00 ± 3.61"],
        ["SEX", "F", 2, 2, 4],
        ["SEX", "m", 4, 4, 8],
        ["Name", "(other)", 6, 6, 12],
    ]


@pytest.mark.filterwarnings("ignore:PartialFixedSampler is experimental")
@pytest.mark.parametrize("kernel", KERNELS)
def test_stored_svm_is_scikit_learns(kernel, monkeypatch):
    chosen = {"kernel": kernel, "cost": 3.0, "gamma": 0.05}
    fixed = optuna.samplers.PartialFixedSampler(chosen, optuna.samplers.RandomSampler())
    monkeypatch.setattr(optuna.samplers, "TPESampler", lambda seed: fixed)
    chance, positive = np.random.default_rng(0), np.arange(40) % 2 == 0
    features, unseen = chance.normal(0.7 * positive[:, None], size=(2, 40, 6))
    ours = fit_svm(features, positive, np.ones(40), np.arange(40) // 10, np.ones(40, bool), 1, 0)
    theirs = SVC(kernel=kernel, C=3, gamma=0.05).fit(features, positive).decision_function(unseen)
    slopes = ours.log_odds(unseen) / theirs
    assert slopes.min() > 0
    assert slopes == pytest.approx(slopes[0], rel=1e-3)


def test_search_finds_the_kernel_that_a_ring_needs():
    features = np.random.default_rng(0).normal(0, 2, (200, 2))
    positive = np.hypot(*features.T) > 2.3
    folds, scored = np.arange(100) % 4, np.ones(100, bool)
    svm = fit_svm(features[:100], positive[:100], np.ones(100), folds, scored, 15, 0)
    assert np.mean((svm.log_odds(features[100:]) > 0) == positive[100:]) > 0.9
