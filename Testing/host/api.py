"""What Python can reach in desktop Slicer 5.12. Without the list, every name passes."""

import json
import re
from functools import cache
from pathlib import Path

FOLDER = Path(__file__).resolve().parents[3] / "shared/slicer"
_FILE = FOLDER / "api.json"
_LISTED = json.loads(_FILE.read_text(encoding="utf-8")) if _FILE.is_file() else None
CLASSES = _LISTED["qt"] | _LISTED["5.12"] if _LISTED else {}
PYTHON = _LISTED["python"]["5.12"] if _LISTED else {}


def has_class(name):
    return not CLASSES or name in CLASSES or name == "Qt"


def has_member(owner, name):
    """Classes that the list leaves out cannot be made, but a listed method may return one."""
    return owner not in CLASSES or name in _members(owner)


def has_signal(owner, signature):
    return not CLASSES or any(signature in entry["signals"] for entry in _ancestry(owner))


def has_function(module, name):
    return not PYTHON or name in PYTHON[module]


def takes(owner, name, count):
    """Whether a method, or the constructor, has a form with `count` arguments."""
    counts = _members(owner).get(name)
    return not counts or count in counts


def parameter_types(signature):
    inner = signature[signature.index("(") + 1 : -1]
    return re.split(r",(?![^<]*>)", inner) if inner else []


def _ancestry(name):
    if name in CLASSES:
        yield CLASSES[name]
        for base in CLASSES[name]["base"]:
            yield from _ancestry(base)


@cache
def _members(owner):
    """Each name, with the numbers of arguments that it takes if it is a method."""
    members = {}
    signatures = list(CLASSES.get(owner, {}).get("constructors", []))
    for entry in _ancestry(owner):
        values = [value for values in entry["enums"].values() for value in values]
        for name in (*entry["properties"], *entry["enums"], *values):
            members.setdefault(name, set())
        signatures += entry["signals"] + entry["protected_slots"]
        for kind in ("slots", "invokables", "decorators"):
            signatures += [method["signature"] for method in entry[kind]]
    for signature in signatures:
        members.setdefault(signature.split("(")[0], set()).add(len(parameter_types(signature)))
    return members
