"""The panel of PETGAN Synthesis."""

from typing import Any

import slicer
from slicer.i18n import tr as _

from petgan.core.result import Result
from petgan.desktop import workbench
from petgan.desktop.fields import NodeField
from petgan.desktop.form import Layout
from petgan.desktop.page import TaskPage, Then
from petgan.desktop.panel import Panel
from petgan.desktop.running import Running
from petgan.scene.template import template_mri
from petgan.tasks.compare import Compare
from petgan.tasks.import_keras import ImportKeras
from petgan.tasks.sample import Sample
from petgan.tasks.synthesize import Synthesize
from petgan.tasks.train import TrainMri2Pet, TrainSlices


class SynthesisPanel(Panel):
    def build(self) -> dict[str, dict[str, Any]]:
        self.synthesize = _SynthesizePage(
            self.state,
            "synthesize",
            Synthesize,
            _(
                "Draw an amyloid PET on a T1 MRI, at a burden that you choose. It is no finding "
                "about the patient."
            ),
            _("Synthesize"),
            Layout(without=("cohort",), needs=("mri",), models=("mri2pet",)),
        )
        self.synthesize.form.add(
            "real",
            _("Real PET"),
            _("The same subject's own PET, to score the synthetic one against"),
            NodeField(is_transform=False, prompt=_("None")),
            after="mri",
        )
        cohort = TaskPage(
            self.state,
            "synthesize-cohort",
            Synthesize,
            _("Draw a PET on every MRI of a cohort table."),
            _("Synthesize"),
            Layout(without=("mri",), needs=("cohort",), models=("mri2pet",)),
        )
        sample = TaskPage(
            self.state,
            "sample",
            Sample,
            _("Draw new brains of 36 PET slices, from noise alone."),
            _("Draw samples"),
            Layout(models=("slices",)),
        )
        train_pairs = TaskPage(
            self.state,
            "train-mri2pet",
            TrainMri2Pet,
            _("Learn MRI to PET from a cohort in which each row has both scans."),
            _("Train"),
        )
        train_slices = TaskPage(
            self.state,
            "train-slices",
            TrainSlices,
            _("Learn PET slices from a cohort labelled negative and positive."),
            _("Train"),
        )
        keras = TaskPage(
            self.state,
            "import-keras",
            ImportKeras,
            _("Make a slice model of the two generators that Kang et al. published."),
            _("Import"),
        )
        train_pairs.hand_over("model", model=[self.synthesize, cohort])
        train_slices.hand_over("model", model=[sample])
        keras.hand_over("model", model=[sample])
        return {
            _("MRI to PET"): {_("One scan"): self.synthesize, _("Cohort"): cohort},
            _("Slices"): {"": sample},
            _("Train"): {
                _("MRI to PET"): train_pairs,
                _("Slices"): train_slices,
                _("Import from Keras"): keras,
            },
        }

    def load_demo(self) -> None:
        mri = template_mri(slicer.mrmlScene)
        self.go_to(self.synthesize)
        self.synthesize.fill(mri=mri, real=None)
        workbench().viewer.views.overlay(mri)


class _SynthesizePage(TaskPage):
    """With a real PET chosen, the synthetic one goes on to be compared with it."""

    def next_step(self) -> Then | None:
        real = self.form.fields["real"].value()

        def compare(running: Running, result: Result) -> None:
            pet, out = result.files["pet"], running.folder / "comparison"
            self.launch(Compare, None, real=real, synthetic=pet, out=out, overwrite=True)

        return compare if real else None
