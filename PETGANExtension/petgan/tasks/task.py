"""The base of every operation."""

from __future__ import annotations

import platform
from abc import ABC, abstractmethod
from dataclasses import dataclass
from itertools import count
from pathlib import Path
from typing import Annotated, Any, ClassVar, Literal

from petgan.core.card import DEMO
from petgan.core.errors import PetganError
from petgan.core.files import relative
from petgan.core.progress import SILENT, Progress
from petgan.core.result import Result
from petgan.core.version import VERSION
from petgan.tasks.options import About, Option, options_of
from petgan.tasks.output import output_folder, read_run

Seed = Annotated[
    int, About("Seed of all random choices", advanced=True, minimum=0, maximum=2**31 - 1)
]
Device = Annotated[
    str,
    About(
        "Where networks run: auto (CUDA when present), cpu, cuda or cuda:N",
        advanced=True,
        adjustable=True,
    ),
]
Workers = Annotated[
    int,
    About("Parallel processes; 0 is one for each core", advanced=True, adjustable=True, minimum=0),
]
Cluster = Annotated[
    str,
    About(
        "Address of a Dask scheduler, to spread the work over its machines",
        advanced=True,
        adjustable=True,
    ),
]
Preset = Annotated[Literal["modern", "paper"], About("Our recipe (modern) or the published one")]

_RECORDED_PACKAGES = ("numpy", "scipy", "SimpleITK", "scikit-learn", "torch", "monai")


@dataclass(frozen=True, kw_only=True)
class Task(ABC):
    """An operation. Its flags, job file, console call and panel form all come from its fields."""

    verb: ClassVar[str]

    out: Annotated[
        Path | None,
        About("Folder for the results", "folder", "Output folder", adjustable=True),
    ] = None
    overwrite: Annotated[
        bool, About("Replace an earlier result in that folder", advanced=True, adjustable=True)
    ] = False

    def __post_init__(self) -> None:
        for option in self.options():
            object.__setattr__(self, option.name, option.coerce(getattr(self, option.name)))
        self.check()

    def check(self) -> None:  # noqa: B027
        """Refuse fields that do not go together. Reads no file."""

    @abstractmethod
    def perform(self, out: Path, progress: Progress) -> Result:
        """Do the work in the folder `out`. Heavy imports go here."""

    @property
    def resumable(self) -> bool:
        """Whether running again on the same folder carries on from what is there."""
        return False

    def run(self, progress: Progress = SILENT) -> Result:
        out = self.out or self._default_folder()
        settings = self.settings(relative_to=out)
        fixed = [option.name for option in self.options() if not option.about.adjustable]
        try:
            with output_folder(
                out, self.verb, settings, fixed, self._inputs(), self.resumable, self.overwrite
            ):
                result = self.perform(out, progress)
                result.provenance = {
                    "verb": self.verb,
                    "settings": settings,
                    "seed": settings.get("seed"),
                    "versions": _versions(),
                }
                result.save(out)
        except OSError as error:
            raise PetganError(
                f"Cannot use {error.filename or out}: {error.strerror or error}. "
                "Check the path, its permissions and the free disk space."
            ) from error
        except MemoryError as error:
            raise PetganError(
                "The machine ran out of memory. Close other programs, or lower --workers or "
                "--batch-size where the command has them."
            ) from error
        return result

    @classmethod
    def options(cls) -> tuple[Option, ...]:
        return options_of(cls)

    @classmethod
    def earlier_settings(cls, out: Path) -> dict[str, Any]:
        """The fields with which this task ran in `out`, whether or not it finished."""
        run = read_run(out)
        if run is None or run["verb"] != cls.verb:
            raise PetganError(f"{out} does not hold a run of `petgan {cls.verb}`.")
        paths = {option.name for option in cls.options() if option.type is Path}
        # Not workers, a cluster or leave to overwrite: those belong to one run on one machine.
        kept = {o.name for o in cls.options() if not (o.about.adjustable and o.about.advanced)}
        return {
            name: (out / value).resolve() if value and name in paths else value
            for name, value in run["settings"].items()
            if name in kept
        } | {"out": out}

    def settings(self, relative_to: Path | None = None) -> dict[str, Any]:
        """The fields as JSON values, from which the task can be made again."""

        def stored(value: Any) -> Any:
            if isinstance(value, tuple):
                return [stored(item) for item in value]
            if isinstance(value, Path):
                return relative(value, relative_to) if relative_to else str(value)
            return value

        return {name: stored(value) for name, value in self._values().items()}

    def require_one(self, *names: str) -> None:
        given = [name for name in names if getattr(self, name) is not None]
        if len(given) != 1:
            flags = " or ".join(o.flag for o in self.options() if o.name in names)
            raise PetganError(f"Give {flags}{', not both' if given else ''}.")

    def _values(self) -> dict[str, Any]:
        values = {option.name: getattr(self, option.name) for option in self.options()}
        for option in self.options():
            if option.about.kind == "model" and values[option.name] not in (DEMO, None):
                values[option.name] = Path(values[option.name])
        return values

    def _inputs(self) -> list[Path]:
        given = [value for name, value in self._values().items() if name != "out"]
        items = [item for value in given for item in (value if type(value) is tuple else [value])]
        return [item for item in items if isinstance(item, Path)]

    def _default_folder(self) -> Path:
        first = Path.cwd() / f"petgan-{self.verb.replace(' ', '-')}"
        if self.resumable or self.overwrite or not first.exists():
            return first
        numbered = (first.with_name(f"{first.name}-{number}") for number in count(2))
        return next(folder for folder in numbered if not folder.exists())


def _versions() -> dict[str, str]:
    from importlib.metadata import distributions

    found = {name: d.version for name in _RECORDED_PACKAGES for d in distributions(name=name)}
    return {"petgan": VERSION, "python": platform.python_version(), **found}
