"""A result as a scene file that opens in Slicer."""

from pathlib import Path
from typing import Any

from petgan.core.errors import PetganError
from petgan.core.files import atomic
from petgan.core.result import Result
from petgan.scene.headless import Headless
from petgan.scene.results import load_result
from petgan.scene.views import Views


def save_bundle(result: Result, path: Path) -> Path:
    """Write a `.mrb` with the result's volumes, tables and charts, laid out for viewing."""
    headless = Headless()
    Views(headless.scene, headless.logic).show(load_result(headless.scene, result))
    return write_scene(headless.scene, path)


def write_scene(scene: Any, path: Path) -> Path:
    with atomic(path) as draft:
        # Slicer names the bundle's inner folder after the file, and skips a hidden one on reading.
        staged = Path(scene.GetCacheManager().GetRemoteCacheDirectory()) / path.name
        if not scene.WriteToMRB(str(staged)):
            raise PetganError(f"Cannot write {path}. Check the free disk space.")
        draft.write_bytes(staged.read_bytes())
        staged.unlink()
    return path
