"""Who is trained on and who is tested."""

import random
from dataclasses import dataclass, field, replace

from petgan.cohorts.folds import deal_folds, subject_labels
from petgan.core.cohort import Cohort
from petgan.core.errors import PetganError

FEWEST_TO_TRAIN = 4


@dataclass(frozen=True)
class Fold:
    """`spare` rows have a label and an MRI but no PET, and are no test subject's.

    Only the leaky protocol fills `leaked_training` and `leaked_test`, with synthetic scans.
    """

    number: int
    training: Cohort
    test: Cohort
    spare: Cohort
    leaked_training: Cohort = field(default=Cohort(()))
    leaked_test: Cohort = field(default=Cohort(()))


def make_folds(scans: Cohort, spare: Cohort, design: set[str] | int, seed: int) -> list[Fold]:
    """`design` is the test subjects, or a number of folds. One fold tests half of the subjects."""
    if isinstance(design, set):
        groups = [design]
    else:
        dealt = deal_folds(scans, max(design, 2), seed)
        groups = [{s for s, fold in dealt.items() if fold == number} for number in range(design)]
        scans, spare = without_splits(scans), without_splits(spare)
    folds = []
    for number, tested in enumerate(groups, 1):
        test = Cohort(tuple(row for row in scans if row.subject in tested))
        folds.append(Fold(number, _without(scans, tested), test, _without(spare, tested)))
        _check_size(folds[-1], {row.label for row in scans})
    return folds


def with_leak(folds: list[Fold], synthetic: Cohort, seed: int) -> list[Fold]:
    """Yan's protocol: synthetic scans are dealt among the folds as if they were real."""
    rows = random.Random(seed).sample(synthetic.rows, len(synthetic))
    per_scan = len(rows) / (len(folds[0].training) + len(folds[0].test))
    leaky, dealt = [], 0
    for fold in folds:
        start, end = round(dealt * per_scan), round((dealt + len(fold.test)) * per_scan)
        dealt += len(fold.test)
        training, test = Cohort((*rows[:start], *rows[end:])), Cohort(tuple(rows[start:end]))
        leaky.append(replace(fold, leaked_training=training, leaked_test=test))
    return leaky


def with_shuffled_labels(scans: Cohort, seed: int) -> Cohort:
    labels = subject_labels(scans)
    drawn = random.Random(f"labels {seed}").sample(sorted(labels.values()), len(labels))
    shuffled = dict(zip(sorted(labels), drawn, strict=True))
    return Cohort(tuple(replace(row, label=shuffled[row.subject]) for row in scans))


def without_splits(cohort: Cohort) -> Cohort:
    return Cohort(tuple(replace(row, split="") for row in cohort))


def _without(rows: Cohort, subjects: set[str]) -> Cohort:
    return Cohort(tuple(row for row in rows if row.subject not in subjects))


def _check_size(fold: Fold, classes: set[str]) -> None:
    for label in sorted(classes):
        trained = list(subject_labels(fold.training).values()).count(label)
        tested = len(fold.test.where(label=label).subjects)
        if trained < FEWEST_TO_TRAIN or not tested:
            raise PetganError(
                f"Fold {fold.number} would train on {trained} {label} subjects and test {tested}, "
                f"and needs {FEWEST_TO_TRAIN} and 1. Add subjects, or change --folds or the split."
            )
