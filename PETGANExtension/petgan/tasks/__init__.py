"""One frozen dataclass for each operation. Importing this package loads nothing heavy."""

import importlib
import pkgutil

from petgan.tasks.task import Task


def all_tasks() -> dict[str, type[Task]]:
    """Every task, by its verb."""
    names = [module.name for module in pkgutil.iter_modules(__path__) if module.name != "output"]
    modules = [importlib.import_module(f"{__name__}.{name}") for name in names]
    return {
        value.verb: value
        for module in modules
        for value in vars(module).values()
        if isinstance(value, type) and issubclass(value, Task) and "verb" in vars(value)
    }
