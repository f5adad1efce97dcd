"""A dealt Turing reading and its readers' answers. It never holds the key.

Slicer's own process imports this, so it needs only numpy.
"""

from __future__ import annotations

import hashlib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Literal

import numpy as np

from petgan.core.errors import PetganError
from petgan.core.files import atomic, inside, read_document, write_document
from petgan.core.spaces import SLAB

READING_FOLDER = "reading"
KEY_FILE = "key.json"  # Beside that folder, never in it.
READING_FORMAT = ANSWERS_FORMAT = KEY_FORMAT = 1
SIDES = ("left", "right")
_PAIRS_FILE, _SLICES_FILE, _ANSWERS_FOLDER = "reading.json", "slices.npy", "answers"

Side = Literal["left", "right"]


@dataclass(frozen=True)
class Pair:
    label: str
    level: int


@dataclass(frozen=True)
class Answers:
    """For each pair, the side that the reader took for real, or None."""

    reading: str
    reader: str
    sides: list[Side | None]

    @classmethod
    def load(cls, path: Path) -> Answers:
        stored = read_document(path, ANSWERS_FORMAT)
        reading, reader, sides = (stored.get(name) for name in ("reading", "reader", "sides"))
        if not (
            isinstance(reading, str)
            and isinstance(reader, str)
            and isinstance(sides, list)
            and all(side in (*SIDES, None) for side in sides)
        ):
            raise PetganError(f"{path} does not hold a reader's answers. Check the path.")
        return cls(reading, reader, sides)


@dataclass(frozen=True, eq=False)
class Reading:
    """`slices[pair, side]` is [y, x] in the slab's RAS order, already windowed from 0 to 255."""

    folder: Path
    id: str
    pairs: list[Pair]
    slices: np.ndarray

    @classmethod
    def open(cls, folder: str | Path) -> Reading:
        """Open the folder that readers are given, or the output folder that holds it."""
        folder = Path(folder)
        if (folder / READING_FOLDER).is_dir():
            folder = folder / READING_FOLDER
        if not (folder / _PAIRS_FILE).is_file():
            raise PetganError(
                f"{folder} holds no reading. Give the folder that `petgan turing deal` wrote."
            )
        stored = read_document(inside(folder, _PAIRS_FILE), READING_FORMAT)
        damaged = PetganError(f"The reading in {folder} is damaged. Restore it from a copy.")
        try:
            pairs = [Pair(str(pair["label"]), int(pair["level"])) for pair in stored["pairs"]]
            # Mapped first, so that a header that claims more than the file holds costs nothing.
            slices = np.array(np.lib.format.open_memmap(inside(folder, _SLICES_FILE), "r"))
        except (KeyError, TypeError, ValueError, OSError, EOFError) as error:
            raise damaged from error
        shape = (len(pairs), len(SIDES), SLAB.shape[1], SLAB.shape[0])
        if slices.shape != shape or stored.get("id") != _name(slices):
            raise damaged
        return cls(folder, stored["id"], pairs, slices)

    @classmethod
    def create(cls, folder: Path, pairs: list[Pair], slices: np.ndarray) -> Reading:
        with atomic(folder / _SLICES_FILE) as draft:
            np.save(draft, slices)
        content = {"id": _name(slices), "pairs": [asdict(pair) for pair in pairs]}
        write_document(folder / _PAIRS_FILE, content, READING_FORMAT)
        return cls(folder, _name(slices), pairs, slices)

    def answer_files(self) -> list[Path]:
        return sorted(inside(self.folder, _ANSWERS_FOLDER).glob("[!.]*.json"))

    def readers(self) -> list[str]:
        return sorted({self.load_answers(file).reader for file in self.answer_files()})

    def answers(self, reader: str) -> list[Side | None]:
        file = self._file_of(reader)
        return self.load_answers(file).sides if file.exists() else [None] * len(self.pairs)

    def next_pair(self, reader: str) -> int | None:
        """Where this reader carries on, or None when every pair is answered."""
        return next((n for n, side in enumerate(self.answers(reader)) if side is None), None)

    def record(self, reader: str, pair: int, side: Side | None) -> None:
        """Save one answer at once. None takes it back."""
        sides = self.answers(reader)
        sides[pair] = side
        content = asdict(Answers(self.id, reader.strip(), sides))
        try:
            write_document(self._file_of(reader), content, ANSWERS_FORMAT)
        except OSError as error:
            raise PetganError(
                f"Cannot save the answer in {self.folder}: {error.strerror}. "
                "Check its permissions and the free disk space. Earlier answers are kept."
            ) from error

    def load_answers(self, file: Path) -> Answers:
        answers = Answers.load(file)
        if answers.reading != self.id or len(answers.sides) != len(self.pairs):
            raise PetganError(f"{file} answers another reading. Score it with that reading's key.")
        return answers

    def _file_of(self, reader: str) -> Path:
        if not reader.strip():
            raise PetganError("The reader has no name. Enter a name or initials.")
        # A name is any text, and not all text can name a file.
        name = hashlib.sha256(reader.strip().encode()).hexdigest()[:12]
        return inside(self.folder, Path(_ANSWERS_FOLDER) / f"reader-{name}.json")


def _name(slices: np.ndarray) -> str:
    return hashlib.sha256(slices.tobytes()).hexdigest()[:16]
