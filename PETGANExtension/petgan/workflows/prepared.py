"""Prepared cohorts, for every verb that needs them."""

from pathlib import Path

from petgan.core.cohort import Cohort
from petgan.core.progress import Progress
from petgan.workflows.prepared_files import (
    is_prepared,
    load_pair,
    load_pet,
    load_slab,
    store_prepared,
)
from petgan.workflows.review import SCANS_FILE, SET_ASIDE_FILE, Review

__all__ = [
    "ensure_prepared",
    "load_pair",
    "load_pet",
    "load_slab",
    "set_aside_notes",
    "store_prepared",
]


def ensure_prepared(
    cohort: Cohort, folder: Path, progress: Progress, workers: int = 0, cluster: str = ""
) -> Cohort:
    """Raw rows are prepared in `folder`, resumably, and those that fail are set aside."""
    cohort.require("pet")
    if all(map(is_prepared, cohort)):
        return cohort
    from petgan.workflows.prepare_cohort import prepare_rows
    from petgan.workflows.prepare_scan import Settings

    return prepare_rows(
        cohort, folder, Settings(for_user=False), progress, workers, cluster
    ).cohort()


def set_aside_notes(folder: Path) -> list[str]:
    """What a result should say of the scans that `ensure_prepared` left out. It names nobody."""
    scans = Review.open(folder).scans if (folder / SCANS_FILE).exists() else []
    count = sum(not scan.prepared for scan in scans)
    note = (
        f"{count} of {len(scans)} scans failed quality control and were left out. "
        f"{folder.name}/{SET_ASIDE_FILE} gives the reasons."
    )
    return [note] if count else []
