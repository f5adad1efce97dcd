"""Cross-validation folds that keep all of a subject's visits together."""

import random
from collections.abc import Iterable

from petgan.core.cohort import Row


def subject_labels(rows: Iterable[Row]) -> dict[str, str]:
    """Each subject with a scan that is not synthetic, and the label of its first such row."""
    labels: dict[str, str] = {}
    for row in rows:
        if row.origin != "synthetic":
            labels.setdefault(row.subject, row.label)
    return labels


def deal_folds(rows: Iterable[Row], count: int, seed: int) -> dict[str, int]:
    """Each subject's fold, from 0. Sizes differ by one at most, in all and in each label."""
    labels = subject_labels(rows)
    subjects = sorted(labels)
    random.Random(seed).shuffle(subjects)
    subjects.sort(key=labels.__getitem__)
    return {subject: place % count for place, subject in enumerate(subjects)}
