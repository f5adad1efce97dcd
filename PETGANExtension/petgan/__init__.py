"""Prepare, synthesize and evaluate amyloid PET."""

from typing import Any

from petgan.core.errors import Cancelled, PetganError
from petgan.core.result import Result
from petgan.core.version import VERSION as __version__

__all__ = ["Cancelled", "PetganError", "Result", "__version__"]


def __getattr__(name: str) -> Any:
    if name[0].isupper():
        from petgan.tasks import all_tasks

        for task in all_tasks().values():
            if task.__name__ == name:
                return task
    raise AttributeError(name)
