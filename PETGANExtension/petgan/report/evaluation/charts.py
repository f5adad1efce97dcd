"""The charts of an evaluation."""

import numpy as np

from petgan.core.progress import Progress
from petgan.core.result import Chart, Series
from petgan.report.evaluation.material import KANGS_METRICS, METRICS, CopyCheck, Material
from petgan.stats.assessment import Assessment
from petgan.stats.embedding import embed

_EMBEDDED = 150  # Subjects of each set and class: more would hide one another.
_SHARES = (
    "nn_accuracy_real",
    "nn_accuracy_synthetic",
    "precision",
    "recall",
    "density",
    "coverage",
)


def charts_of(
    material: Material, classes: dict[str, Assessment], seed: int, progress: Progress
) -> dict[str, Chart]:
    charts = {}
    if len(material.levels) > 1:
        charts = {metric: _by_level(material, classes, metric) for metric in KANGS_METRICS}
    charts["nearest"] = _nearest(material.copies)
    for label, one in classes.items():
        charts[f"overlap-{label}"] = _overlap(label, one)
    if material.regions:
        for label, one in classes.items():
            charts[f"regions-{label}"] = _regions(label, one, material.regions)
        charts["suvr"] = _cortex(classes)
    for index, name in progress.track(material.shown_levels.items(), "Embedding features"):
        key = "-".join(filter(None, ["tsne", str(material.levels[index] or "")]))
        charts[key] = _embedding(classes, index, name, seed)
    return charts


def _by_level(material: Material, classes: dict[str, Assessment], metric: str) -> Chart:
    levels = list(material.levels)
    series = []
    for label, one in classes.items():
        found = one.estimates
        series += [
            Series(f"{label}: synthetic", levels, found.matched[metric].tolist()),
            Series(f"{label}: real", levels, found.baseline[metric].tolist(), dashed=True),
        ]
    return Chart(
        f"{METRICS[metric]} by level",
        "line",
        "Level, from the bottom of the slab",
        METRICS[metric],
        series,
        [0.0, 1.02] if metric == "nn_accuracy" else None,
        "Kang's Figure 7. Each line is against the held-out real scans, at the same n. "
        "A perfect generator would follow the dashed line.",
    )


def _overlap(label: str, one: Assessment) -> Chart:
    sides = {"synthetic": one.estimates.matched, "real": one.estimates.baseline}
    names = [METRICS[metric] for metric in _SHARES]
    return Chart(
        f"Fidelity and variety: {label}",
        "bar",
        "",
        "Against held-out real scans",
        [
            Series(side, names, [float(scores[metric].mean()) for metric in _SHARES])
            for side, scores in sides.items()
        ],
        caption="Low precision or density: unlike real scans. Low recall or coverage, or a high "
        "1-NN on synthetic: too little variety.",
    )


def _regions(label: str, one: Assessment, names: list[str]) -> Chart:
    assert one.samples.uptake is not None
    real, synthetic = one.samples.uptake
    series = []
    for side, uptake in (("synthetic", synthetic), ("real", real)):
        middle, low, high = np.percentile(uptake, [50, 5, 95], axis=0).tolist()
        series.append(Series(side, names, middle, low, high))
    caption = "The median, and the 5th to the 95th percentile of subjects."
    return Chart(f"Regional SUVR: {label}", "bar", "", "SUVR", series, caption=caption)


def _cortex(classes: dict[str, Assessment]) -> Chart:
    series = []
    for label, one in classes.items():
        assert one.samples.uptake is not None
        real, synthetic = one.samples.uptake
        series.append(_cumulative(f"{label}: synthetic", synthetic[:, 0]))
        series.append(_cumulative(f"{label}: real", real[:, 0], dashed=True))
    return Chart("Distribution of cortical SUVR", "line", "SUVR", "Share at or below", series)


def _nearest(check: CopyCheck) -> Chart:
    return Chart(
        f"Distance to the nearest {check.references} scan",
        "line",
        "Distance",
        "Share at or below",
        [
            _cumulative("synthetic", check.matches.distance),
            _cumulative("held-out real", check.held_out),
            Series("threshold", [check.threshold] * 2, [0.0, 1.0], dashed=True),
        ],
        caption="Synthetic scans to the left of the threshold are near-copies.",
    )


def _cumulative(name: str, values: np.ndarray, dashed: bool = False) -> Series:
    """The empirical distribution, as a staircase."""
    steps = np.linspace(0, 1, len(values) + 1).repeat(2)[1:-1]
    return Series(name, np.sort(values).repeat(2).tolist(), steps.tolist(), dashed=dashed)


def _embedding(classes: dict[str, Assessment], index: int, name: str, seed: int) -> Chart:
    groups = {
        f"{label}: {side}": features[:_EMBEDDED, index]
        for label, one in classes.items()
        for side in ("synthetic", "real", "training")
        if (features := getattr(one.samples, side)) is not None
    }
    points = embed(np.concatenate(list(groups.values())), seed).astype(float).round(3)
    parts = np.split(points, np.cumsum([len(group) for group in groups.values()])[:-1])
    series = [Series(group, *part.T.tolist()) for group, part in zip(groups, parts, strict=True)]
    caption = "Kang's Figure 6. Only who lies beside whom has meaning, not distances or sizes."
    return Chart(f"t-SNE: {name}", "scatter", "t-SNE 1", "t-SNE 2", series, caption=caption)
