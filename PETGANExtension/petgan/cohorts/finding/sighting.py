"""A scan found in a folder, and a visit made of such scans."""

import datetime
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True, eq=False)
class Sighting:
    """`flaw` is why it cannot be used. Of several at one visit, the lowest `rank` is taken.

    `identifiers` is filled for a clinical scan, whose `subject` is then a real patient ID.
    """

    path: Path
    modality: str = ""
    subject: str = ""
    visit: str = ""
    date: datetime.date | None = None
    tracer: str = ""
    origin: str = ""
    description: str = ""
    flaw: str = ""
    rank: tuple[int, ...] = ()
    study: str = ""
    files: tuple[Path, ...] = ()
    identifiers: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Visit:
    """`main` is the PET, or the MRI in a folder that holds no PET."""

    name: str
    main: Sighting
    mri: Sighting | None = None
    ct: Sighting | None = None

    @property
    def scans(self) -> list[Sighting]:
        return [scan for scan in (self.main, self.mri, self.ct) if scan]
