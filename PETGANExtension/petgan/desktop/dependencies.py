"""The packages that jobs need, installed on first use without changing any that Slicer has."""

import importlib
import json
import os
import subprocess
import tempfile
from functools import cache
from pathlib import Path
from typing import Any

import slicer
import slicer.packaging
from packaging.utils import canonicalize_name
from slicer.i18n import tr as _

from petgan.core.errors import PetganError
from petgan.desktop.job_python import job_python, other_python

_REQUIREMENTS = Path(__file__).parents[1] / "requirements.txt"
_OLDEST_PYTHON = (3, 11)
# Where a package is on the path twice, the first copy is the one that imports.
_LIST_PACKAGES = (
    f"import sys; assert sys.version_info >= {_OLDEST_PYTHON}, 'It is too old.'\n"
    "import json, importlib.metadata as m\n"
    "print(json.dumps({d.name: d.version for d in list(m.distributions())[::-1] if d.name}))"
)


def ensure_dependencies() -> None:
    """Return once jobs can run. It asks before it installs, and never installs outside Slicer."""
    _ensure(other_python())


@cache  # Only a success is remembered.
def _ensure(python: Path | None) -> None:
    if python is None and slicer.app.os == "macosx":
        raise PetganError(
            _(
                "Slicer's Python on macOS cannot run current PyTorch. Make another environment, "
                'run pip install -r "{file}" in it, and choose it under Settings.'
            ).format(file=_REQUIREMENTS)
        )
    installed = _installed()
    if not (lacking := _lacking(installed)):
        return
    if python:
        raise PetganError(
            _('{python} lacks {packages}. Run: "{python}" -m pip install -r "{file}"').format(
                python=python, packages=_listed(lacking), file=_REQUIREMENTS
            )
        )
    if old := [wanted for wanted in lacking if canonicalize_name(wanted.name) in installed]:
        raise PetganError(
            _(
                "PETGAN needs {packages}, and will not replace the older version in Slicer. "
                "Upgrade it yourself, or choose another Python under Settings."
            ).format(packages=_listed(old))
        )
    _ask(lacking)
    with tempfile.TemporaryDirectory(prefix="petgan-pip-") as folder:
        constraints = Path(folder, "constraints.txt")
        pins = "".join(f"{name}=={version}\n" for name, version in installed.items())
        constraints.write_text(pins, encoding="utf-8")
        _install(lacking, constraints)
    importlib.invalidate_caches()


def _installed() -> dict[str, str]:
    """Asked of the very Python that runs the jobs, which also shows that it starts."""
    python, environment = job_python()
    try:
        listing = subprocess.run(
            [python, "-c", _LIST_PACKAGES],
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            timeout=60,
            creationflags=getattr(subprocess, "CREATE_NO_WINDOW", 0),
            check=True,
        )
        versions = json.loads(listing.stdout.splitlines()[-1])
    except (OSError, subprocess.SubprocessError, ValueError, IndexError) as error:
        raise PetganError(
            _(
                "{python} does not run as Python {version} or later. Choose another under Settings."
            ).format(python=python, version=".".join(map(str, _OLDEST_PYTHON)))
        ) from error
    return {canonicalize_name(name): version for name, version in versions.items()}


def _lacking(installed: dict[str, str]) -> list[Any]:
    return [
        wanted
        for wanted in slicer.packaging.load_requirements(_REQUIREMENTS)
        if not wanted.marker or wanted.marker.evaluate()
        if canonicalize_name(wanted.name) not in installed
        or not wanted.specifier.contains(
            installed[canonicalize_name(wanted.name)], prereleases=True
        )
    ]


def _ask(lacking: list[Any]) -> None:
    question = _(
        "PETGAN needs {count} more Python packages. With PyTorch they take up to 7 GB of disk and "
        "several minutes. No package that Slicer already has is changed.\n\nInstall them now?"
    ).format(count=len(lacking))
    # Under test, Slicer answers every question with OK by itself.
    if slicer.app.testingEnabled() or not slicer.util.confirmOkCancelDisplay(
        question, "PETGAN", detailedText=_listed(lacking)
    ):
        raise PetganError(
            _(
                "PETGAN's Python packages are not installed. Run again and choose OK, or choose "
                "another Python under Settings."
            )
        )


def _install(lacking: list[Any], constraints: Path) -> None:
    torch = next((wanted for wanted in lacking if wanted.name == "torch"), None)
    # First, or MONAI would bring a build of its own choosing.
    if torch and hasattr(slicer.modules, "pytorchutils"):
        _install_torch_for_this_driver(torch, constraints)
    try:
        slicer.packaging.pip_install(
            [str(wanted) for wanted in lacking], constraints=constraints, requester="PETGAN"
        )
    except subprocess.CalledProcessError as error:
        raise PetganError(
            _(
                "pip could not install PETGAN's packages. Check the network and the disk space. "
                "If its log shows a conflict, choose another Python under Settings."
            )
        ) from error


def _install_torch_for_this_driver(torch: Any, constraints: Path) -> None:
    from PyTorchUtils import PyTorchUtilsLogic

    before = os.environ.get("PIP_CONSTRAINT", "")
    # That extension takes no constraints. pip splits this at spaces, which an address has none of.
    os.environ["PIP_CONSTRAINT"] = f"{before} {constraints.as_uri()}".strip()
    try:
        PyTorchUtilsLogic().installTorch(torchVersionRequirement=str(torch.specifier))
    except Exception as error:
        question = _(
            "The PyTorch extension could not install PyTorch. Install the standard build instead? "
            "On Windows it does not use the GPU."
        )
        if not slicer.util.confirmOkCancelDisplay(question, "PETGAN", detailedText=str(error)):
            raise PetganError(
                _("PyTorch is not installed. Install it in the module PyTorch Utils.")
            ) from error
    finally:
        os.environ["PIP_CONSTRAINT"] = before
        if not before:
            del os.environ["PIP_CONSTRAINT"]


def _listed(requirements: list[Any]) -> str:
    return ", ".join(map(str, requirements))
