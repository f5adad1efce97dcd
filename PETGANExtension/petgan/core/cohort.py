"""A cohort: one row for each visit of each subject."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from petgan.core.errors import PetganError

AMYLOID_LABELS = ("negative", "positive")
PROGRESSION_LABELS = ("stable", "progressive")
SPLITS = ("train", "validation", "test")
ORIGINS = ("real", "simulated", "synthetic")


@dataclass(frozen=True)
class Row:
    """Text is canonical, or empty when unknown. `extra` keeps the table's other columns.

    A `simulated` scan stands in for a real one. A `synthetic` scan came from a generator.
    """

    subject: str
    visit: str = ""
    pet: Path | None = None
    mri: Path | None = None
    ct: Path | None = None
    tracer: str = ""
    label: str = ""
    split: str = ""
    origin: str = ""
    extra: dict[str, str] = field(default_factory=dict)

    @property
    def name(self) -> str:
        return f"{self.subject}, visit {self.visit}" if self.visit else self.subject


@dataclass(frozen=True)
class Cohort:
    rows: tuple[Row, ...]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.rows)

    def __len__(self) -> int:
        return len(self.rows)

    @property
    def subjects(self) -> list[str]:
        return list(dict.fromkeys(row.subject for row in self))

    def where(self, **wanted: str) -> Cohort:
        return Cohort(
            tuple(row for row in self if all(getattr(row, k) == v for k, v in wanted.items()))
        )

    def require(self, *columns: str) -> None:
        """Refuse the cohort unless every row has these columns filled."""
        for column in columns:
            if lacking := [row.name for row in self if not getattr(row, column)]:
                others = f" and {len(lacking) - 1} more" if len(lacking) > 1 else ""
                raise PetganError(
                    f"The cohort has no '{column}' for subject {lacking[0]}{others}. "
                    "Fill that column in, or remove those rows."
                )
