"""The panel of PETGAN Prepare."""

from typing import Any

from slicer.i18n import tr as _

import petgan
from petgan.desktop import workbench
from petgan.desktop.brainsfit import BrainsFitButton
from petgan.desktop.demo import Subject, simulate_subject
from petgan.desktop.form import Layout
from petgan.desktop.page import TaskPage
from petgan.desktop.panel import Panel
from petgan.desktop.review import ReviewPanel


class PreparePanel(Panel):
    def build(self) -> dict[str, dict[str, Any]]:
        self.prepare = self._one_scan_page()
        cohort = TaskPage(
            self.state,
            "prepare-cohort",
            petgan.Prepare,
            _("Prepare every scan of a cohort table. One that fails is set aside, with a reason."),
            _("Prepare"),
            Layout(
                without=("pet", "mri", "ct", "registration", "start"),
                needs=("cohort",),
                on_disk=("template",),
            ),
        )
        table = TaskPage(
            self.state,
            "cohort",
            petgan.FindCohort,
            _("Find the scans in a PACS export, a BIDS data set or an ADNI download."),
            _("Make the table"),
        )
        template = TaskPage(
            self.state,
            "template",
            petgan.Template,
            _("Average your site's own scans into a PET template."),
            _("Make the template"),
        )
        convert = TaskPage(
            self.state,
            "convert",
            petgan.Convert,
            _("Turn DICOM or a dynamic scan into one static image, with each slice's own scale."),
            _("Convert"),
            Layout(on_disk=("scan",)),
        )
        simulate = TaskPage(
            self.state,
            "simulate",
            petgan.Simulate,
            _("Simulate a cohort of MRI and PET whose amyloid burden is known."),
            _("Simulate"),
        )
        review = ReviewPanel()
        cohort.on_success.append(lambda running, _result: review.open(running.folder))
        for source in (table, simulate):
            source.hand_over("cohort", cohort=[cohort, template])
        return {
            _("One scan"): {_("Prepare"): self.prepare, _("Convert"): convert},
            _("Cohort"): {_("Find scans"): table, _("Prepare"): cohort, _("Review"): review},
            _("Template"): {"": template},
            _("Simulate"): {"": simulate},
        }

    def load_demo(self) -> None:
        def select(subject: Subject) -> None:
            self.prepare.fill(pet=subject.pet, mri=subject.mri, ct=None, tracer=subject.row.tracer)
            workbench().viewer.views.overlay(subject.mri, subject.pet)

        self.go_to(self.prepare)
        simulate_subject(self.prepare, select)

    def close(self) -> None:
        self._brainsfit.close()
        super().close()

    def _one_scan_page(self) -> TaskPage:
        page = TaskPage(
            self.state,
            "prepare",
            petgan.Prepare,
            _("Bring an amyloid PET to MNI space and measure its SUVR. An MRI or CT is optional."),
            _("Prepare"),
            Layout(
                without=("cohort", "series", "frames", "minutes", "workers", "cluster"),
                needs=("pet",),
                on_disk=("template",),
            ),
        )

        def scans() -> tuple[Any, Any]:
            pet, mri, ct = (page.form.fields[name].value() for name in ("pet", "mri", "ct"))
            return pet, mri or ct

        # A transform belongs to the scans that it was chosen for.
        for name in ("pet", "mri", "ct"):
            page.form.fields[name].on_change(lambda: page.fill(registration=None, start=None))
        self._brainsfit = BrainsFitButton(scans, lambda node: page.fill(registration=node))
        page.form.add_widget(self._brainsfit.widget, after="registration")
        return page
