"""Kills and full disks, on real processes. Training and studies have such tests of their own."""

import contextlib
import gzip
import random
import subprocess
import sys
import time

import psutil
import pytest

from petgan.cli import main
from petgan.cohorts.table import read_cohort

resource = pytest.importorskip("resource")


@pytest.fixture
def commands(raw):
    first = read_cohort(raw).rows[0]
    return {
        "convert": ["convert", first.pet],
        "prepare": ["prepare", "--pet", first.pet],
        "prepare cohort": ["prepare", "--cohort", raw, "--workers", "2"],
        "simulate": ["simulate", "--count", "3", "--workers", "1"],
        "synthesize": ["synthesize", "--cohort", raw],
        "sample": ["sample", "--count", "6"],
        "train": ["train", "mri2pet", "--cohort", raw, "--steps", "1", "--width", "2"],
    }


def start(command, out, **options):
    return subprocess.Popen([sys.executable, "-m", "petgan", *command, "--out", out], **options)


def scans(folder):
    return {
        path.relative_to(folder): gzip.decompress(path.read_bytes())
        for path in folder.rglob("*.nii.gz")
    }


@pytest.mark.parametrize("name", ["prepare cohort", "simulate", "synthesize", "sample"])
def test_a_killed_job_leaves_no_result_and_ends_as_an_unbroken_one(commands, name, tmp_path):
    command, killed, whole = list(map(str, commands[name])), tmp_path / "killed", tmp_path / "whole"
    process = start(command, killed)
    while not any(killed.rglob("*.nii.gz")):
        assert process.poll() is None
        time.sleep(0.005)
    workers = psutil.Process(process.pid).children(recursive=True)
    time.sleep(random.Random(name).uniform(0, 0.05))
    process.kill()
    process.wait()
    assert not (killed / "result.json").exists()

    def alive(worker):
        with contextlib.suppress(psutil.NoSuchProcess):
            return worker.status() != psutil.STATUS_ZOMBIE

    deadline = time.monotonic() + 30
    while any(map(alive, workers)):
        assert time.monotonic() < deadline, "A worker outlived its job."
        time.sleep(0.05)
    assert [main([*command, "--out", str(out)]) for out in (killed, whole)] == [0, 0]
    assert scans(killed) == scans(whole)


@pytest.mark.parametrize(
    "name", ["convert", "prepare", "prepare cohort", "simulate", "synthesize", "sample", "train"]
)
def test_a_full_disk_gets_one_message_and_no_result(commands, name, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    process = start(commands[name], tmp_path, preexec_fn=limit, stderr=subprocess.PIPE, text=True)
    (message,) = process.communicate()[1].splitlines()
    assert process.returncode == 2 and "free disk space" in message
    assert not [*tmp_path.rglob("result.json"), *tmp_path.rglob("*.nii.gz")]


def test_an_output_that_cannot_be_written_is_named(raw, tmp_path, capsys):
    (tmp_path / "file").touch()
    assert main(["prepare", "--cohort", str(raw), "--out", str(tmp_path / "file" / "out")]) == 2
    assert "file" in capsys.readouterr().err
