"""The labelled scans that a classifier learns from."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass
from itertools import compress

import numpy as np

from petgan.cohorts.folds import subject_labels
from petgan.core.cohort import AMYLOID_LABELS, PROGRESSION_LABELS, Cohort, Row
from petgan.core.errors import PetganError
from petgan.imaging.suvr import CENTILOID_REFERENCE
from petgan.learn.classifiers.method import Labelled

RESEARCH_USE = "For research use only. This is not a diagnosis."
CLASSES = {"amyloid": AMYLOID_LABELS, "progression": PROGRESSION_LABELS}


@dataclass(frozen=True)
class Examples:
    """`store[places[n]]` is what a classifier sees of `rows[n]`. Subsets share the store."""

    rows: tuple[Row, ...]
    store: np.ndarray
    places: np.ndarray

    @classmethod
    def of(cls, cohort: Cohort, store: np.ndarray) -> Examples:
        return cls(cohort.rows, store, np.arange(len(cohort)))

    def __getitem__(self, chosen: np.ndarray) -> Examples:
        return Examples(tuple(compress(self.rows, chosen)), self.store, self.places[chosen])

    @property
    def inputs(self) -> np.ndarray:
        return self.store[self.places]

    @property
    def real(self) -> np.ndarray:
        return np.array([row.origin != "synthetic" for row in self.rows])

    def labelled(self, balanced: bool) -> Labelled:
        """With weights that average 1. When `balanced`, each class weighs the same in all."""
        positive = is_positive(self.rows)
        counts = np.bincount(positive)[positive.astype(int)]
        weights = 1 / counts if balanced else np.ones(len(positive))
        return Labelled(self.store, self.places, positive, weights / weights.mean())


def is_positive(rows: Iterable[Row]) -> np.ndarray:
    return np.array([row.label in ("positive", "progressive") for row in rows])


def labelled_scans(cohort: Cohort, kind: str, least: int, remedy: str = "Add more.") -> Cohort:
    """The rows with a PET and a label. Each class must have `least` subjects."""
    classes = CLASSES[kind]
    rows = tuple(row for row in cohort if row.pet and row.label)
    if other := next((row for row in rows if row.label not in classes), None):
        raise PetganError(
            f"Subject {other.name} is labelled {other.label}, and this classifier needs the "
            f"labels {classes[0]} and {classes[1]}. Use a table with those labels."
        )
    counts = Counter(subject_labels(rows).values())
    if min(counts[label] for label in classes) < least:
        found = " and ".join(f"{counts[label]} {label}" for label in classes)
        raise PetganError(
            f"There are {found} subjects with a real PET, and this needs {least} of each. {remedy}"
        )
    return Cohort(rows)


def reference_of(rows: Iterable[Row]) -> str:
    """The region that prepared scans are divided by. Refuses scans on different scales."""
    rows = list(rows)
    if any(row.extra.get("units") == "grey" for row in rows):
        raise PetganError("A scan is in grey levels, and the classifiers need SUVR. Leave it out.")
    regions = sorted({row.extra.get("reference", "") for row in rows} - {""})
    if len(regions) > 1:
        raise PetganError(
            f"The cohort mixes SUVRs over the {' and the '.join(regions)}. "
            "Prepare every scan with the same --reference."
        )
    return regions[0] if regions else CENTILOID_REFERENCE


def left_out_note(given: int, used: int) -> list[str]:
    reasons = "have no label, no PET, or a scan that could not be prepared"
    return [f"{given - used} of {given} rows {reasons}, and were left out."] * (used < given)
