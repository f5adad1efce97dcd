"""BRAINSFit itself cannot run here. The host checks its parameters, and a test gives its answer."""

import json
from types import SimpleNamespace

import numpy as np
import pytest
import SimpleITK as sitk


@pytest.fixture
def page(host):
    import slicer

    from petgan.desktop.brainsfit import BrainsFitButton

    page = SimpleNamespace(made=[])
    page.pet, page.mri = (slicer.util.addVolumeFromArray(np.ones((4, 5, 6))) for _ in range(2))
    page.control = BrainsFitButton(lambda: (page.pet, page.mri), page.made.append)
    host.show(page.control.widget)
    page.button = host.find(page.control.widget, "brainsfit")
    page.message = host.find(page.control.widget, "brainsfit_message")
    page.nodes = host.scene.GetNumberOfNodes()
    return page


@pytest.fixture
def answer(tmp_path):
    transform = sitk.Euler3DTransform((5, 6, 7), 0.1, -0.2, 0.3, (10, -20, 30))
    sitk.WriteTransform(transform, tmp_path / "answer.h5")
    return tmp_path / "answer.h5"


def test_the_answer_reaches_prepare_unchanged_and_the_pet_stays(host, page, answer, tmp_path):
    from petgan.scene.export import write_nodes

    host.click(page.button)
    assert host.cli.parameters["useRigid"]
    host.cli.finish(answer)
    [node] = page.made
    assert page.pet.GetParentTransformNode() is None
    assert host.scene.GetNumberOfNodes() == page.nodes + 1
    handed = write_nodes({"pet": page.pet, "transform": node}, tmp_path)["transform"]
    for point in np.eye(4, 3) * 50:
        expected = sitk.ReadTransform(answer).TransformPoint(point)
        assert sitk.ReadTransform(handed).TransformPoint(point) == pytest.approx(expected)


def test_a_scan_is_registered_where_the_viewer_shows_it(host, page):
    import slicer

    moved = host.scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    slicer.util.updateTransformMatrixFromArray(moved, np.eye(4) + 9 * np.eye(4, k=3))
    page.pet.SetAndObserveTransformNodeID(moved.GetID())
    host.click(page.button)
    assert host.cli.parameters["movingVolume"].GetOrigin() == (9, 0, 0)
    assert (page.pet.GetOrigin(), page.pet.GetParentTransformNode()) == ((0, 0, 0), moved)


def test_a_failure_is_explained_and_leaves_nothing(host, page):
    host.click(page.button)
    host.cli.fail("A long log\nAll samples map outside moving image buffer.\n")
    assert "BRAINSFit failed" in page.message.text
    assert page.message.text.endswith("moving image buffer.")
    assert (page.made, host.scene.GetNumberOfNodes()) == ([], page.nodes)


@pytest.mark.parametrize("how", ["cancel", "close the scene"])
def test_a_stopped_fit_gives_nothing(host, page, how):
    host.click(page.button)
    run = host.cli.node
    host.click(page.button) if how == "cancel" else host.close_scene()
    assert run.GetStatus() == run.Cancelling
    run.SetStatus(run.Completed)  # It finished before it saw the request.
    assert (page.made, page.button.text) == ([], "Register with BRAINSFit")
    assert host.scene.GetNumberOfNodes() <= page.nodes


def test_an_answer_is_not_handed_to_other_scans(host, page, answer):
    host.click(page.button)
    page.pet = page.mri
    host.cli.finish(answer)
    assert page.made == []
    assert "not used" in page.message.text


def test_it_needs_both_scans(host, page):
    page.mri = None
    host.click(page.button)
    assert "Choose a loaded PET" in page.message.text
    assert host.cli.node is None


def test_from_the_panel_to_an_suvr(host, tmp_path):
    """BRAINSFit's answer here is the simulator's true motion."""
    with host.unrestricted():
        import petgan
        from petgan.cohorts.table import read_cohort

        made = petgan.Simulate(count=1, workers=1, out=tmp_path / "raw").run()
        [row] = read_cohort(made.files["cohort"])
    pet, mri = (host.slicer.util.loadVolume(str(path)) for path in (row.pet, row.mri))
    panel = host.open("PETGANExtension")
    page = panel.self().panel.prepare
    page.fill(pet=pet, mri=mri, out=tmp_path / "out")
    host.reveal(button := host.find(panel, "brainsfit"))
    host.click(button)
    host.cli.finish(row.extra["true_motion_file"])
    host.screenshot("brainsfit")
    host.click(page.button)
    host.wait_until(lambda: not page.busy)

    result = json.loads((tmp_path / "out/result.json").read_text())
    assert result["values"]["suvr"] == pytest.approx(float(row.extra["true_suvr"]), rel=0.04)
    used = sitk.ReadTransform(tmp_path / "out" / result["files"]["coregistration"])
    given = sitk.ReadTransform(row.extra["true_motion_file"])
    for point in np.eye(4, 3) * 50:
        assert used.TransformPoint(point) == pytest.approx(given.TransformPoint(point), abs=1e-3)
