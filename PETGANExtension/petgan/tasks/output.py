"""The rules of an output folder: one job at a time, and nothing replaced unasked."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from petgan.core.errors import PetganError
from petgan.core.files import DRAFT, inside, read_document, write_document
from petgan.core.result import RESULT_FILE

STATE_FOLDER = ".petgan"
_RUN_FILE, _RUN_FORMAT = "run.json", 1
# File managers leave these in a folder that the user thinks is empty.
_LITTER = {STATE_FOLDER, ".DS_Store", "Thumbs.db", "desktop.ini"}


def read_run(out: Path) -> dict[str, Any] | None:
    record = out / STATE_FOLDER / _RUN_FILE
    if not record.exists():
        return None
    run = read_document(inside(out, record), _RUN_FORMAT)
    names = run.get("made", run.get("theirs"))
    if not ("verb" in run and isinstance(run.get("settings"), dict) and isinstance(names, list)):
        raise PetganError(f"{record} is damaged. Use a new folder.")
    return run


@contextmanager
def output_folder(
    out: Path,
    verb: str,
    settings: dict[str, Any],
    fixed: list[str],
    inputs: list[Path],
    resumable: bool,
    overwrite: bool,
) -> Iterator[None]:
    """Hold `out` for one run. If the run fails, and cannot resume, the folder is put back.

    A run that resumes must keep the settings that are named in `fixed`.
    """
    state = out / STATE_FOLDER
    record, replaced = state / _RUN_FILE, state / "replaced"
    if out.exists() and not out.is_dir():
        raise PetganError(f"{out} is a file. Give a folder for --out.")
    if _entries(out) and not record.exists():
        raise PetganError(f"{out} already holds files that PETGAN did not make. Use a new folder.")
    inside(out, replaced)
    is_new = not out.exists()
    state.mkdir(parents=True, exist_ok=True)
    try:
        with _locked(out):
            earlier = read_run(out) if _entries(out) else None
            wanted = {"verb": verb, "settings": settings}
            if earlier and not overwrite:
                _check_may_continue(out, earlier, verb, {n: settings[n] for n in fixed}, resumable)
            resuming = bool(earlier) and resumable and not overwrite
            # What the user added to a finished folder is theirs, and stays.
            made = _made_by(earlier, out) if earlier else set()
            theirs = _entries(out) - made
            if resuming:
                (out / RESULT_FILE).unlink(missing_ok=True)
                _remove(list(out.rglob(f"{DRAFT}*")))  # A kill leaves them.
            else:
                _set_aside(out, _entries(out) & made, replaced, inputs)
            write_document(record, wanted | {"theirs": sorted(theirs)}, _RUN_FORMAT)
            try:
                yield
            except BaseException:
                if not (resumable and _entries(out) - theirs):
                    _remove(out / name for name in _entries(out) - theirs)
                    _put_back(out, replaced, record, earlier)
                raise
            write_document(record, wanted | {"made": sorted(_entries(out) - theirs)}, _RUN_FORMAT)
            _remove([replaced])
    finally:
        if not record.exists() and not _entries(out):
            with suppress(OSError):
                shutil.rmtree(out if is_new else state)


@contextmanager
def _locked(out: Path) -> Iterator[None]:
    from filelock import FileLock, Timeout  # Slicer's own process may lack it.

    lock = FileLock(out / STATE_FOLDER / "lock", timeout=0)
    try:
        lock.acquire()
    except Timeout as error:
        raise PetganError(
            f"Another job is writing to {out}. Wait for it, or use another folder."
        ) from error
    try:
        yield
    finally:
        lock.release()


def _made_by(run: dict[str, Any], out: Path) -> set[str]:
    """A finished run lists what it made; an unfinished one, what it found."""
    return set(run["made"]) if "made" in run else _entries(out) - set(run["theirs"])


def _check_may_continue(
    out: Path, earlier: dict[str, Any], verb: str, fixed: dict[str, Any], resumable: bool
) -> None:
    remedy = "Use a new folder, or add --overwrite to replace it."
    finished = (out / RESULT_FILE).exists()
    if earlier["verb"] != verb or (finished and not resumable):
        raise PetganError(f"{out} already holds a run of `petgan {earlier['verb']}`. {remedy}")
    for name, value in fixed.items():
        if (before := earlier["settings"].get(name, value)) != value:
            raise PetganError(f"{out} holds a run with {name} = {before}, not {value}. {remedy}")


def _set_aside(out: Path, names: set[str], replaced: Path, inputs: list[Path]) -> None:
    for path in inputs:
        if any(path.resolve().is_relative_to((out / name).resolve()) for name in names):
            raise PetganError(f"Replacing {out} would delete the input {path}. Use a new folder.")
    _remove([replaced])
    replaced.mkdir()
    # The result goes first, so that a kill here leaves nothing that passes for whole.
    for name in sorted(names, key=lambda name: name != RESULT_FILE):
        (out / name).rename(replaced / name)


def _put_back(out: Path, replaced: Path, record: Path, earlier: dict[str, Any] | None) -> None:
    for name in sorted(_entries(replaced), key=lambda name: name == RESULT_FILE):
        (replaced / name).rename(out / name)
    if earlier:
        write_document(record, earlier, _RUN_FORMAT)
    else:
        record.unlink()


def _entries(folder: Path) -> set[str]:
    return {path.name for path in folder.iterdir()} - _LITTER if folder.is_dir() else set()


def _remove(paths: Iterable[Path]) -> None:
    for path in paths:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink(missing_ok=True)
