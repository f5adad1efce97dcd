"""What file names and series descriptions say of a scan."""

import re
from collections.abc import Iterable
from functools import lru_cache

from petgan.core.tracers import TRACERS

MODALITY_NAMES = {"pet": "PET", "mri": "MRI", "ct": "CT"}

_OTHER_TRACERS = {
    "FDG": "fdg fluorodeoxyglucose fludeoxyglucose",
    "flortaucipir": "flortaucipir av1451 t807 ftp tauvid",
    "a tau tracer": "tau mk6240 pi2620 ro948 gtp1 thk5351 thk5317 pbb3 apn1607 florzolotau",
    "FDOPA": "fdopa dopa fluorodopa",
    "FP-CIT": "fpcit",
    "FET": "fet fluoroethyltyrosine",
    "PSMA": "psma",
    "UCB-J": "ucbj",
    "PBR28": "pbr28",
    "PK11195": "pk11195",
    "raclopride": "raclopride",
    "DASB": "dasb",
    "methionine": "methionine",
    "water": "h2o",
    "DOTATATE": "dotatate",
    "choline": "choline fluorocholine",
    "fluciclovine": "fluciclovine",
    "fluoride": "naf sodiumfluoride",
}
_ALIASES = {alias: tracer.name for tracer in TRACERS.values() for alias in tracer.aliases} | {
    alias: name for name, aliases in _OTHER_TRACERS.items() for alias in aliases.split()
}
# In a description, FBP is filtered back-projection, and NAV a navigator.
_ONLY_AS_A_TRACER = {"fbp", "nav", "av1", "ftp"}
_ISOTOPE = re.compile(r"18\W?f|f\W?18|11\W?c|c\W?11")

_T1 = re.compile(r"(?<![a-z])m?t1(?!\d)|3dt1|mp.?rage|spgr|bravo|tfl3d|(?<![a-z])tfe")
_NOT_PLAIN_T1 = re.compile(
    r"(?<![a-z])(map|loc|post|gd|gad|ce|mask|seg|phase|inv[12])(?![a-z])|\+ ?c(?![a-z])"
    r"|(?<![a-z])t2|t1ce|t1rho|scout|locali[sz]er|survey|calib|brainmask|label|mrac|umap"
)
_OTHER_MRI = re.compile(
    r"(?<![a-z])(flair|dwi|dti|adc|swi|bold|fmri|p?c?asl|pd|tof|mra|ute|zte|dixon)(?![a-z])"
    r"|(?<![a-z])t2|diffusion|field.?map"
)
_UNCORRECTED = re.compile(
    r"(?<![a-z])(nac|no[n]?[\W_]?(ac|attn?)|nacstat|nacdyn|uncorr[a-z]*|non[\W_]?corr[a-z]*)(?![a-z])"
)


def tracer_in(stated: Iterable[str], described: Iterable[str]) -> str:
    """The tracer that fields meant for it state, or else that descriptions mention.

    A key of `TRACERS` for an amyloid tracer, another name for any other, and empty when unknown.
    """
    named = [name for field in stated if (name := _one_tracer(field, True))]
    mentioned = [name for text in described if (name := _one_tracer(text, False))]
    # Consoles list few tracers, so operators pick FDG, or florbetaben for a tau scan, and type the
    # real one in the description.
    found = list(dict.fromkeys(named + mentioned[:1]))
    found = [name for name in found if name != "FDG"] or found
    if others := [name for name in found if name not in TRACERS]:
        return others[0]
    return found[0] if len(found) == 1 else ""


def is_t1(description: str) -> bool:
    """A T1 without contrast, and no map, mask or scout."""
    text = description.lower()
    return bool(_T1.search(text)) and not _NOT_PLAIN_T1.search(text)


def is_other_mri(description: str) -> bool:
    """Whether it names another contrast, or a T1 that is not a plain one."""
    text = description.lower()
    return bool(_NOT_PLAIN_T1.search(text) if _T1.search(text) else _OTHER_MRI.search(text))


def is_uncorrected(description: str) -> bool:
    return bool(_UNCORRECTED.search(description.lower()))


@lru_cache(maxsize=1024)
def _one_tracer(text: str, is_tracer_field: bool) -> str:
    """Aliases are matched as whole runs of words, so AV-1451 is never taken for AV-1."""
    runs = set()
    for spelling in (text.lower(), _ISOTOPE.sub(" ", text.lower())):
        words = re.findall(r"[a-z]+|\d+", spelling[:500])
        runs |= {"".join(words[at : at + n]) for at in range(len(words)) for n in (1, 2, 3)}
    runs -= set() if is_tracer_field else _ONLY_AS_A_TRACER
    names = {_ALIASES[run] for run in runs & _ALIASES.keys()}
    names -= {"a tau tracer"} if "flortaucipir" in names else set()
    return names.pop() if len(names) == 1 else ""
