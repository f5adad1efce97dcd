from functools import partial

import numpy as np
import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch.nn import functional

from petgan.learn.classifiers.augmentation import turn_and_flip
from petgan.learn.classifiers.convolution import Convolution
from petgan.learn.classifiers.levels import LevelNetworks
from petgan.learn.classifiers.method import Classification, Labelled
from petgan.learn.classifiers.resnet import STAGES, ResNet
from petgan.learn.devices import Compute
from petgan.learn.stepping import Stepper


def classification(device, store, weights, **settings):
    places = np.arange(len(store))
    data = Labelled(store, places, places % 2 == 1, np.array(weights, float))
    defaults = {"network": partial(ResNet, 10, 2), "batch_size": 4, "rate": 3e-4}
    compute = Compute(torch.device(device))
    return Classification(compute, training=data, validation=data, **defaults | settings)


@settings(max_examples=12)
@given(
    st.sampled_from([(1, 1), (1, 2), (3, 1), (3, 1), (3, 2)]),
    st.sampled_from([(1, 1, 1, 1), (2, 3, 5, 4), (1, 6, 10, 10), (2, 9, 14, 13)]),
)
def test_convolution_and_its_gradients_are_torchs(kernel, shape):
    torch.manual_seed(0)
    layer = Convolution(64, 5, *kernel)
    values = torch.randn(shape[0], 64, *shape[1:], requires_grad=True)
    ours = layer(values)
    theirs = functional.conv3d(values, layer.weight, None, kernel[1], kernel[0] // 2)
    weights = torch.randn_like(theirs)
    gradients = (torch.autograd.grad(y, [values, layer.weight], weights) for y in (ours, theirs))
    for found, wanted in [(ours, theirs), *zip(*gradients, strict=True)]:
        assert (found - wanted).abs().max() < 1e-4 * wanted.abs().max()


@pytest.mark.parametrize("depth", STAGES)
def test_depth_counts_the_layers(depth):
    with torch.device("meta"):
        names = [name for name, one in ResNet(depth).named_parameters() if one.ndim > 1]
    assert sum("projection" not in name for name in names) == depth


def test_all_152_layers_learn_from_single_scans():
    torch.manual_seed(0)
    scans = np.random.default_rng(0).normal(1, 0.1, (8, 16, 16, 16)).astype(np.float32)
    scans[1::2, 4:12, 4:12, 4:12] += 1
    method = classification("cpu", scans, [1] * 8, network=partial(ResNet, 152, 4), batch_size=1)
    before = [weight.clone() for weight in method.network.parameters()]
    for _ in range(60):
        method.step()
    assert method.validate()["accuracy"] == 1
    assert not any(map(torch.equal, before, method.network.parameters()))


def test_levels_share_nothing():
    networks, features = LevelNetworks(3, 10), torch.randn(4, 3, 10)
    changed = features.clone()
    changed[:, 1] += 1
    assert (networks(features) != networks(changed)).any(dim=0).tolist() == [False, True, False]


def test_examples_are_drawn_by_weight():
    drawn = []
    scans = np.arange(3, dtype=np.float32).reshape(3, 1, 1, 1)

    def watch(batch):
        drawn.extend(batch.flatten().int().tolist())
        return batch

    torch.manual_seed(0)
    classification("cpu", scans, [1, 3, 4], batch_size=2000, augment=watch).step()
    assert np.bincount(drawn) / 2000 == pytest.approx([1 / 8, 3 / 8, 4 / 8], abs=0.03)


@pytest.mark.parametrize("front_to_back", [False, True])
def test_augmentation_turns_and_flips_and_keeps_the_uptake(front_to_back):
    torch.manual_seed(0)
    scans = torch.zeros(200, 1, 41, 41)
    scans[..., 33:36, 19:22] = 1
    varied = turn_and_flip(scans, front_to_back)[:, 0]
    assert varied.sum(dim=(1, 2)).numpy() == pytest.approx(9, rel=0.05)
    y, x = ((varied.sum(axis) @ torch.arange(-20.0, 21)) for axis in (2, 1))
    assert 18 < torch.atan(x / y).rad2deg().abs().max() < 20.5
    assert bool((y < 0).any()) == front_to_back


@pytest.mark.parametrize("device", ["meta", "cuda"])
def test_steps_keep_to_their_device(device):
    if device == "cuda" and not torch.cuda.is_available():
        pytest.skip("needs a CUDA device")
    scans, features = np.ones((4, 8, 8, 8), np.float16), np.ones((4, 3, 10), np.float32)
    augment = partial(turn_and_flip, front_to_back=True)
    for method in (
        classification(device, scans, [1] * 4, augment=augment, averaged=True),
        classification(device, features, [1] * 4, network=partial(LevelNetworks, 3, 10)),
    ):
        stepper = Stepper(method, seed=0)
        for step in range(6 if device == "cuda" else 1):  # Enough to replay a CUDA graph.
            stepper.take(step)
        assert method.step()["cross_entropy"].device.type == device


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_processor():
    network, scans = ResNet(50), torch.rand(1, 32, 32, 32)
    for weight in network.parameters():
        weight.data += 0.01 * torch.randn_like(weight)
    assert network(scans).item() == pytest.approx(network.cuda()(scans.cuda()).item(), abs=0.02)
