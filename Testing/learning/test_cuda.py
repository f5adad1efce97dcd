import copy

import pytest
import torch

from petgan.learn.checkpoint import Checkpoint
from petgan.learn.devices import Compute, choose_compute
from petgan.learn.method import Method
from petgan.learn.mri2pet.networks import GENERATORS
from petgan.learn.slices.kang import KangGenerators
from petgan.learn.slices.networks import BrainGenerator
from petgan.learn.stepping import Stepper
from petgan.learn.training import Schedule, train
from tiny_methods import NAMES, Line, tiny

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")


def outputs(network, call):
    found = []
    for compute in (Compute(torch.device("cpu")), choose_compute("cuda")):
        placed = compute.place(copy.deepcopy(network)).eval()
        with torch.no_grad(), compute.autocast():
            found.append(call(placed, compute.device).cpu())
    return found


@pytest.mark.parametrize("preset", GENERATORS)
def test_a_3d_generator_agrees_with_the_cpu(preset):
    torch.manual_seed(0)
    mri, burden = torch.rand(1, 1, 48, 48, 48), torch.tensor([80.0])
    cpu, cuda = outputs(GENERATORS[preset](8), lambda n, d: n(mri.to(d), burden.to(d)))
    assert (cpu - cuda).abs().mean() < 0.02 * cpu.abs().mean()


@pytest.mark.parametrize("generator", [KangGenerators, BrainGenerator])
def test_a_slice_generator_agrees_with_the_cpu(generator):
    torch.manual_seed(0)
    generator = generator(8)
    for weight in generator.state_dict().values():
        weight += 0.05 * torch.rand(weight.shape) if weight.is_floating_point() else 0
    noise = torch.randn(generator.noise_size)
    cpu, cuda = outputs(generator, lambda network, device: network.slab(noise.to(device), 1))
    assert (cpu - cuda).abs().mean() < 0.02 * cpu.abs().mean()


@pytest.mark.parametrize("name", NAMES)
def test_a_replayed_graph_trains_as_plain_steps_do(name, tmp_path, monkeypatch):
    schedule = Schedule(8, 4, device="cuda")
    replayed = train(tiny(name), schedule, tmp_path / "graph", "data")
    monkeypatch.setattr(Method, "replayable", False)
    plain = train(tiny(name), schedule, tmp_path / "plain", "data")
    expected = plain.history.records[-1]["losses"]
    assert replayed.history.records[-1]["losses"] == pytest.approx(expected, rel=0.05, abs=0.01)


@pytest.mark.parametrize("name", NAMES)
def test_a_step_never_waits_for_the_gpu(name):
    stepper = Stepper(tiny(name)(choose_compute("cuda")), seed=0)
    for step in range(5):
        stepper.take(step)
    torch.cuda.set_sync_debug_mode("error")
    try:
        stepper.take(5)
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert all(abs(total) < 1e6 for total in stepper.collect().values())


def test_a_run_moves_between_the_gpu_and_the_cpu(tmp_path):
    for steps, device in ((40, "cuda"), (80, "cpu"), (160, "cuda")):
        train(Line, Schedule(steps, 10, device=device), tmp_path, "data")
    assert Checkpoint.open(tmp_path, "data").best["weight"].item() == pytest.approx(3, abs=0.02)
