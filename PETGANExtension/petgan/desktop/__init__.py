"""PETGAN inside desktop Slicer: the console's workbench and the modules' panels. The only Qt."""

from __future__ import annotations

from functools import cache
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from petgan.desktop.bench import Workbench


@cache
def workbench() -> Workbench:
    """Runs any task on Slicer's scene: nodes in, nodes out."""
    from petgan.desktop.bench import Workbench

    return Workbench()
