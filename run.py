"""Run PETGAN from a checkout. Makes `.venv` with pinned versions on first use.

python3 run.py demo       a synthetic PET from a T1, with a picture and a Slicer scene
python3 run.py test       the tests; further arguments go to pytest
python3 run.py lint       ruff, mypy and import-linter
python3 run.py package    dist/*.zip, for Slicer's "Install from file"
python3 run.py bench      each job beside its peer; name jobs to run only those
"""

import hashlib
import os
import subprocess
import sys
import venv
from pathlib import Path

ROOT = Path(__file__).resolve().parent
PINS = ROOT / "constraints.txt"
DECLARATIONS = [PINS, ROOT / "pyproject.toml", ROOT / "PETGANExtension/petgan/requirements.txt"]
PEERS = ROOT / "Utilities/benchmarks/peers.txt"


def environment(name: str, *requirements: str | Path, declared_in: list[Path]) -> Path:
    """The folder of programs in a virtual environment, brought up to date if it is not."""
    folder = ROOT / name
    programs = folder / ("Scripts" if os.name == "nt" else "bin")
    described = repr((ROOT, requirements)).encode() + b"".join(map(Path.read_bytes, declared_in))
    stamp = folder / f"installed-{hashlib.sha256(described).hexdigest()[:16]}"
    if not stamp.exists():
        print(f"Installing into {name}. The first time takes a few minutes.", flush=True)
        if not programs.exists():
            venv.create(folder, with_pip=True)
        call(programs / "python", "-m", "pip", "install", "--quiet", *requirements)
        stamp.touch()
    return programs


def programs_with(extras: str) -> Path:
    return environment(".venv", "-c", PINS, "-e", f"{ROOT}[{extras}]", declared_in=DECLARATIONS)


def call(*command: str | Path, cwd: Path = ROOT) -> None:
    if status := subprocess.run(command, cwd=cwd, check=False).returncode:
        sys.exit(status)


def main(command: str = "", *arguments: str) -> None:
    if sys.version_info[:2] not in ((3, 11), (3, 12)):
        sys.exit(f"The pinned versions need Python 3.11 or 3.12, and this is {sys.version[:4]}.")
    if command == "demo":
        call(programs_with("scene") / "petgan", "demo", *arguments, cwd=Path.cwd())
    elif command == "test":
        os.environ.setdefault("OMP_NUM_THREADS", "1")  # Two test processes share the cores.
        call(programs_with("test") / "pytest", *(arguments or ("-n", "2", "--dist", "loadfile")))
    elif command == "lint":
        programs = programs_with("test")
        call(programs / "ruff", "check")
        call(programs / "ruff", "format", "--check")
        call(programs / "mypy")
        call(programs / "lint-imports")
    elif command == "package":
        call(sys.executable, "-m", "Utilities.package", *arguments)
    elif command == "bench":
        if "PETGAN_PEER_PYTHON" not in os.environ:
            peers = environment(".venv-peers", "-r", PEERS, declared_in=[PEERS])
            os.environ["PETGAN_PEER_PYTHON"] = str(peers / "python")
        call(programs_with("test") / "python", "-m", "Utilities.benchmarks", *arguments)
    else:
        sys.exit(__doc__)


if __name__ == "__main__":
    main(*sys.argv[1:])
