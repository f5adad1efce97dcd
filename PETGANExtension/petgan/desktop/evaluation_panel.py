"""The panel of PETGAN Evaluation."""

from typing import Any

from slicer.i18n import tr as _

import petgan
from petgan.core.result import Result
from petgan.desktop.demo import CENTILOID, Subject, simulate_subject
from petgan.desktop.form import Layout
from petgan.desktop.page import TaskPage
from petgan.desktop.panel import Panel
from petgan.desktop.reading import ReadingPanel
from petgan.desktop.running import Running


class EvaluationPanel(Panel):
    def build(self) -> dict[str, dict[str, Any]]:
        return {
            _("Scores"): self._score_pages(),
            _("Turing test"): self._turing_pages(),
            _("Classify"): self._classifier_pages(),
            _("Studies"): self._study_pages(),
        }

    def load_demo(self) -> None:
        def synthesize(subject: Subject) -> None:
            def select(running: Running, _result: Result) -> None:
                assert running.made
                self.compare.fill(real=subject.pet, synthetic=running.made.volumes["pet"])

            self.compare.launch(petgan.Synthesize, select, mri=subject.mri, centiloid=CENTILOID)

        self.go_to(self.compare)
        simulate_subject(self.compare, synthesize)

    def _score_pages(self) -> dict[str, Any]:
        self.compare = TaskPage(
            self.state,
            "compare",
            petgan.Compare,
            _("Score a synthetic PET against the same subject's real one, beside a mean template."),
            _("Compare"),
            Layout(without=("workers",), on_disk=("template",)),
        )
        pairs = TaskPage(
            self.state,
            "compare-cohorts",
            petgan.Compare,
            _("Score every pair in two cohort tables that share subjects and visits."),
            _("Compare"),
            Layout(on_disk=("real", "synthetic", "template"), labels=_cohort_labels()),
        )
        evaluate = TaskPage(
            self.state,
            "evaluate",
            petgan.Evaluate,
            _("Find out whether a generator's scans look real, vary enough, and copy no one."),
            _("Evaluate"),
            Layout(labels=_cohort_labels()),
        )
        return {_("One pair"): self.compare, _("Paired cohorts"): pairs, _("Generator"): evaluate}

    def _turing_pages(self) -> dict[str, Any]:
        deal = TaskPage(
            self.state,
            "turing-deal",
            petgan.TuringDeal,
            _("Deal pairs of a real and a synthetic slice, for readers to tell apart."),
            _("Deal"),
            Layout(labels=_cohort_labels()),
        )
        score = TaskPage(
            self.state,
            "turing-score",
            petgan.TuringScore,
            _("Score the readers. At 50% they cannot tell real from synthetic."),
            _("Score"),
            Layout(labels={"deal": _("Dealt folder")}),
        )
        reading = ReadingPanel()
        deal.on_success.append(lambda running, _result: reading.open(running.folder))
        deal.on_success.append(lambda running, _result: score.fill(deal=running.folder))
        return {_("Deal"): deal, _("Read"): reading, _("Score"): score}

    def _classifier_pages(self) -> dict[str, Any]:
        classify = TaskPage(
            self.state,
            "classify",
            petgan.Classify,
            _("Apply a classifier to a PET, beside its measured SUVR. For research use only."),
            _("Classify"),
            Layout(models=("amyloid", "progression")),
        )
        amyloid = TaskPage(
            self.state,
            "train-amyloid",
            petgan.TrainAmyloid,
            _("Learn amyloid status from a cohort labelled negative and positive."),
            _("Train"),
        )
        progression = TaskPage(
            self.state,
            "train-progression",
            petgan.TrainProgression,
            _("Learn the course of MCI from a cohort labelled stable and progressive."),
            _("Train"),
        )
        for trainer in (amyloid, progression):
            trainer.hand_over("model", model=[classify])
        return {
            _("One scan"): classify,
            _("Train amyloid"): amyloid,
            _("Train progression"): progression,
        }

    def _study_pages(self) -> dict[str, Any]:
        amyloid = TaskPage(
            self.state,
            "study-amyloid",
            petgan.StudyAmyloid,
            _("Do synthetic slices help a classifier to read amyloid status?"),
            _("Run the study"),
            Layout(models=("slices",)),
        )
        progression = TaskPage(
            self.state,
            "study-progression",
            petgan.StudyProgression,
            _("Does PET made from MRI help a classifier to predict progression?"),
            _("Run the study"),
            Layout(models=("mri2pet",)),
        )
        return {_("Amyloid status"): amyloid, _("Progression"): progression}


def _cohort_labels() -> dict[str, str]:
    return {
        "real": _("Real scans"),
        "synthetic": _("Synthetic scans"),
        "training": _("Training scans"),
    }
