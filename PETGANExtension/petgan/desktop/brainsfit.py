"""PET-to-MRI or PET-to-CT registration by Slicer's BRAINSFit, as a transform node for `Prepare`."""

from collections.abc import Callable
from typing import Any

import slicer
import slicer.cli
from slicer.i18n import tr as _

from petgan.desktop import widgets
from petgan.desktop.stage import add_passing, remove

# BRAINSFit's own defaults run no stage, start from the headers and sample 0.2% of the voxels.
SETTINGS = {
    "useRigid": True,
    # This also masks both scans to the head without the neck, which a brain PET seldom covers.
    "initializeTransformMode": "useCenterOfHeadAlign",
    "costMetric": "MMI",
    "samplingPercentage": 0.05,  # A fraction, in spite of its name.
}


class BrainsFitButton:
    """`scans` gives the PET and the MRI or CT. `done` gets the transform that moves the PET."""

    def __init__(self, scans: Callable[[], tuple[Any, Any]], done: Callable[[Any], None]) -> None:
        self._scans, self._done = scans, done
        self._fit: _Fit | None = None
        tip = _(
            "Align the PET to the MRI or CT with Slicer's General Registration (BRAINS), and use "
            "that transform in place of PETGAN's own fit"
        )
        self._button, self._message = widgets.button("", tip, self._clicked), widgets.text()
        self._button.objectName, self._message.objectName = "brainsfit", "brainsfit_message"
        self.widget = widgets.column(self._button, self._message)
        scene = slicer.mrmlScene
        self._observer = scene.AddObserver(scene.StartCloseEvent, self._cancel)
        self._say("")

    def close(self) -> None:
        slicer.mrmlScene.RemoveObserver(self._observer)
        self._cancel()

    def _clicked(self) -> None:
        if self._fit:
            self._cancel()
            return
        pet, anatomy = self._scans()
        if not (pet and anatomy and pet.GetImageData() and anatomy.GetImageData()):
            self._say(_("Choose a loaded PET, and an MRI or CT, first."))
        elif not hasattr(slicer.modules, "brainsfit"):
            self._say(_("BRAINSFit is not loaded. Enable it in Application Settings, Modules."))
        else:
            self._fitted = pet, anatomy
            self._fit = _Fit(pet, anatomy, self._ended)
            self._say(_("BRAINSFit is running."))

    def _cancel(self, *event: Any) -> None:
        fit, self._fit = self._fit, None
        if fit:
            fit.cancel()
            self._say("")

    def _ended(self, transform: Any, error: str) -> None:
        self._fit = None
        if self._scans() != self._fitted:
            self._say(_("Other scans were chosen meanwhile, so that registration is not used."))
        elif transform:
            self._say(_("BRAINSFit has finished."))
            self._done(transform)
        else:
            remedy = _("BRAINSFit failed. Clear the transform to use PETGAN's own fit.")
            self._say(f"{remedy} {error}")

    def _say(self, message: str) -> None:
        self._button.text = _("Cancel BRAINSFit") if self._fit else _("Register with BRAINSFit")
        widgets.say(self._message, message)


class _Fit:
    """It works on copies: a CLI ignores parent transforms, and reparents the moving volume."""

    def __init__(self, pet: Any, anatomy: Any, ended: Callable[[Any, str], None]) -> None:
        self._ended, self._cancelled = ended, False
        self._nodes = {
            "movingVolume": _placed_copy(pet),
            "fixedVolume": _placed_copy(anatomy),
            "linearTransform": add_passing(slicer.vtkMRMLLinearTransformNode()),
        }
        self._run = slicer.cli.run(
            slicer.modules.brainsfit, None, SETTINGS | self._nodes, update_display=False
        )
        self._run.SaveWithSceneOff()
        self._observer = self._run.AddObserver("ModifiedEvent", self._changed)

    def cancel(self) -> None:
        """The nodes stay until the CLI's thread has let go of them."""
        self._cancelled = True
        self._run.Cancel()

    def _changed(self, *event: Any) -> None:
        if self._run.IsBusy():
            return
        self._run.RemoveObserver(self._observer)
        transform = None
        if self._run.GetStatus() == self._run.Completed and not self._cancelled:
            scene = slicer.mrmlScene
            name = scene.GenerateUniqueName("BRAINSFit PET alignment")
            transform = scene.AddNewNodeByClass("vtkMRMLLinearTransformNode", name)
            transform.CopyContent(self._nodes["linearTransform"])
        lines = (self._run.GetErrorText() or "").strip().splitlines()
        for node in (*self._nodes.values(), self._run):
            remove(node)
        if not self._cancelled:
            self._ended(transform, lines[-1] if lines else "")


def _placed_copy(volume: Any) -> Any:
    copy = add_passing(slicer.vtkMRMLScalarVolumeNode())
    copy.CopyContent(volume, False)  # The voxels are shared.
    copy.SetAndObserveTransformNodeID(volume.GetTransformNodeID())
    copy.HardenTransform()
    return copy
