"""The review of a prepared cohort: its scans worst first, decisions, and manual alignments.

Slicer's process imports this, so it needs nothing but the standard library.
"""

from __future__ import annotations

import os
import shutil
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Literal

from petgan.cohorts.table import stored_path, write_cohort
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.files import atomic, inside, read_document, write_document

COHORT_FILE = "cohort.csv"
SCANS_FILE = "scans.json"
SET_ASIDE_FILE = "set_aside.csv"
REVIEW_FILE = "review.json"
FORMAT = 1

Decision = Literal["accept", "reject", ""]
# What a manual alignment's points start from. Both end in the raw PET.
Frame = Literal["mni", "anatomy"]


@dataclass(frozen=True)
class Scan:
    """What became of one row. A scan that was set aside has a `reason` and no `prepared` row.

    `recipe` is a digest of all that shaped it. `doubtful` marks a fit that a reviewer may overrule.
    """

    id: str
    raw: Row
    recipe: str = ""
    prepared: Row | None = None
    quality: float | None = None
    reason: str = ""
    doubtful: bool = False
    regions: dict[str, float] = field(default_factory=dict)

    @property
    def suvr(self) -> float | None:
        cell = self.prepared.extra.get("suvr") if self.prepared else None
        return float(cell) if cell else None

    def stored(self, folder: Path) -> dict[str, Any]:
        rows = {"raw": self.raw, "prepared": self.prepared}
        return asdict(self) | {key: row and _stored_row(row, folder) for key, row in rows.items()}

    @classmethod
    def restore(cls, stored: dict[str, Any], folder: Path) -> Scan:
        rows = {key: stored[key] and _row(stored[key], folder) for key in ("raw", "prepared")}
        fields: dict[str, Any] = stored | rows
        return cls(**fields)


class Review:
    """The output folder of `petgan prepare --cohort`. Every change is saved at once."""

    def __init__(self, folder: Path, scans: list[Scan]) -> None:
        self.folder = folder
        self._in_order = scans
        self.scans = sorted(
            scans, key=lambda scan: (not scan.reason, 2 if scan.quality is None else scan.quality)
        )
        self._decisions = self._stored_decisions()

    @classmethod
    def open(cls, folder: str | Path) -> Review:
        folder = Path(folder).resolve()
        if not (folder / SCANS_FILE).exists():
            raise PetganError(f"{folder} holds no prepared cohort. Run `petgan prepare --cohort`.")
        try:
            stored = read_document(folder / SCANS_FILE, FORMAT)["scans"]
            return cls(folder, [Scan.restore(scan, folder) for scan in stored])
        except (KeyError, TypeError, AttributeError) as error:
            raise PetganError(f"{folder / SCANS_FILE} is damaged. Prepare again.") from error

    def save(self) -> None:
        scans = [scan.stored(self.folder) for scan in self._in_order]
        write_document(self.folder / SCANS_FILE, {"scans": scans}, FORMAT)
        write_cohort(self.cohort(), self.folder / COHORT_FILE)

    def cohort(self) -> Cohort:
        """The scans that passed and were not rejected. An overruled fit needs its acceptance."""
        return Cohort(
            tuple(
                scan.prepared
                for scan in self._in_order
                if scan.prepared
                and self.decision(scan) in (("accept",) if scan.doubtful else ("accept", ""))
            )
        )

    def decision(self, scan: Scan) -> Decision:
        """A rejection stands. An acceptance lapses when the scan or its alignment changes."""
        made = self._decisions.get(scan.id, {})
        if made.get("decision") == "reject":
            return "reject"
        return "accept" if made.get("recipe") == scan.recipe else ""

    def decide(self, scan: Scan, decision: Decision) -> None:
        """A doubtful scan that is accepted gets its SUVR when the cohort is prepared again."""
        if decision == "accept" and not (scan.prepared or scan.doubtful):
            raise PetganError(f"This scan cannot be accepted. {scan.reason}")
        self._decisions = self._stored_decisions()
        self._decisions.pop(scan.id, None)
        if decision:
            self._decisions[scan.id] = {"decision": decision, "recipe": scan.recipe}
        write_document(self.folder / REVIEW_FILE, {"decisions": self._decisions}, FORMAT)
        write_cohort(self.cohort(), self.folder / COHORT_FILE)

    def realign(self, scan: Scan, transform: Path, frame: Frame = "mni") -> None:
        """Start this scan's next preparation from a linear ITK transform file, .tfm or .h5."""
        if transform.suffix not in (".tfm", ".h5"):
            raise PetganError(f"{transform} is not an ITK transform. Save it as .tfm or .h5.")
        target = inside(self.folder, f"alignments/{scan.id}/{frame}{transform.suffix}")
        with atomic(target) as draft:
            shutil.copyfile(transform, draft)
        for earlier in set(target.parent.iterdir()) - {target}:
            earlier.unlink()
        self.decide(scan, "")

    def alignment(self, scan: Scan) -> Path | None:
        """The manual alignment, named after its frame."""
        return min(inside(self.folder, f"alignments/{scan.id}").glob("[!.]*"), default=None)

    def scan_folder(self, scan: Scan) -> Path:
        return inside(self.folder, f"scans/{scan.id}")

    def image(self, scan: Scan) -> Path | None:
        """The PET in MNI space: its SUVR, or else the failed fit on about the same scale."""
        paths = (self.scan_folder(scan) / name for name in ("suvr.nii.gz", "failed_fit.nii.gz"))
        return next((path for path in paths if path.exists()), None)

    def _stored_decisions(self) -> dict[str, dict[str, str]]:
        path = self.folder / REVIEW_FILE
        decisions = read_document(path, FORMAT).get("decisions") if path.exists() else {}
        if not isinstance(decisions, dict) or any(type(d) is not dict for d in decisions.values()):
            raise PetganError(f"{path} is damaged. Restore it from a copy.")
        return decisions


def _with_paths(row: dict[str, Any], change: Any) -> dict[str, Any]:
    scans = {key: row[key] and change(row[key]) for key in ("pet", "mri", "ct")}
    files = {k: str(change(v)) for k, v in row["extra"].items() if v and k.endswith("_file")}
    return row | scans | {"extra": row["extra"] | files}


def _stored_row(row: Row, folder: Path) -> dict[str, Any]:
    return _with_paths(asdict(row), lambda path: stored_path(Path(path), folder))


def _row(stored: dict[str, Any], folder: Path) -> Row:
    return Row(**_with_paths(stored, lambda path: Path(os.path.normpath(folder / path))))
