"""A task's fields, described once for the command line, job files and panels."""

import dataclasses
import math
import os
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

from petgan.core.card import DEMO
from petgan.core.errors import PetganError

Kind = Literal["value", "scan", "transform", "table", "scan-or-table", "file", "folder", "model"]


@dataclass(frozen=True)
class About:
    """Annotates a field: `count: Annotated[int, About("How many", minimum=1)] = 10`.

    `kind` tells a panel what to offer. An `adjustable` field may change when a run resumes.
    """

    help: str
    kind: Kind = "value"
    label: str = ""
    advanced: bool = False
    adjustable: bool = False
    positional: bool = False
    minimum: float | None = None
    maximum: float | None = None


@dataclass(frozen=True)
class Option:
    """A field of type `type`, or a tuple of them when `many`; None is allowed when `optional`."""

    name: str
    about: About
    type: type
    choices: tuple[Any, ...]
    many: bool
    optional: bool
    required: bool
    default: Any

    @property
    def flag(self) -> str:
        return "--" + self.name.replace("_", "-")

    @property
    def label(self) -> str:
        return self.about.label or self.name.replace("_", " ").capitalize()

    def coerce(self, value: Any) -> Any:
        """The value in the field's own type, checked. Paths become absolute."""
        if value is None:
            if not self.optional:
                raise PetganError(f"{self.flag} needs a value.")
            return None
        if not self.many:
            return self._coerce_one(value)
        items = [value] if isinstance(value, str | os.PathLike | int | float) else value
        return tuple(self._coerce_one(item) for item in items)

    def _coerce_one(self, value: Any) -> Any:
        if self.about.kind == "model" and value == DEMO:
            return value
        try:
            if self.type is Path or self.about.kind == "model":
                return self.type(Path(value).expanduser().absolute())
            typed = self.type(value)
        except (TypeError, ValueError, OverflowError) as error:
            raise PetganError(f"{self.flag} cannot be {value!r}. {self.about.help}.") from error
        if self.type in (int, bool) and not isinstance(value, str) and typed != value:
            raise PetganError(f"{self.flag} cannot be {value!r}. {self.about.help}.")
        if self.choices and typed not in self.choices:
            choices = ", ".join(map(str, self.choices))
            raise PetganError(f"{self.flag} is {value!r}, and must be one of: {choices}.")
        if self.type in (int, float):
            self._check_range(typed)
        return typed

    def _check_range(self, number: float) -> None:
        lowest, highest = self.about.minimum, self.about.maximum
        if isinstance(number, float) and not math.isfinite(number):
            raise PetganError(f"{self.flag} is {number}, and must be a finite number.")
        if lowest is not None and number < lowest:
            raise PetganError(f"{self.flag} is {number}, and must be at least {lowest}.")
        if highest is not None and number > highest:
            raise PetganError(f"{self.flag} is {number}, and must be at most {highest}.")


@cache
def options_of(task_class: type) -> tuple[Option, ...]:
    """The task's own fields, then those that every task has."""
    hints = get_type_hints(task_class, include_extras=True)
    options = [_option(field, hints[field.name]) for field in dataclasses.fields(task_class)]
    return tuple(sorted(options, key=lambda option: option.name in ("out", "overwrite")))


def _option(field: dataclasses.Field[Any], hint: Any) -> Option:
    declared, about = get_args(hint)
    optional = type(None) in get_args(declared)
    if optional:
        declared = get_args(declared)[0]
    many = get_origin(declared) is tuple
    if many:
        declared = get_args(declared)[0]
    choices = get_args(declared) if get_origin(declared) is Literal else ()
    required = field.default is dataclasses.MISSING
    return Option(
        name=field.name,
        about=about,
        type=type(choices[0]) if choices else declared,
        choices=choices,
        many=many,
        optional=optional,
        required=required,
        default=None if required else field.default,
    )
