"""Scans to try the modules on, simulated on the spot."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import slicer

import petgan
from petgan.cohorts.table import read_cohort
from petgan.core.card import DEMO, open_model
from petgan.core.cohort import Row
from petgan.core.result import Result
from petgan.desktop.page import TaskPage
from petgan.desktop.running import Running
from petgan.scene.volumes import load_volume

CENTILOID = 80.0


@dataclass(frozen=True)
class Subject:
    pet: Any
    mri: Any
    row: Row


def simulate_subject(page: TaskPage, then: Callable[[Subject], None]) -> None:
    """Simulate one amyloid-positive subject under `page`'s progress bar, and load the scans."""

    def load(_running: Running, result: Result) -> None:
        (row,) = read_cohort(result.files["cohort"])
        assert row.pet and row.mri
        mri = load_volume(slicer.mrmlScene, row.mri, "Simulated T1", "anatomy")
        pet = load_volume(slicer.mrmlScene, row.pet, "Simulated PET", "activity")
        then(Subject(pet, mri, row))

    if not page.busy:
        page.launch(
            petgan.Simulate,
            load,
            show=False,
            count=1,
            tracer=open_model(DEMO, "mri2pet").card.tracer,
            centiloid_range=(CENTILOID, CENTILOID),
        )
