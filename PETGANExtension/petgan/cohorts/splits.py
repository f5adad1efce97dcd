"""Training and validation sets that share no subject."""

import random
from collections import defaultdict

from petgan.core.cohort import Cohort
from petgan.core.errors import PetganError

_VALIDATION_SHARE = 0.15


def without_test_subjects(cohort: Cohort) -> Cohort:
    held_out = set(cohort.where(split="test").subjects)
    return Cohort(tuple(row for row in cohort if row.subject not in held_out))


def split_for_training(cohort: Cohort, seed: int) -> tuple[Cohort, Cohort]:
    """The table's validation subjects if it names any; else a share of each label's subjects.

    Test subjects are in neither set. Synthetic scans are never validated on.
    """
    cohort = without_test_subjects(cohort)
    held_out = set(cohort.where(split="validation").subjects) or _draw(cohort, seed)
    training = tuple(row for row in cohort if row.subject not in held_out)
    validation = tuple(r for r in cohort if r.subject in held_out and r.origin != "synthetic")
    if not training or not validation:
        raise PetganError(
            f"The cohort has too few subjects: {len(cohort.subjects)} outside the test split. "
            "Training needs some to learn from and at least one that is not synthetic to "
            "validate on."
        )
    return Cohort(training), Cohort(validation)


def _draw(cohort: Cohort, seed: int) -> set[str]:
    labels = {row.subject: row.label for row in cohort if row.origin != "synthetic"}
    by_label: dict[str, list[str]] = defaultdict(list)
    for subject in sorted(labels):
        by_label[labels[subject]].append(subject)
    chance = random.Random(seed)
    return {
        subject
        for _, subjects in sorted(by_label.items())
        if len(subjects) > 1
        for subject in chance.sample(subjects, max(1, round(len(subjects) * _VALIDATION_SHARE)))
    }
