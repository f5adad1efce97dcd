import shutil

import numpy as np
import pytest

from petgan import PetganError
from petgan.workflows import features


@pytest.fixture(scope="session")
def published_weights():
    try:
        return features.published_weights()
    except PetganError:
        pytest.skip("needs to download DenseNet121")


class _PixelExtractor:
    arithmetic = "exact"

    def __init__(self):
        self.seen = []

    def features(self, images):
        self.seen.extend(images)
        return images[:, 15:79:2, 7:71:2].reshape(len(images), 1024).astype(np.float32)


@pytest.fixture
def pixel_features(monkeypatch, tmp_path):
    """Pixels in place of DenseNet121's features, which are slow. `seen` lists the images."""
    extractor, weights = _PixelExtractor(), tmp_path / "weights"
    weights.write_bytes(b"pixels")
    monkeypatch.setenv("PETGAN_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(features, "published_weights", lambda: weights)
    monkeypatch.setattr(features.FeatureSource, "extractor", extractor)
    return extractor


@pytest.fixture(scope="module")
def chromium():
    sync_api = pytest.importorskip("playwright.sync_api")
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("needs chromium")
    with sync_api.sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=program)
        yield browser
        browser.close()


@pytest.fixture
def page(chromium):
    """An offline page. The test fails if it has a script error or asks for anything remote."""
    context = chromium.new_context(offline=True)
    tab, faults = context.new_page(), []
    tab.on("pageerror", faults.append)
    tab.on("dialog", lambda dialog: (faults.append(dialog.message), dialog.dismiss()))
    tab.on("request", lambda request: request.url.startswith("http") and faults.append(request.url))
    yield tab
    context.close()
    assert not faults
