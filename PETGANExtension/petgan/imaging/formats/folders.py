"""Listing the files of a folder, and the stored list that names one series' files."""

import os
from collections.abc import Iterable
from pathlib import Path

from petgan.core.errors import PetganError
from petgan.core.files import read_document, relative, write_document
from petgan.core.progress import SILENT, Progress

MAX_FILES = 2_000_000
SERIES_LIST = ".series.json"
_SERIES_FORMAT = 1
_LITTER = {"__MACOSX", "$RECYCLE.BIN", "System Volume Information", "@eaDir"}


def list_files(folder: Path, progress: Progress = SILENT, nested: bool = True) -> list[Path]:
    """In name order, without hidden ones. A linked folder is entered once."""
    files: list[Path] = []
    waiting, entered = [folder], {os.path.realpath(folder)}
    while waiting:
        progress.update(0, f"Listing files ({len(files):,})")
        current, below = waiting.pop(), []
        for entry in sorted(os.scandir(current), key=lambda entry: entry.name):
            if entry.name.startswith(".") or entry.name in _LITTER:
                continue
            if not entry.is_dir():
                # A dangling link stands for a scan that DataLad has not fetched yet.
                if entry.is_file() or (entry.is_symlink() and not Path(entry).exists()):
                    files.append(current / entry.name)
            elif nested and (real := os.path.realpath(entry)) not in entered:
                entered.add(real)
                below.append(current / entry.name)
        waiting += reversed(below)
        if len(files) > MAX_FILES:
            raise PetganError(
                f"{folder} is over the limit of {MAX_FILES:,} files. Give a folder inside it."
            )
    return files


def is_series_list(path: Path) -> bool:
    return path.name.endswith(SERIES_LIST)


def write_series_list(files: Iterable[Path], path: Path) -> Path:
    by_folder: dict[Path, list[str]] = {}
    for file in files:
        by_folder.setdefault(file.parent, []).append(file.name)
    stored = {relative(folder, path.parent): names for folder, names in by_folder.items()}
    write_document(path, {"files": stored}, _SERIES_FORMAT)
    return path


def read_series_list(path: Path) -> list[Path]:
    try:
        stored = read_document(path, _SERIES_FORMAT)["files"]
        files = [path.parent / folder / name for folder in stored for name in stored[folder]]
    except (KeyError, TypeError) as error:
        raise PetganError(f"{path} is damaged. Run `petgan cohort` again.") from error
    if lost := [file for file in files if not file.is_file()]:
        raise PetganError(f"{lost[0]} does not exist. Put it back, or run `petgan cohort` again.")
    return files
