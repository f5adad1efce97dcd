"""Every scan in a folder, whatever its layout."""

from collections import defaultdict
from dataclasses import replace
from pathlib import Path

from petgan.cohorts.finding.images import sight_images
from petgan.cohorts.finding.sighting import Sighting
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.imaging.formats.folders import list_files
from petgan.imaging.reading import is_image_file

_BESIDE_BIDS = {"derivatives", "sourcedata", "code"}
_PACKED = (".zip", ".tar", ".tgz", ".tar.gz", ".7z", ".rar")
_UNREAD = (".v", ".mnc", ".mgz", ".par", ".i.hdr")
_NEVER_DICOM = (".json", ".tsv", ".csv", ".txt", ".md", ".xml", ".bval", ".bvec", ".gz", ".raw")


def survey(root: Path, unnamed_are_pet: bool, progress: Progress) -> list[Sighting]:
    if not root.is_dir():
        problem = "is a file, not a folder" if root.exists() else "does not exist"
        raise PetganError(f"{root} {problem}. Give the folder of scans, unpacked.")
    images, others, sightings = [], [], []
    for path in list_files(root, progress.part(0, 0.05)):
        name = path.name.lower()
        if name.endswith(_PACKED):
            sightings.append(Sighting(path, flaw="an archive, which must be unpacked first"))
        elif name.endswith(_UNREAD):
            sightings.append(Sighting(path, flaw="in a format that must be converted first"))
        elif is_image_file(path):
            if not name.endswith((".img", ".img.gz")):  # Its header stands for the pair.
                images.append(path)
        elif not name.endswith(_NEVER_DICOM):
            others.append(path)
    middle = 0.05 + 0.95 * len(images) / max(1, len(images) + len(others))
    sightings += sight_images(root, images, unnamed_are_pet, progress.part(0.05, middle))
    if others:
        from petgan.cohorts.finding.archives import sight_dicom

        series = sight_dicom(root, others, progress.part(middle, 1))
        sightings = _beside_dicom(root, sightings, series) + series
    return _raw_only(root, sightings)


def _beside_dicom(root: Path, images: list[Sighting], series: list[Sighting]) -> list[Sighting]:
    """An image file is the DICOM patient's, when the subject's own folder holds just that one."""
    patients: dict[Path, dict[str, Sighting]] = defaultdict(dict)
    for one in series:
        for folder in one.path.parents if one.identifiers else ():
            patients[folder][one.subject] = one
    as_dicom = {(one.subject, one.modality) for one in series if not one.flaw}

    def adopted(image: Sighting) -> Sighting:
        own = next((up for up in image.path.parents if image.subject == up.name), None)
        if own is None or not own.is_relative_to(root) or len(patients[own]) != 1:
            return image
        (patient,) = patients[own].values()
        is_copy = (patient.subject, image.modality) in as_dicom
        flaw = image.flaw or "this patient's DICOM of that modality is used" * is_copy
        return replace(image, subject=patient.subject, identifiers=patient.identifiers, flaw=flaw)

    return [adopted(image) for image in images]


def _raw_only(root: Path, sightings: list[Sighting]) -> list[Sighting]:
    """BIDS keeps sources and results beside its scans. They count only if there is nothing else."""
    aside = {one for one in sightings if _BESIDE_BIDS & set(one.path.relative_to(root).parts)}
    if all(one.flaw or one in aside for one in sightings):
        return sightings
    flaw = "not among the data set's raw scans"
    return [replace(one, flaw=flaw) if one in aside else one for one in sightings]
