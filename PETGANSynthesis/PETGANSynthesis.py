"""Synthetic amyloid PET, from an MRI or from noise."""

from typing import Any

from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)


class PETGANSynthesis(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("PETGAN Synthesis")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Nuclear Medicine")]
        parent.contributors = ["The PETGAN contributors"]
        parent.helpText = _(
            "<p>Draws synthetic amyloid PET on a T1 MRI or from noise, and trains both kinds of "
            "generator on your own scans. The demo models have seen only simulated PET.</p>"
            "<p>To try it, click <b>Load demo data</b>, then <b>Synthesize</b>.</p>"
        )
        parent.acknowledgementText = _(
            "For research use only. After Kang et al. (2020) and Yan et al. (2018)."
        )


class PETGANSynthesisWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        # Imported here: Slicer starts faster, and every module's folder is on the path by now.
        from petgan.desktop.synthesis_panel import SynthesisPanel

        ScriptedLoadableModuleWidget.setup(self)
        self.panel = SynthesisPanel(self.moduleName)
        self.layout.addWidget(self.panel.widget)

    def exit(self) -> None:
        self.panel.leave()

    def cleanup(self) -> None:
        self.panel.close()


class PETGANSynthesisTest(ScriptedLoadableModuleTest):
    def test_demo_mri_gets_a_synthetic_pet(self) -> None:
        from petgan.desktop.selftest import run_demo

        made = run_demo("PETGANSynthesis")
        pet = made.volumes["pet"]
        self.assertEqual(pet.GetAttribute("PETGAN.Synthetic"), "true")
        self.assertGreater(pet.GetImageData().GetScalarRange()[1], 1.0)
        self.delayDisplay("Test passed")
