"""Write the archive for Slicer's "Install from file": `python -m Utilities.package`."""

import json
import re
import runpy
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

ROOT = Path(__file__).resolve().parents[1]
NAME = "PETGAN"
SLICER = "Slicer-5.12"
MODULES = ("PETGANExtension", "PETGANSynthesis", "PETGANEvaluation")
MODULE_FOLDER = PurePosixPath("lib", SLICER, "qt-scripted-modules")
SHARE_FOLDER = PurePosixPath("share", SLICER)


def installed_files() -> dict[PurePosixPath, Path]:
    """Each installed path, with its source. CMake/PETGANModule.cmake applies the same rule."""
    files = {SHARE_FOLDER / NAME / name: ROOT / name for name in ("LICENSE", "NOTICE")}
    for module in MODULES:
        for pattern in (f"{module}.py", "Resources/**/*", "petgan/**/*"):
            for path in (ROOT / module).glob(pattern):
                name = PurePosixPath(path.relative_to(ROOT / module).as_posix())
                if path.is_file() and not re.search(r"/(\.|__pycache__/)", str(name)):
                    files[MODULE_FOLDER / name] = path
    return files


def description() -> str:
    """The .s4ext file, from the same two sources as the one that Slicer's build makes."""
    entry = json.loads((ROOT / f"{NAME}.json").read_text(encoding="utf-8"))
    cmake = (ROOT / "CMakeLists.txt").read_text(encoding="utf-8")
    fields = {
        "scm": "git",
        "scmurl": entry["scm_url"],
        "scmrevision": _version(),
        "category": entry["category"],
        "enabled": "1",
    }
    fields |= {key.lower(): text for key, text in re.findall(r'set\(EXTENSION_(\w+) "(.*)"', cmake)}
    return "".join(f"{key} {text}\n" for key, text in fields.items())


def write_archive(folder: Path) -> Path:
    top = f"{NAME}-{_version()}-{SLICER}"  # Without a top folder, Slicer installs nothing.
    contents = {name: source.read_bytes() for name, source in installed_files().items()}
    contents[SHARE_FOLDER / f"{NAME}.s4ext"] = description().encode()
    folder.mkdir(parents=True, exist_ok=True)
    draft = folder / f".{top}.draft"
    with ZipFile(draft, "w") as archive:
        for name, content in sorted(contents.items()):
            entry = ZipInfo(str(top / name))  # Undated, so one tree gives one archive.
            entry.external_attr = 0o100644 << 16
            archive.writestr(entry, content, ZIP_DEFLATED)
    return draft.replace(folder / f"{top}.zip")


def _version() -> str:
    return runpy.run_path(str(ROOT / MODULES[0] / "petgan/core/version.py"))["VERSION"]


if __name__ == "__main__":
    print(write_archive(ROOT / "dist"))
