"""A reader's journeys through the Turing test."""

import re
import shutil
from zipfile import ZipFile

import numpy as np
import pytest

import petgan
from petgan.core.spaces import SLAB
from petgan.imaging.atlas import load_atlas
from petgan.imaging.resampling import resample
from petgan.imaging.volume import Grid
from petgan.imaging.writing import Stamp, write_volume
from petgan.report.reading import Reading

PAIRS = 6


@pytest.fixture(scope="module")
def dealt(tmp_path_factory):
    """A true deal, from files whose names and headers give the answer away."""
    folder, noise = tmp_path_factory.mktemp("deal"), np.random.default_rng(0)
    slab = resample(load_atlas().t1, Grid.of(SLAB))
    for origin in ("real", "synthetic"):
        lines = ["subject,pet,label,units"]
        for number in range(3):
            name = f"{origin}-secret-{number}"
            scan = slab.with_data(slab.data * noise.normal(2, 0.1, SLAB.shape).astype(np.float32))
            write_volume(scan, folder / f"{name}.nii", Stamp(origin, "suvr"))
            lines.append(f"{name},{name}.nii,negative,suvr")
        (folder / f"{origin}.csv").write_text("\n".join(lines))
    tables = {origin: folder / f"{origin}.csv" for origin in ("real", "synthetic")}
    petgan.TuringDeal(**tables, pairs=3, levels=(10, 22), workers=1, out=folder / "out").run()
    return folder / "out"


@pytest.fixture
def folder(dealt, tmp_path):
    """All that a reader is given."""
    return shutil.copytree(dealt / "reading", tmp_path / "given")


def start(host, folder, reader):
    panel = host.open("PETGANEvaluation")
    host.reveal(page := host.find(panel, "reading_start").parent())
    host.find(page, "reading_folder").currentPath = str(folder)
    host.find(page, "reader").setEditText(reader)
    host.click(host.find(page, "reading_start"))
    return page


def shown(host):
    layouts = host.slicer.app.layoutManager()
    logics = [layouts.sliceWidget(name).sliceLogic() for name in ("Red", "Yellow")]
    return [logic.GetBackgroundLayer().GetVolumeNode() for logic in logics]


def test_two_readers_answer_stop_and_carry_on(host, folder):
    reading = Reading.open(folder)
    page = start(host, folder, "Zoë")
    for pair, key in enumerate(["Left", "Right", "Right"]):
        pixels = [host.slicer.util.arrayFromVolume(node)[0] for node in shown(host)]
        assert np.array_equal(pixels, reading.slices[pair])
        host.press(key)
        assert reading.answers("Zoë")[pair] == key.lower()
    host.screenshot("reading")
    host.press("Backspace")
    host.click(host.find(page, text="Stop"))
    host.press("Left")
    assert reading.answers("Zoë") == ["left", "right", None, None, None, None]
    assert host.find(page, "reader").currentText == ""

    start(host, folder, "B")
    host.press("Backspace")
    for _ in range(PAIRS + 2):
        host.press("Right")
    assert reading.answers("B") == ["right"] * PAIRS
    assert "answered all 6" in host.find(page, "reading_place").text
    host.close_scene()

    start(host, folder, "Zoë")
    assert host.find(page, "reading_place").text == "Zoë: pair 3 of 6"


def test_the_sides_differ_in_nothing_but_their_pixels(host, folder):
    start(host, folder, "A")

    def described(node):
        parts = (node, node.GetImageData(), node.GetDisplayNode())
        lines = "".join(map(str, parts)).splitlines()
        ignored = r"0x|Time|\bID:|Name:|vtkMRML\w+\d|Range|References?\b"
        return [line for line in lines if not re.search(ignored, line)]

    for _ in range(PAIRS):
        left, right = shown(host)
        assert (left.GetName(), right.GetName()) == ("Left", "Right")  # The data probe shows these.
        assert described(left) == described(right)
        assert left.GetStorageNode() is None and left.GetAttributeNames() == ()
        everything = "".join(str(node) for node in host.scene.GetNodes())
        assert not re.search(r"(?i)secret|synthetic|\breal\b|\.nii", everything)
        left.GetDisplayNode().SetWindowLevel(50, 20)  # A reader's drag lasts for one pair.
        host.press("Left")


def test_the_same_slice_looks_the_same_on_both_sides(host, folder, tmp_path):
    reading = Reading.open(folder)
    Reading.create(tmp_path / "twins", reading.pairs, reading.slices[:, [0, 0]])
    host.slicer.app.layoutManager().sliceWidget("Yellow").mrmlSliceNode().SetFieldOfView(9, 9, 1)
    start(host, tmp_path / "twins", "A")
    assert host.slice_pixels("Red")[..., :3].max() > 100
    assert np.array_equal(host.slice_pixels("Red"), host.slice_pixels("Yellow"))


def test_a_saved_scene_holds_nothing_of_the_reading(host, folder, tmp_path):
    start(host, folder, "Quentin")
    host.press("Left")
    host.save_scene(tmp_path / "scene.mrb")
    with ZipFile(tmp_path / "scene.mrb") as bundle:
        files = [name for name in bundle.namelist() if not name.endswith("/")]
        assert [name for name in files if not name.endswith((".mrml", ".png"))] == []
        text = b"".join(bundle.read(name) for name in files if name.endswith(".mrml")).decode()
    assert not re.search(r"(?i)secret|Quentin|<Volume|given", text)


def test_the_views_and_keys_are_given_back(host, folder):
    own = host.slicer.util.addVolumeFromArray(np.arange(512.0).reshape(8, 8, 8))
    host.slicer.util.setSliceViewerLayers(background=own, fit=True)
    layouts = host.slicer.app.layoutManager()
    before = layouts.layout, host.slice_pixels("Yellow").tolist()
    start(host, folder, "A")
    host.open("PETGANSynthesis")
    host.press("Left")
    assert (layouts.layout, host.slice_pixels("Yellow").tolist()) == before
    assert host.slicer.util.getNodesByClass("vtkMRMLVolumeNode") == [own]
    assert Reading.open(folder).readers() == []


def test_faults_are_told_and_no_answer_is_lost(host, folder):
    assert "no name" in host.find(start(host, folder, " "), "status").text
    assert "holds no reading" in host.find(start(host, folder.parent, "A"), "status").text
    page = start(host, folder, "A")
    (folder / "answers").write_text("A file in the folder's place")
    host.press("Left")
    assert "Cannot save the answer" in host.find(page, "status").text
    assert host.find(page, "reading_place").text == "A: pair 1 of 6"
