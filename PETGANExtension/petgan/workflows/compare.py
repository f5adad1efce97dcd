"""Scores for one pair of scans or two cohorts, as tables, a picture and a report."""

from __future__ import annotations

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.cohorts.table import read_cohort, write_table
from petgan.core.cohort import Row
from petgan.core.errors import PetganError
from petgan.core.files import DATA
from petgan.core.progress import Progress
from petgan.core.result import Cell, Chart, Image, Result, Series, Table
from petgan.core.spaces import SUVR_RANGE, YAN
from petgan.imaging.reading import read_scan, read_stamp
from petgan.imaging.suvr import measure
from petgan.imaging.volume import Volume
from petgan.imaging.writing import Stamp, write_volume
from petgan.report.html import write_report
from petgan.report.pictures import picture_slices, write_slices
from petgan.workflows.parallel import run_each
from petgan.workflows.prepare_scan import read_template
from petgan.workflows.prepared_files import rounded
from petgan.workflows.scoring import Scored, score

if TYPE_CHECKING:
    from petgan.tasks.compare import Compare

MEAN_PET = DATA / "atlas" / "mean_pet.nii.gz"
_TABLE_SUFFIXES = (".csv", ".tsv", ".txt", ".xlsx", ".xlsm")
_SCORES = {
    "ssim": "SSIM, whole volume",
    "ssim_brain": "SSIM, brain",
    "psnr": "PSNR, whole volume (dB)",
    "psnr_brain": "PSNR, brain (dB)",
    "suvr_error": "Regional SUVR error",
}
_METHODS = (
    "Scans were scored in SUVR over the whole cerebellum, on a 160 × 160 × 96 grid of 1.5 mm in "
    f"the AC-PC pose. SSIM used a 7 × 7 × 7 window and, like PSNR, a fixed range of {SUVR_RANGE:g} "
    "SUVR. The brain and its regions came from an atlas warped to the real PET. The regional error "
    "is the mean absolute difference over the regions. The baseline is {template}, warped likewise."
)

_Pair = tuple[Row, Path, Path]


def compare(task: Compare, out: Path, progress: Progress) -> Result:
    pairs, unpaired = _pairs(task.real, task.synthetic)
    template = read_template(task.template) if task.template else read_scan(MEAN_PET)
    template = template.with_data(template.data / measure(template).reference_mean)
    scoring = run_each(partial(_score, template), list(enumerate(pairs)), task.workers)
    outcomes = dict(sorted(progress.track(scoring, "Scoring", len(pairs)), key=lambda o: o[0]))
    scored = [outcome for outcome in outcomes.values() if isinstance(outcome, Scored)]
    if not scored:
        raise PetganError(str(outcomes[0]))

    result = _summary(scored)
    result.notes = _notes(scored, pairs, unpaired)
    if isinstance(outcomes[0], Scored):
        _show(outcomes[0].volumes, read_stamp(pairs[0][1]).origin, result, out)
    if len(pairs) > 1:  # This table names subjects, so it stays out of the report.
        rows = [_row(pairs[number][0], outcome) for number, outcome in outcomes.items()]
        columns = ["subject", "visit", "set_aside", *_values(scored)]
        result.files["scores"] = write_table(Table("Scores", columns, rows), out / "scores.csv")
    baseline = "the given template" if task.template else "a mean of simulated florbetaben scans"
    methods = _METHODS.format(template=baseline)
    title = "Synthetic against real PET"
    result.files["report"] = write_report(result, out / "report.html", title, methods)
    return result


def _pairs(real: Path, synthetic: Path) -> tuple[list[_Pair], int]:
    """The scans to score, and how many synthetic ones have no real partner."""
    tables = [path.suffix.lower() in _TABLE_SUFFIXES for path in (real, synthetic)]
    if not any(tables):
        return [(Row(""), real, synthetic)], 0
    if not all(tables):
        raise PetganError("Give two scans or two cohort tables, not one of each.")
    made = read_cohort(synthetic)
    made.require("pet")
    partners = {(row.subject, row.visit): row for row in read_cohort(real) if row.pet}
    pairs = [
        (row, _own_shape(partners[row.subject, row.visit]), _own_shape(row))
        for row in made
        if (row.subject, row.visit) in partners
    ]
    if not pairs:
        raise PetganError(
            f"{real} and {synthetic} share no subject and visit, so no scans pair up. "
            "For sets that do not pair, use `petgan evaluate`."
        )
    return pairs, len(made) - len(pairs)


def _own_shape(row: Row) -> Path:
    return Path(row.extra.get("aligned_pet_file") or str(row.pet))


def _score(template: Volume, work: tuple[int, _Pair]) -> tuple[int, Scored | str]:
    number, (_, real, synthetic) = work
    try:
        scored = score(real, synthetic, template)
    except PetganError as error:
        return number, str(error)
    return number, replace(scored, volumes={}) if number else scored  # Only the first is shown.


def _values(scored: list[Scored]) -> dict[str, float]:
    return {
        prefix + key: float(np.mean([one.scores[name][key] for one in scored]))
        for name, prefix in (("synthetic", ""), ("template", "template_"))
        for key in _SCORES
    }


def _row(row: Row, outcome: Scored | str) -> list[Cell]:
    if isinstance(outcome, str):
        return [row.subject, row.visit, outcome, *[None] * 2 * len(_SCORES)]
    return [row.subject, row.visit, "", *_values([outcome]).values()]


def _summary(scored: list[Scored]) -> Result:
    values = _values(scored)
    columns = ["Score", "Synthetic", "Mean template"]
    rows: list[list[Cell]] = [[t, values[k], values[f"template_{k}"]] for k, t in _SCORES.items()]
    if len(scored) > 1:
        columns.append("Synthetic, SD")
        for row, key in zip(rows, _SCORES, strict=True):
            row.append(float(np.std([one.scores["synthetic"][key] for one in scored], ddof=1)))
    names = [
        n for n in scored[0].regions["real"] if all(n in one.regions["real"] for one in scored)
    ]
    series = [
        Series(label, names, [float(np.mean([s.regions[key][n] for s in scored])) for n in names])
        for key, label in (("real", "Real"), ("synthetic", "Synthetic"), ("template", "Template"))
    ]
    return Result(
        values=values | {"pairs": len(scored)},
        tables={"scores": Table("Scores", columns, rows)},
        charts={"regions": Chart("SUVR by region", "bar", "Region", "SUVR", series)},
    )


def _notes(scored: list[Scored], pairs: list[_Pair], unpaired: int) -> list[str]:
    values = _values(scored)
    lead = values["ssim_brain"] - values["template_ssim_brain"]
    side = "above" if lead >= 0 else "below"
    notes = [f"Within the brain, SSIM is {abs(lead):.3f} {side} that of a mean template."]
    counts = {
        "Real scans that are simulated": sum(read_stamp(p[1]).origin == "simulated" for p in pairs),
        "Real scans on another grid, so registered rigidly": sum(s.registered for s in scored),
        "Synthetic scans not in SUVR, so divided by their cerebellum": sum(
            s.rescaled for s in scored
        ),
        "Synthetic scans with no real partner": unpaired,
        "Pairs set aside, with reasons in scores.csv": len(pairs) - len(scored),
    }
    notes += [f"{what}: {count}." for what, count in counts.items() if count]
    if any("simulated PET" in read_stamp(synthetic).remark for _, _, synthetic in pairs):
        notes.append("The model has seen only simulated PET.")
    return notes


def _show(volumes: dict[str, Volume], origin: str, result: Result, out: Path) -> None:
    real, synthetic = volumes["real"], volumes["synthetic"]
    difference = real.with_data(synthetic.data - real.data)
    shown = [
        (Image("Simulated PET" if origin == "simulated" else "Real PET", "real", "suvr"), real),
        (Image("Synthetic PET", "synthetic", "suvr", True), synthetic),
        (Image("Synthetic minus real", "difference", "difference", True), difference),
    ]
    for image, volume in shown:
        stamp = Stamp("synthetic" if image.synthetic else origin, "suvr")
        result.files[image.file] = write_volume(
            rounded(volume), out / f"{image.file}.nii.gz", stamp
        )
        result.images.append(image)
    rows = [(image.name, image.kind, picture_slices(volume.data, YAN)) for image, volume in shown]
    result.files["picture"] = write_slices(out / "comparison.png", rows, "The first pair")
