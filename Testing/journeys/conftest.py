import shlex
import sys
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from host.fixtures import archive, host, installed  # noqa: F401
from petgan.core.spaces import SLAB
from petgan.imaging.volume import Grid, Volume
from petgan.imaging.writing import Stamp, write_volume


@pytest.fixture
def stage(host, tmp_path):  # noqa: F811
    """Jobs run in `rehearsal.py`. Returns the folder through which a test steers them."""
    import qt

    pet = Volume(np.full(SLAB.shape, 1.5, np.float32), Grid.of(SLAB).affine)
    write_volume(pet, tmp_path / "pet.nii.gz", Stamp("synthetic", "suvr"))
    Image.new("L", (60, 40), 128).save(tmp_path / "preview.png")
    real, script = sys.executable, Path(__file__).with_name("rehearsal.py")
    python = tmp_path / "python"
    python.write_text(
        "#!/bin/sh\n"
        f"export REHEARSAL={shlex.quote(str(tmp_path))}\n"
        f'[ "$2" = petgan ] && set -- {shlex.quote(str(script))} "$@"\n'
        f'exec {shlex.quote(real)} "$@"\n'
    )
    python.chmod(0o755)
    qt.QSettings().setValue("PETGAN/JobPython", str(python))
    return tmp_path
