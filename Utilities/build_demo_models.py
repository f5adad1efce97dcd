"""Train the embedded demo models on simulated florbetaben over the IXI heads.

    python -m Utilities.build_demo_models IXI_FOLDER WORK_FOLDER [mri2pet] [slices]

It resumes if it is stopped. The heads after the first 115 are held out for `check_demo_models`.
"""

import argparse
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

import petgan
from petgan.cohorts.labelled_heads import LabelledHead, find_labelled_heads
from petgan.cohorts.table import read_cohort
from petgan.core.card import WEIGHTS_FILE, ModelCard
from petgan.core.files import DATA
from petgan.core.result import RESULT_FILE
from petgan.imaging.writing import Stamp, write_volume
from petgan.learn.weights import load_tensors, save_tensors
from petgan.workflows.compare import MEAN_PET
from petgan.workflows.prepared import load_pet

TRAINING_HEADS = 115
_SCANS = 2 * TRAINING_HEADS
_TRAINING: dict[str, tuple[Any, dict[str, Any]]] = {
    "mri2pet": (
        petgan.TrainMri2Pet,
        {"width": 24, "batch_size": 2, "rate": 1e-3, "steps": 10000, "validate_every": 1000},
    ),
    "slices": (
        petgan.TrainSlices,
        {"width": 16, "batch_size": 4, "steps": 2400, "validate_every": 300},
    ),
}


def simulated(heads: list[LabelledHead], folder: Path, **settings: Any) -> Path:
    """The cohort table of a simulation over these heads, made unless it is there."""
    if not (folder / "scans" / RESULT_FILE).exists():
        (folder / "heads").mkdir(parents=True, exist_ok=True)
        for path in (path for head in heads for path in (head.t1, head.labels)):
            (folder / "heads" / path.name).unlink(missing_ok=True)
            (folder / "heads" / path.name).symlink_to(path.resolve())
        petgan.Simulate(anatomy=folder / "heads", out=folder / "scans", **settings).run()
    return folder / "scans" / "cohort.csv"


def embed(model: Path, name: str) -> None:
    weights, _ = load_tensors(model / WEIGHTS_FILE, "Train it again.")
    folder = DATA / "models" / name
    save_tensors(folder / WEIGHTS_FILE, {key: value.half() for key, value in weights.items()})
    card = ModelCard.load(model)
    source = "T1s of the IXI data set (CC BY-SA 3.0), with simulated PET"
    replace(card, training=card.training | {"data": source}).save(folder)


def embed_mean(cohort: Path) -> None:
    pets = [load_pet(row) for row in read_cohort(cohort)]
    mean = np.mean([pet.data for pet in pets], axis=0)
    coarse = pets[0].with_data(np.rint(mean * 64) / 64)  # Few values, so that it packs small.
    write_volume(coarse, MEAN_PET, Stamp("simulated", "suvr", in_mni=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("ixi", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("models", nargs="*", default=list(_TRAINING))
    given = parser.parse_args()
    heads = find_labelled_heads(given.ixi)[:TRAINING_HEADS]
    cohort = simulated(heads, given.work / "training", count=_SCANS, space="mni")
    if "mri2pet" in given.models:
        embed_mean(cohort)
    for name in given.models:
        task, settings = _TRAINING[name]
        result = task(cohort=cohort, out=given.work / name, **settings).run()
        embed(result.files["model"], name)
        print(name, result.values, flush=True)


if __name__ == "__main__":
    main()
