"""A study's answer: in words, tables and charts that name no subject."""

import numpy as np
from scipy.special import expit

from petgan.core.result import Cell, Chart, Result, Series, Table
from petgan.stats.performance import FALSE_POSITIVE_RATES, MEASURES
from petgan.workflows.studies.outcome import Arm, Outcome

_ALPHA = 0.05
_PRIMARY = "balanced_accuracy"


def findings(outcome: Outcome) -> Result:
    result = Result(values={"test_subjects": outcome.tested.subject_count})
    named = [("", outcome.baseline)] + [
        (name, arm)
        for key, name in outcome.classifiers.items()
        for arm in (*outcome.arms[key].values(), *outcome.leaky[key])
    ]
    for _, arm in named:
        result.values[arm.key] = {m: one.value for m, one in arm.estimates.items()}
        result.values[arm.key] |= {
            f"{m}_interval": one.interval for m, one in arm.estimates.items()
        }
    result.tables["performance"] = Table(
        "Performance on the test subjects",
        ["classifier", "arm", "subjects", *MEASURES.values()],
        [[name, arm.name, arm.tested.subject_count, *_cells(arm)] for name, arm in named],
        "Means over the seeds, with 95% intervals over subjects.",
    )
    result.tables["differences"] = _differences(outcome)
    for key, name in outcome.classifiers.items():
        arms = [*outcome.arms[key].values(), outcome.baseline]
        result.charts[f"performance_{key}"] = _bars(name, arms + outcome.leaky[key][:1])
        result.charts[f"roc_{key}"] = _roc(name, arms)
        result.notes += _verdicts(name, outcome.arms[key], outcome.baseline)
        result.notes += _leak_note(outcome.arms[key], outcome.leaky[key])
    return result


def predictions(outcome: Outcome) -> Table:
    """The one table that names subjects. It is never part of the report."""
    arms = [arm for by_name in outcome.arms.values() for arm in by_name.values()]
    chances = np.transpose([expit(arm.scores).mean(axis=0) for arm in arms]).tolist()
    rows: list[list[Cell]] = [
        [row.subject, row.visit, row.label, int(fold) + 1, float(row.extra["suvr"]), *chances[n]]
        for n, (row, fold) in enumerate(zip(outcome.rows, outcome.tested.folds, strict=True))
    ]
    columns = ["subject", "visit", "label", "fold", "suvr", *(arm.key for arm in arms)]
    return Table("Predictions", columns, rows)


def _cells(arm: Arm, less: Arm | None = None) -> list[Cell]:
    estimates = [one - less.estimates[m] if less else one for m, one in arm.estimates.items()]
    return ["{:.3f} ({:.3f} to {:.3f})".format(one.value, *one.interval) for one in estimates]


def _differences(outcome: Outcome) -> Table:
    rows: list[list[Cell]] = []
    for key, name in outcome.classifiers.items():
        arms = outcome.arms[key]
        pairs = [(arm, arms["none"]) for other, arm in arms.items() if other != "none"]
        if "synthetic" in arms:
            pairs += [(arms["synthetic"], arms[a]) for a in arms if a not in ("none", "synthetic")]
        for first, second in pairs + [(arm, outcome.baseline) for arm in arms.values()]:
            p = outcome.tested.paired_p(first.scores, second.scores)
            rows.append([name, first.name, second.name, *_cells(first, second), round(p, 4)])
    return Table(
        "Paired differences",
        ["classifier", "arm", "minus", *MEASURES.values(), "p"],
        rows,
        "95% intervals over the same subjects. p is for balanced accuracy, from a paired "
        "permutation test, and is not corrected for the number of comparisons.",
    )


def _change(first: Arm, second: Arm) -> tuple[int, str]:
    """Whether `first` is clearly better (1) or worse (-1), and the difference in words."""
    difference = first.estimates[_PRIMARY] - second.estimates[_PRIMARY]
    low, high = difference.interval
    p = first.tested.paired_p(first.scores, second.scores)
    direction = int(low > 0) - int(high < 0) if p < _ALPHA else 0
    return direction, f"{difference.value:+.3f}, 95% interval {low:+.3f} to {high:+.3f}"


def _verdicts(classifier: str, arms: dict[str, Arm], baseline: Arm) -> list[str]:
    if "synthetic" not in arms:
        return []
    synthetic, plain = arms["synthetic"], arms["none"]
    direction, change = _change(synthetic, plain)
    effect = {1: "helped", 0: "made no clear difference", -1: "did harm"}[direction]
    before, after, simple = (arm.estimates[_PRIMARY].value for arm in (plain, synthetic, baseline))
    verdict = (
        f"{classifier}: synthetic scans {effect}. Balanced accuracy went from {before:.3f} to "
        f"{after:.3f} ({change})."
    )
    rivals = [arms[name] for name in ("conventional", "rebalanced") if name in arms]
    matched = [rival.name.lower() for rival in rivals if _change(synthetic, rival)[0] < 1]
    if direction > 0 and matched:
        verdict += f" They were not clearly better than the {' or '.join(matched)} arm."
    direction, change = _change(synthetic, baseline)
    standing = {1: "beat", 0: "was not clearly different from", -1: "lost to"}[direction]
    return [
        f"{verdict} With them it {standing} a plain SUVR threshold, at {simple:.3f} ({change})."
    ]


def _leak_note(arms: dict[str, Arm], leaky: list[Arm]) -> list[str]:
    if not leaky:
        return []
    mixed, real, clean = (arm.estimates["accuracy"].value for arm in (*leaky, arms["synthetic"]))
    return [
        f"The leaky protocol tests on synthetic scans, all of one class, so its accuracy of "
        f"{mixed:.3f} is no estimate of performance. The same networks score {real:.3f} on its "
        f"real scans, and the clean protocol gives {clean:.3f}."
    ]


def _bars(classifier: str, arms: list[Arm]) -> Chart:
    series, names = [], [arm.name for arm in arms]
    for measure, title in MEASURES.items():
        estimates = [arm.estimates[measure] for arm in arms]
        low, high = ([one.interval[end] for one in estimates] for end in (0, 1))
        series.append(Series(title, names, [one.value for one in estimates], low, high))
    return Chart(
        f"{classifier}: performance by arm",
        "bar",
        "Arm",
        "Score",
        series,
        [0, 1],
        "Whiskers are 95% intervals over subjects. To compare arms, use the paired differences.",
    )


def _roc(classifier: str, arms: list[Arm]) -> Chart:
    rates = [0.0, *FALSE_POSITIVE_RATES.tolist()]
    series = [Series(arm.name, rates, [0.0, *arm.tested.roc(arm.scores).tolist()]) for arm in arms]
    return Chart(
        f"{classifier}: ROC curves",
        "line",
        "False positive rate",
        "True positive rate",
        [*series, Series("Chance", [0.0, 1.0], [0.0, 1.0], dashed=True)],
        [0, 1.02],
        "Averaged over folds and seeds.",
    )
