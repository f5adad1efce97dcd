"""What the paths of BIDS, of ADNI and of plain folders say about a scan."""

import re
from collections.abc import Sequence
from datetime import date
from pathlib import Path

from petgan.imaging.naming import is_other_mri, is_t1, is_uncorrected, tracer_in

_ADNI_SUBJECT = re.compile(r"\d{3}_S_\d{4,5}")
_ADNI_STEPS = ("uniform", "std", "standardized", "av[eg]", "co.?reg", "n3", "b1", "gradwarp")
_DATE = re.compile(r"(?<!\d)((?:19|20)\d\d)[-_]?(\d\d)[-_]?(\d\d)(?!\d)")
_VISIT = re.compile(
    r"(?<![^\W_])((ses|session|visit|wave|tp|timepoint|scan|month|year|fu|v|(?-i:[my]))"
    rf"[-_ ]?\d{{1,3}}|ses-[^\W_]+|baseline|bl|follow.?up\d*|fu|{_DATE.pattern})(?![^\W_])",
    re.I,
)
_KINDS = {
    "pet": re.compile(r"(?<![a-z])[rw]?(pet|petct|pt(?![-_ ]?\d)|suvr?|amyloid)(?![a-z])"),
    "mri": re.compile(r"(?<![a-z])[rw]?(mri?|anat|struct(ural)?)(?![a-z])"),
    "ct": re.compile(r"(?<![a-z])(ac)?ct(ac)?(?![a-z])"),
}
_NOT_A_SCAN = re.compile(r"mask|label|(?<![a-z])(d?seg|aseg|roi|voi|atlas|mip|u?map)(?![a-z])")
# In PIB001 or CT07, the letters belong to the name of the subject.
_NUMBERED = re.compile(r"(?<![^\W_])(?!n?av|mk|pi\d)[a-z]+\d{2,}(?![^\W_])", re.I)
_GENERIC = re.compile(r"(nii|nifti|nrrd|raw|data|images?|scans?|converted|sources?)?", re.I)


def adni_place(path: Path) -> tuple[str, str, date | None] | None:
    """The subject, description and date in .../002_S_0295/MPRAGE/2011-06-02_07_58_50.0/I238627."""
    parts = path.parts
    for index, part in enumerate(parts[:-3]):
        if _ADNI_SUBJECT.fullmatch(part) and (day := date_in(parts[index + 2])):
            return part, parts[index + 1], day
    return None


def adni_rank(description: str) -> int:
    """ADNI offers each scan at several stages of processing. The furthest comes first."""
    steps = (at for at, step in enumerate(_ADNI_STEPS) if re.search(step, description, re.I))
    return next(steps, len(_ADNI_STEPS))


def adni_tracer(description: str) -> str:
    """ADNI names the tracer of every processed PET but FDG."""
    return "FDG" if re.match(r"co.?reg", description, re.I) else ""


def bids_entities(name: str) -> dict[str, str] | None:
    """Of a name such as sub-01_ses-1_T1w, whose last word is the `suffix`."""
    if not re.fullmatch(r"sub-[^_]+(_[a-z]+-[^_]+)*_[A-Za-z0-9]+", name):
        return None
    *pairs, suffix = name.split("_")
    return dict(pair.split("-", 1) for pair in pairs) | {"suffix": suffix}


def date_in(text: str) -> date | None:
    found = _DATE.search(text)
    try:
        return date(*map(int, found.groups())) if found else None
    except ValueError:
        return None


def first_kind(texts: Sequence[str]) -> tuple[str, str]:
    """As `kind_in`, by the first text that tells; subjects' names are heard last."""
    kinds = map(kind_in, [*(_NUMBERED.sub(" ", text) for text in texts), *texts])
    return next(filter(any, kinds), ("", ""))


def kind_in(text: str) -> tuple[str, str]:
    """The modality that a name gives, if any, and why a scan of that name is of no use, if so."""
    lower = text.lower()
    if _NOT_A_SCAN.search(lower):
        return "", "a mask or a map, by its name"
    last = {
        kind: max((m.end() for m in word.finditer(lower)), default=0)
        for kind, word in _KINDS.items()
    }
    is_pet = last["pet"] or tracer_in([], [text])
    # "PET_CT" is a PET, and "PET_CT_head_CT" or "AV45_T1" is its anatomy. "PET_in_T1" is a PET.
    names_space = re.search(r"(in|to|on|2|space)[-_ ]?(t1|mr)|(t1w?|mri?)[-_ ]?space", lower)
    is_mri = not (is_pet and names_space) and (is_t1(text) or last["mri"] > last["pet"])
    if is_other_mri(text) and not is_pet:
        return "mri", "not a plain T1"
    if is_mri and not (last["pet"] and re.search(r"pet[-_ ]?mri?$", lower)):
        return "mri", ""
    if last["ct"] > last["pet"] and not re.search(r"pet[-_ ]?(ac)?ct(?!.*ct)|ctac", lower):
        return "ct", ""
    if is_pet:
        return "pet", "not corrected for attenuation" if is_uncorrected(text) else ""
    return ("ct", "") if last["ct"] else ("", "")


def subject_in_name(folders: tuple[str, ...], name: str) -> tuple[str, str]:
    """The subject and visit of `pet/S01.nii` or `S01_v2_pet.nii`."""
    subject = _own_part(name)
    visit = _VISIT.search(name, name.find(subject) + 1) if subject else None
    if visit:
        subject = subject.replace(visit[0], "").strip("_-. ") or subject
    return subject, visit[0] if visit else _visit_in(folders)


def subject_in_folders(folders: tuple[str, ...], name: str) -> tuple[str, str]:
    """The subject and visit of `S01/pet.nii` or `S01/v2/pet/scan.nii`."""
    own = [part for part in map(_own_part, folders) if not _GENERIC.fullmatch(part)]
    while len(own) > 1 and _VISIT.fullmatch(own[-1]):
        own.pop()
    if not own:
        return "", ""
    subject, visit = subject_in_name((), own[-1])
    others = tuple(folder for folder in folders if _own_part(folder) != own[-1])
    return subject, visit or _visit_in((*others, name.removeprefix(subject)))


def _own_part(name: str) -> str:
    """The first run of words that do not name a modality or a tracer."""
    words = list(re.finditer(r"[^_\s.,-]+", name))
    own: list[re.Match[str]] = []
    for index, word in enumerate(words):
        pair = "".join(one[0] for one in words[index : index + 2])  # AV-45
        is_split = tracer_in([], [pair]) and not tracer_in([], [pair[len(word[0]) :]])
        is_tail = index and word[0].isdecimal() and words[index - 1][0].lower() in ("av", "nav")
        if _NUMBERED.fullmatch(word[0]) or not (any(kind_in(word[0])) or is_split or is_tail):
            own.append(word)
        elif own:
            break
    return name[own[0].start() : own[-1].end()] if own else ""


def _visit_in(parts: tuple[str, ...]) -> str:
    return next((found[0] for part in reversed(parts) if (found := _VISIT.search(part))), "")
