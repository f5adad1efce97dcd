"""The tables of an evaluation."""

import numpy as np

from petgan.core.result import Cell, Table
from petgan.report.evaluation.material import KANGS_METRICS, METRICS, CopyCheck, Material
from petgan.stats.assessment import Assessment
from petgan.stats.estimates import Estimates, welch_interval

_ESTIMATE_COLUMNS = [
    "metric",
    "value",
    "95% low",
    "95% high",
    "at matched n",
    "real against real",
    "matched n",
]
_ESTIMATE_CAPTION = (
    "The value and its interval use every subject. Most metrics depend on n, so read only the "
    "value at matched n against real against real."
)


def tables_of(material: Material, classes: dict[str, Assessment]) -> dict[str, Table]:
    tables = {
        "summary": _summary(classes),
        "similarity": _similarity(material, classes),
        "tests": _tests(classes),
    }
    if material.regions:
        tables["regions"] = _regions(material.regions, classes)
    if material.levels != [None]:
        tables["levels"] = _levels(material, classes)
        tables["intervals"] = _intervals(material, classes)
    return tables | {"nearest": _nearest(material.copies)}


def _summary(classes: dict[str, Assessment]) -> Table:
    rows = [
        [label, *_estimate(one.estimates, metric, slice(None))]
        for label, one in classes.items()
        for metric in METRICS
    ]
    return Table(
        "Every metric, mean of levels", ["class", *_ESTIMATE_COLUMNS], rows, _ESTIMATE_CAPTION
    )


def _intervals(material: Material, classes: dict[str, Assessment]) -> Table:
    rows = [
        [level, label, *_estimate(one.estimates, metric, index)]
        for label, one in classes.items()
        for index, level in enumerate(material.levels)
        for metric in METRICS
    ]
    columns = ["level", "class", *_ESTIMATE_COLUMNS]
    return Table("Intervals by level", columns, rows, _ESTIMATE_CAPTION)


def _estimate(estimates: Estimates, metric: str, level: int | slice) -> list[Cell]:
    whole, matched, baseline = (
        float(np.mean(scores[metric][level]))
        for scores in (estimates.whole, estimates.matched, estimates.baseline)
    )
    low, high = estimates.interval(metric, level)
    return [METRICS[metric], whole, low, high, matched, baseline, estimates.matched_n]


def _similarity(material: Material, classes: dict[str, Assessment]) -> Table:
    shown = material.shown_levels
    rows: list[list[Cell]] = []
    for label, one in classes.items():
        found = one.estimates
        baseline = "real against " + ("training" if found.baseline_is_training else "real")
        for name, scores in ((baseline, found.baseline), ("real against synthetic", found.matched)):
            for metric in KANGS_METRICS:
                values = scores[metric][list(shown)]
                spread = float(values.std(ddof=1)) if len(values) > 1 else None
                start: list[Cell] = [label, name, found.matched_n, METRICS[metric]]
                rows.append([*start, *values.tolist(), float(values.mean()), spread])
    return Table(
        "Similarity at the same n (Kang's Table 2)",
        ["class", "comparison", "n", "metric", *shown.values(), "mean", "SD"],
        rows,
        "The Fréchet distance is what Kang calls FID. A 1-NN accuracy of 0.5 is ideal.",
    )


def _levels(material: Material, classes: dict[str, Assessment]) -> Table:
    rows: list[list[Cell]] = [
        [
            level,
            label,
            float(one.finding.p_by_level[index]),
            *(float(one.estimates.whole[metric][index]) for metric in METRICS),
        ]
        for label, one in classes.items()
        for index, level in enumerate(material.levels)
    ]
    return Table(
        "Metrics by level",
        ["level", "class", "p", *METRICS.values()],
        rows,
        "From every subject. p is of the MMD permutation test, allowing for a class's levels.",
    )


def _tests(classes: dict[str, Assessment]) -> Table:
    rows: list[list[Cell]] = []
    for label, one in classes.items():
        sizes = [len(one.samples.real), len(one.samples.synthetic)]
        p_values = one.finding.p_values | {"loss of variety": one.finding.collapse_p}
        rows += [[label, name, *sizes, p] for name, p in p_values.items()]
    return Table(
        "Permutation tests",
        ["class", "statistic", "real", "synthetic", "p"],
        rows,
        "Subjects are permuted with all their levels. Each p allows for the other tests.",
    )


def _regions(names: list[str], classes: dict[str, Assessment]) -> Table:
    rows: list[list[Cell]] = []
    for label, one in classes.items():
        assert one.samples.uptake is not None
        real, synthetic = one.samples.uptake
        summaries = [c for u in (real, synthetic) for c in (u.mean(0), u.std(0, ddof=1))]
        cells = np.transpose([*summaries, *welch_interval(real, synthetic)]).round(4).tolist()
        rows += [[label, name, *row] for name, row in zip(names, cells, strict=True)]
    columns = ["real", "real SD", "synthetic", "synthetic SD", "difference", "95% low", "95% high"]
    return Table(
        "Regional SUVR",
        ["class", "region", *columns],
        rows,
        "Of the part of each region that lies in the slab, with Welch's intervals.",
    )


def _nearest(check: CopyCheck) -> Table:
    matches, is_copy = check.matches, check.is_copy
    rows: list[list[Cell]] = [
        [
            check.numbers[index],
            check.reference_numbers[matches.nearest[index]],
            float(matches.distance[index]),
            bool(matches.mirrored[index]),
            bool(is_copy[index]),
        ]
        for index in matches.distance.argsort(kind="stable")
    ]
    return Table(
        f"Each synthetic scan and its nearest {check.references} scan",
        ["synthetic scan", f"{check.references} scan", "distance", "mirrored", "near-copy"],
        rows,
        "Scans are numbered from 1, in the order of their table or matrix. A near-copy lies "
        f"within {check.threshold:.3g}.",
    )
