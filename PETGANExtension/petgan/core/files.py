"""Files that are whole or absent, and versioned JSON documents."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from petgan.core.errors import PetganError

DATA = Path(__file__).resolve().parents[1] / "data"
DRAFT = ".draft-"
MAX_DOCUMENT_BYTES = 256 * 2**20


@contextmanager
def atomic(path: Path) -> Iterator[Path]:
    """Yield a draft with the same suffix, which becomes `path` only if the block finishes."""
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f"{DRAFT}{os.getpid()}-{path.name}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def write_document(path: Path, content: dict[str, Any], version: int) -> None:
    text = json.dumps({"format": version, **content}, indent=1, ensure_ascii=False, default=_plain)
    with atomic(path) as draft:
        draft.write_text(text + "\n", encoding="utf-8")


def read_document(path: Path, version: int) -> dict[str, Any]:
    """Read what `write_document` wrote, in format `version` or an earlier one."""
    if not path.is_file():
        raise PetganError(f"{path} does not exist. Check the path.")
    if path.stat().st_size > MAX_DOCUMENT_BYTES:
        raise PetganError(f"{path} is over {MAX_DOCUMENT_BYTES >> 20} MB, so it is not PETGAN's.")
    try:
        content = json.loads(path.read_text(encoding="utf-8-sig"))
        found = int(content["format"])
    except (ValueError, KeyError, TypeError, RecursionError) as error:
        raise PetganError(f"{path} is damaged or not PETGAN's. Restore it from a copy.") from error
    if found > version:
        raise PetganError(
            f"{path} has format {found}, and this PETGAN reads up to {version}. Upgrade PETGAN."
        )
    return content


def inside(folder: Path, name: str | Path) -> Path:
    """Resolve a name that a stored file gives, refusing one that leads out of its folder."""
    path = (folder / name).resolve()
    if not path.is_relative_to(folder.resolve()):
        raise PetganError(f"{folder} points outside itself, to {name}. It is not safe to open.")
    return path


def relative(path: Path, folder: Path) -> str:
    """`path` as a file in `folder` should store it."""
    path, folder = path.resolve(), folder.resolve()
    if path.anchor != folder.anchor:  # Another Windows drive.
        return path.as_posix()
    return Path(os.path.relpath(path, folder)).as_posix()


def _plain(value: Any) -> Any:
    return str(value) if isinstance(value, Path) else value.tolist()
