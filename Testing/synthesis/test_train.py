import json
import os
import signal
import subprocess
import sys
import time
from dataclasses import replace

import nibabel as nib
import pytest
from hypothesis import given
from hypothesis import strategies as st

import petgan
from petgan.cohorts.splits import split_for_training
from petgan.cohorts.table import read_cohort, write_cohort
from petgan.core.cohort import Cohort, Row

TINY = {"width": 2, "batch_size": 1, "device": "cpu"}


def changed(table, folder, change):
    rows = (change(number, row) for number, row in enumerate(read_cohort(table)))
    return write_cohort(Cohort(tuple(filter(None, rows))), folder / "cohort.csv")


@pytest.mark.parametrize("preset", ["modern", "paper"])
def test_a_trained_model_synthesizes_and_knows_no_test_subject(prepared, raw, tmp_path, preset):
    splits = ["train", "validation", "test"]
    table = changed(prepared, tmp_path, lambda n, row: n < 3 and replace(row, split=splits[n]))
    trained = petgan.TrainMri2Pet(
        cohort=table, preset=preset, steps=1, out=tmp_path / "m", **TINY
    ).run()
    card = (trained.files["model"] / "card.json").read_text()
    assert [row.extra["mri_digest"] in card for row in read_cohort(table)] == [True, True, False]
    assert "sim0-" not in card and str(tmp_path) not in card
    assert "only simulated PET" in card
    assert trained.files["preview"].exists()

    mri = read_cohort(raw).rows[0].mri
    made = petgan.Synthesize(mri=mri, model=tmp_path / "m", out=tmp_path / "s").run()
    assert nib.load(made.files["pet"]).affine == pytest.approx(nib.load(mri).affine, abs=1e-4)
    assert made.values["requested_centiloid"] == json.loads(card)["default_centiloid"]
    refusal = "no input for the burden" if preset == "paper" else "too far from"
    with pytest.raises(petgan.PetganError, match=refusal):
        petgan.Synthesize(mri=mri, model=tmp_path / "m", centiloid=200, out=tmp_path / "t").run()


@pytest.mark.skipif(os.name == "nt", reason="needs SIGKILL")
def test_a_killed_run_resumes_to_the_same_model(prepared, tmp_path):
    def command(out):
        options = "--steps 4 --validate-every 2 --width 2 --batch-size 1 --device cpu".split()  # noqa: SIM905
        return [
            sys.executable,
            "-m",
            "petgan",
            "train",
            "slices",
            "--cohort",
            prepared,
            *options,
            "--out",
            out,
        ]

    killed, whole = tmp_path / "killed", tmp_path / "whole"
    process = subprocess.Popen(command(killed))
    while not (killed / "checkpoint.safetensors").exists():
        assert process.poll() is None
        time.sleep(0.01)
    process.send_signal(signal.SIGKILL)
    process.wait()
    assert not (killed / "result.json").exists()
    for out in (killed, whole):
        subprocess.run(command(out), check=True)
    assert petgan.Result.load(killed).charts == petgan.Result.load(whole).charts
    samples = [
        petgan.Sample(model=out, label="negative", count=1, out=out.with_suffix(".s")).run()
        for out in (killed, whole)
    ]
    first, second = (nib.load(s.files[s.images[0].file]).get_fdata() for s in samples)
    assert (first == second).all()


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda n, row: replace(row, label="negative"), "0 positive subjects"),
        (lambda n, row: n < 6 and row, "3 negative subjects"),
        (lambda n, row: replace(row, label=""), "no 'label'"),
        (lambda n, row: replace(row, label="stable"), "needs amyloid labels"),
        (lambda n, row: replace(row, tracer="pib") if n else row, "mixes florbetaben and pib"),
    ],
)
def test_a_cohort_that_cannot_train_is_refused_at_once(prepared, tmp_path, change, cause):
    with pytest.raises(petgan.PetganError, match=cause):
        petgan.TrainSlices(cohort=changed(prepared, tmp_path, change), out=tmp_path / "m").run()
    assert not (tmp_path / "m").exists()


@given(st.lists(st.integers(0, 15), min_size=1), st.integers(0, 99))
def test_no_subject_is_in_two_sets(extra_visits, seed):
    rows = [
        Row(str(n), label=str(n % 2), split="test" if n > 12 else "")
        for n in [*range(6), *extra_visits]
    ]
    training, validation = split_for_training(Cohort(tuple(rows)), seed)
    assert not set(training.subjects) & set(validation.subjects)
    assert len(training) + len(validation) == sum(row.split != "test" for row in rows)
    assert {row.label for row in training} == {row.label for row in validation} == {"0", "1"}
