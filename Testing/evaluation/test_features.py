import re

import numpy as np
import pytest
import torch
from safetensors.torch import load_file, save_file

from evaluation.phantoms import slab
from petgan import PetganError
from petgan.learn.densenet import DenseNetFeatures
from petgan.workflows import features
from petgan.workflows.features import slab_features, slice_maps
from Utilities.benchmarks.features import PlainDenseNet


def test_features_match_monais_densenet(published_weights, tmp_path, monkeypatch):
    monkeypatch.setenv("PETGAN_CACHE", str(tmp_path))
    monkeypatch.setenv("PETGAN_PRECISION", "float32")
    expected = PlainDenseNet(published_weights)(slab(0)[[3, 21]])
    found = slab_features(slab(0)[None], levels=[4, 22], device="cpu")[0]
    assert found == pytest.approx(expected, abs=1e-3)
    assert slice_maps(slab(0)[[3]], device="cpu").mean((2, 3)) == pytest.approx(found[:1], abs=1e-4)


def test_the_gradient_matches_a_finite_difference(published_weights):
    network = DenseNetFeatures(load_file(published_weights), torch.float64)
    image = torch.tensor(slab(0)[[21]] / 3, dtype=torch.float64, requires_grad=True)
    network(image).sum().backward()
    step = 1e-7 * torch.randn(image.shape, generator=torch.manual_seed(0), dtype=torch.float64)
    with torch.no_grad():
        change = (network(image + step) - network(image - step)).sum() / 2
    assert float(change) == pytest.approx(float((image.grad * step).sum()), rel=0.01)


def test_bfloat16_stays_near_float32(published_weights):
    weights, image = load_file(published_weights), torch.tensor(slab(0)[[21]] / 3)
    exact, rounded = (DenseNetFeatures(weights, p)(image) for p in (torch.float32, torch.bfloat16))
    assert 0 < (rounded - exact).norm() < 0.03 * exact.norm()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
def test_cuda_agrees_with_the_processor(published_weights):
    on_gpu, on_cpu = (slice_maps(slab(0)[:4], device=d).mean((2, 3)) for d in ("cuda", "cpu"))
    assert np.linalg.norm(on_gpu - on_cpu) < 0.02 * np.linalg.norm(on_cpu)


def test_the_cache_goes_by_content_and_fills_in_levels(pixel_features):
    first = slab_features(np.stack([slab(0), slab(1)]), levels=[4, 10])
    again = slab_features(np.stack([slab(1), slab(0)]), levels=[10, 4, 16])
    assert len(pixel_features.seen) == 6
    assert np.array_equal(again[::-1, [1, 0]], first)
    assert not np.array_equal(slab_features(slab(0)[None] * 1.01, levels=[4]), first[:1, :1])


def test_other_weights_do_not_share_the_cache(pixel_features, tmp_path):
    (other := tmp_path / "other").write_bytes(b"other")
    slab_features(slab(0)[None], levels=[4])
    slab_features(slab(0)[None], levels=[4], weights=other)
    assert len(pixel_features.seen) == 2


def test_features_of_another_precision_are_not_mixed_in(pixel_features):
    slab_features(slab(0)[None], levels=[4])
    pixel_features.arithmetic = "rounded"
    slab_features(slab(0)[None], levels=[4])
    assert len(pixel_features.seen) == 2


def test_a_damaged_or_unwritable_cache_changes_nothing(pixel_features, tmp_path, monkeypatch):
    expected = slab_features(slab(0)[None])
    (file,) = (tmp_path / "cache").rglob("*.npy")
    file.write_bytes(file.read_bytes()[:200])
    assert np.array_equal(slab_features(slab(0)[None]), expected)
    monkeypatch.setenv("PETGAN_CACHE", str(file))
    assert np.array_equal(slab_features(slab(0)[None]), expected)


def test_the_window_is_fixed_not_the_scans_own(pixel_features):
    slab_features(np.full((1, 1, 95, 79), 1.5))
    assert np.unique(pixel_features.seen) == [0.5]


def test_without_a_network_the_message_names_the_file(monkeypatch):
    def offline(*_):
        raise OSError("no network")

    monkeypatch.setattr("huggingface_hub.try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", offline)
    with pytest.raises(PetganError, match=r"model\.safetensors.*--feature-weights"):
        features.published_weights.__wrapped__()


def test_a_wrong_weights_file_is_refused(tmp_path):
    save_file({"features.conv0.weight": torch.zeros(3)}, tmp_path / "other.safetensors")
    torch.save({}, tmp_path / "pickle.pt")
    for name in ("other.safetensors", "pickle.pt"):
        with pytest.raises(PetganError, match=re.escape(f"{name} does not hold DenseNet121")):
            slab_features(slab(0)[None], weights=tmp_path / name)
