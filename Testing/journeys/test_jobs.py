"""The life of a job in a panel. The tasks' computing is rehearsed; see `rehearsal.py`."""

import re
import time
from pathlib import Path

import nibabel as nib
import pytest

from journeys.user import Page, layers, plotted, slice_logic


@pytest.fixture
def synthesis(host, stage):
    page = Page(host, "PETGANSynthesis", "synthesize")
    page.load_demo()
    return page


@pytest.fixture
def training(host, stage):
    """A training that has shown its first preview, and goes on until `hold` is removed."""
    (stage / "hold").touch()
    page = Page(host, "PETGANSynthesis", "train-slices")
    page["cohort"].currentPath = str(stage / "cohort.csv")
    page.click("Train")
    assert page.page.busy, page.status
    host.wait_until(lambda: page.made)
    return page


def points(chart):
    return chart.GetNthPlotSeriesNode(0).GetTableNode().GetNumberOfRows()


def test_a_result_is_shown_and_kept_and_the_copy_of_the_scan_is_removed(synthesis, stage):
    import slicer

    mri = synthesis["mri"].currentNode()
    synthesis["centiloid"].value = 35
    made = synthesis.run()

    assert layers("Red") == (mri, made.volumes["pet"])
    assert made.values == {"requested_centiloid": 35}
    assert made.folder.parent == Path(slicer.app.defaultScenePath, "PETGAN")
    assert made.files["pet"].is_file() and str(made.folder) in synthesis.status
    assert not Path((stage / "given").read_text()).parent.exists()
    assert synthesis.run().folder != made.folder and made.files["pet"].is_file()


def test_with_a_real_pet_one_click_goes_on_to_the_comparison(host, synthesis, stage):
    from petgan.scene.volumes import load_volume

    synthesis["real"].setCurrentNode(load_volume(host.scene, stage / "pet.nii.gz", "Own", "suvr"))
    made = synthesis.run()

    shown = [layers(view)[0] for view in ("Red", "Green", "Yellow")]
    assert shown == [made.volumes[key] for key in ("real", "synthetic", "difference")]
    assert nib.load(stage / "real.nii").shape == (79, 95, 36)
    assert (made.folder.parent / "pet.nii.gz").is_file()
    assert host.find(synthesis.page.widget, text="SSIM:").visible


def test_an_empty_field_is_named_and_nothing_starts(host, stage):
    page = Page(host, "PETGANSynthesis", "synthesize")
    assert page.run() is None
    assert page.status == "Choose “MRI” first."


def test_errors_speak_of_the_forms_fields_and_the_users_nodes(synthesis, stage):
    (stage / "refuse").touch()
    synthesis["mri"].currentNode().SetName("<b>Knee</b>")
    assert synthesis.run() is None
    assert synthesis.status == "<b>Knee</b> is not a head. Check “MRI”."


def test_a_chosen_folder_is_not_overwritten_unasked(synthesis, stage):
    synthesis["out"].currentPath = str(stage / "mine")
    assert synthesis.run().folder == stage / "mine"
    synthesis.run()
    assert "tick “Overwrite” under Advanced" in synthesis.status
    synthesis["overwrite"].checked = True
    assert synthesis.run().folder == stage / "mine"
    assert not synthesis["overwrite"].checked


def test_a_crash_is_reported_and_the_panel_works_again(synthesis, stage):
    (stage / "crash").touch()
    synthesis.run()
    assert "code 139" in synthesis.status and "Segmentation fault" in synthesis.status
    assert not Path((stage / "given").read_text()).exists()


def test_training_is_shown_live_and_carries_on_after_cancel(host, training, stage):
    first = points(plotted(host))
    host.wait_until(lambda: points(plotted(host)) > first and "left" in training.status)
    assert not training["preview"].pixmap.isNull() and not training.page.button.enabled

    training.click("Cancel")
    training.wait()
    assert training.status == "Stopped. Start again to carry on from here."

    (stage / "hold").unlink()
    made = training.run()
    assert made.values == {"resumed": True} and points(plotted(host)) == 1000
    assert training["out"].currentPath == ""
    assert Page(host, "PETGANSynthesis", "sample").page.form.settings()["model"] == str(made.folder)


def test_live_charts_do_not_pile_up_or_take_the_views_back(host, training):
    import slicer

    four_up = slicer.vtkMRMLLayoutNode.SlicerLayoutFourUpView
    slicer.app.layoutManager().setLayout(four_up)
    first = training.made
    host.wait_until(lambda: training.made != first)
    assert slicer.app.layoutManager().layout == four_up
    assert host.scene.GetNumberOfNodesByClass("vtkMRMLPlotChartNode") == 1


def test_a_result_does_not_take_the_views_from_a_review(synthesis):
    from petgan.desktop.stage import Stage

    review = Stage({}, lambda: None)
    made = synthesis.run()
    assert made.volumes["pet"].GetScene() and layers("Red") == (made.anatomy, None)
    review.give_back()
    synthesis.click("Show")
    assert layers("Red") == (made.anatomy, made.volumes["pet"])


def test_a_result_never_lands_in_the_next_scene(host, synthesis, stage):
    (stage / "hold").touch()
    synthesis.click("Synthesize")
    host.close_scene()
    (stage / "hold").unlink()
    synthesis.wait()

    assert host.scene.GetNumberOfNodesByClass("vtkMRMLVolumeNode") == 0
    assert "The scene was closed" in synthesis.status
    from petgan.desktop import workbench

    assert workbench().open(synthesis.page.running.folder).volumes["pet"] is layers("Red")[0]


def test_training_outlives_its_scene(host, training, stage):
    host.close_scene()
    (stage / "hold").unlink()
    training.wait()
    assert (training.page.running.folder / "result.json").is_file()
    assert host.scene.GetNumberOfNodesByClass("vtkMRMLPlotChartNode") == 0


def test_closing_slicer_stops_the_job_with_its_checkpoint(host, training):
    folder = training.page.running.folder
    host.quit()
    deadline = time.monotonic() + 60
    while not (folder / "stopped").exists() and time.monotonic() < deadline:
        time.sleep(0.05)
    assert (folder / "stopped").exists() and (folder / "checkpoint").exists()
    assert not (folder / "result.json").exists()


def test_the_form_and_its_result_come_back_with_the_scene(host, synthesis, stage):
    synthesis["centiloid"].value = 35
    synthesis["device"].text = "cpu"
    synthesis.run()
    sampling = Page(host, "PETGANSynthesis", "sample")
    sampling["count"].value = 7
    host.save_scene(stage / "scene.mrb")

    host.close_scene()
    assert (sampling["count"].value, synthesis["device"].text, synthesis.made) == (10, "auto", None)
    synthesis.panel.go_to(synthesis.page)
    host.load_scene(stage / "scene.mrb")

    assert synthesis.panel.current is sampling.page and sampling["count"].value == 7
    assert (synthesis["centiloid"].value, synthesis["device"].text) == (35, "cpu")
    assert layers("Red") == (synthesis["mri"].currentNode(), synthesis.made.volumes["pet"])


def test_deleting_a_results_nodes_does_no_harm(host, synthesis):
    made = synthesis.run()
    for node in (made.volumes["pet"], made.anatomy):
        host.scene.RemoveNode(node)
    synthesis.click("Show")
    assert made.volumes == {} and layers("Red") == (None, None)


def test_a_row_or_a_point_shows_its_level(host, stage):
    import slicer
    import vtk

    page = Page(host, "PETGANEvaluation", "evaluate")
    page["real"].currentPath = page["synthetic"].currentPath = str(stage / "cohort.csv")
    made = page.run()

    page["rows"].selectRow(1)
    assert slice_logic("Red").GetSliceOffset() == pytest.approx(32)  # Level 28.
    assert layers("Red")[0] and plotted(host) is made.charts["levels"]

    series, selections, chosen = vtk.vtkStringArray(), vtk.vtkCollection(), vtk.vtkIdTypeArray()
    series.InsertNextValue(plotted(host).GetNthPlotSeriesNodeID(0))
    chosen.InsertNextValue(0)
    selections.AddItem(chosen)
    view = slicer.app.layoutManager().plotWidget(0).plotView()
    host.emit(view, "dataSelected(vtkStringArray*,vtkCollection*)", series, selections)
    assert slice_logic("Red").GetSliceOffset() == pytest.approx(-16)  # Level 4.

    page.click("Report")
    assert host.opened == [made.files["report"].as_uri()]


def test_the_console_takes_nodes_and_applies_their_transforms(host, stage):
    import slicer

    import petgan
    from petgan.desktop import workbench
    from petgan.scene.template import template_mri

    mri = template_mri(host.scene)
    shift = host.scene.AddNewNodeByClass("vtkMRMLLinearTransformNode")
    matrix = slicer.util.arrayFromTransformMatrix(shift)
    matrix[0, 3] = 10
    slicer.util.updateTransformMatrixFromArray(shift, matrix)
    mri.SetAndObserveTransformNodeID(shift.GetID())

    made = workbench().run(petgan.Synthesize, mri=mri, model="demo", centiloid=80)

    assert layers("Red") == (mri, made.volumes["pet"])
    assert nib.load(stage / "given.nii").affine[0, 3] == -96 + 10
    with pytest.raises(petgan.PetganError, match="--centiloid is 900"):
        workbench().run(petgan.Synthesize, mri=mri, centiloid=900)
    (stage / "hold").touch()
    job = workbench().start(petgan.TrainSlices, cohort="train.csv", out=stage / "slices")
    job.cancel()
    with pytest.raises(petgan.Cancelled):
        job.wait()


def test_an_earlier_result_opens_on_its_own_page_and_starts_no_program(host, stage, monkeypatch):
    import petgan
    from petgan.core.result import Image, Table

    page = Page(host, "PETGANEvaluation", "compare")
    monkeypatch.setattr("PyQt5.QtWidgets.QFileDialog.getExistingDirectory", lambda *_: str(stage))

    def open_result():
        host.click(host.find(page.module, text="Open a result…"))

    open_result()
    assert "holds no result.json" in host.dialogs[-1][1]
    petgan.Result(images=[Image("PET", "absent", "suvr")]).save(stage)
    open_result()
    assert "is damaged" in host.dialogs[-1][1]

    tables = {"t": Table("Readers", ["name"], [["A"]])}
    files, verb = {"report": stage / "python"}, {"verb": "turing score"}
    petgan.Result(files=files, tables=tables, provenance=verb).save(stage)
    open_result()
    assert page.panel.current.verb == "turing score" and page.panel.current.result.made.tables
    assert not host.find(page.panel.current.widget, text="Report").visible


def test_the_manuals_console_examples_run(host, stage, monkeypatch):
    import slicer

    monkeypatch.chdir(stage)
    manual = (Path(__file__).parents[2] / "docs" / "console.md").read_text(encoding="utf-8")
    console = {"slicer": slicer}
    for example in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(example, console)
    host.wait_until(lambda: console["job"].done)
    assert console["voxels"].max() == 1.5 and console["job"].status.state == "cancelled"
