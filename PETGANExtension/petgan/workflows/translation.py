"""One MRI through an MRI-to-PET model, and back onto the MRI's own grid."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np

from petgan.core.card import Model
from petgan.core.errors import PetganError
from petgan.core.spaces import MNI, YAN
from petgan.core.tracers import TRACERS
from petgan.imaging.burden import blend_within
from petgan.imaging.normalization import normalize_mri, rigid_part
from petgan.imaging.reading import read_scan
from petgan.imaging.resampling import resample
from petgan.imaging.transforms import Normalization
from petgan.imaging.volume import Volume
from petgan.imaging.writing import Stamp, write_volume
from petgan.report.pictures import picture_slices, write_slices
from petgan.workflows.prepared_files import on_grid

SPACES = {"modern": MNI, "paper": YAN}
_MOST_EXTRAPOLATION, _MOST_CORRECTION = 50, 25
# In Centiloids. The measurement errs by about this much, so a nearer miss is no reason to move.
_TOLERANCE = 5


@dataclass(frozen=True)
class Head:
    """An MRI, and its place in MNI space."""

    mri: Volume
    normalization: Normalization

    @classmethod
    def read(cls, path: Path) -> "Head":
        mri = read_scan(path, "mri")
        try:
            return cls(mri, normalize_mri(mri))
        except PetganError as error:
            raise PetganError(f"{path}: {error}") from error


class Synthesizer:
    def __init__(self, model: Model, device: str) -> None:
        self.model, self._device = model, device

    def burden(self, asked: float | None) -> float | None:
        """The burden to draw: None for a model that has no such input."""
        card = self.model.card
        if asked is None:
            return card.default_centiloid
        if card.centiloid_range is None:
            raise PetganError(
                "This model has no input for the burden. Leave --centiloid out, or use a model "
                "trained with --preset modern."
            )
        lowest, highest = card.centiloid_range
        if not lowest - _MOST_EXTRAPOLATION <= asked <= highest + _MOST_EXTRAPOLATION:
            raise PetganError(
                f"This model saw burdens from {lowest:g} to {highest:g} Centiloids, too far from "
                f"{asked:g} to draw it. Ask for a burden nearer that range."
            )
        return asked

    def draw(self, head: Head, centiloid: float | None) -> Volume:
        """The PET on the model's grid, placed over the MRI."""
        mri = self._on_model_grid(head)
        tracer = TRACERS.get(self.model.card.tracer)
        if centiloid is None or tracer is None:
            return mri.with_data(self._translator(mri.data, [centiloid or 0.0])[0])
        burdens = [centiloid - _MOST_CORRECTION, centiloid + _MOST_CORRECTION]
        less, more = map(mri.with_data, self._translator(mri.data, burdens))
        suvrs = tracer.suvr(centiloid - _TOLERANCE), tracer.suvr(centiloid + _TOLERANCE)
        return blend_within(less, more, head.normalization, suvrs)

    def save(self, pet: Volume, head: Head, centiloid: float | None, path: Path) -> Path:
        chosen = "" if centiloid is None else f"{centiloid:.4g} CL chosen"
        remark = ", ".join(filter(None, [chosen, self.model.remark]))
        overlay = resample(pet, head.mri.grid)
        return write_volume(overlay, path, Stamp("synthetic", "suvr", remark=remark))

    def picture(self, head: Head, pets: dict[float | None, Volume], path: Path) -> Path:
        mri = self._on_model_grid(head).data
        space = SPACES[self.model.card.preset]
        rows = [("MRI", "anatomy", picture_slices(mri, space) / np.nanpercentile(mri, 99.5))]
        rows += [
            (self.title(c), "suvr", picture_slices(pet.data, space)) for c, pet in pets.items()
        ]
        return write_slices(path, rows, " ".join(["Synthetic PET.", *self.model.card.caveats]))

    def title(self, centiloid: float | None) -> str:
        return "Synthetic PET" + ("" if centiloid is None else f", {centiloid:.4g} CL chosen")

    def notes(self, chosen: bool) -> list[str]:
        notes = ["This PET is synthetic, and no finding about the patient."]
        if (default := self.model.card.default_centiloid) is not None:
            source = "was chosen" if chosen else f"is the model's default of {default:g} Centiloids"
            notes.append(f"Its amyloid burden {source}; it is not predicted from the MRI.")
        return notes + self.model.card.caveats

    @cached_property
    def _translator(self) -> Callable[[np.ndarray, list[float]], np.ndarray]:
        # Torch takes seconds to load, so a bad scan is refused before it does.
        from petgan.learn.devices import choose_compute
        from petgan.learn.mri2pet.networks import Translator

        card = self.model.card
        return Translator(
            self.model.weights, card.preset, card.network, choose_compute(self._device)
        )

    def _on_model_grid(self, head: Head) -> Volume:
        space = SPACES[self.model.card.preset]
        affine = head.normalization.affine
        placement = affine if space == MNI else rigid_part(affine)
        aligned = on_grid(space, head.mri, placement)
        return Volume(aligned.data, placement @ aligned.affine)
