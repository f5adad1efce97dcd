"""Scoring a visual Turing test against its key."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from petgan.core.errors import PetganError
from petgan.core.files import inside, read_document
from petgan.core.result import Result
from petgan.report.html import write_report
from petgan.report.reading import KEY_FILE, KEY_FORMAT, READING_FOLDER, SIDES, Reading, Side
from petgan.report.turing import Marks

if TYPE_CHECKING:
    from petgan.tasks.turing import TuringScore


def score(task: TuringScore, out: Path) -> Result:
    reading = Reading.open(task.deal)
    real_sides, notes = _read_key(task.deal, reading)
    answers = _merge(reading, [*reading.answer_files(), *task.answers])
    if not answers:
        raise PetganError(
            f"Nobody has answered the reading in {task.deal}. Give readers' files with --answers, "
            f"or put them in {READING_FOLDER}/answers."
        )
    sides = np.array([[side or "" for side in one] for one in answers.values()])
    marks = Marks(list(answers), reading.pairs, sides, np.array(real_sides))
    result = marks.result()
    result.notes += notes
    title = "Visual Turing test"
    result.files["report"] = write_report(result, out / "report.html", title, marks.methods())
    return result


def _read_key(folder: Path, reading: Reading) -> tuple[list[str], list[str]]:
    if not (folder / KEY_FILE).is_file():
        raise PetganError(
            f"{folder} holds no {KEY_FILE}. Give the whole output folder of `petgan turing deal`."
        )
    key = read_document(inside(folder, KEY_FILE), KEY_FORMAT)
    wrong = PetganError(f"{folder / KEY_FILE} is not this reading's key. Restore it from a copy.")
    try:
        sides, notes = [pair["real_side"] for pair in key["pairs"]], list(map(str, key["notes"]))
    except (KeyError, TypeError) as error:
        raise wrong from error
    is_whole = len(sides) == len(reading.pairs) and all(side in SIDES for side in sides)
    if key.get("reading") != reading.id or not is_whole:
        raise wrong
    return sides, notes


def _merge(reading: Reading, files: list[Path]) -> dict[str, list[Side | None]]:
    """A reader may have saved more than once, or read partly in Slicer and partly on the page."""
    merged: dict[str, list[Side | None]] = {}
    for file in files:
        answers = reading.load_answers(file)
        both = list(zip(merged.get(answers.reader, answers.sides), answers.sides, strict=True))
        if any(earlier and later and earlier != later for earlier, later in both):
            raise PetganError(
                f"{file} and another file give different answers for reader '{answers.reader}'. "
                "Leave one out, or rename the reader in it if they are two people."
            )
        merged[answers.reader] = [earlier or later for earlier, later in both]
    return {reader: sides for reader, sides in sorted(merged.items()) if any(sides)}
