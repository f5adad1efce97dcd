"""An evaluation's headline values, its verdict in plain words, and its Methods paragraph."""

from typing import Any

import numpy as np

from petgan.core.version import VERSION
from petgan.report.evaluation.material import METRICS, POOLED, CopyCheck, Material
from petgan.stats.assessment import Assessment
from petgan.stats.distances import NEIGHBOURS
from petgan.stats.embedding import PERPLEXITY
from petgan.stats.permutation import PERMUTATIONS
from petgan.stats.verdict import ALPHA, COLLAPSED_VARIETY, POWER

_LISTED_COPIES = 20


def values_of(copies: CopyCheck, classes: dict[str, Assessment]) -> dict[str, Any]:
    """A finding is None when the data cannot settle it. Metrics are means of levels and classes."""
    by_class: dict[str, dict[str, Any]] = {
        label: {metric: float(one.estimates.whole[metric].mean()) for metric in METRICS}
        | {
            "real_against_real": {m: float(one.estimates.baseline[m].mean()) for m in METRICS},
            "at_matched_n": {m: float(one.estimates.matched[m].mean()) for m in METRICS},
            "matched_n": one.estimates.matched_n,
            "p": one.finding.p,
            "variety": one.finding.variety,
        }
        for label, one in classes.items()
    }
    findings = [one.finding for one in classes.values()]
    otherwise = False if all(finding.enough_subjects for finding in findings) else None
    copied = [n for n, is_copy in zip(copies.numbers, copies.is_copy, strict=True) if is_copy]
    return {
        "distinguishable": any(finding.distinguishable for finding in findings) or otherwise,
        "collapsed": any(finding.collapsed for finding in findings) or otherwise,
        "copying": bool(copied) or (False if copies.of_training else None),
        "p": min(finding.p for finding in findings),
        **{m: float(np.mean([one[m] for one in by_class.values()])) for m in METRICS},
        "n_real": sum(len(one.samples.real) for one in classes.values()),
        "n_synthetic": sum(len(one.samples.synthetic) for one in classes.values()),
        "near_copies": copied,
        "classes": by_class,
    }


def verdict(material: Material, classes: dict[str, Assessment]) -> list[str]:
    def prefix(label: str) -> str:
        return f"{label.capitalize()} scans. " if label != POOLED else ""

    return [
        *(prefix(label) + _likeness(one) for label, one in classes.items()),
        _copying(material),
        *_strays(material.copies),
        *(prefix(label) + _sensitivity(one) for label, one in classes.items()),
    ]


def _likeness(one: Assessment) -> str:
    finding, found = one.finding, one.estimates
    if not (finding.enough_subjects or finding.distinguishable):
        return "Too few subjects to tell whether the sets differ, or whether variety is lost."
    accuracy = (
        f"1-NN accuracy is {found.matched['nn_accuracy'].mean():.2f}, and "
        f"{found.baseline['nn_accuracy'].mean():.2f} for real against real."
    )
    telling = ", ".join(name for name, p in finding.p_values.items() if p <= ALPHA)
    difference = (
        f"Distinguishable from real (p = {finding.p:.2g}), by {telling}."
        if finding.distinguishable
        else f"Not distinguishable from real at this n (p = {finding.p:.2g})."
    )
    variety = (
        f"{'Collapsed' if finding.collapsed else 'Not collapsed'}: synthetic scans lie "
        f"{finding.variety:.0%} as far from their nearest fellow as real scans do."
    )
    return f"{difference} {accuracy} {variety}"


def _copying(material: Material) -> str:
    check = material.copies
    total, copied = len(check.numbers), np.array(check.numbers)[check.is_copy].tolist()
    unchecked = "Give --training to check for copies of the training scans."
    if not copied and check.of_training:
        return (
            f"Not copying: none of the {total} synthetic scans is a near-copy of a training scan."
        )
    if not copied:
        return f"Copying was not checked. {unchecked}"
    listed = ", ".join(map(str, copied[:_LISTED_COPIES])) + ", …" * (len(copied) > _LISTED_COPIES)
    found = (
        f"Copying: {len(copied)} of {total} synthetic scans are near-copies of "
        f"{check.references} scans (scan {listed}). Treat them as patient data."
    )
    return f"{found} {'They are not released.' if check.of_training else unchecked}"


def _strays(check: CopyCheck) -> list[str]:
    count = int((check.held_out <= check.threshold).sum())
    note = (
        f"{count} of the held-out scans are themselves very near a training scan. Check that "
        "nobody is in both sets under two names."
    )
    return [note] if count and check.of_training else []


def _sensitivity(one: Assessment) -> str:
    samples, finding = one.samples, one.finding
    n, m = len(samples.real), len(samples.synthetic)
    sizes = f"With {n} real and {m} synthetic subjects"
    faults = []
    if finding.detectable_accuracy < 1:
        faults.append(f"a 1-NN accuracy of about {finding.detectable_accuracy:.2f}")
    if samples.uptake is not None:
        shift = finding.detectable_shift * samples.uptake[0][:, 0].std(ddof=1)
        faults.append(f"a shift of about {shift:.2g} in cortical SUVR")
    sentence = (
        f"{sizes}, {' or '.join(faults)} would be found {POWER:.0%} of the time."
        if faults and finding.enough_subjects
        else f"{sizes}, even a large difference may be missed."
    )
    unequal = " The sets are unequal, so 1-NN is the mean over equal parts of them." * (n != m)
    return sentence + unequal


def methods(material: Material, classes: dict[str, Assessment], seed: int) -> str:
    baselines = {True: "training against held-out scans", False: "two halves of the real scans"}
    sizes = "; ".join(
        f"{label}: {len(one.samples.real)} real and {len(one.samples.synthetic)} synthetic, with "
        f"{baselines[one.estimates.baseline_is_training]} as the baseline at "
        f"n = {one.estimates.matched_n}"
        for label, one in classes.items()
    )
    levels = ", ".join(map(str, material.levels))
    where = "" if material.levels == [None] else f" at levels {levels}"
    check = material.copies
    likeness = (
        "the correlation of fine detail at 11 levels, after affine alignment and with mirroring"
        if material.from_scans
        else "Euclidean distance between features"
    )
    return (
        f"Synthetic scans were compared with held-out real scans by PETGAN {VERSION} (seed "
        f"{seed}){where}, one scan for each subject ({sizes}). {material.features} Following Kang "
        "et al. (2020), we computed the root of the biased Gaussian-kernel "
        "MMD, the Fréchet distance (the root of FID), leave-one-out 1-NN accuracy on equal sets, "
        f"and t-SNE of standardised features (perplexity {PERPLEXITY:g}, or a third of the points "
        "if less). We added unbiased MMD², KID, and precision, recall, density and coverage with "
        f"up to {NEIGHBOURS} neighbours. Intervals are 95%, from half-samples of subjects. "
        f"Differences were tested by {PERMUTATIONS} permutations of subjects, with Westfall and "
        "Young's adjustment over classes and statistics "
        f"({', '.join(next(iter(classes.values())).finding.p_values)}), at α = {ALPHA}. Collapse "
        "was a mean distance to the nearest scan of the same set that was significantly smaller "
        f"for synthetic scans, and under {COLLAPSED_VARIETY:.0%} of that for real scans. Each "
        f"synthetic scan was matched to the nearest of {len(check.reference_numbers)} "
        f"{check.references} scans by {likeness}, and called a near-copy within "
        f"{check.threshold:.3g}, a threshold set from {len(check.held_out)} held-out real scans."
    )
