"""What is installed, and what it can run on."""

import os
import platform
import re
import sys
from importlib import metadata, resources

from petgan.core.errors import PetganError
from petgan.core.version import VERSION


def examine() -> dict[str, str]:
    requirements = (resources.files("petgan") / "requirements.txt").read_text("utf-8")
    packages = [*re.findall(r"^[\w-]+", requirements, re.MULTILINE), "slicer-core", "distributed"]
    return {
        "petgan": VERSION,
        "python": f"{platform.python_version()} ({sys.executable})",
        "system": f"{platform.platform()}, {os.cpu_count()} cores",
        **{name: _version(name) for name in packages},
        **_devices(),
    }


def _version(package: str) -> str:
    return next((found.version for found in metadata.distributions(name=package)), "not installed")


def _devices() -> dict[str, str]:
    try:
        import torch

        from petgan.learn.devices import choose_compute
    except (ImportError, OSError) as error:
        return {"devices": f"none, as torch does not load: {error}"}
    findings = {"cuda": "no device"} if not torch.cuda.is_available() else {}
    for index, name in enumerate(["cpu", *(f"cuda:{n}" for n in range(torch.cuda.device_count()))]):
        try:
            precision = "bfloat16" if choose_compute(name).bfloat16 else "float32"
        except PetganError as error:
            findings[name] = str(error)
            continue
        if name == "cpu":
            findings[name] = f"{torch.get_num_threads()} threads, {precision}"
        else:
            gpu = torch.cuda.get_device_properties(index - 1)
            findings[name] = f"{gpu.name}, {gpu.total_memory / 2**30:.0f} GiB, {precision}"
    return findings
