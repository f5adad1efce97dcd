"""Take the manual's screenshots on the stand-in host: `python -m Utilities.screenshots [FOLDER]`.

Every scan in them is the atlas's mean head, or simulated from it.
"""

import os
import sys
import tempfile
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from PIL import Image

from Utilities.package import MODULE_FOLDER, write_archive

ROOT = Path(__file__).resolve().parents[1]
_WIDTH, _VIEWS_HEIGHT = 1120, 800


def main(target: Path) -> None:
    sys.path.insert(0, str(ROOT / "Testing"))
    from host.session import Host

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        os.environ["PETGAN_SCREENSHOTS"] = str(scratch / "shots")
        archive = write_archive(scratch)
        with ZipFile(archive) as packed:
            packed.extractall(scratch)
        (scratch / "home").mkdir()
        with Host(scratch / "home", archive.with_suffix("") / MODULE_FOLDER) as host:
            _tour(host)
        target.mkdir(parents=True, exist_ok=True)
        for shot in (scratch / "shots").iterdir():
            picture = Image.open(shot).convert("RGB")
            picture = picture.crop((0, 0, picture.width, _VIEWS_HEIGHT))
            picture.thumbnail((_WIDTH, _WIDTH), Image.Resampling.LANCZOS)
            picture.save(target / f"{shot.stem}.webp", quality=85)


def _tour(host: Any) -> None:
    from host.session import spin
    from journeys.user import Page

    def shoot(page: Any, name: str) -> None:
        if not page.run():
            raise RuntimeError(page.status)
        page.page.progress.say("")  # It names a folder of this machine.
        spin(50)
        host.screenshot(name)
        host.close_scene()

    synthesis = Page(host, "PETGANSynthesis", "synthesize")
    synthesis.load_demo()
    synthesis["centiloid"].value = 80
    shoot(synthesis, "synthesis")
    shoot(Page(host, "PETGANSynthesis", "sample"), "samples")
    for module, name in (("PETGANExtension", "prepare"), ("PETGANEvaluation", "compare")):
        page = Page(host, module, name)
        page.load_demo()
        shoot(page, name)


if __name__ == "__main__":
    main(Path(sys.argv[1]) if len(sys.argv) > 1 else ROOT / "docs" / "images")
