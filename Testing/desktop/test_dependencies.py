"""First use, and the Python that runs jobs. No test here installs anything."""

import os
import subprocess
import sys
import venv
from pathlib import Path
from types import SimpleNamespace
from urllib.parse import unquote, urlparse

import pytest

BUNDLED = {"numpy": "2.4.6", "scipy": "1.17.1", "simpleitk": "2.5.5", "pydicom": "3.0.2"}


@pytest.fixture
def fresh(host, monkeypatch):
    """A Slicer with only the packages that it came with."""
    from petgan.desktop import dependencies

    packages = dict(BUNDLED)
    monkeypatch.setattr(dependencies, "_installed", lambda: packages)
    return packages


@pytest.fixture
def pytorch_extension(host, monkeypatch):
    extension = SimpleNamespace(calls=[], error=None)

    class PyTorchUtilsLogic:
        def installTorch(
            self, askConfirmation=False, forceComputationBackend=None, torchVersionRequirement=None
        ):
            address = os.environ["PIP_CONSTRAINT"].split()[-1]
            pins = Path(unquote(urlparse(address).path)).read_text().split()
            extension.calls.append((torchVersionRequirement, pins, len(host.pip.installs)))
            if extension.error:
                raise extension.error

    extension.PyTorchUtilsLogic = PyTorchUtilsLogic
    monkeypatch.setitem(sys.modules, "PyTorchUtils", extension)
    host.slicer.modules.pytorchutils = extension
    return extension


def ensure():
    """The message that the user is left with, if any."""
    from petgan.core.errors import PetganError
    from petgan.desktop.dependencies import ensure_dependencies

    try:
        return ensure_dependencies()
    except PetganError as error:
        return str(error)


def choose(host, python):
    from petgan.desktop.job_python import JobPythonSetting

    host.find(JobPythonSetting().widget, "job_python").currentPath = str(python)


def test_nothing_is_asked_when_all_is_there(host):
    assert ensure() is None
    assert host.dialogs == host.pip.installs == []


def test_first_use_asks_once_and_pins_what_slicer_has(host, fresh):
    assert ensure() is ensure() is None
    [(wanted, pins)] = host.pip.installs
    assert [kind for kind, _ in host.dialogs] == ["question"]
    assert pins == [f"{name}=={version}" for name, version in BUNDLED.items()]
    names = {requirement.split(">")[0].lower() for requirement in wanted}
    assert {"torch", "monai", "nibabel"} <= names
    assert not names & {*BUNDLED, "slicer-core"}


def test_declining_installs_nothing_and_the_next_run_asks_again(host, fresh):
    host.answer = False
    assert "not installed" in ensure()
    assert host.pip.installs == []
    host.answer = True
    assert ensure() is None
    assert len(host.pip.installs) == 1


def test_slicer_under_test_installs_nothing(host, fresh):
    host._app._testing = True
    assert "not installed" in ensure()
    assert host.pip.installs == []


def test_an_old_package_is_never_replaced(host, fresh):
    fresh["torch"] = "2.2.2+cu118"
    assert "will not replace" in ensure()
    assert host.dialogs == host.pip.installs == []


def test_a_failed_install_is_explained(host, fresh):
    host.pip.error = subprocess.CalledProcessError(1, "pip install")
    assert "pip could not install" in ensure()


def test_the_pytorch_extension_goes_first_under_the_same_pins(host, fresh, pytorch_extension):
    before = dict(os.environ)
    assert ensure() is None
    [(specifier, pins, installs_before)] = pytorch_extension.calls
    [(wanted, own_pins)] = host.pip.installs
    assert (f"torch{specifier}" in wanted, pins, installs_before) == (True, own_pins, 0)
    assert dict(os.environ) == before


def test_when_that_extension_fails_the_standard_build_is_offered(host, fresh, pytorch_extension):
    pytorch_extension.error = subprocess.CalledProcessError(1, "ltt")
    assert ensure() is None
    assert "standard build" in host.dialogs[-1][1]
    assert len(host.pip.installs) == 1


def test_macos_needs_another_python(host):
    host._app.os = "macosx"
    assert "macOS" in ensure()
    choose(host, sys.executable)
    assert ensure() is None


def test_another_python_is_checked_and_never_installed_into(host, tmp_path):
    venv.create(tmp_path / "empty env", symlinks=True)
    choose(host, tmp_path / "empty env")
    assert f'"{tmp_path}/empty env/bin/python" -m pip install -r' in ensure()
    choose(host, tmp_path / "absent")
    assert "There is no Python at" in ensure()
    choose(host, tmp_path / "empty env/pyvenv.cfg")
    assert "does not run as Python 3.11" in ensure()
    assert host.dialogs == host.pip.installs == []


def test_each_python_gets_its_own_environment(host, monkeypatch, tmp_path):
    from petgan.desktop.job_python import job_python

    monkeypatch.setenv("PYTHONHOME", str(tmp_path))  # As Slicer's launcher does.
    monkeypatch.setenv("ITK_AUTOLOAD_PATH", str(tmp_path))
    python, environment = job_python()
    assert (python, environment["PYTHONHOME"]) == (sys.executable, str(tmp_path))
    assert environment["ITK_AUTOLOAD_PATH"] == ""
    choose(host, f'"{sys.executable}" ')  # As Windows copies a path.
    python, environment = job_python()
    assert environment["PATH"].startswith(str(Path(sys.executable).parent))
    subprocess.run([python, "-c", "import numpy"], env=environment, check=True)


def test_every_module_shows_the_one_setting(host):
    from petgan.desktop.job_python import JobPythonSetting

    earlier = JobPythonSetting()
    choose(host, "/envs/cuda")
    for setting in (earlier, JobPythonSetting()):
        assert host.find(setting.widget, "job_python").currentPath == "/envs/cuda"
