"""`petgan train amyloid` and `petgan train progression`."""

from __future__ import annotations

import shutil
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import numpy as np

from petgan.cohorts.folds import deal_folds
from petgan.cohorts.splits import without_test_subjects
from petgan.cohorts.table import read_cohort
from petgan.core.card import WEIGHTS_FILE, ModelCard
from petgan.core.cohort import Cohort
from petgan.core.progress import Progress
from petgan.core.result import Chart, Result, Series, Table
from petgan.stats.performance import MEASURES, Tested
from petgan.workflows.classifiers.amyloid import FOLDS, fit_amyloid, levels_of, read_features
from petgan.workflows.classifiers.examples import (
    RESEARCH_USE,
    Examples,
    is_positive,
    labelled_scans,
    left_out_note,
    reference_of,
)
from petgan.workflows.classifiers.kept import kept_scores
from petgan.workflows.classifiers.leaks import scan_owners
from petgan.workflows.classifiers.progression import plan_training, pose_of, read_scans, recipe_of
from petgan.workflows.features import FeatureSource
from petgan.workflows.prepared import ensure_prepared, set_aside_notes
from petgan.workflows.training import (
    data_origin,
    fingerprint,
    one_tracer,
    scan_digests,
    train_model,
)

if TYPE_CHECKING:
    from petgan.tasks.classifiers import ClassifierFields, TrainAmyloid, TrainProgression

Kind = Literal["amyloid", "progression"]


def train_amyloid(task: TrainAmyloid, out: Path, progress: Progress) -> Result:
    feature_digest = FeatureSource(task.feature_weights).digest
    cohort, notes = _training_scans(task, "amyloid", out, progress.part(0, 0.3))
    examples = read_features(task, cohort, progress.part(0.3, 0.6))
    result = _cross_validate(task, examples[examples.real], out / "folds", progress.part(0.6, 0.9))

    work, model, balanced = out / "final", out / "model", task.preset == "modern"
    fit_amyloid(task, task.method, examples, balanced, task.seed, work, progress.part(0.9, 1))
    network = {"method": task.method, "levels": levels_of(task), "features": feature_digest}
    effort = {"trials": task.trials} if task.method == "svm" else {"epochs": task.epochs}
    card = _card(task, "amyloid", cohort, network, effort | result.values | {"seed": task.seed})
    model.mkdir(exist_ok=True)
    (work / WEIGHTS_FILE).replace(model / WEIGHTS_FILE)
    card.save(model)
    shutil.rmtree(work)

    if not examples.real.all():
        notes.append(
            "The model learnt from the synthetic scans too, but its figures come from the real "
            "ones alone. `petgan study amyloid` measures what synthetic scans add."
        )
    result.files, result.notes = {"model": model}, card.caveats + notes
    return result


def train_progression(task: TrainProgression, out: Path, progress: Progress) -> Result:
    cohort, notes = _training_scans(task, "progression", out, progress.part(0, 0.1))
    recipe, modern = recipe_of(task), task.preset == "modern"
    examples = read_scans(cohort, recipe.spacing, out, progress.part(0.1, 0.12))
    build, schedule = plan_training(task, examples, modern, augmented=True, seed=task.seed)
    settings = asdict(recipe)
    network = {name: settings.pop(name) for name in ("depth", "width", "spacing")}
    network["pose"] = pose_of(cohort)
    card = _card(task, "progression", cohort, network, settings)
    result = train_model(build, schedule, card, fingerprint(cohort), out, progress.part(0.12, 1))
    result.notes += [
        *notes,
        "The validation subjects chose the checkpoint, so their figures flatter it. "
        "`petgan study progression` gives a fair estimate.",
    ]
    return result


def _training_scans(
    task: ClassifierFields, kind: Kind, out: Path, progress: Progress
) -> tuple[Cohort, list[str]]:
    table = read_cohort(task.cohort)
    given = without_test_subjects(table)
    cohort = labelled_scans(given, kind, FOLDS)
    one_tracer(cohort)
    scan_owners(table, progress.part(0, 0.2))
    cohort = ensure_prepared(cohort, out / "prepared", progress.part(0.2, 1), task.workers)
    reference_of(cohort)
    notes = left_out_note(len(given), len(cohort)) + set_aside_notes(out / "prepared")
    return labelled_scans(cohort, kind, FOLDS), notes


def _card(
    task: ClassifierFields,
    kind: Kind,
    cohort: Cohort,
    network: dict[str, Any],
    training: dict[str, Any],
) -> ModelCard:
    return ModelCard(
        kind=kind,
        preset=task.preset,
        network=network | {"reference": reference_of(cohort)},
        trained_on=data_origin(cohort),
        tracer=one_tracer(cohort),
        training=training | {"scans": len(cohort)},
        notes=[RESEARCH_USE],
        digests=scan_digests(cohort),
    )


def _cross_validate(task: TrainAmyloid, real: Examples, out: Path, progress: Progress) -> Result:
    """The outer loop of the nested cross-validation. The SVM's search is the inner one."""
    dealt, balanced = deal_folds(real.rows, FOLDS, task.seed), task.preset == "modern"
    folds = np.array([dealt[row.subject] for row in real.rows])

    def held_out_scores(fold: int, folder: Path) -> np.ndarray:
        part, rest = progress.part(fold / FOLDS, (fold + 1) / FOLDS), real[folds != fold]
        score = fit_amyloid(task, task.method, rest, balanced, task.seed, folder, part)
        return score(real[folds == fold].inputs)

    scores, data = np.empty((len(folds), real.store.shape[1])), fingerprint(Cohort(real.rows))
    for fold in range(FOLDS):
        compute = partial(held_out_scores, fold)
        scores[folds == fold] = kept_scores(out / str(fold + 1), data, compute)

    tested = Tested(is_positive(real.rows), np.array([row.subject for row in real.rows]), folds)
    estimates = tested.estimates(scores.mean(axis=1)[None])
    by_level = Series("Accuracy", levels_of(task), [tested.accuracy(s[None]) for s in scores.T])
    table = Table(
        f"Nested cross-validation, {FOLDS} folds",
        ["measure", "value", "low", "high"],
        [[MEASURES[name], one.value, *one.interval] for name, one in estimates.items()],
        f"The decision over all levels, with 95% intervals over {tested.subject_count} subjects.",
    )
    chart = Chart("Held-out accuracy by level", "line", "Level", "Accuracy", [by_level], [0, 1.02])
    return Result(
        values={name: one.value for name, one in estimates.items()},
        tables={"cross_validation": table},
        charts={"levels": chart},
    )
