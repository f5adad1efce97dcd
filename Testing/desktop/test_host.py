"""The stand-in host, held to what was measured on PythonQt and read in Slicer's source."""

import functools
import gc
import inspect
import json
import re
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest

# Python threads starve in PythonQt's event loop. PyQt's releases the lock, so they do not here.
NOT_REPRODUCED = {"thread ticks in 0.5s idle loop"}


def _outcome(code, scratch):
    from host.session import spin

    names = {"qt": sys.modules["qt"], "spin": spin, "gc": gc, "functools": functools, "_": None}
    names["tempfile"] = type("tempfile", (), {"mktemp": lambda: tempfile.mktemp(dir=scratch)})
    try:
        exec(code, names)
    except Exception as error:
        return f"!{type(error).__name__}"
    return re.sub("0x[0-9a-f]+", "0x", repr(names["_"]))


@pytest.mark.filterwarnings("ignore::pytest.PytestUnraisableExceptionWarning")
def test_snippets_behave_as_on_pythonqt(host, shared, tmp_path):
    cases = json.loads((shared / "slicer/pythonqt.json").read_text())["cases"]
    cases = [case for case in cases if case["name"] not in NOT_REPRODUCED]
    expected = {case["name"]: re.sub(r"^(!\w+):.*", r"\1", case["PythonQt"]) for case in cases}
    assert {case["name"]: _outcome(case["code"], tmp_path) for case in cases} == expected
    assert len(host.faults) == 4  # Two bad connects, a partial, and a division by zero.
    host.faults.clear()


def test_only_listed_names_exist(host, shared):
    import ctk
    import qt
    import slicer

    assert not hasattr(qt, "QWizard")
    assert not hasattr(slicer.qMRMLNodeComboBox(), "setNodeTypes")
    assert not hasattr(ctk.ctkCollapsibleButton(), "setCollapsed")
    assert not hasattr(slicer.util, "LazyImport")  # The wheel has it.
    assert not hasattr(slicer, "arrayFromVolume")


def test_widget_doubles_add_nothing_to_the_real_classes(shared):
    from host import api, application, views, widgets

    for module in (application, views, widgets):
        for name, double in vars(module).items():
            if re.match("ctk|qMRML|qSlicer", name):
                public = [member for member in vars(double) if re.match("[a-zA-Z][a-z]", member)]
                members = [*public, *getattr(double, "PROPERTIES", ())]
                assert [m for m in members if not api.has_member(name, m)] == [], name
                assert all(api.has_signal(name, s) for s in getattr(double, "SIGNALS", ())), name


def _parameters(function):
    marks = {inspect.Parameter.VAR_KEYWORD: "**", inspect.Parameter.VAR_POSITIONAL: "*"}
    return [
        marks.get(p.kind, "") + p.name + ("" if p.default is p.empty else "=")
        for p in inspect.signature(function).parameters.values()
    ]


def test_python_doubles_take_the_real_signatures(host, shared):
    from host import api, scripted

    for module in ("slicer.util", "slicer.cli", "slicer.i18n", "slicer.packaging"):
        for name, double in vars(sys.modules[module]).items():
            if inspect.isroutine(double) and double.__module__.startswith("host"):
                assert _parameters(double) == api.PYTHON[module][name], name
    for name in scripted.__all__:
        for method, double in inspect.getmembers(getattr(scripted, name), inspect.isfunction):
            if double.__module__ == scripted.__name__:
                assert (
                    _parameters(double) == api.PYTHON["slicer.ScriptedLoadableModule"][name][method]
                )


def test_what_the_desktop_only_prints_fails_the_test(host):
    import qt

    button = qt.QPushButton()
    button.connect("clicked(int)", print)
    button.connect("clicked()", lambda: 1 / 0)
    host.show(button)
    host.scene.AddObserver("UserEvent", lambda *_: {}["missing"])
    host.scene.InvokeEvent("UserEvent")
    with pytest.raises(AssertionError, match=r"(?s)no signal clicked\(int\).*KeyError.*ZeroDiv"):
        host.click(button)
    host.faults.clear()


def test_a_selector_follows_the_scene_and_views_draw_it(host, tmp_path):
    import slicer

    selector, chosen = slicer.qMRMLNodeComboBox(), []
    selector.nodeTypes = ["vtkMRMLScalarVolumeNode"]
    selector.setMRMLScene(slicer.mrmlScene)
    selector.connect("currentNodeChanged(vtkMRMLNode*)", chosen.append)
    ramp = slicer.util.addVolumeFromArray(np.tile(np.arange(32.0), (32, 32, 1)), name="Ramp")
    slicer.util.setSliceViewerLayers(background=ramp, fit=True)
    assert chosen == [ramp]
    row = host.slice_pixels("Red")[200, :, 0]
    assert row[100] > row[200] > row[300]  # The patient's right is on the left.
    host.show(selector)
    host.screenshot("host")
    host.save_scene(tmp_path / "scene.mrb")
    host.close_scene()
    assert selector.currentNode() is None
    host.load_scene(tmp_path / "scene.mrb")
    assert selector.currentNode().GetName() == "Ramp"
    assert host.slice_pixels("Red")[200, :, 0].tolist() == row.tolist()


def test_the_library_comes_from_the_archive_only_while_a_host_runs(installed, tmp_path):
    import petgan as outside
    from host.session import Host

    with Host(tmp_path, installed):
        import petgan

        assert Path(petgan.__file__).is_relative_to(installed)
    assert sys.modules["petgan"] is outside
    assert "qt" not in sys.modules
    assert not hasattr(sys.modules.get("slicer"), "app")
