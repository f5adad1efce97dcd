import zipfile
from pathlib import Path

import numpy as np
import pytest

from petgan.core.result import Chart, Image, Result, Series, Table
from petgan.imaging.writing import Stamp

slicer = pytest.importorskip("slicer")
from vtk.util.numpy_support import vtk_to_numpy  # noqa: E402

from petgan.scene import results  # noqa: E402
from petgan.scene.bundle import save_bundle, write_scene  # noqa: E402
from petgan.scene.charts import level_at_point  # noqa: E402
from petgan.scene.results import Made, load_result  # noqa: E402
from petgan.scene.state import State  # noqa: E402
from petgan.scene.tables import level_in_row  # noqa: E402
from petgan.scene.views import Views  # noqa: E402
from petgan.scene.volumes import is_synthetic, stamp_of  # noqa: E402

SCORES = Table(
    "Scores",
    ["subject", "level", "ssim", "copy"],
    [["007", 4, 0.912345, False], ['=1+1, "<b>"\t한', 22, None, True], ["mean", None, 0.5, None]],
)
BY_LEVEL = Chart(
    "Probability",
    "line",
    "Level",
    "p",
    [Series("network", [4, 10, 16], [0.1, None, 0.9], [0, 0.3, 0.8], [0.2, 0.6, 1])],
    y_range=[0, 1],
)


@pytest.fixture
def synthesized(ball):
    return Result(
        values={"requested_centiloid": np.float32(80)},
        files={"mri": ball("mri", 500), "pet": ball("pet", stamp=Stamp("synthetic", "suvr"))},
        images=[Image("MRI", "mri", "anatomy"), Image("PET", "pet", "suvr", synthetic=True)],
        tables={"scores": SCORES},
        charts={"levels": BY_LEVEL},
        notes=["This model has seen only simulated PET."],
    )


@pytest.fixture
def sampled(ball):
    stamp = Stamp("synthetic", "suvr", in_mni=True)
    files = {f"s{n}": ball(f"s{n}", 1.0 + n, stamp) for n in range(3)}
    return Result(files=files, images=[Image(key, key, "suvr", synthetic=True) for key in files])


def show(headless, result):
    made = load_result(headless.scene, result)
    Views(headless.scene, headless.logic).show(made)
    return made


def reopen(start, path):
    opened = start()
    assert opened.scene.ReadFromMRB(str(path), True)
    return opened, Made(opened.scene.GetFirstNodeByName("PETGAN result"))


def composite(headless, name):
    return headless.logic.GetSliceLogicByLayoutName(name).GetSliceCompositeNode()


def middle_colour(headless, name):
    blend = headless.logic.GetSliceLogicByLayoutName(name).GetImageDataConnection().GetProducer()
    blend.Update()
    width, height, _ = blend.GetOutput().GetDimensions()
    pixels = vtk_to_numpy(blend.GetOutput().GetPointData().GetScalars()).reshape(height, width, -1)
    return pixels[height // 2, width // 2, :3].astype(int)


def cells(node):
    columns = range(node.GetNumberOfColumns())
    return [[node.GetCellText(r, c) for c in columns] for r in range(node.GetNumberOfRows())]


def test_the_pet_lies_over_the_mri_in_colour_and_says_that_it_is_synthetic(headless, synthesized):
    made = show(headless, synthesized)
    pet = made.volumes["pet"]
    assert pet.GetName() == "Synthetic PET" and is_synthetic(pet)
    assert not is_synthetic(made.volumes["mri"])
    legend = slicer.vtkSlicerColorLogic.GetColorLegendDisplayNode(pet)
    assert legend.GetTitleText() == "Synthetic SUVR"
    for name in ("Red", "Green", "Yellow"):
        assert composite(headless, name).GetBackgroundVolumeID() == made.volumes["mri"].GetID()
        assert composite(headless, name).GetForegroundVolumeID() == pet.GetID()
        assert np.ptp(middle_colour(headless, name)) > 60


def test_a_bundle_reopens_whole(start, synthesized, tmp_path):
    path = save_bundle(synthesized, tmp_path / "장면 1" / "demo.mrb")
    opened, made = reopen(start, path)

    assert made.values == {"requested_centiloid": 80} and made.notes == synthesized.notes
    assert slicer.util.arrayFromVolume(made.volumes["pet"]).max() == 1.5
    assert stamp_of(made.volumes["pet"]) == "PETGAN SYNTHETIC SUVR"
    assert composite(opened, "Red").GetForegroundVolumeID() == made.volumes["pet"].GetID()
    assert np.ptp(middle_colour(opened, "Red")) > 60
    assert cells(made.tables["scores"]) == [
        ["007", "4", "0.9123", "no"],
        ["=1+1, ”<b>” 한", "22", "", "yes"],
        ["mean", "", "0.5", ""],
    ]
    series = made.charts["levels"].GetNthPlotSeriesNode(0)
    y = slicer.util.arrayFromTableColumn(series.GetTableNode(), series.GetYColumnName())
    assert y == pytest.approx([0.1, np.nan, 0.9], nan_ok=True)
    with zipfile.ZipFile(path) as archive:
        (scene_file,) = [name for name in archive.namelist() if name.endswith(".mrml")]
        assert str(tmp_path.parent) not in archive.read(scene_file).decode()


def test_a_scene_saved_by_the_first_release_opens(start):
    _, made = reopen(start, Path(__file__).parents[1] / "formats" / "scene-1.mrb")
    assert is_synthetic(made.volumes["pet"]) and made.values == {"requested_centiloid": 80}
    assert level_in_row(made.tables["scores"], 1) == 22


def test_a_real_pet_stands_beside_the_synthetic_one_and_their_difference(start, ball, tmp_path):
    files = {"fake": ball("fake", 2.0), "real": ball("real", 1.0), "gap": ball("gap", -0.3)}
    images = [
        Image("Synthetic PET", "fake", "suvr", synthetic=True),
        Image("Real PET", "real", "suvr"),
        Image("Difference", "gap", "difference"),
    ]
    opened, made = reopen(
        start, save_bundle(Result(files=files, images=images), tmp_path / "a.mrb")
    )
    for name, key in {"Red": "real", "Green": "fake", "Yellow": "gap"}.items():
        for row in (name, name + "+"):
            assert composite(opened, row).GetBackgroundVolumeID() == made.volumes[key].GetID()
            assert composite(opened, row).GetLinkedControl()
        view = opened.scene.GetSingletonNode(name, "vtkMRMLSliceNode")
        assert (view.GetOrientation(), view.GetSliceOffset()) == ("Axial", pytest.approx(14))
    red, _, blue = middle_colour(opened, "Yellow")
    assert blue > 3 * red


def test_samples_are_a_sequence_that_stays_marked(start, sampled, tmp_path):
    _, made = reopen(start, save_bundle(sampled, tmp_path / "samples.mrb"))
    assert made.browser.GetNumberOfItems() == 3
    for number in (2, 0, 1):
        made.browser.SetSelectedItemNumber(number)
        shown = made.volumes["samples"]
        assert slicer.util.arrayFromVolume(shown).max() == 1 + number
        assert shown.GetName() == f"Synthetic samples [{number + 1}/3]"
        assert is_synthetic(shown) and "SYNTHETIC" in stamp_of(shown)
        assert shown.GetDisplayNode().GetWindowLevelMax() == 3


def test_the_viewer_takes_a_limited_number_of_samples_and_says_so(headless, sampled, monkeypatch):
    monkeypatch.setattr(results, "MOST_SAMPLES", 2)
    made = show(headless, sampled)
    assert made.browser.GetNumberOfItems() == 2
    assert made.notes == ["The viewer holds the first 2 of 3 samples."]


def test_rows_and_points_lead_to_their_level(headless, synthesized):
    made = show(headless, synthesized)
    assert [level_in_row(made.tables["scores"], row) for row in (-1, 0, 1, 2, 3)] == [
        None, 4, 22, None, None,
    ]  # fmt: skip
    assert level_at_point(made.charts["levels"].GetNthPlotSeriesNode(0), 2) == 16
    Views(headless.scene, headless.logic).show_level(16)
    assert headless.logic.GetSliceLogicByLayoutName("Red").GetSliceOffset() == pytest.approx(8)


def test_bars_of_the_same_name_stand_together(headless):
    series = [Series("a", ["TL", "FL"], [1, 2]), Series("b", ["FL"], [3])]
    made = show(headless, Result(charts={"c": Chart("Readers", "bar", "Level", "%", series)}))
    second = made.charts["c"].GetNthPlotSeriesNode(1)
    assert list(slicer.util.arrayFromTableColumn(second.GetTableNode(), "x")) == [2]
    assert "1 TL,  2 FL" in made.charts["c"].GetXAxisTitle()
    assert level_at_point(second, 0) == 10
    low, high = made.charts["c"].GetYAxisRange()
    assert low == 0 and high > 3


def test_a_class_brings_its_own_examples(headless, ball):
    images = [
        Image(f"{side} ({label})", side + label, "suvr", side == "Synthetic")
        for label in ("negative", "positive")
        for side in ("Real", "Synthetic")
    ]
    files = {image.file: ball(image.file) for image in images}
    made = load_result(headless.scene, Result(files=files, images=images))
    Views(headless.scene, headless.logic).show(made, label="positive")
    shown = [composite(headless, name).GetBackgroundVolumeID() for name in ("Red", "Slice4")]
    assert shown == [made.volumes[key].GetID() for key in ("Realpositive", "Syntheticpositive")]


def test_bars_with_intervals_become_points_with_whiskers_side_by_side(headless):
    series = [Series(name, ["none"], [0.8], [0.7], [0.9]) for name in ("accuracy", "AUC")]
    chart = show(headless, Result(charts={"c": Chart("Arms", "bar", "", "", series)})).charts["c"]
    first, whisker, second, _ = (chart.GetNthPlotSeriesNode(n).GetTableNode() for n in range(4))
    assert cells(whisker)[:2] == [["0.875", "0.7"], ["0.875", "0.9"]]
    assert (cells(first), cells(second)) == ([["0.875", "0.8", "none"]], [["1.125", "0.8", "none"]])


def test_saliency_lies_over_a_grey_pet(headless, ball):
    files = {"pet": ball("pet"), "why": ball("why", 0.01)}
    images = [Image("PET", "pet", "suvr"), Image("Saliency", "why", "saliency")]
    made = show(headless, Result(files=files, images=images))
    assert composite(headless, "Red").GetForegroundVolumeID() == made.volumes["why"].GetID()
    assert made.volumes["pet"].GetDisplayNode().GetColorNode().GetName() == "Grey"


def test_removing_a_result_leaves_no_node_of_it(headless, synthesized, sampled):
    def data_nodes():
        kinds = ("Volume", "Table", "PlotSeries", "PlotChart", "Sequence", "ScriptedModule")
        return sum(headless.scene.GetNumberOfNodesByClass(f"vtkMRML{k}Node") for k in kinds)

    for result in (synthesized, sampled):
        made = show(headless, result)
        assert data_nodes() > 2
        made.remove()
        assert data_nodes() == 0


def test_settings_and_chosen_nodes_come_back_with_the_scene(start, synthesized, tmp_path):
    first = start()
    state = State(first.scene, "Module")
    state.paused = False
    state.set("page.mri", show(first, synthesized).volumes["mri"])
    state.set("page.cohort", 'C:\\한 글\\"a" <b>.csv')
    path = write_scene(first.scene, tmp_path / "scene.mrb")

    second = start()
    second.scene.AddNewNodeByClass("vtkMRMLScalarVolumeNode", "Takes the saved node's ID")
    state = State(second.scene, "Module")
    state.paused = False
    state.set("page.cohort", "other")
    assert second.scene.ReadFromMRB(str(path), False)
    assert state.get("page.mri").GetName() == "MRI"
    assert state.get("page.cohort") == 'C:\\한 글\\"a" <b>.csv'
    second.scene.Clear(False)
    assert state.get("page.cohort", "default") == "default"
