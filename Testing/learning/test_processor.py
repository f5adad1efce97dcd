import copy

import pytest
import torch

from petgan.learn.devices import Compute


@pytest.mark.parametrize("batch", [1, 2])
@pytest.mark.parametrize(
    "layer", [torch.nn.InstanceNorm3d(4), torch.nn.ConvTranspose3d(4, 1, 3, 2, 1, 1)]
)
def test_a_placed_layer_and_its_gradients_are_plain_torchs(layer, batch):
    torch.manual_seed(0)
    values, found = torch.rand(batch, 4, 5, 6, 7, requires_grad=True), []
    for one in (layer, Compute(torch.device("cpu")).place(copy.deepcopy(layer))):
        made = one(values)
        found.append([made, *torch.autograd.grad(made.sin().sum(), [values, *one.parameters()])])
    torch.testing.assert_close(*found, rtol=1e-4, atol=1e-4)


@pytest.mark.parametrize("shape", [(2, 6, 6), (6, 1, 6), (6, 6, 6)])
def test_bfloat16_gradients_hold_on_thin_volumes(shape):
    compute = Compute(torch.device("cpu"), bfloat16=True)
    network = compute.place(torch.nn.Sequential(torch.nn.Conv3d(16, 16, 3, padding=1)))
    values = torch.randn(2, 16, *shape)
    (expected,) = torch.autograd.grad(network(values).square().sum(), network[0].weight)
    with compute.autocast():
        (found,) = torch.autograd.grad(network(values).float().square().sum(), network[0].weight)
    assert (found - expected).norm() < 0.02 * expected.norm()
