"""One fold of a study: its generator, its synthetic scans, and every arm's classifiers."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from petgan.core.card import open_model
from petgan.core.cohort import Cohort
from petgan.core.progress import Listener, Progress
from petgan.core.result import Result
from petgan.workflows.classifiers.examples import Examples
from petgan.workflows.classifiers.kept import kept_scores, scores_file
from petgan.workflows.classifiers.leaks import refuse_seen, scan_owners
from petgan.workflows.studies.estimate import Costs
from petgan.workflows.studies.experiment import ARMS, Experiment, Scores, Trial
from petgan.workflows.studies.folds import Fold
from petgan.workflows.training import fingerprint


@dataclass(frozen=True)
class Headed(Listener):
    """Passes progress on under a heading."""

    heading: str
    outer: Progress

    def advanced(self, fraction: float, message: str) -> None:
        self.outer.update(fraction, f"{self.heading}: {message}")

    def previewed(self, interim: Result) -> None:
        self.outer.preview(interim)


def run_fold(
    experiment: Experiment, fold: Fold, costs: Costs, out: Path, progress: Progress
) -> Scores:
    """What has been done in `out` already is not done again."""
    folder, trials = out / f"fold-{fold.number}", experiment.trials
    shares = [costs.generator, costs.reading, *(costs.trials[t.classifier] for t in trials)]
    edges = np.cumsum([0, *shares]) / sum(shares)

    def stage(number: int, name: str) -> Progress:
        part = progress.part(edges[number], edges[number + 1])
        return Progress(Headed(f"Fold {fold.number}, {name}", part))

    if not all(scores_file(folder / trial.name).exists() for trial in trials):
        folder.mkdir(exist_ok=True)
        sets = _sets(experiment, fold, folder, stage(0, "generator"))
        rows = Cohort(tuple(row for cohort in sets.values() for row in cohort))
        examples = experiment.read(rows, folder, stage(1, "scans"))
        set_names = np.repeat(list(sets), [len(cohort) for cohort in sets.values()])

    def pick(*names: str) -> Examples:
        return examples[np.isin(set_names, names)]

    def test(number: int, trial: Trial, work: Path) -> np.ndarray:
        tested = pick("test", "leaked test") if trial.arm == "leaky" else pick("test")
        name = f"{experiment.classifiers[trial.classifier]}, {ARMS[trial.arm].lower()}"
        return experiment.test(
            trial, pick("training", trial.arm), tested, work, stage(number, name)
        )

    data = fingerprint(fold.training, fold.test)
    return {
        trial: kept_scores(folder / trial.name, data, partial(test, number, trial))
        for number, trial in enumerate(trials, 2)
    }


def _sets(
    experiment: Experiment, fold: Fold, folder: Path, progress: Progress
) -> dict[str, Cohort]:
    """The fold's real scans, and under an arm's name, those that it adds to training."""
    sets = {"training": fold.training, "test": fold.test}
    if "conventional" in experiment.arms:
        sets["conventional"] = experiment.varied(fold.training)
    if "synthetic" in experiment.arms:
        model = experiment.generator(fold, folder, progress.part(0, 0.95))
        card = open_model(model, experiment.generator_kind).card
        refuse_seen(card, scan_owners(fold.test, progress.part(0.95, 0.95)), fold.test.subjects)
        sets["synthetic"] = experiment.synthesize(model, fold, folder, progress.part(0.95, 1))
    return sets | {"leaky": fold.leaked_training, "leaked test": fold.leaked_test}
