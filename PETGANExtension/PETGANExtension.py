"""From a PACS export or a BIDS download to SUVR in MNI space."""

from typing import Any

from slicer.i18n import tr as _
from slicer.i18n import translate
from slicer.ScriptedLoadableModule import (
    ScriptedLoadableModule,
    ScriptedLoadableModuleTest,
    ScriptedLoadableModuleWidget,
)


class PETGANExtension(ScriptedLoadableModule):
    def __init__(self, parent: Any) -> None:
        ScriptedLoadableModule.__init__(self, parent)
        parent.title = _("PETGAN Prepare")
        parent.categories = [translate("qSlicerAbstractCoreModule", "Nuclear Medicine")]
        parent.contributors = ["The PETGAN contributors"]
        parent.helpText = _(
            "<p>Brings amyloid PET to MNI space and measures SUVR and a Centiloid estimate, for "
            "one scan or a cohort. A scan that fails quality control gets no SUVR.</p>"
            "<p>To try it, click <b>Load demo data</b>, then <b>Prepare</b>.</p>"
        )
        parent.acknowledgementText = _(
            "For research use only. After Kang et al. (2020) and Yan et al. (2018)."
        )


class PETGANExtensionWidget(ScriptedLoadableModuleWidget):
    def setup(self) -> None:
        # Imported here: Slicer starts faster, and every module's folder is on the path by now.
        from petgan.desktop.prepare_panel import PreparePanel

        ScriptedLoadableModuleWidget.setup(self)
        self.panel = PreparePanel(self.moduleName)
        self.layout.addWidget(self.panel.widget)

    def exit(self) -> None:
        self.panel.leave()

    def cleanup(self) -> None:
        self.panel.close()


class PETGANExtensionTest(ScriptedLoadableModuleTest):
    def test_demo_scan_is_amyloid_positive(self) -> None:
        from petgan.desktop.selftest import run_demo

        made = run_demo("PETGANExtension")
        self.assertGreater(made.values["suvr"], 1.2)
        self.assertIn("suvr", made.volumes)
        self.delayDisplay("Test passed")
