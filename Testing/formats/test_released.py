"""What a release stored must open in every later one. Never remake these samples; add to them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import petgan
from petgan.cohorts.table import read_cohort
from petgan.core.card import open_model
from petgan.learn.devices import choose_compute
from petgan.learn.mri2pet.networks import Translator
from petgan.learn.slices.sampler import Sampler
from petgan.learn.training import Schedule, train
from petgan.workflows.review import Review
from tiny_methods import NAMES, tiny


@pytest.fixture
def unpacked(tmp_path, monkeypatch):
    monkeypatch.setenv("PETGAN_PRECISION", "float32")

    def unpack(name):
        shutil.unpack_archive(Path(__file__).with_name(f"{name}.zip"), tmp_path)
        return tmp_path

    return unpack


def drawn(folder):
    """Some voxels of what the model draws."""
    model = open_model(folder, "mri2pet", "slices")
    parts = model.weights, model.card.preset, model.card.network, choose_compute("cpu")
    if model.card.kind == "slices":
        return Sampler(*parts)(1, 7, 1).ravel()[::9001]
    mri = np.random.default_rng(0).random((32, 32, 32), np.float32)
    return Translator(*parts)(mri, [60]).ravel()[::1001]


@pytest.mark.parametrize("name", NAMES)
def test_a_generator_of_format_1_draws_what_it_drew(unpacked, name):
    folder = unpacked("generators-1")
    expected = json.loads((folder / "drawn.json").read_text())[name]
    assert np.ptp(expected) > 0.01
    assert drawn(folder / name) == pytest.approx(expected, rel=1e-4, abs=2e-3)


@pytest.mark.parametrize("name", NAMES)
def test_a_checkpoint_of_format_1_resumes(unpacked, name):
    done = train(tiny(name), Schedule(2, 1, device="cpu"), unpacked("checkpoints-1") / name, "data")
    assert [record["step"] for record in done.history.records] == [1, 2]


def test_a_prepared_cohort_of_format_1_keeps_its_result_and_decisions(unpacked):
    folder = unpacked("results-1") / "prepared"
    result, review = petgan.Result.load(folder), Review.open(folder)
    assert result.values == {"prepared": 2, "set_aside": 0, "rejected": 0}
    assert result.charts["quality"].series[0].x == [scan.suvr for scan in review.scans]
    assert [row[0] for row in result.tables["scans"].rows] == ["sim0-0002", "sim0-0001"]
    assert [review.decision(scan) for scan in review.scans] == ["reject", "accept"]
    assert read_cohort(result.files["cohort"]).subjects == ["sim0-0001"]
