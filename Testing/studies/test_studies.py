import csv
import subprocess
import sys
import time
from dataclasses import replace

import pytest

import petgan
from petgan.cohorts.table import read_cohort, write_cohort
from petgan.core.card import open_model
from petgan.core.cohort import Cohort, Row
from petgan.core.errors import Cancelled, PetganError
from petgan.core.progress import Listener, Progress
from petgan.core.result import Result
from petgan.workflows.studies import estimate, kang
from petgan.workflows.studies.spreading import spread

RESNET = {"depth": 10, "width": 2, "spacing": 12, "epochs": 4, "seeds": 1}
GENERATOR = {"generator_steps": 1, "generator_width": 2, "generator_batch_size": 1}
TWO_FOLDS = RESNET | {"folds": 2, "arms": "conventional"}


def predictions(result):
    with result.files["predictions"].open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def probabilities(result):
    return [float(v) for row in predictions(result) for k, v in row.items() if "resnet" in k]


def test_amyloid_study(quick_features, rows, table, tmp_path, monkeypatch):
    trained, test = {}, kang.KangExperiment.test

    def watched(self, trial, training, tested, *rest):
        trained[trial.arm] = training.rows, tested.rows
        return test(self, trial, training, tested, *rest)

    monkeypatch.setattr(kang.KangExperiment, "test", watched)
    out, size = tmp_path / "out", {"levels": (10, 22), "trials": 3, "epochs": 10, "seeds": 2}
    result = petgan.StudyAmyloid(cohort=table(rows), out=out, **size, **GENERATOR).run()

    tested = {row["subject"] for row in predictions(result)}
    sizes = {arm: len(training) for arm, (training, _) in trained.items()}
    assert sizes == {"none": 10, "conventional": 20, "rebalanced": 10, "synthetic": 20}
    for training, test_rows in trained.values():
        assert {row.subject for row in test_rows} == tested
        assert not tested & {row.subject for row in training}
    seen = open_model(out / "fold-1" / "generator", "slices").card.digests
    assert all((row.extra["pet_digest"] in seen) != (row.subject in tested) for row in rows)

    assert result.values["threshold"]["accuracy"] == result.values["svm_none"]["auc"] == 1
    assert result.notes[0].startswith("SVM: synthetic scans made no clear difference")
    assert [row[0] for row in result.tables["levels"].rows] == [10, 22]
    assert {row[0] for row in result.tables["demographics"].rows} == {"Subjects", "age", "suvr"}
    for shared in [result.files["report"], out / "result.json", *out.glob("[tf]*s/*")]:
        text = shared.read_text(encoding="utf-8")
        assert not any(secret in text for secret in ("Hermione", "Granger", str(tmp_path)))


def test_progression_study_beside_the_leaky_protocol(mci_rows, table, tmp_path):
    def without_pet(row, subject):
        return Row(subject, "later", mri=row.mri, label="progressive")

    rows = [replace(row, split="test") for row in mci_rows[:6]] + mci_rows[6:14]
    rows += [without_pet(mci_rows[15], "Spare"), without_pet(mci_rows[17], rows[1].subject)]
    out, fields = tmp_path / "out", RESNET | GENERATOR | {"arms": "synthetic"}
    result = petgan.StudyProgression(
        cohort=table(rows), with_leaky_protocol=True, out=out, **fields
    ).run()

    assert read_cohort(out / "fold-1" / "synthetic" / "cohort.csv").subjects == ["Spare"]
    assert [(row[1], row[2]) for row in result.tables["performance"].rows] == [
        ("SUVR threshold", 6),
        ("No augmentation", 6),
        ("Synthetic", 6),
        ("Synthetic, leaky protocol", 7),
        ("Leaky protocol, its real test scans only", 6),
    ]
    assert result.tables["yan"].rows[0] == ["SUVR threshold", "1.00", "1.00"]
    with pytest.raises(PetganError, match="only beside the clean"):
        petgan.StudyProgression(cohort="x", with_leaky_protocol=True, arms="conventional")


def test_shuffled_labels_are_at_chance(quick_features, rows, table, tmp_path):
    size = {"levels": 16, "trials": 3, "seeds": 1, "methods": "svm", "arms": "conventional"}
    task = petgan.StudyAmyloid(
        cohort=table(rows), folds=2, shuffle_labels=True, out=tmp_path / "o", **size
    )
    values = task.run().values
    for arm in ("threshold", "svm_none", "svm_conventional"):
        low, high = values[arm]["balanced_accuracy_interval"]
        assert low < 0.5 < high


@pytest.fixture(scope="module")
def unbroken(mci_rows, tmp_path_factory):
    folder = tmp_path_factory.mktemp("unbroken")
    table = write_cohort(Cohort(tuple(mci_rows)), folder / "cohort.csv")
    return table, petgan.StudyProgression(cohort=table, out=folder / "out", **TWO_FOLDS).run()


def test_a_killed_and_a_cancelled_study_end_as_an_unbroken_one(unbroken, tmp_path):
    table, wanted = unbroken
    flags = [f"--{name}={value}" for name, value in TWO_FOLDS.items()]
    command = ["study", "progression", f"--cohort={table}", f"--out={tmp_path}", *flags]
    with subprocess.Popen([sys.executable, "-m", "petgan", *command]) as process:
        while not any(tmp_path.glob("fold-1/*/checkpoint*")) and process.poll() is None:
            time.sleep(0.002)
        process.kill()
    assert not (tmp_path / "result.json").exists()

    class Impatient(Listener):
        def advanced(self, fraction, message):
            if "Fold 2" in message and "step 3" in message:
                raise Cancelled

    task = petgan.StudyProgression(cohort=table, out=tmp_path, **TWO_FOLDS)
    with pytest.raises(Cancelled):
        task.run(Progress(Impatient()))
    finished = {path: path.stat().st_mtime_ns for path in tmp_path.glob("fold-1/*.json")}
    assert probabilities(task.run()) == pytest.approx(probabilities(wanted), abs=1e-6)
    assert [path.stat().st_mtime_ns for path in finished] == list(finished.values()) != []
    assert Result.load(tmp_path).notes == wanted.notes


def test_folds_on_dask_give_the_same_result(unbroken, tmp_path):
    distributed = pytest.importorskip("distributed")
    table, wanted = unbroken
    with distributed.LocalCluster(
        n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None
    ) as cluster:
        address = cluster.scheduler_address
        result = petgan.StudyProgression(
            cohort=table, cluster=address, out=tmp_path, **TWO_FOLDS
        ).run()
        assert cluster.scheduler.n_tasks >= 2
    assert probabilities(result) == pytest.approx(probabilities(wanted), abs=1e-4)


def test_cancel_reaches_folds_in_other_processes(tmp_path):
    def endless(progress):
        while True:
            progress.update(0.5, "")
            time.sleep(0.01)

    class Impatient(Listener):
        def advanced(self, fraction, message):
            if fraction == 0.5:
                raise Cancelled

    with pytest.raises(Cancelled):
        spread([endless, endless], 2, "", tmp_path, Progress(Impatient()))
    assert not any(tmp_path.iterdir())


def test_the_estimate_comes_first_and_a_changed_cohort_does_not_resume(mci_rows, table, tmp_path):
    task = petgan.StudyProgression(cohort=table(mci_rows), out=tmp_path / "out", **TWO_FOLDS)
    assert replace(task, estimate_only=True).run().values["estimated_seconds"] >= 0
    assert not any(task.out.glob("fold-*"))
    (task.out / "fold-1").mkdir()
    table(mci_rows[2:])
    with pytest.raises(PetganError, match="has changed since the study"):
        task.run()


def test_a_rehearsal_extrapolates_the_pace_of_training(monkeypatch):
    now = [0.0]
    monkeypatch.setattr(estimate.time, "monotonic", lambda: now[0])

    def work(progress):
        now[0] += 7
        for step in range(1000):
            progress.update(0.2 + 0.8 * step / 1000, "Training")
            now[0] += 0.25

    assert estimate.extrapolate(work, Progress()) == pytest.approx(257)
    assert now[0] < 12
