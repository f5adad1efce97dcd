"""The card that describes a model, readable without torch."""

from __future__ import annotations

import hashlib
import math
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from petgan.core.errors import PetganError
from petgan.core.files import DATA, inside, read_document, write_document
from petgan.core.version import VERSION

CARD_FILE = "card.json"
WEIGHTS_FILE = "weights.safetensors"
CARD_FORMAT = 1
DEMO = "demo"

ModelKind = Literal["mri2pet", "slices", "amyloid", "progression"]


@dataclass(frozen=True, kw_only=True)
class ModelCard:
    """Holds no path and no identifier: `digests` are hashes of the scans that the model saw."""

    kind: ModelKind
    preset: str
    network: dict[str, Any]
    trained_on: Literal["real", "simulated", "mixed", "unknown"]
    units: Literal["suvr", "grey"] = "suvr"
    tracer: str = ""
    default_centiloid: float | None = None
    centiloid_range: list[float] | None = None
    training: dict[str, Any] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    digests: list[str] = field(default_factory=list)
    petgan_version: str = VERSION

    @property
    def caveats(self) -> list[str]:
        """What every output of this model must say."""
        seen = {
            "simulated": ["This model has seen only simulated PET."],
            "mixed": ["Some of the PET that this model has seen was simulated."],
        }
        return seen.get(self.trained_on, []) + self.notes

    def save(self, folder: Path) -> None:
        write_document(folder / CARD_FILE, asdict(self) | {"caveats": self.caveats}, CARD_FORMAT)

    @classmethod
    def load(cls, folder: Path) -> ModelCard:
        stored = read_document(inside(folder, CARD_FILE), CARD_FORMAT)
        try:
            card = cls(**{k: v for k, v in stored.items() if k not in ("format", "caveats")})
            card._check()
        except (TypeError, ValueError) as error:
            raise PetganError(
                f"{folder / CARD_FILE} is not a whole model card. Restore it from a copy."
            ) from error
        return card

    def _check(self) -> None:
        words = [self.preset, self.tracer, *self.notes, *self.digests]
        numbers = [self.default_centiloid or 0, *(self.centiloid_range or (0, 0))]
        if not (
            self.preset in ("modern", "paper")
            and self.units in ("suvr", "grey")
            and self.trained_on in ("real", "simulated", "mixed", "unknown")
            and all(isinstance(part, dict) for part in (self.network, self.training))
            and all(isinstance(word, str) for word in words)
            and len(numbers) == 3
            and all(map(math.isfinite, numbers))
        ):
            raise ValueError


@dataclass(frozen=True)
class Model:
    folder: Path
    card: ModelCard

    @property
    def weights(self) -> Path:
        return inside(self.folder, WEIGHTS_FILE)

    @property
    def remark(self) -> str:
        """The caveat that fits in an image's header."""
        return "model saw only simulated PET" if self.card.trained_on == "simulated" else ""

    def provenance(self) -> dict[str, str]:
        """The columns by which a cohort table records which model made a scan."""
        with self.weights.open("rb") as weights:
            digest = hashlib.file_digest(weights, "sha256").hexdigest()
        return {"trained_on": self.card.trained_on, "model_digest": digest}


def open_model(name: str | Path, *kinds: ModelKind) -> Model:
    """Open `demo`, a model folder, or the output folder of the task that made the model."""
    folder = DATA / "models" / kinds[0] if name == DEMO else Path(name)
    if (folder / "model" / CARD_FILE).is_file():
        folder = folder / "model"
    if not (folder / CARD_FILE).is_file():
        raise PetganError(
            f"There is no {kinds[0]} model at '{name}'. Give a folder that holds {CARD_FILE}, "
            f"as `petgan train {kinds[0]}` writes it."
        )
    card = ModelCard.load(folder)
    if card.kind not in kinds:
        raise PetganError(
            f"'{name}' is a {card.kind} model, and this needs a {' or '.join(kinds)} model."
        )
    return Model(folder, card)
