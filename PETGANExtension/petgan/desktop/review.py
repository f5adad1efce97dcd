"""The review of a prepared cohort: worst first, one key for each decision."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import qt
from slicer.i18n import tr as _

import petgan
from petgan.desktop import widgets, workbench
from petgan.desktop.realigning import Realigner
from petgan.desktop.review_list import ScanList
from petgan.desktop.review_views import ReviewViews
from petgan.desktop.running import Running
from petgan.desktop.sitting import Sitting
from petgan.desktop.stage import Stage
from petgan.workflows.review import Decision, Frame, Review, Scan


class ReviewPanel(Sitting):
    def __init__(self) -> None:
        super().__init__("review", _("Prepared cohort:"), _("The output folder of a cohort"))
        self._running: Running | None = None
        self._list = ScanList(lambda: self.attempt(self._show))
        self._about = widgets.text()
        self._about.objectName = "review_about"
        self._over_mri = qt.QCheckBox(_("Show the PET over its own MRI"))
        self._over_mri.connect("clicked()", lambda: self.attempt(self._show))
        self._realigner = Realigner(self)
        self._to_anatomy = self.button(
            _("Align to MRI or CT…"),
            _("Place the PET on its MRI or CT by hand, and fit it again from there"),
            lambda: self._align("anatomy"),
        )
        self._again = self.button(
            _("Prepare again"), _("Redo only the scans that have changed"), self.prepare_again
        )
        self._deciding = widgets.column(
            self._list.widget,
            widgets.row(
                self._verdict(_("Accept (A)"), _("Keep this scan in the cohort"), "accept", "A"),
                self._verdict(_("Reject (R)"), _("Leave this scan out"), "reject", "R"),
                self._verdict(_("Undecided (U)"), _("Take the decision back"), "", "U"),
            ),
            widgets.row(
                self.button(_("Previous (P)"), "", lambda: self._list.step(-1), "P"),
                self.button(_("Next (N)"), "", lambda: self._list.step(1), "N"),
            ),
            self._about,
            self._over_mri,
            widgets.row(
                self.button(
                    _("Align to atlas…"),
                    _("Place the PET in the outlines by hand, and fit it again from there"),
                    lambda: self._align("mni"),
                ),
                self._to_anatomy,
                self._again,
            ),
        )
        self.arrange(
            _(
                "Check each fit, worst first. Yellow outlines the head and the brain, red the "
                "cortex that is measured, and blue the reference region."
            ),
            widgets.column(self._deciding, self._realigner.widget),
        )

    def load(self, folder: Path) -> None:
        self._review = Review.open(folder)

    def begin(self, stage: Stage) -> None:
        rows = (scan.prepared for scan in self._review.scans if scan.prepared)
        self._views = ReviewViews(stage, next((row.extra.get("reference", "") for row in rows), ""))
        self._refresh_list(None)

    def leave(self) -> None:
        self._realigner.drop()
        super().leave()

    def follow(self, running: Running, ended: Callable[[], None]) -> None:
        """No decision is taken while a job runs: it would write the same table."""
        self._running, self._deciding.enabled = running, False
        self.status.follow(running)

        def watch(running: Running) -> None:
            if running.done and running is self._running:
                self._running, self._deciding.enabled = None, True
                if self.stage:
                    self.attempt(ended, keep_message=running.status.state != "finished")

        running.watch(watch)

    def prepare_again(self) -> None:
        settings = petgan.Prepare.earlier_settings(self._review.folder)
        self.follow(workbench().start(petgan.Prepare, show=False, **settings), self.resume)

    def resume(self) -> None:
        """Go back to deciding, on the same scan, with what the folder now holds."""
        scan_id = self._list.scan.id
        self._review = Review.open(self._review.folder)
        self._refresh_list(scan_id)

    def aligning(self) -> None:
        self._deciding.hide()

    def _refresh_list(self, scan_id: str | None) -> None:
        self._deciding.show()
        self._list.fill(self._review, scan_id)
        self._show()

    def _verdict(self, title: str, tip: str, decision: Decision, key: str) -> Any:
        def decide() -> None:
            self._review.decide(self._list.scan, decision)
            self._list.mark()
            if not (decision and self._list.step(1)):
                self._show()

        return self.button(title, tip, decide, key)

    def _align(self, frame: Frame) -> None:
        self._realigner.begin(self._review, self._list.scan, frame, self._views)

    def _show(self) -> None:
        scan = self._list.scan
        pet, mri = self._review.image(scan), None
        aligned = scan.prepared and scan.prepared.extra.get("aligned_pet_file")
        self._over_mri.enabled = bool(aligned and scan.prepared and scan.prepared.mri)
        if aligned and scan.prepared and self._over_mri.enabled and self._over_mri.checked:
            pet, mri = Path(aligned), scan.prepared.mri
        elif scan.prepared and not pet:  # It came already prepared.
            pet = scan.prepared.pet
        self._to_anatomy.enabled = bool(scan.raw.mri or scan.raw.ct)
        widgets.say(self._about, self._describe(scan))
        self._views.show(pet, mri)

    def _describe(self, scan: Scan) -> str:
        review = self._review
        decisions = [review.decision(one) for one in review.scans]
        counts = _("{decided} of {count} decided. The cohort holds {kept}.").format(
            decided=sum(map(bool, decisions)), count=len(decisions), kept=len(review.cohort().rows)
        )
        lines = [f"{scan.raw.name}: {scan.reason}" if scan.reason else "", counts]
        pairs = zip(review.scans, decisions, strict=True)
        if any(decision == "accept" and not one.prepared for one, decision in pairs):
            lines.append(_("Prepare again, to measure the set-aside scans that you accepted."))
        return "\n".join(filter(None, lines))
