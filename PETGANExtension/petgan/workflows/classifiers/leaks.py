"""Keeping test subjects out of training, by what their scans hold and not by their names."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from pathlib import Path

from petgan.core.card import ModelCard
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.imaging.reading import Modality, read_scan, read_stamp


def scan_owners(cohort: Cohort, progress: Progress) -> dict[str, str]:
    """The subject of each PET and MRI, by digest. Refuses a scan that two subjects share."""
    owners: dict[str, str] = {}
    spellings: dict[str, str] = {}
    for row in progress.track(cohort, "Checking for leaks"):
        if (other := spellings.setdefault(row.subject.casefold(), row.subject)) != row.subject:
            raise PetganError(
                f"Subjects {other} and {row.subject} differ only in letter case, and may be one "
                "person. Spell them alike, or name them apart."
            )
        for digest in _digests(row) if row.origin != "synthetic" else ():
            if (other := owners.setdefault(digest, row.subject)) != row.subject:
                raise PetganError(
                    f"Subjects {other} and {row.subject} have the same scan, so it could be both "
                    "trained on and tested. Give them one name, or remove one."
                )
    return owners


def refuse_synthetic(scans: Cohort) -> None:
    """A header that says synthetic counts, whatever the table says."""
    for row in scans:
        origins = [row.origin]
        with suppress(PetganError):
            origins.append(read_stamp(row.pet or "").origin)
        if "synthetic" in origins:
            raise PetganError(
                f"The PET of subject {row.name} is synthetic, and a study cannot tell whom its "
                "generator saw. Remove synthetic rows, and give their model as --generator."
            )


def refuse_seen(card: ModelCard, owners: dict[str, str], tested: Collection[str]) -> None:
    """Refuse a generator that may have seen any visit of a test subject."""
    if card.units != "suvr":
        raise PetganError(
            "The generator draws grey levels, and the real scans are in SUVR, so a classifier "
            "could tell them apart by scale. Leave --generator out, and the study trains its own."
        )
    if not card.digests and card.trained_on != "simulated":
        raise PetganError(
            "The generator's card does not list the scans that it saw, so it may have seen a "
            "test subject. Leave --generator out, and the study trains its own."
        )
    seen = {owners[digest] for digest in card.digests if digest in owners}
    if breached := sorted(seen.intersection(tested)):
        others = f" and {len(breached) - 1} more" if len(breached) > 1 else ""
        raise PetganError(
            f"The generator has seen test subject {breached[0]}{others}. Name only subjects that "
            "it has not seen as `test` in the `split` column, or leave --generator out."
        )


def _digests(row: Row) -> Iterable[str]:
    """A prepared row carries those of its raw scans."""
    scans: dict[Modality, Path | None] = {"pet": row.pet, "mri": row.mri}
    for modality, scan in scans.items():
        if digest := row.extra.get(f"{modality}_digest"):
            yield digest
        elif scan:
            with suppress(PetganError):  # Preparation sets it aside, with the reason.
                yield read_scan(scan, modality).digest()
