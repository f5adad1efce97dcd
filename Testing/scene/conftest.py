import numpy as np
import pytest

from petgan.imaging.volume import Volume
from petgan.imaging.writing import write_volume


@pytest.fixture
def start():
    """Starts a fresh headless scene on each call."""
    pytest.importorskip("slicer")
    from petgan.scene.headless import Headless

    return Headless


@pytest.fixture
def headless(start):
    return start()


@pytest.fixture
def ball(tmp_path):
    """Writes a ball of uptake round (10, -20, 14) mm."""

    def write(name, value=1.5, stamp=None):
        affine = np.diag([4.0, 4.0, 4.0, 1.0])
        affine[:3, 3] = (-70, -100, -66)
        inside = np.linalg.norm(np.indices((41, 41, 41)) - 20, axis=0) < 12
        volume = Volume(inside * np.float32(value), affine)
        return write_volume(volume, tmp_path / f"{name}.nii.gz", stamp)

    return write
