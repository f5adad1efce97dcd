"""A reviewer's journeys through a prepared cohort."""

import csv
import shutil
import tempfile

import numpy as np
import pytest
import SimpleITK as sitk
from scipy.spatial.transform import Rotation

import petgan
from petgan.cohorts.table import read_cohort
from petgan.imaging.reading import read_scan
from petgan.imaging.volume import Volume
from petgan.imaging.writing import write_volume
from petgan.workflows.review import Review


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    """One PET with its MRI, the same alone, the same turned and badly started, and no scan."""
    site = tmp_path_factory.mktemp("site")
    made = petgan.Simulate(count=1, centiloid_range=(70, 70), workers=1, out=site / "raw").run()
    [row] = read_cohort(made.files["cohort"])
    pet, turn = read_scan(row.pet), np.eye(4)
    turn[:3, :3] = Rotation.from_euler("y", 150, degrees=True).as_matrix()
    (site / "turned.nii").touch()
    with (site / "cohort.csv").open("w", newline="") as table:
        csv.writer(table).writerows(
            [
                ("subject", "pet", "mri"),
                ("paired", row.pet, row.mri),
                ("<b>alone</b>", shutil.copy(row.pet, site), ""),
                ("turned", "turned.nii", ""),
                ("broken", "cohort.csv", ""),
            ]
        )
    task = petgan.Prepare(cohort=site / "cohort.csv", tracer="pib", workers=1, out=site / "out")
    task.run()
    # The search would find this pose by itself, so a wrong start by hand stands in for a failure.
    write_volume(Volume(pet.data, turn @ pet.affine), site / "turned.nii")
    sitk.WriteTransform(sitk.Euler3DTransform((0, 0, 0), np.pi / 2, 0, 0), site / "wrong.tfm")
    review = Review.open(site / "out")
    review.realign(next(s for s in review.scans if s.raw.subject == "turned"), site / "wrong.tfm")
    task.run()
    shutil.copytree(site / "out", site / "untouched")
    return site


@pytest.fixture
def folder(site):
    shutil.rmtree(site / "out")
    return shutil.copytree(site / "untouched", site / "out")


def start(host, folder):
    page = host.find(host.open("PETGANExtension"), "review_start").parent()
    host.reveal(page)
    host.find(page, "review_folder").currentPath = str(folder)
    host.click(host.find(page, "review_start"))
    return page, host.find(page, "review_scans")


def column(table, index):
    return [table.item(row, index).text() for row in range(table.rowCount)]


def choose(table, subject):
    table.setCurrentCell(column(table, 0).index(subject), 0)


def kept(folder):
    return {row.subject: row for row in read_cohort(folder / "cohort.csv")}


def outline_colours(host):
    pixels = host.slice_pixels("Green")[..., :3].reshape(-1, 3).astype(int)
    coloured = pixels[np.ptp(pixels, axis=1) > 80]
    return {tuple(np.argsort(pixel, kind="stable")) for pixel in coloured}


def test_worst_first_with_one_key_for_each_decision(folder, host):
    page, table = start(host, folder)
    subjects = column(table, 0)
    assert set(subjects[:2]) == {"turned", "broken"}
    assert column(table, 3) == ["Set aside", "Set aside", "", ""]
    assert column(table, 2)[:2] == ["", ""]
    assert column(table, 1)[2] <= column(table, 1)[3]

    choose(table, "broken")
    host.press("A")
    assert "cannot be accepted" in host.find(page, "status").text
    table.setCurrentCell(0, 0)
    for key in "RRA":
        host.press(key)
    assert len(outline_colours(host)) == 3
    host.screenshot("review")
    host.press("R")
    assert column(table, 3) == ["Rejected", "Rejected", "Accepted", "Rejected"]
    assert list(kept(folder)) == [subjects[2]]
    host.press("U")
    assert set(kept(folder)) == set(subjects[2:])

    choose(table, "paired")
    host.click(host.find(page, text="Show the PET over its own MRI"))
    assert host.slicer.util.getNode("Review Anatomy")
    host.screenshot("review-mri")
    host.close_scene()
    host.press("R")
    page, table = start(host, folder)
    assert (table.currentRow(), column(table, 3)) == (3, ["Rejected", "Rejected", "Accepted", ""])


def test_a_manual_alignment_rescues_one_scan_and_redoes_no_other(
    folder, host, monkeypatch, tmp_path
):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    review = Review.open(folder)
    others = {
        review.image(s): review.image(s).stat().st_mtime_ns for s in review.scans if s.prepared
    }
    page, table = start(host, folder)
    choose(table, "paired")
    host.press("A")
    choose(table, "turned")
    host.screenshot("review-failed")
    host.click(host.find(page, text="Align to atlas…"))
    host.wait_until(lambda: host.find(page, "roll").visible)
    host.press("R")  # No decision is taken by accident meanwhile.
    host.find(page, "roll").value = -140
    host.screenshot("review-align")
    host.click(host.find(page, text="Rerun from here"))
    host.wait_until(lambda: table.enabled)

    rows = kept(folder)
    expected = float(rows["<b>alone</b>"].extra["suvr"])
    assert float(rows["turned"].extra["suvr"]) == pytest.approx(expected, rel=0.01)
    assert rows["turned"].tracer == "pib"
    assert column(table, 0)[table.currentRow()] == "turned"
    assert dict(zip(column(table, 0), column(table, 3), strict=True))["paired"] == "Accepted"
    assert {path: path.stat().st_mtime_ns for path in others} == others
    assert list(tmp_path.iterdir()) == []


def test_a_wrong_alignment_can_be_dropped(folder, host):
    page, table = start(host, folder)
    choose(table, "turned")
    host.click(host.find(page, text="Align to atlas…"))
    host.wait_until(lambda: host.find(page, "roll").visible)
    host.click(host.find(page, text="Rerun automatically"))
    host.wait_until(lambda: table.enabled)
    assert "turned" in kept(folder)


def test_leaving_an_alignment_to_the_mri_changes_nothing(folder, host, monkeypatch, tmp_path):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    page, table = start(host, folder)
    choose(table, "paired")
    host.click(host.find(page, text="Align to MRI or CT…"))
    host.wait_until(lambda: host.find(page, "roll").visible)
    host.screenshot("review-align-mri")
    host.click(host.find(page, text="Back"))
    host.click(host.find(page, text="Align to MRI or CT…"))
    host.click(host.find(page, text="Stop"))
    host.wait_until(lambda: not list(tmp_path.iterdir()))
    assert host.slicer.util.getNodesByClass("vtkMRMLVolumeNode") == []
    assert len(list((folder / "alignments").iterdir())) == 1  # The planted one.


def test_a_folder_with_no_cohort_is_refused(host, tmp_path):
    page, table = start(host, tmp_path)
    assert "holds no prepared cohort" in host.find(page, "status").text
    assert not table.visible
