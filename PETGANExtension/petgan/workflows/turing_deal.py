"""Dealing a visual Turing test. Nothing in the folder that readers get depends on the key."""

from __future__ import annotations

import hashlib
import io
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
from PIL import Image

from petgan.core.cohort import Row
from petgan.core.errors import PetganError
from petgan.core.files import write_document
from petgan.core.progress import Progress
from petgan.core.result import Result
from petgan.core.spaces import SUVR_RANGE
from petgan.report.html import data_address, write_page
from petgan.report.pictures import coloured
from petgan.report.reading import (
    ANSWERS_FORMAT,
    KEY_FILE,
    KEY_FORMAT,
    READING_FOLDER,
    SIDES,
    Pair,
    Reading,
)
from petgan.workflows.scan_sets import ScanSets, number_of, open_sets, subjects_of

if TYPE_CHECKING:
    from petgan.tasks.turing import TuringDeal

_MAX_PAIRS = 5000


def deal(task: TuringDeal, out: Path, progress: Progress) -> Result:
    levels = sorted(set(task.levels))
    if not levels:
        raise PetganError("--levels is empty. Give at least one level.")
    tables = task.real, task.synthetic, None
    with open_sets(*tables, out, progress.part(0, 0.5), task.workers) as sets:
        chance = _chance(sets, task.seed)
        scans = {label: _draw(sets, label, task.pairs, chance) for label in sets.classes(1)}
        if (count := len(levels) * sum(len(real) for real, _ in scans.values())) > _MAX_PAIRS:
            raise PetganError(
                f"That is {count} pairs, over the limit of {_MAX_PAIRS}. Lower --pairs or --levels."
            )
        rows = [row for sides in scans.values() for side in sides for row in side]
        shown = {
            id(row): coloured(sets.slab(row)[np.array(levels) - 1] / SUVR_RANGE, "grey")[..., 0]
            for row in progress.part(0.5, 0.9).track(rows, "Reading scans")
        }

    dealt = [
        (Pair(label, level), index, real_row, synthetic[other])
        for label, (real, synthetic) in scans.items()
        for index, level in enumerate(levels)
        for real_row, other in zip(real, chance.permutation(len(synthetic)), strict=True)
    ]
    pairs, slices, key = [], [], []
    for place in chance.permutation(len(dealt)):
        pair, index, real_row, synthetic_row = dealt[place]
        real_side = int(chance.integers(2))
        left, right = (synthetic_row, real_row) if real_side else (real_row, synthetic_row)
        pairs.append(pair)
        slices.append([shown[id(left)][index], shown[id(right)][index]])
        key.append(
            {
                "real_side": SIDES[real_side],
                "real_scan": number_of(real_row),
                "synthetic_scan": number_of(synthetic_row),
            }
        )

    progress.update(0.9, "Writing the reading")
    reading = Reading.create(out / READING_FOLDER, pairs, np.array(slices))
    content = {"reading": reading.id, "pairs": key, "notes": sets.notes}
    write_document(out / KEY_FILE, content, KEY_FORMAT)
    return Result(
        values={"pairs": len(pairs)},
        files={"reading": reading.folder, "page": _write_page(reading), "key": out / KEY_FILE},
        notes=[
            f"Give readers the folder '{READING_FOLDER}', or only its page. Keep {KEY_FILE}.",
            *sets.notes,
        ],
        synthetic=True,
    )


def _chance(sets: ScanSets, seed: int) -> np.random.Generator:
    """Whole scans, which readers never get, enter the seed. A known seed alone gives no key."""
    secret = hashlib.sha256()
    for cohort in (sets.real, sets.synthetic):
        for row in cohort.rows[:3]:
            secret.update(sets.slab(row).tobytes())
    return np.random.default_rng([seed, int.from_bytes(secret.digest())])


def _draw(
    sets: ScanSets, label: str, wanted: int, chance: np.random.Generator
) -> tuple[list[Row], list[Row]]:
    """As many scans on each side, each shown once a level: one that recurs would stand out."""
    real, synthetic = subjects_of(sets.real, label), subjects_of(sets.synthetic, label)
    count = min(wanted, len(real), len(synthetic))
    if count < wanted:
        sets.notes.append(
            f"Class '{label}' has {count} pairs a level, not {wanted}: it has {len(real)} real "
            f"and {len(synthetic)} synthetic subjects, and no slice is shown twice."
        )
    return (
        [real[n] for n in chance.permutation(len(real))[:count]],
        [synthetic[n] for n in chance.permutation(len(synthetic))[:count]],
    )


def _write_page(reading: Reading) -> Path:
    pairs = [
        {"label": pair.label, "level": pair.level, "image": _side_by_side(slices)}
        for pair, slices in zip(reading.pairs, reading.slices, strict=True)
    ]
    content = {"format": ANSWERS_FORMAT, "reading": reading.id, "pairs": pairs}
    return write_page("reading.html", reading.folder / "reading.html", content=content)


def _side_by_side(slices: np.ndarray) -> str:
    """One PNG for both, so that not even a file's size tells which slice is the smoother."""
    encoded = io.BytesIO()
    Image.fromarray(np.hstack(list(slices[:, ::-1, ::-1]))).save(encoded, "png")
    return data_address(encoded.getvalue(), "image/png")
