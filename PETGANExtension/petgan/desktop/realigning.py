"""Placing one scan of a review by hand, as the start of its next fit."""

from __future__ import annotations

import tempfile
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
import slicer
from slicer.i18n import tr as _

import petgan
from petgan.core.errors import PetganError
from petgan.desktop import widgets, workbench
from petgan.desktop.nudging import Nudger
from petgan.desktop.review_views import BRAIN_CENTRE, ReviewViews
from petgan.desktop.running import Running
from petgan.scene.export import write_transform
from petgan.scene.views import bright_centre
from petgan.workflows.review import Frame, Review, Scan

if TYPE_CHECKING:
    from petgan.desktop.review import ReviewPanel

# Scans that lie this close share a frame, and their headers are a better start than their centres.
_NEAR_MM = 40


class Realigner:
    def __init__(self, panel: ReviewPanel) -> None:
        self._panel, self._nudger = panel, Nudger()
        self._converting: Running | None = None
        self._transform: Any = None
        self._automatic = panel.button(
            _("Rerun automatically"),
            _("Drop the earlier alignment by hand, and search again"),
            self._forget,
        )
        self.widget = widgets.column(
            widgets.text(_("Bring the PET roughly into place. The fit does the rest.")),
            self._nudger.widget,
            widgets.row(
                panel.button(_("Rerun from here"), _("Prepare this scan again"), self._rerun),
                self._automatic,
                panel.button(_("Back"), _("Leave the scan as it was"), self._back),
            ),
        )
        self.widget.hide()

    def begin(self, review: Review, scan: Scan, frame: Frame, views: ReviewViews) -> None:
        """Jobs read the raw scans, so that they lie just where the fit will find them."""
        self._review, self._scan, self._frame, self._views = review, scan, frame, views
        if not scan.raw.pet:
            raise PetganError(scan.reason)
        earlier = petgan.Prepare.earlier_settings(review.folder)
        choice: dict[str, Any] = {
            name: earlier[name] for name in ("series", "frames", "minutes") if name in earlier
        }
        raw: list[dict[str, Any]] = [{"scan": scan.raw.pet, **choice}]
        if frame == "anatomy":
            raw.append(
                {"scan": scan.raw.mri or scan.raw.ct, "modality": "mri" if scan.raw.mri else "ct"}
            )
        self._copies = tempfile.TemporaryDirectory(
            prefix="petgan-scans-", ignore_cleanup_errors=True
        )
        self._convert(raw, [])

    def drop(self) -> None:
        if self._converting:
            self._converting.cancel()
            self._converting = None
        self.widget.hide()

    def _convert(self, raw: list[dict[str, Any]], read: list[Path]) -> None:
        copies = self._copies
        out = Path(copies.name, str(len(read)))
        running = workbench().start(petgan.Convert, show=False, out=out, **raw[len(read)])
        self._converting = running

        def converted() -> None:
            if running.result and running is self._converting:
                images = [*read, running.result.files["image"]]
                if len(images) < len(raw):
                    self._convert(raw, images)
                else:
                    self._place(*images)

        def tidy(running: Running) -> None:
            if running.done and self._converting in (running, None):
                self._converting = None
                copies.cleanup()

        self._panel.follow(running, converted)
        running.watch(tidy)

    def _place(self, pet: Path, anatomy: Path | None = None) -> None:
        assert self._panel.stage
        node = self._views.show(pet, anatomy)
        source, target = bright_centre(node), BRAIN_CENTRE
        if anatomy:
            target = bright_centre(
                self._panel.stage.view("Red").GetBackgroundLayer().GetVolumeNode()
            )
            if np.linalg.norm(target - source) < _NEAR_MM:
                target = source
            self._views.centre_on(target)
        self._transform = self._panel.stage.add(slicer.vtkMRMLLinearTransformNode())
        self._nudger.take(self._transform, source, target)
        node.SetAndObserveTransformNodeID(self._transform.GetID())
        self._automatic.visible = self._review.alignment(self._scan) is not None
        self._panel.aligning()
        self.widget.show()

    def _rerun(self) -> None:
        with tempfile.TemporaryDirectory(prefix="petgan-") as folder:
            file = write_transform(self._transform, Path(folder, "start.tfm"))
            self._review.realign(self._scan, file, self._frame)
        self._back()
        self._panel.prepare_again()

    def _forget(self) -> None:
        if alignment := self._review.alignment(self._scan):
            alignment.unlink()
        self._back()
        self._panel.prepare_again()

    def _back(self) -> None:
        self.widget.hide()
        if self._frame == "anatomy":
            self._views.forget_place()
        self._panel.resume()
