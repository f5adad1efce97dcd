import json
import shutil
import subprocess
from pathlib import Path
from zipfile import ZipFile

import cmake
import pytest

from Utilities import package


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    """A copy of the extension's sources, with new files and with litter."""
    root = tmp_path_factory.mktemp("source with spaces")
    for name in (*package.MODULES, "CMake"):
        shutil.copytree(package.ROOT / name, root / name, ignore=lambda *_: ["__pycache__"])
    for name in ("CMakeLists.txt", "PETGAN.json", "LICENSE", "NOTICE"):
        shutil.copy(package.ROOT / name, root)
    for name in ("new/code.py", "data/new.bin", "__pycache__/cli.pyc", "data/.DS_Store"):
        path = root / "PETGANExtension/petgan" / name
        path.parent.mkdir(exist_ok=True)
        path.write_text("new")
    return root


@pytest.fixture(scope="module")
def packed(source, tmp_path_factory):
    """The archive's files, by their path under its one top folder."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(package, "ROOT", source)
        path = package.write_archive(tmp_path_factory.mktemp("dist"))
    with ZipFile(path) as archive:
        assert {name.split("/")[0] for name in archive.namelist()} == {path.stem}
        return {name.split("/", 1)[1]: archive.read(name) for name in archive.namelist()}


def test_cmake_installs_what_the_archive_holds(source, packed, tmp_path):
    program, stand_in = (
        Path(cmake.CMAKE_BIN_DIR, "cmake"),
        Path(__file__).parent / "slicer_stand_in",
    )
    build, prefix = tmp_path / "build", tmp_path / "installed"
    subprocess.run([program, "-S", source, "-B", build, f"-DSlicer_DIR={stand_in}"], check=True)
    subprocess.run([program, "--install", build, "--prefix", prefix], check=True)
    files = (path for path in prefix.rglob("*") if path.is_file())
    installed = {path.relative_to(prefix).as_posix(): path.read_bytes() for path in files}
    assert set(packed) - set(installed) == {"share/Slicer-5.12/PETGAN.s4ext"}  # CPack writes it.
    assert [name for name in installed if installed[name] != packed.get(name)] == []


def test_the_archive_has_the_form_that_slicer_reads(packed):
    folder = "lib/Slicer-5.12/qt-scripted-modules/"
    names = {name.removeprefix(folder) for name in packed if name.startswith(folder)}
    assert {name for name in names if "/" not in name} == {f"{m}.py" for m in package.MODULES}
    assert {f"Resources/Icons/{module}.png" for module in package.MODULES} <= names
    assert {"petgan/new/code.py", "petgan/data/new.bin", "petgan/requirements.txt"} <= names
    assert not [name for name in names if name.endswith((".pyc", ".DS_Store"))]
    assert len({name.lower() for name in names}) == len(names)
    lines = packed["share/Slicer-5.12/PETGAN.s4ext"].decode().splitlines()
    described = dict(line.split(" ", 1) for line in lines)
    assert (described["depends"], described["enabled"]) == ("NA", "1")
    assert described["category"] == "Nuclear Medicine"


def test_the_index_entry_and_its_pictures_are_there():
    entry = json.loads((package.ROOT / "PETGAN.json").read_text())
    assert {"$schema", "category", "scm_url", "build_dependencies"} <= set(entry)
    described = dict(line.split(" ", 1) for line in package.description().splitlines())
    for address in (described["iconurl"], *described["screenshoturls"].split()):
        tails = ["/".join(address.split("/")[start:]) for start in range(3, address.count("/") + 1)]
        assert any((package.ROOT / tail).is_file() for tail in tails), address
