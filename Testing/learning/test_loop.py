import subprocess
import sys
from functools import partial
from pathlib import Path

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from petgan.core.errors import Cancelled, PetganError
from petgan.core.progress import Listener, Progress
from petgan.learn.checkpoint import CHECKPOINT_FILE, Checkpoint
from petgan.learn.devices import Compute, choose_compute, explained_memory_errors
from petgan.learn.training import Schedule, train
from tiny_methods import NAMES, Line, tiny


class CancelAfter(Listener):
    def __init__(self, steps):
        self.left = steps

    def advanced(self, fraction, message):
        self.left -= 1
        if self.left < 0:
            raise Cancelled


def stored_state(folder):
    return Checkpoint.open(folder, "data").state


def test_the_best_weights_are_those_of_the_best_validation(tmp_path):
    done = train(Line, Schedule(120, 10, device="cpu"), tmp_path, "data")
    errors = [record["validation"]["error"] for record in done.history.records]
    assert abs(done.best["weight"].item() - 3) == pytest.approx(min(errors))
    assert min(errors) < 0.05


@pytest.mark.parametrize("name", NAMES)
def test_a_cancelled_run_resumes_to_where_an_unbroken_one_ends(name, tmp_path):
    schedule = Schedule(2, 2, device="cpu")
    whole = train(tiny(name), schedule, tmp_path / "whole", "data")
    with pytest.raises(Cancelled):
        train(tiny(name), schedule, tmp_path / "broken", "data", Progress(CancelAfter(1)))
    assert Checkpoint.open(tmp_path / "broken", "data").history.step == 1
    resumed = train(tiny(name), schedule, tmp_path / "broken", "data")
    assert resumed.history.records == whole.history.records
    torch.testing.assert_close(
        stored_state(tmp_path / "broken"), stored_state(tmp_path / "whole"), rtol=0, atol=0
    )


def test_divergence_stops_with_the_last_good_checkpoint(tmp_path):
    with pytest.raises(PetganError, match="diverged by step 30"):
        train(partial(Line, breaks_at=25), Schedule(50, 10, device="cpu"), tmp_path, "data")
    kept = Checkpoint.open(tmp_path, "data")
    assert kept.history.step == 20
    assert all(value.isfinite().all() for value in kept.state.values())


def test_a_time_limit_ends_the_run_with_a_validated_model(tmp_path):
    done = train(Line, Schedule(10**9, 10**9, minutes=0.005, device="cpu"), tmp_path, "data")
    assert done.history.best_step == done.history.step > 0


@pytest.mark.parametrize("place", [20, -1])
def test_a_damaged_checkpoint_is_refused_and_left_alone(tmp_path, place):
    train(Line, Schedule(2, 2, device="cpu"), tmp_path, "data")
    damaged = bytearray((tmp_path / CHECKPOINT_FILE).read_bytes())
    damaged[place] ^= 1
    (tmp_path / CHECKPOINT_FILE).write_bytes(damaged)
    with pytest.raises(PetganError, match="damaged"):
        train(Line, Schedule(4, 2, device="cpu"), tmp_path, "data")
    assert (tmp_path / CHECKPOINT_FILE).read_bytes() == damaged


def test_a_run_does_not_resume_on_other_scans(tmp_path):
    train(Line, Schedule(2, 2, device="cpu"), tmp_path, "data")
    with pytest.raises(PetganError, match="cohort has changed"):
        train(Line, Schedule(4, 2, device="cpu"), tmp_path, "other data")


class OneDevice(TorchDispatchMode):
    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        tensors = [t for t in tree_leaves((args, kwargs)) if isinstance(t, torch.Tensor)]
        assert {t.device.type for t in tensors if t.ndim} <= {"meta"}, function
        return function(*args, **(kwargs or {}))


@pytest.mark.parametrize("name", NAMES)
def test_a_step_stays_on_its_device_and_reads_nothing_back(name, monkeypatch):
    # Tensors on the meta device have no values, so reading one back raises.
    monkeypatch.setattr("petgan.learn.slices.method.SliceMethod._describe", lambda *_: torch.eye(2))
    method = tiny(name)(Compute(torch.device("meta")))
    with OneDevice():
        losses = method.step()
    assert {loss.device.type for loss in losses.values()} == {"meta"}


@pytest.mark.parametrize("name", ["gpu", "cuda:x", "cuda:99"])
def test_an_unusable_device_is_named(name):
    with pytest.raises(PetganError, match=name):
        choose_compute(name)


def test_running_out_of_gpu_memory_names_the_setting():
    with pytest.raises(PetganError, match="--batch-size"), explained_memory_errors():
        raise torch.OutOfMemoryError


TWO_PROCESSES = """
import os, sys
from pathlib import Path
from petgan.learn import team
from petgan.learn.training import Schedule, train
from tiny_methods import tiny
if os.environ["RANK"] != "0":
    team.follow()
else:
    with team.leading():
        for name in sys.argv[2:]:
            train(tiny(name), Schedule(2, 2, device="cpu"), Path(sys.argv[1], name), "data")
"""


def test_two_processes_train_as_one_does(tmp_path, monkeypatch):
    (tmp_path / "both.py").write_text(TWO_PROCESSES)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parents[1]), prepend=":")
    monkeypatch.setenv("PETGAN_PRECISION", "float32")
    monkeypatch.setenv("GLOO_SOCKET_IFNAME", "lo")
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2"]
    rendezvous = ["--rdzv-backend=c10d", "--rdzv-endpoint=127.0.0.1:0", "--local-addr=127.0.0.1"]
    subprocess.run([*torchrun, *rendezvous, tmp_path / "both.py", tmp_path, *NAMES], check=True)
    # Kang's batch norm and dropout act on each process's share, so that one only has to finish.
    assert Checkpoint.open(tmp_path / "slices-paper", "data").history.step == 2
    for name in NAMES[:3]:
        alone = train(tiny(name), Schedule(2, 2, device="cpu"), tmp_path / "alone" / name, "data")
        shared = Checkpoint.open(tmp_path / name, "data")
        for part in ("losses", "validation"):
            expected = alone.history.records[0][part]
            assert shared.history.records[0][part] == pytest.approx(expected, rel=2e-3), name
