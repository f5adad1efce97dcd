from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

import petgan
from petgan.core.card import ModelCard
from petgan.core.cohort import AMYLOID_LABELS, Cohort, Row
from petgan.core.errors import PetganError
from petgan.imaging.reading import read_scan
from petgan.imaging.writing import Stamp, write_volume
from petgan.workflows.studies.folds import make_folds, with_leak, with_shuffled_labels

NOBODY = Cohort(())
cohorts = st.lists(st.integers(1, 3), min_size=20, max_size=40).map(
    lambda visits: Cohort(
        tuple(
            Row(str(subject), str(visit), label=AMYLOID_LABELS[subject % 2])
            for subject, count in enumerate(visits)
            for visit in range(count)
        )
    )
)


@given(cohorts, st.integers(2, 10), st.integers(0, 99))
def test_each_subject_is_tested_once_and_never_trained_on_there(cohort, count, seed):
    folds = make_folds(cohort, cohort, count, seed)
    assert Counter(row.name for fold in folds for row in fold.test) == Counter(
        r.name for r in cohort
    )
    for fold in folds:
        assert not set(fold.test.subjects) & {*fold.training.subjects, *fold.spare.subjects}
        assert len(fold.test) + len(fold.training) == len(cohort)
    for label in AMYLOID_LABELS:
        sizes = [len(fold.test.where(label=label).subjects) for fold in folds]
        assert max(sizes) - min(sizes) <= 1
    backwards = make_folds(Cohort(cohort.rows[::-1]), NOBODY, count, seed)
    assert [set(f.test.subjects) for f in backwards] == [set(f.test.subjects) for f in folds]


@given(cohorts, st.integers(2, 5))
def test_the_leaky_protocol_tests_every_fake_once(cohort, count):
    fakes = Cohort(tuple(Row(f"fake{number}") for number in range(7)))
    folds = with_leak(make_folds(cohort, NOBODY, count, 0), fakes, 0)
    assert sorted(s for fold in folds for s in fold.leaked_test.subjects) == fakes.subjects
    assert all(len(fold.leaked_test) + len(fold.leaked_training) == 7 for fold in folds)


@given(cohorts)
def test_shuffling_moves_labels_between_subjects(cohort):
    shuffled = with_shuffled_labels(cohort, 0)
    assert shuffled != cohort
    for label in AMYLOID_LABELS:
        assert len(shuffled.where(label=label).subjects) == len(cohort.where(label=label).subjects)


@pytest.fixture
def refusal(table, tmp_path):
    """The message that a study is refused with, having written nothing."""

    def run(rows, task=petgan.StudyAmyloid, card=None, **fields):
        if card is not None:
            kind = "slices" if task is petgan.StudyAmyloid else "mri2pet"
            fields["generator"] = tmp_path / "generator"
            defaults = {"kind": kind, "preset": "modern", "network": {}, "trained_on": "real"}
            ModelCard(**defaults | card).save(fields["generator"])
        with pytest.raises(PetganError) as caught:
            task(cohort=table(rows), out=tmp_path / "out", **fields).run()
        assert not (tmp_path / "out").exists()
        return str(caught.value)

    return run


def with_test_split(rows):
    return [replace(row, split="test") for row in rows[:6]] + rows[6:]


def test_a_generator_that_saw_a_test_subject_is_refused(refusal, rows):
    card = {"digests": [rows[3].extra["pet_digest"], rows[10].extra["pet_digest"]]}
    assert "test subject Hermione-03." in refusal(with_test_split(rows), card=card)
    assert "test subject Hermione-03 and 1 more" in refusal(rows, card=card, folds=2)


def test_another_visits_raw_mri_counts_as_seen(refusal, mci_rows):
    *rows, other = with_test_split(mci_rows)
    visit = Row(rows[2].subject, "later", mri=other.mri)
    card = {"digests": [other.extra["mri_digest"]]}
    assert "test subject Hermione-02" in refusal([*rows, visit], petgan.StudyProgression, card)


def test_a_generator_of_unknown_past_or_scale_is_refused(refusal, rows):
    assert "does not list the scans" in refusal(rows, card={})
    assert "grey levels" in refusal(rows, card={"units": "grey"})
    assert "draws pib" in refusal(rows, card={"tracer": "pib", "digests": ["0"]})


def test_a_copy_under_another_name_is_refused(refusal, rows, tmp_path):
    scan = read_scan(rows[4].pet)
    copy = write_volume(scan.with_data(scan.data[::-1]), tmp_path / "copy.nii.gz")
    message = refusal([*rows, Row("Twin", pet=copy, label="negative")])
    assert "Hermione-04 and Twin have the same scan" in message


def test_a_synthetic_scan_is_refused_whatever_the_table_says(refusal, rows, tmp_path):
    fake = write_volume(read_scan(rows[0].pet), tmp_path / "fake.nii", Stamp("synthetic", "suvr"))
    assert "Fake is synthetic" in refusal([*rows, Row("Fake", pet=fake, label="positive")])


def test_cohorts_that_cannot_be_studied_say_why(refusal, rows, mci_rows):
    assert "10 negative and 0 positive" in refusal(rows[::2])
    assert "needs the labels negative and positive" in refusal(mci_rows)
    assert "change --folds" in refusal(rows, folds=11)
    assert "--folds would draw others" in refusal(with_test_split(rows), folds=2)
    assert "no column 'height'" in refusal(rows, demographics="height")
    assert "letter case" in refusal([replace(rows[0], subject="hermione-01"), *rows[1:]])
    assert "mixes" in refusal([replace(rows[0], tracer="pib"), *rows[1:]])
    pons = [
        replace(r, extra=r.extra | {"reference": ("pons", "whole-cerebellum")[n > 0]})
        for n, r in enumerate(rows)
    ]
    assert "same --reference" in refusal(pons)
    no_mris = [replace(row, mri=None) for row in mci_rows]
    assert "with an MRI" in refusal(no_mris, petgan.StudyProgression)
