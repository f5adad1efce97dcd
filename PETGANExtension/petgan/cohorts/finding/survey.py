"""Every scan in a folder, whatever its layout."""

from pathlib import Path

from petgan.cohorts.finding.images import sight_images
from petgan.cohorts.finding.sighting import Sighting
from petgan.core.errors import PetganError
from petgan.core.progress import Progress
from petgan.imaging.formats.folders import list_files
from petgan.imaging.reading import is_image_file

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

        sightings += sight_dicom(root, others, progress.part(middle, 1))
    return sightings
