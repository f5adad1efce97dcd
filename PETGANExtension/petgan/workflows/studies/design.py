"""From a cohort table to folds of prepared scans. Every refusal comes before any training."""

from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from petgan.cohorts.table import read_cohort
from petgan.core.card import open_model
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.core.spaces import SLAB
from petgan.imaging.atlas import load_atlas
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Grid
from petgan.workflows.classifiers.examples import labelled_scans, left_out_note, reference_of
from petgan.workflows.classifiers.leaks import refuse_seen, refuse_synthetic, scan_owners
from petgan.workflows.prepared import ensure_prepared, load_pet, set_aside_notes
from petgan.workflows.studies.demographics import require_columns
from petgan.workflows.studies.experiment import Experiment
from petgan.workflows.studies.folds import FEWEST_TO_TRAIN, Fold, make_folds, with_shuffled_labels
from petgan.workflows.training import data_origin, one_tracer


@dataclass(frozen=True)
class Design:
    scans: Cohort
    spare: Cohort
    folds: list[Fold]
    notes: list[str]


def design_study(experiment: Experiment, out: Path, progress: Progress) -> Design:
    task, table = experiment.task, read_cohort(experiment.task.cohort)
    require_columns(table, task.demographics)
    scans, spare = _labelled(experiment, table), experiment.spare_rows(table)
    refuse_synthetic(scans)
    if task.folds and len(table.where(split="test")):
        raise PetganError(
            "The table names test subjects, and --folds would draw others. "
            "Leave --folds out, or remove the `split` column."
        )
    held = set(table.where(split="test").subjects)  # One marked visit holds out all the others.
    design = held or task.folds or experiment.paper_folds
    _folds(experiment, scans, spare, design)
    tracer, owners, notes = one_tracer(scans), scan_owners(table, progress.part(0, 0.2)), []
    if task.generator:
        card = open_model(task.generator, experiment.generator_kind).card
        refuse_seen(card, owners, held or scans.subjects)
        if tracer and card.tracer not in ("", tracer):
            raise PetganError(
                f"The generator draws {card.tracer}, and the scans are {tracer}. "
                "Leave --generator out, and the study trains its own."
            )
        notes += [f"The supplied generator: {caveat}" for caveat in card.caveats]

    prepared = ensure_prepared(scans, out / "prepared", progress.part(0.2, 0.9), task.workers)
    scans = _with_suvrs(_labelled(experiment, prepared))
    reference_of(scans)
    spare = experiment.prepare_spare(spare, out / "aligned", progress.part(0.9, 1))
    if task.shuffle_labels:
        scans = with_shuffled_labels(scans, task.seed)
        notes.insert(0, "A control: the labels were shuffled, so every clean arm should be chance.")
    if data_origin(scans) != "real":
        notes.append("This cohort holds simulated PET, so the findings are not about patients.")
    notes += left_out_note(len(table), len(scans) + len(spare)) + set_aside_notes(out / "prepared")
    return Design(scans, spare, _folds(experiment, scans, spare, design), notes)


def _labelled(experiment: Experiment, cohort: Cohort) -> Cohort:
    return labelled_scans(cohort, experiment.kind, FEWEST_TO_TRAIN + 1)


def _folds(
    experiment: Experiment, scans: Cohort, spare: Cohort, design: set[str] | int
) -> list[Fold]:
    folds = make_folds(scans, spare, design, experiment.task.seed)
    for fold in folds:
        experiment.check(fold)
    return folds


def _with_suvrs(scans: Cohort) -> Cohort:
    """A slab has no measured SUVR, so then every scan's is taken over the cortex in the slab."""
    if all(row.extra.get("suvr") for row in scans):
        return scans
    cortex = resample(load_atlas().cortex, Grid.of(SLAB), interpolation="nearest").data > 0

    def measured(row: Row) -> Row:
        suvr = np.mean(load_pet(row, SLAB).data[cortex])
        return replace(row, extra=row.extra | {"suvr": f"{suvr:.4f}"})

    return Cohort(tuple(map(measured, scans)))
