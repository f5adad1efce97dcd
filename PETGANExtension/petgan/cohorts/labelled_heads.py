"""T1s and their label maps, found in a folder."""

import re
from dataclasses import dataclass
from pathlib import Path

from petgan.core.errors import PetganError

_SCAN = re.compile(r"(.+?)\.(nii|nii\.gz|nrrd|nhdr|mha|hdr)", re.IGNORECASE)
_LABEL_WORDS = re.compile(r"muse|label|seg", re.IGNORECASE)


@dataclass(frozen=True)
class LabelledHead:
    name: str
    t1: Path
    labels: Path


def find_labelled_heads(folder: Path) -> list[LabelledHead]:
    """A label map has muse, label or seg in its path, and its name starts with its T1's."""
    if not folder.is_dir():
        raise PetganError(f"{folder} is not a folder. Check the path.")
    t1s: dict[str, Path] = {}
    label_maps: dict[str, Path] = {}
    for path in sorted(folder.rglob("*")):
        if (match := _SCAN.fullmatch(path.name)) and not path.name.startswith("."):
            found = label_maps if _LABEL_WORDS.search(str(path.relative_to(folder))) else t1s
            if (other := found.setdefault(match[1], path)) != path:
                raise PetganError(f"{other} and {path} have one name. Rename or remove one.")
    heads: dict[str, LabelledHead] = {}
    for stem, labels in label_maps.items():
        ends = [len(stem), *reversed([cut.start() for cut in re.finditer(r"[\W_]", stem)])]
        if name := next((stem[:end] for end in ends if stem[:end] in t1s), None):
            if name in heads:
                raise PetganError(f"{t1s[name]} has two label maps. Keep the MUSE one only.")
            heads[name] = LabelledHead(name, t1s[name], labels)
    if not heads:
        raise PetganError(
            f"{folder} holds no T1 with a label map. Name them alike, as t1/A.nii.gz and "
            "labels/A.nii.gz, or as A.nii.gz and A_DLMUSE.nii.gz."
        )
    return [heads[name] for name in sorted(heads)]
