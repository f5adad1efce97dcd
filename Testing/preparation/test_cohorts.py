from dataclasses import replace

import numpy as np
import pytest

import petgan
from petgan.cohorts.table import read_cohort, write_cohort
from petgan.core.cohort import Cohort, Row
from petgan.imaging.atlas import load_atlas
from petgan.imaging.reading import read_scan
from petgan.workflows.review import Review


@pytest.fixture
def table(subjects, tmp_path):
    (tmp_path / "cut.nii.gz").write_bytes(subjects[0].pet.read_bytes()[:5000])
    rows = [replace(row, mri=None) for row in subjects]
    rows.insert(1, Row("cut", pet=tmp_path / "cut.nii.gz"))
    return write_cohort(Cohort(tuple(rows)), tmp_path / "cohort.csv")


def suvrs(result):
    return {row.subject: float(row.extra["suvr"]) for row in read_cohort(result.files["cohort"])}


def test_a_bad_scan_is_set_aside_and_a_rerun_does_only_what_is_left(subjects, table, tmp_path):
    task = petgan.Prepare(cohort=table, workers=1, out=tmp_path / "out")
    first = task.run()
    alone = {
        row.subject: petgan.Prepare(pet=row.pet, out=tmp_path / row.subject).run().values["suvr"]
        for row in subjects
    }
    assert suvrs(first) == pytest.approx(alone, abs=1e-4)
    ((subject, _, reason),) = first.tables["set_aside"].rows
    assert subject == "cut" and "cut.nii.gz" in reason

    written = {path: path.stat().st_mtime_ns for path in task.out.rglob("suvr.nii.gz")}
    review = Review.open(task.out)
    review.decide(review.scans[-1], "reject")
    (tmp_path / "cut.nii.gz").write_bytes(subjects[0].pet.read_bytes())
    assert task.run().values == {"prepared": 3, "set_aside": 0, "rejected": 1}
    assert all(path.stat().st_mtime_ns == then for path, then in written.items())


def test_processes_and_a_dask_cluster_agree_with_one_process(table, tmp_path):
    from distributed import LocalCluster

    def prepared(name, **settings):
        return suvrs(petgan.Prepare(cohort=table, out=tmp_path / name, **settings).run())

    alone = prepared("alone", workers=1)
    assert prepared("two", workers=2) == pytest.approx(alone, abs=2e-4)
    settings = {"threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": None}
    with LocalCluster(n_workers=2, **settings) as cluster:
        assert prepared("dask", cluster=cluster.scheduler_address) == pytest.approx(alone, abs=2e-4)


def test_a_sites_template_is_the_mean_of_its_scans_and_serves_prepare(subjects, table, tmp_path):
    made = petgan.Template(cohort=table, workers=1, out=tmp_path / "template").run()
    truth = [float(row.extra["true_suvr"]) for row in subjects]
    assert made.values == pytest.approx({"scans": 3, "suvr": np.mean(truth)}, rel=0.03)
    assert not read_scan(made.files["template"]).data[load_atlas().depth.data < -10].any()
    task = petgan.Prepare(pet=subjects[1].pet, template=made.files["template"], out=tmp_path / "o")
    assert task.run().values["suvr"] == pytest.approx(truth[1], rel=0.03)
