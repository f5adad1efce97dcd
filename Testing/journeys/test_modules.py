"""The three modules, from the unpacked archive, with their real tasks."""

import sys

import pytest

from journeys.user import Page, layers, slice_logic

MODULES = ("PETGANExtension", "PETGANSynthesis", "PETGANEvaluation")


def task_pages(host):
    pages = [page for name in MODULES for page in host.open(name).self().panel.pages]
    return [page for page in pages if hasattr(page, "verb")]


def test_the_panels_offer_every_option_of_every_task_and_load_nothing_heavy(host):
    import slicer

    from petgan.tasks import TASKS

    pages = task_pages(host)
    for verb, task in TASKS.items():
        offered = {name for page in pages if page.verb == verb for name in page.form.fields}
        assert verb == "demo" or offered >= {option.name for option in task.options()}, verb
    assert all(field.widget.toolTip for page in pages for field in page.form.fields.values())
    for name in MODULES:
        module = getattr(slicer.modules, name.lower())
        assert "Load demo data" in module.helpText and not module.icon.isNull()
    # The host also refuses to import torch, or any package that desktop Slicer lacks.
    assert not [name for name in sys.modules if name.startswith(("petgan.learn", "petgan.stats"))]


def test_an_untouched_form_gives_the_command_lines_defaults(host):
    from petgan.tasks import TASKS

    for page in task_pages(host):
        for option in TASKS[page.verb].options():
            field = page.form.fields.get(option.name)
            if field and field.value() is not None and option.name != "centiloid":
                assert option.coerce(field.value()) == option.default, (page.verb, option.name)


@pytest.mark.parametrize("module", MODULES)
def test_the_self_test_passes_and_leaves_the_users_things_alone(host, module):
    import os

    import slicer

    mine = host.scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "Mine")
    slicer.selfTests[module](msec=0)
    assert host.open(module).self().panel.current.result.made.volumes
    assert mine.GetScene() and not os.listdir(slicer.app.defaultScenePath)  # noqa: PTH208


def test_samples_are_browsed_by_number_and_level(host):
    page = Page(host, "PETGANSynthesis", "sample")
    page["count"].value = 2
    made = page.run()
    assert made.browser.GetNumberOfItems() == 4 and layers("Red")[0] is made.volumes["samples"]

    page.click("PP2")
    first = host.slice_pixels("Red").copy()
    page["sample"].value = 4
    assert slice_logic("Red").GetSliceOffset() == pytest.approx(20)
    assert made.browser.GetSelectedItemNumber() == 3
    assert (host.slice_pixels("Red") != first).mean() > 0.05
    made.browser.SelectNextItem()
    assert page["sample"].value == 1


def test_a_folder_that_is_no_model_says_so_in_the_form(host, tmp_path):
    page = Page(host, "PETGANSynthesis", "synthesize")
    assert page["centiloid"].enabled
    page.page.fill(model=tmp_path)
    labels = [label.text for label in page["model"].findChildren("QLabel")]
    assert any("There is no mri2pet model" in text for text in labels)
    assert not page["centiloid"].enabled


def test_a_registration_is_kept_with_its_scans_and_dropped_with_them(host, tmp_path):
    from petgan.scene.template import template_mri

    page = Page(host, "PETGANExtension", "prepare")
    pet = template_mri(host.scene)
    pet.SetName("First")
    template_mri(host.scene)
    page.page.fill(pet=pet, registration=host.scene.AddNewNodeByClass("vtkMRMLLinearTransformNode"))
    host.save_scene(tmp_path / "scene.mrb")
    host.close_scene()
    host.load_scene(tmp_path / "scene.mrb")
    assert page["pet"].currentNode().GetName() == "First" and page["registration"].currentNode()

    page["pet"].setCurrentNode(template_mri(host.scene))
    assert page["registration"].currentNode() is None


def test_a_scene_cannot_tick_overwrite_or_name_a_cluster(host, tmp_path):
    page = Page(host, "PETGANExtension", "prepare-cohort")
    page.panel.state.set("prepare-cohort.overwrite", True)
    page.panel.state.set("prepare-cohort.cluster", "elsewhere")
    page.panel.state.set("prepare-cohort.workers", 3)
    host.save_scene(tmp_path / "scene.mrb")
    host.close_scene()
    host.load_scene(tmp_path / "scene.mrb")
    assert (page["overwrite"].checked, page["cluster"].text, page["workers"].value) == (
        False,
        "",
        3,
    )
