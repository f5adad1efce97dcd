"""Scans: reading, registration, SUVR, the atlas and simulation."""

import importlib
import sys

# nibabel loads pydicom, if it can, for header extensions that nothing here reads. That is a third
# of its import time, paid by every command and every worker process.
if "pydicom" not in sys.modules:
    sys.modules["pydicom"] = None  # type: ignore[assignment]
    try:
        importlib.import_module("nibabel")
    finally:
        del sys.modules["pydicom"]
