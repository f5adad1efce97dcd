"""The modules' self-test: the demo, through the real panel."""

import tempfile
from pathlib import Path

import slicer

from petgan.desktop import workbench
from petgan.desktop.page import TaskPage
from petgan.scene.results import Made


def run_demo(module: str) -> Made:
    """Load the demo data and press the button. The user's own nodes and files are left alone."""
    slicer.util.selectModule(module)
    panel = slicer.util.getModule(module).widgetRepresentation().self().panel
    bench = workbench()
    with tempfile.TemporaryDirectory(prefix="petgan-self-test-") as folder:
        home, bench.home = bench.home, Path(folder)
        try:
            panel.load_demo()
            page = panel.current
            _wait(page)
            page.fill(out=None)
            page.button.click()
            _wait(page)
        finally:
            bench.home = home
    if not page.result.made:
        raise AssertionError(f"The panel shows no result. It says: {page.progress.message}")
    page.progress.say("")  # Its folder is gone.
    return page.result.made


def _wait(page: TaskPage) -> None:
    """One job may start another."""
    while page.running and page.busy:
        page.running.wait()
