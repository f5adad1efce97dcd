"""A whole study: design, estimate, folds and report."""

from dataclasses import asdict
from functools import partial
from pathlib import Path

from petgan.cohorts.table import write_table
from petgan.core.cohort import Cohort
from petgan.core.errors import PetganError
from petgan.core.files import read_document, write_document
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.learn import team
from petgan.report.html import write_report
from petgan.workflows.classifiers.examples import CLASSES, RESEARCH_USE
from petgan.workflows.studies.demographics import demographics
from petgan.workflows.studies.design import Design, design_study
from petgan.workflows.studies.estimate import Costs, in_words, rehearse
from petgan.workflows.studies.experiment import Experiment
from petgan.workflows.studies.findings import findings, predictions
from petgan.workflows.studies.folds import Fold, with_leak, without_splits
from petgan.workflows.studies.outcome import Outcome
from petgan.workflows.studies.running import Headed, run_fold
from petgan.workflows.studies.spreading import spread
from petgan.workflows.training import fingerprint

_PLAN_FILE, _PLAN_FORMAT = "plan.json", 1


def run_study(experiment: Experiment, out: Path, progress: Progress) -> Result:
    task = experiment.task
    if team.size() > 1:
        raise PetganError("A study does not run under torchrun. Use --cluster to share its folds.")
    design = design_study(experiment, out, progress.part(0, 0.05))
    costs = _costs(experiment, design, out, progress.part(0.05, 0.05))
    folds, seconds = design.folds, costs.of_study(experiment, len(design.folds))
    estimate = Result(
        values={"estimated_seconds": round(seconds)},
        notes=[f"The whole study takes {in_words(seconds)} here, one fold at a time."],
    )
    if task.estimate_only:
        estimate.notes.append("To start it, run the same command without --estimate-only.")
        return estimate
    progress.preview(estimate)
    progress = Progress(Headed(f"Study of {in_words(seconds)}", progress.part(0.05, 1)))

    leak_share = costs.generator / seconds if "leaky" in experiment.arms else 0
    if "leaky" in experiment.arms:
        folds = _with_leak(experiment, design, out / "leaky", progress.part(0, leak_share))
    jobs = [partial(run_fold, experiment, fold, costs, out) for fold in folds]
    scores = spread(jobs, task.parallel_folds, task.cluster, out, progress.part(leak_share, 1))

    outcome = Outcome(experiment, folds, scores)
    result = findings(outcome)
    experiment.add_papers_view(result, outcome)
    classes = CLASSES[experiment.kind]
    result.tables["demographics"] = demographics(design.scans, classes, task.demographics)
    result.notes += [*design.notes, RESEARCH_USE]
    title = f"Do synthetic scans help the {experiment.kind} classifier?"
    report = write_report(result, out / "report.html", title, _methods(experiment, design))
    by_scan = write_table(predictions(outcome), out / "predictions.csv")
    result.files = {"report": report, "predictions": by_scan}
    return result


def _costs(experiment: Experiment, design: Design, out: Path, progress: Progress) -> Costs:
    """Measured on the first run. The plan also stops a resumed run from mixing two designs."""
    plan, task = out / _PLAN_FILE, experiment.task
    data = fingerprint(design.spare, *(c for f in design.folds for c in (f.training, f.test)))
    data += "".join(experiment.supplied_digests())
    stored = read_document(plan, _PLAN_FORMAT) if plan.exists() else {}
    if stored.get("data") != data and (any(out.glob("fold-*")) or (out / "leaky").exists()):
        raise PetganError(
            f"The cohort or a model has changed since the study in {out} began. "
            "Use a new folder, or add --overwrite to start again."
        )
    if stored.get("data") == data and not task.estimate_only:
        return Costs(**stored["seconds"])
    costs = rehearse(experiment, design.folds[0], out / "rehearsal", progress)
    write_document(plan, {"data": data, "seconds": asdict(costs)}, _PLAN_FORMAT)
    return costs


def _with_leak(
    experiment: Experiment, design: Design, folder: Path, progress: Progress
) -> list[Fold]:
    """As in the paper, one generator sees every subject."""
    everyone = Fold(0, without_splits(design.scans), Cohort(()), design.spare)
    progress = Progress(Headed("Leaky protocol, generator", progress))
    model = experiment.generator(everyone, folder, progress.part(0, 0.95))
    synthetic = experiment.synthesize(model, everyone, folder, progress.part(0.95, 1))
    return with_leak(design.folds, synthetic, experiment.task.seed)


def _methods(experiment: Experiment, design: Design) -> str:
    task, folds = experiment.task, design.folds
    if len(folds) > 1:
        split = f"were dealt into {len(folds)} folds, stratified by class"
    else:
        split = f"were split once, with {len(folds[0].test.subjects)} held out for testing"
    if "synthetic" not in experiment.arms:
        generator = ""
    elif task.generator:
        generator = " The generator was supplied; content digests show that it saw no test subject."
    else:
        steps = f", {task.generator_steps} steps" if task.generator_steps else ""
        generator = (
            f" Each split had its own generator ({task.preset} preset, width "
            f"{task.generator_width}{steps}), trained on its training subjects alone."
        )
    return (
        f"{len(design.scans.subjects)} subjects with {len(design.scans)} scans {split}. All of a "
        f"subject's visits stayed together, and no clean arm was tested on a synthetic scan."
        f"{generator}\n\n{experiment.methods()} Every arm had the same test subjects and the same "
        f"effort of training, under {task.seeds} seeds from {task.seed}. The baseline was the "
        "cortical SUVR cut-off with the best balanced accuracy on the training scans.\n\n"
        "Intervals come from a Bayesian bootstrap over subjects, with Jeffreys's prior, paired "
        "between arms. They hold for these trained models: they leave out the variation from "
        "training on other subjects. ROC AUC ranks scans within their fold."
    )
