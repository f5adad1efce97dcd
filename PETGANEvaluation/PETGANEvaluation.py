"""Scores, Turing tests, classifiers and augmentation studies for synthetic PET."""

from typing import Any

from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)


class PETGANEvaluation(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("PETGAN Evaluation")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Nuclear Medicine")]
        parent.contributors = ["The PETGAN contributors"]
        parent.helpText = _(
            "<p>Measures any generator's synthetic PET against real scans, runs a blinded Turing "
            "test, and finds out whether synthetic scans help a classifier.</p>"
            "<p>To try it, click <b>Load demo data</b>, then <b>Compare</b>.</p>"
        )
        parent.acknowledgementText = _(
            "For research use only. After Kang et al. (2020) and Yan et al. (2018)."
        )


class PETGANEvaluationWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        # Imported here: Slicer starts faster, and every module's folder is on the path by now.
        from petgan.desktop.evaluation_panel import EvaluationPanel

        ScriptedLoadableModuleWidget.setup(self)
        self.panel = EvaluationPanel(self.moduleName)
        self.layout.addWidget(self.panel.widget)

    def exit(self) -> None:
        self.panel.leave()

    def cleanup(self) -> None:
        self.panel.close()


class PETGANEvaluationTest(ScriptedLoadableModuleTest):
    def test_demo_pair_is_scored(self) -> None:
        from petgan.desktop.selftest import run_demo

        made = run_demo("PETGANEvaluation")
        self.assertGreater(made.values["ssim"], 0.5)
        self.assertTrue(made.tables)
        self.delayDisplay("Test passed")
