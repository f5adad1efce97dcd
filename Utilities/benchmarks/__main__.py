"""Run every benchmark, or the named ones, each in a process of its own."""

import pkgutil
import subprocess
import sys
from pathlib import Path


def main(names: list[str]) -> int:
    folder = Path(__file__).parent
    known = [
        module.name
        for module in pkgutil.iter_modules([str(folder)])
        if not module.ispkg and "\ndef run(" in (folder / f"{module.name}.py").read_text("utf-8")
    ]
    if unknown := set(names) - set(known):
        sys.exit(f"No benchmark is called {', '.join(unknown)}. There are: {', '.join(known)}.")
    commands = [[sys.executable, "-m", f"{__package__}.{name}"] for name in names or known]
    return max(subprocess.run(command, check=False).returncode != 0 for command in commands)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
