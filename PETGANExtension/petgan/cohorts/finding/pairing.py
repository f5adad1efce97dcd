"""Choosing one PET for each visit, and the MRI and CT that go with it."""

import re
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from datetime import date

from petgan.cohorts.finding.sighting import Sighting, Visit
from petgan.core.tracers import TRACERS
from petgan.imaging.naming import MODALITY_NAMES

_EARLY = re.compile(r"(?<![a-z])(early|perfusion)", re.I)


@dataclass(frozen=True)
class Rules:
    """`tracer` is the only one to keep; `prefer` is a text that marks the best of several scans."""

    max_days: int
    tracer: str = ""
    prefer: str = ""


def pair(sightings: list[Sighting], rules: Rules) -> tuple[list[Visit], dict[Sighting, str]]:
    """The visits, and the reason for each scan that is in none."""
    reasons = {one: flaw for one in sightings if (flaw := _flaw(one, rules))}
    usable = sorted(
        (one for one in sightings if one not in reasons),
        key=lambda one: (rules.prefer.casefold() not in one.description.casefold(), one.rank),
    )
    main = "pet" if any(one.modality == "pet" for one in sightings) else "mri"
    # Some data sets give PET and MRI sessions of their own, such as ses-pet and ses-mri.
    sessions = [{one.visit for one in usable if one.modality == kind} for kind in ("pet", "mri")]
    sessions_differ = not sessions[0] & sessions[1]
    by_subject: dict[str, list[Sighting]] = defaultdict(list)
    for one in usable:
        by_subject[one.subject].append(one)

    visits = []
    for _, own in sorted(by_subject.items()):
        chosen = _one_for_each_visit(one for one in own if one.modality == main)
        days = sorted({_when(one) for one in chosen})
        for one in chosen:
            name = one.visit or str(one.date or "")
            if one.identifiers:  # A date would identify the patient.
                name = str(days.index(_when(one)) + 1)
            if main == "mri":
                visits.append(Visit(name, one))
                continue
            mris, cts = ([scan for scan in own if scan.modality == k] for k in ("mri", "ct"))
            mri = _partner(one, mris, rules.max_days, sessions_differ)
            visits.append(Visit(name, one, mri, _partner(one, cts, 0, False)))

    used = {scan for visit in visits for scan in visit.scans}
    taken = {(scan.subject, scan.modality, _when(scan)) for scan in used}
    for one in usable:
        if (one.subject, one.modality, _when(one)) in taken and one not in used:
            reasons[one] = f"another {MODALITY_NAMES[one.modality]} of that visit was taken"
        elif one not in used:
            reasons[one] = "no amyloid PET goes with it"
    return [_with_tracer(visit, rules.tracer) for visit in visits], reasons


def _flaw(one: Sighting, rules: Rules) -> str:
    if one.modality != "pet":
        return one.flaw
    if one.tracer and one.tracer not in TRACERS:
        return f"not an amyloid tracer: {one.tracer}"
    if one.tracer and rules.tracer not in ("", one.tracer):
        return f"another amyloid tracer: {one.tracer}"
    return one.flaw or ("early frames, by its name" if _EARLY.search(one.description) else "")


def _when(one: Sighting) -> tuple[date, str]:
    return one.date or date.min, one.visit or ("" if one.date else one.study)


def _one_for_each_visit(ranked: Iterable[Sighting]) -> list[Sighting]:
    """One for each tracer. A scan of unknown tracer yields to one whose tracer is known."""
    best: dict[tuple, Sighting] = {}
    for one in ranked:
        best.setdefault((_when(one), one.origin, one.tracer), one)
    known = {(when, origin) for when, origin, tracer in best if tracer}
    return [one for key, one in sorted(best.items()) if one.tracer or key[:2] not in known]


def _partner(
    pet: Sighting, ranked: list[Sighting], max_days: int, sessions_differ: bool
) -> Sighting | None:
    """Of the same study or visit; or else the nearest in time; or else the subject's only one."""
    for one in ranked:
        if pet.study and one.study == pet.study:
            return one
    for one in ranked:
        if _when(one) == _when(pet):
            return one
    days = {one: abs((one.date - pet.date).days) for one in ranked if one.date and pet.date}
    if days:
        nearest = min(days, key=days.__getitem__)
        return nearest if days[nearest] <= max_days else None
    is_only = len(set(map(_when, ranked))) == 1
    is_unnamed = is_only and not (ranked[0].visit or ranked[0].study)
    return ranked[0] if is_unnamed or (is_only and sessions_differ) else None


def _with_tracer(visit: Visit, tracer: str) -> Visit:
    is_unknown = visit.main.modality == "pet" and not visit.main.tracer
    return replace(visit, main=replace(visit.main, tracer=tracer)) if is_unknown else visit
